/* The passes that label the rows and measure them. */
#ifndef KM_PIPELINE_SCORE_H
#define KM_PIPELINE_SCORE_H

#include "pipeline/data.h"

/* Labels every row, and brings the model's sums up to date if it has any. */
void km_assign(km_data *data, km_model *model);

/* Sets `nearest` from the labels, and returns the inertia over all ranks. */
km_exact km_measure(km_data *data, km_model *model);

/* Both, for centroids[k][d] on the device. */
km_exact km_score(km_data *data, const void *centroids, int64_t k);

/* How many rows may meet every centroid before the caller has to be heard again. */
int64_t km_rows_between_looks(const km_data *data, const km_model *model);

#endif
