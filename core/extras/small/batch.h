/* A batch of small problems, each of which one crew solves from start to end, with the bits of the
 * pipeline. A crew leaves a problem alone when it is refused or meets something rare. */
#ifndef KM_CORE_EXTRAS_SMALL_BATCH_H
#define KM_CORE_EXTRAS_SMALL_BATCH_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum km_small_task { KM_SMALL_PREDICT, KM_SMALL_LLOYD, KM_SMALL_OPTIMUM } km_small_task;

typedef struct km_small_outcome {
    double inertia;
    int64_t iterations;
    int32_t clusters_used;
    bool solved, converged, refined;
} km_small_outcome;

/* The arrays are on the device. */
typedef struct km_small_batch {
    km_small_task task;
    int n, d, k;
    km_rows rows; /* of the first problem */
    km_batch problems;
    km_options options; /* whose `trials` is not 0 */

    void *centroids;            /* [B][k][d] in, if they are given, and out */
    int32_t *labels;            /* [B][n], or null */
    double *nearest;            /* [B][n], or null */
    int64_t *sizes;             /* [B][k] */
    km_small_outcome *outcomes; /* [B], zeroed */
} km_small_batch;

typedef struct km_small_stages {
    /* The greatest n (k + 4) (d + 1) at which crews are faster than the pipeline. */
    double (*most_work)(km_workspace *ws, km_small_task task, int64_t count);

    /* Takes the problems from `first` up to `end`, unless memory is short. */
    void (*solve)(km_workspace *ws, const km_small_batch *batch, int64_t first, int64_t end);
} km_small_stages;

extern const km_small_stages km_host_small_stages;

#ifdef __cplusplus
}
#endif
#endif
