/* Empty clusters take the points furthest from their own centroids (rule 6 of docs/numerics.md). */
#ifndef KM_PIPELINE_EXTRAS_REFILL_H
#define KM_PIPELINE_EXTRAS_REFILL_H

#include "pipeline/score.h"

/* Moves points into the empty clusters of `sums`, a copy on the device of the sums over all ranks.
 * Returns true when the run has got no further since its last refill, as happens when those only
 * follow rounding errors. */
bool km_refill(km_data *data, km_model *model, km_descent *refills, int64_t *sums);

#endif
