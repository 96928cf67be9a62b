/* Growing as one restart of a fit: whether it is tried, and the exact labels that follow it. */
#ifndef KM_PIPELINE_EXTRAS_GROW_RUN_H
#define KM_PIPELINE_EXTRAS_GROW_RUN_H

#include "pipeline/lloyd.h"

/* Like km_lloyd, but from no start. An outcome with no iterations leaves the restart to Lloyd. It
 * does not score the centroids when nothing would use that. */
km_outcome km_try_growing(km_data *data, void *centroids, int64_t k);

/* What the engine needs, or what growing k centroids does if that is more and may be tried. */
km_needs km_needs_with_growing(const km_data *data, int64_t k, km_needs engine);

/* Whether training must end with the labels of its centroids. */
static inline bool km_needs_labels(const km_options *options) {
    return !options->centroids_only || options->max_size || options->balance > 0;
}

#endif
