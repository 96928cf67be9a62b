/* What a call on sparse rows may ask for, and the stages that it gets. */
#ifndef KM_PIPELINE_EXTRAS_SPARSE_CALL_H
#define KM_PIPELINE_EXTRAS_SPARSE_CALL_H

#include "pipeline/call.h"

/* Checks the fields of sparse points, but not their arrays' contents. */
void km_check_sparse_points(km_workspace *ws, const km_points *points);

/* km_place_job for such a call. It refuses what needs dense rows. */
void km_place_sparse_job(km_job *job, km_cuda **gpu, const km_call *call, double passes);

#endif
