/* The passes that label the rows and measure them. */
#ifndef KM_PIPELINE_SCORE_H
#define KM_PIPELINE_SCORE_H

#include "pipeline/data.h"

/* Labels every row, and brings the model's sums up to date if it has any. */
void km_assign(km_data *data, km_model *model);

/* Sets `nearest` from the labels, and returns the inertia over all ranks. */
km_exact km_measure(km_data *data, km_model *model);

/* sizes[k], on the host, are the rows with each label over all ranks. */
void km_count_rows(km_data *data, int64_t k, int64_t *sizes);

/* The inertias that were seen at some points of a run. Zero it at the start. */
typedef struct km_descent {
    bool begun;
    km_exact last;
} km_descent;

/* Takes the next, and says whether it failed to fall. */
static inline bool km_has_stalled(km_descent *descent, km_exact inertia) {
    bool stalled = descent->begun && km_exact_compare(&inertia, &descent->last) >= 0;
    descent->begun = true;
    descent->last = inertia;
    return stalled;
}

/* km_assign and km_measure, for centroids[k][d] on the device. */
km_exact km_score_from(km_data *data, const void *centroids, int64_t k, bool has_guesses);

static inline km_exact km_score(km_data *data, const void *centroids, int64_t k) {
    return km_score_from(data, centroids, k, false);
}

/* How many rows may meet every centroid before the caller has to be heard again. */
int64_t km_rows_between_looks(const km_data *data, const km_model *model);

#endif
