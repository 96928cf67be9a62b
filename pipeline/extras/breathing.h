/* Refinement by breathing k-means (Fritzke, 2020). */
#ifndef KM_PIPELINE_EXTRAS_BREATHING_H
#define KM_PIPELINE_EXTRAS_BREATHING_H

#include "core/extras/rules.h"
#include "pipeline/lloyd.h"

/* Whether a restart is refined. `promising` says that it converged, with the least inertia yet. */
bool km_refines(const km_data *data, int64_t k, bool promising);

/* False only if km_refines will be, for these points on one rank and for any sample of them. */
bool km_may_refine(const km_options *options, const km_points *points, int64_t k);

/* Improves scored centroids in place, and returns their inertia. The data's labels and `nearest`
 * are then those of other centroids. */
km_exact km_breathe(km_data *data, void *centroids, int64_t k, km_rule *rule, km_exact inertia);

#endif
