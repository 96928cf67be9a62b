/* From the data to its best centroids: starts, restarts, refinement and balance. */
#ifndef KM_PIPELINE_EXTRAS_TRAIN_H
#define KM_PIPELINE_EXTRAS_TRAIN_H

#include "pipeline/lloyd.h"
#include "pipeline/open.h"
#include "pipeline/tasks.h"

/* What training adds to the points on the device. */
km_demand km_training_demand(const km_job *job, int64_t k);

/* The same for all the points of km_task_fit, whose unused columns may be dropped. */
km_demand km_fit_demand(const km_job *job, const km_request *request);

/* Fails unless k points have a positive weight. */
bool km_has_enough_points(km_data *data, int64_t k);

/* The job's start for its current restart: centroids[k][d] on the device, and their rows[k] on the
 * host. */
void km_choose_start(km_data *data, int64_t k, void *centroids, int64_t *rows);

/* The same, or for many wide sparse rows a better one, for which `rows` are only room. */
void km_start_training(km_data *data, int64_t k, void *centroids, int64_t *rows);

/* Leaves the best centroids in `best`, the data's labels and `nearest` for them, and returns their
 * inertia. */
km_exact km_train(km_data *data, int64_t k, void *best);

/* km_task_fit for a problem of a batch that has fewer than k points of positive weight. It fits as
 * many centroids as there are such points. The others repeat the last, or with none are 0. */
void km_task_fit_too_few(km_job *job, const km_request *request);

#endif
