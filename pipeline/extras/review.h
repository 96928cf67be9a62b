/* The parts of the stop rule that look at the rows (rule 7 of docs/numerics.md). */
#ifndef KM_PIPELINE_EXTRAS_REVIEW_H
#define KM_PIPELINE_EXTRAS_REVIEW_H

#include "pipeline/score.h"

/* The limit with which a restart begins, for a rule whose `enough` is set. */
double km_first_limit(const km_data *data, const km_rule *rule);

/* The next iteration after which km_review must be called, unless the run converges first. */
int64_t km_next_review(const km_data *data, const km_rule *rule, const km_run *run);

/* After an iteration: measures the default rule's limit when that is due, and ends a run that only
 * cycles. It may change run->converged either way. */
void km_review(km_descent *reviews, km_data *data, km_model *model, km_rule *rule, km_run *run);

#endif
