/* One dimension is solved, not searched (rule 16 of docs/numerics.md). */
#ifndef KM_PIPELINE_EXTRAS_OPTIMUM_H
#define KM_PIPELINE_EXTRAS_OPTIMUM_H

#include "pipeline/data.h"

/* Whether a fit of that shape with those options returns the optimum. */
bool km_finds_optimum(const km_options *options, int64_t n, int64_t d, int64_t k);

/* If it does, leaves that in centroids[k] on the device. False when the fit is to go on. */
bool km_try_optimum(km_data *data, int64_t k, void *centroids);

#endif
