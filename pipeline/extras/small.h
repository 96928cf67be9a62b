/* Handing a whole batch of small problems to the engine. */
#ifndef KM_PIPELINE_EXTRAS_SMALL_H
#define KM_PIPELINE_EXTRAS_SMALL_H

#include "pipeline/tasks.h"

/* On a device that has been entered, with the arguments of km_run_batch. Fills the report of each
 * problem that the engine solved, which gives it a route, and returns how many those are. */
int64_t km_try_small_batch(km_job *job, km_task_fn task, const km_request *first,
                           const km_batch *batch, km_report *reports);

#endif
