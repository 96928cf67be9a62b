/* One call of the library: its workspace, engine and options, and how its ranks meet. */
#ifndef KM_PIPELINE_JOB_H
#define KM_PIPELINE_JOB_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef KM_HAVE_EXTRAS
#define KM_IF_EXTRAS(statement) statement
#else
#define KM_IF_EXTRAS(statement) (void)0
#endif

typedef struct km_job {
    km_workspace *ws;
    km_stages stages;
    km_options options;
    km_report *report;
    int64_t restart;
    double *charged_phase; /* when set, it gets the time of every lap */
    bool failure_shared;   /* every rank has the error, so none will communicate again */
} km_job;

/* The same job for data that every rank holds whole. */
km_job km_job_alone(const km_job *job);

/* Tells the caller's callback, which may cancel. */
void km_report_progress(km_job *job, km_phase phase, int64_t done, int64_t total);

static inline bool km_is_watched(const km_job *job) {
    return job->options.progress || job->ws->interrupt;
}

/* The report names the route of the main run, not those that prepare or refine it. */
static inline void km_note_route(km_job *job, const km_model *model) {
    if (model->route && !job->charged_phase)
        job->report->route = model->route;
}

static inline void km_lap(km_job *job, double *total) {
    job->ws->device->lap(job->ws, job->charged_phase ? job->charged_phase : total);
}

/* Gives every rank the error of the lowest rank that has one, and says whether all is well. Every
 * exchange starts with this, and so does the end of a call. A rank that fails therefore just
 * unwinds: its last km_agree meets the next one of the others, and nobody waits forever. */
bool km_agree(km_job *job);

/* Sums host values over the ranks, in place. */
void km_allreduce(km_job *job, int64_t *values, int64_t count);
void km_allreduce_exact(km_job *job, km_exact *sums, int64_t count);

/* Every rank's `bytes` (a multiple of 8), in rank order, in new host memory. Null on failure. */
void *km_allgather(km_job *job, const void *own, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
