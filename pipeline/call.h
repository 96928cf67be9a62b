/* The frame around every task: its context, and the checks of its arguments. */
#ifndef KM_PIPELINE_CALL_H
#define KM_PIPELINE_CALL_H

#include "pipeline/engines.h"
#include "pipeline/tasks.h"

struct km_context {
    km_workspace ws;
    km_gpus gpus;
    km_report failure;  /* the last call's, unless it got as far as `reports` */
    km_report *reports; /* one a problem */
    int64_t *sizes;
    int64_t problems, last;
};

#define KM_BLANK_REPORT                                                                            \
    { .error_row = -1, .error_column = -1, .device_index = -1, .route = "plain", .fallback = "" }

/* A public call before its arguments are checked. */
typedef struct km_call {
    km_task_fn task;
    const km_points *points;
    const km_batch *batch;
    const km_options *options;
    km_request request;
    const char *needs[2]; /* the names of the arrays that are required, and those arrays */
    const void *needed[2];
    bool trains;   /* it chooses a start, and for km_task_fit iterates */
    bool has_m;    /* the request's m is the caller's */
    bool on_host;  /* whatever the options say */
    double passes; /* for choosing a device; 0 goes by the task */
} km_call;

km_status km_run_call(km_context *context, km_call *call);

#endif
