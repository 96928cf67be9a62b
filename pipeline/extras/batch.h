/* Running a task on each problem of a batch. */
#ifndef KM_PIPELINE_EXTRAS_BATCH_H
#define KM_PIPELINE_EXTRAS_BATCH_H

#include "pipeline/engines.h"
#include "pipeline/tasks.h"

/* `job` is placed, on the first of `gpus` if on any, and `first` is the first problem's request.
 * Fills reports[count], which are zeroed. Returns the first problem that failed, or else the last.
 */
int64_t km_run_batch(km_job *job, km_gpus *gpus, km_task_fn task, const km_request *first,
                     const km_batch *batch, km_report *reports);

#endif
