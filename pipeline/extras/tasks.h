/* The tasks of the public calls other than fit and predict. */
#ifndef KM_PIPELINE_EXTRAS_TASKS_H
#define KM_PIPELINE_EXTRAS_TASKS_H

#include "pipeline/tasks.h"

#ifdef __cplusplus
extern "C" {
#endif

void km_task_nearest(km_job *job, const km_request *request);
void km_task_distances(km_job *job, const km_request *request);
void km_task_seed(km_job *job, const km_request *request);
void km_task_moments(km_job *job, const km_request *request);
void km_task_partial_fit(km_job *job, const km_request *request);
void km_task_fit_minibatch(km_job *job, const km_request *request);
void km_task_fit_tree(km_job *job, const km_request *request);
void km_task_predict_tree(km_job *job, const km_request *request);

#ifdef __cplusplus
}
#endif
#endif
