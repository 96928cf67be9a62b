/* The trainer for large k: rule 11 of docs/numerics.md. */
#ifndef KM_PIPELINE_EXTRAS_GROW_GROW_H
#define KM_PIPELINE_EXTRAS_GROW_GROW_H

#include "pipeline/data.h"

km_needs km_growing_needs(const km_data *data, int64_t k);

/* Leaves k centroids on the device, and gives the steps that it took once it had k. It gives 0 for
 * rows that its codes cannot resolve, and on failure. The labels are those of its last step. */
int64_t km_grow(km_data *data, int64_t k, void *centroids);

#endif
