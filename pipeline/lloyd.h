/* Lloyd's loop over chunks and ranks. Centroids are [k][d], in the device's memory. */
#ifndef KM_PIPELINE_LLOYD_H
#define KM_PIPELINE_LLOYD_H

#include "pipeline/data.h"

typedef struct km_outcome {
    km_exact inertia; /* over all ranks */
    km_run run;
} km_outcome;

/* The job's stop rule for these points. It may take two passes, for the variance. The default
 * rule's limit is infinite until a run has measured it. */
km_rule km_rule_for(km_data *data);

/* Iterates from the centroids, in place, and then scores them as km_score does. It leaves the limit
 * that it last measured in the rule. */
km_outcome km_lloyd(km_data *data, void *centroids, int64_t k, km_rule *rule);

#endif
