/* Empty clusters take the points furthest from their own centroids (rule 6 of docs/numerics.md). */
#ifndef KM_PIPELINE_EXTRAS_REFILL_H
#define KM_PIPELINE_EXTRAS_REFILL_H

#include "pipeline/data.h"

/* What a run remembers of its last refill. Zero it at the start. */
typedef struct km_refill_memory {
    int64_t *members; /* host [k], as they were before it; null until there is one */
    int64_t iteration;
    km_exact inertia;
} km_refill_memory;

/* Moves points into the empty clusters of `sums`, a copy on the device of the sums over all ranks.
 * Returns true when the run has got no further since its last refill. */
bool km_refill(km_data *data, km_model *model, int64_t iteration, km_refill_memory *memory,
               int64_t *sums);

#endif
