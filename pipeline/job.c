#include "pipeline/job.h"

km_job km_job_alone(const km_job *job) {
    km_job alone = *job;
    alone.options.rank = 0;
    alone.options.ranks = 1;
    return alone;
}

void km_report_progress(km_job *job, km_phase phase, int64_t done, int64_t total) {
    const km_options *options = &job->options;
    if (km_interrupted(job->ws) || !options->progress)
        return;
    km_progress progress = {phase, job->restart, options->n_init, done, total};
    if (options->progress(&progress, options->progress_data))
        km_fail(job->ws, KM_CANCELLED, "cancelled by the progress callback");
}

static bool exchange(km_job *job, int64_t *values, int64_t count) {
    if (!job->options.allreduce(values, count, job->options.allreduce_data))
        return true;
    km_fail(job->ws, KM_ERROR_RANKS, "the all-reduce between ranks failed");
    job->failure_shared = true;
    return false;
}

/* Called by all ranks once one is known to have failed. */
static void share_failure(km_job *job) {
    km_workspace *ws = job->ws;
    struct failure {
        int64_t status, row, column;
        char message[sizeof ws->message];
    };
    union {
        struct failure is;
        int64_t words[sizeof(struct failure) / sizeof(int64_t)];
    } shared = {.words = {0}};

    job->failure_shared = true;
    for (int rank = 0; rank < job->options.ranks && !shared.is.status; rank++) {
        if (rank == job->options.rank && !km_ok(ws)) {
            shared.is.status = ws->status;
            shared.is.row = job->report->error_row;
            shared.is.column = job->report->error_column;
            memcpy(shared.is.message, ws->message, sizeof ws->message);
        }
        if (!exchange(job, shared.words, sizeof shared.words / sizeof(int64_t)))
            return;
    }
    ws->status = (km_status)shared.is.status;
    job->report->error_row = shared.is.row;
    job->report->error_column = shared.is.column;
    memcpy(ws->message, shared.is.message, sizeof ws->message);
}

bool km_agree(km_job *job) {
    int64_t failed = !km_ok(job->ws);
    if (job->options.ranks > 1 && !job->failure_shared && exchange(job, &failed, 1) && failed)
        share_failure(job);
    return km_ok(job->ws);
}

void km_allreduce(km_job *job, int64_t *values, int64_t count) {
    if (km_agree(job) && job->options.ranks > 1 && count)
        exchange(job, values, count);
}

void km_allreduce_exact(km_job *job, km_exact *sums, int64_t count) {
    if (job->options.ranks == 1)
        return;
    km_allreduce(job, (int64_t *)sums, count * KM_EXACT_DIGITS);
    for (int64_t i = 0; i < count && km_ok(job->ws); i++)
        km_exact_carry(&sums[i]);
}

void *km_allgather(km_job *job, const void *own, int64_t bytes) {
    char *all = km_alloc_host(job->ws, bytes * job->options.ranks);
    if (!all)
        return NULL;
    memcpy(all + bytes * job->options.rank, own, (size_t)bytes);
    km_allreduce(job, (int64_t *)all, bytes / 8 * job->options.ranks);
    return km_ok(job->ws) ? all : NULL;
}
