/* One small problem leaves most of a GPU idle, so the fused engine runs several at once: a worker
 * thread each, with a stream, a workspace and a share of the multiprocessors. */
#include "pipeline/extras/batch.h"

#include "core/host_device.h"
#include "core/team.h"

#include <stdatomic.h>
#include <stdio.h>

#define MOST_SHARED_VALUES 1e7 /* n * d; a larger problem keeps a GPU busy alone */

typedef struct queue {
    km_task_fn task;
    const km_request *first;
    const km_batch *batch;
    km_report *reports;
    _Atomic int64_t next;
} queue;

static void *advance(const void *array, int64_t bytes) {
    return array ? (char *)array + bytes : NULL;
}

/* Points the job and the request at problem b of the batch. */
static km_request take_problem(km_job *job, const km_request *first, const km_batch *batch,
                               int64_t b) {
    km_request request = *first;
    km_points *points = &request.points;
    int64_t element = km_type_bytes(points->type);
    int64_t centroids = b * request.k * points->d * km_type_bytes(km_real_type(points->type));
    points->data = advance(points->data, b * batch->stride * element);
    points->weights = advance(points->weights, b * batch->weight_stride * 8);
    request.given = advance(request.given, centroids);
    request.centroids = advance(request.centroids, centroids);
    request.labels = advance(request.labels, b * points->n * 4);
    request.squared_distances = advance(request.squared_distances, b * points->n * 8);
    request.sizes += b * request.k;
    job->options.start = advance(job->options.start, centroids);
    job->options.seed = batch->seeds ? batch->seeds[b] : job->options.seed + (uint64_t)b;
    return request;
}

/* Takes problems in order until none is left or one fails, and returns the last that it took. */
static int64_t work(km_job *job, queue *problems) {
    km_workspace *ws = job->ws;
    int64_t last = 0;
    ws->device->enter(ws);
    for (int64_t b; (b = problems->next++) < problems->batch->count;) {
        km_job own = *job;
        km_request request = take_problem(&own, problems->first, problems->batch, b);
        own.report = &problems->reports[b];
        *own.report = *job->report;
        last = b;
        if (!km_run_task(problems->task, &own, &request))
            problems->next = problems->batch->count;
    }
    ws->device->leave(ws);
    return last;
}

static int workers_for(const km_job *job, const km_points *points, int64_t count) {
    const km_options *options = &job->options;
    bool shares = job->report->device == KM_DEVICE_CUDA && options->engine == KM_ENGINE_FUSED &&
                  options->ranks == 1 && !options->memory_limit &&
                  (double)points->n * (double)points->d <= MOST_SHARED_VALUES;
    int64_t most = KM_MIN(km_host_threads(options->threads), KM_MOST_WORKERS);
    /* As few as take the fewest turns, so that the last turn leaves few of them idle. */
    return shares ? (int)km_ceil_div(count, km_ceil_div(count, most)) : 1;
}

typedef struct crew {
    const km_job *job;
    km_gpus *gpus;
    queue *problems;
    int workers;
    km_workspace spaces[KM_MOST_WORKERS];
    int64_t last[KM_MOST_WORKERS];
} crew;

static void run_worker(void *state, int64_t worker, int member) {
    crew *all = state;
    km_job own = *all->job;
    own.ws = &all->spaces[worker];
    *own.ws = (km_workspace){.device = &km_host_device, .threads = 1};
    if (member == 0) { /* the calling thread */
        own.ws->interrupt = all->job->ws->interrupt;
        own.ws->interrupt_data = all->job->ws->interrupt_data;
    } else {
        own.options.progress = NULL;
    }
    km_place_worker(&own, &all->gpus->of_worker[worker], &all->problems->first->points,
                    all->workers);
    all->last[worker] = work(&own, all->problems);
}

static int64_t share_gpu(crew *all) {
    /* The other streams must not start before the caller's has produced the points. */
    km_workspace *ws = all->job->ws;
    ws->device->enter(ws);
    ws->device->leave(ws);
    km_team_run(all->workers, all->workers, run_worker, all);

    int64_t reported = all->problems->batch->count - 1;
    for (int worker = 0; worker < all->workers; worker++) {
        if (!km_ok(&all->spaces[worker]) && (km_ok(ws) || all->last[worker] < reported)) {
            reported = all->last[worker];
            ws->status = all->spaces[worker].status;
            memcpy(ws->message, all->spaces[worker].message, sizeof ws->message);
        }
    }
    return reported;
}

int64_t km_run_batch(km_job *job, km_gpus *gpus, km_task_fn task, const km_request *first,
                     const km_batch *batch, km_report *reports) {
    if (first->points.part_count) {
        km_fail(job->ws, KM_ERROR_ARGUMENT, "the points of a batch cannot be in parts");
        reports[0] = *job->report;
        return 0;
    }
    queue problems = {task, first, batch, reports, 0};
    int workers = workers_for(job, &first->points, batch->count);
    int64_t last = workers == 1 ? work(job, &problems)
                                : share_gpu(&(crew){job, gpus, &problems, .workers = workers});
    if (!km_ok(job->ws)) {
        char reason[sizeof job->ws->message];
        memcpy(reason, job->ws->message, sizeof reason);
        snprintf(job->ws->message, sizeof reason, "problem %lld: %.280s", (long long)last, reason);
    }
    return last;
}
