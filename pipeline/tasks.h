/* What the public calls do, once their arguments are checked and a device is ready. */
#ifndef KM_PIPELINE_TASKS_H
#define KM_PIPELINE_TASKS_H

#include "pipeline/data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One problem's arguments, as keymeans.h describes them. Each task uses its own few. */
typedef struct km_request {
    km_points points;
    int64_t k, m;
    const void *given; /* centroids in */
    void *centroids;   /* centroids out */
    int32_t *labels;
    double *squared_distances;
    void *distances;
    int64_t *rows;
    double *means, *variances;
    km_minibatch *minibatch;
    const km_tree *tree;
    int64_t *sizes; /* host [k], behind the report */
} km_request;

typedef void (*km_task_fn)(km_job *job, const km_request *request);

void km_task_fit(km_job *job, const km_request *request);
void km_task_predict(km_job *job, const km_request *request);

/* Hands over the data's labels and `nearest`, and reports their sizes and that inertia. */
void km_report_clusters(km_data *data, const km_request *request, km_exact inertia);

/* Opens the points, and returns the request's centroids on the device. Null on failure. */
void *km_open_with_centroids(km_data *data, km_job *job, const km_request *request);

/* Runs a task to its end, on a device that has been entered. False when it failed on any rank. */
bool km_run_task(km_task_fn task, km_job *job, const km_request *request);

#ifdef __cplusplus
}
#endif
#endif
