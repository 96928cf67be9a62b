/* One small problem leaves most of a GPU idle, so the fused engine runs several at once: a worker
 * thread each, with a stream, a workspace and a share of the multiprocessors. */
#include "pipeline/batch.h"

#include "core/host_device.h"

#include <stdatomic.h>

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
    int64_t element = km_type_bytes(points->type), centroids = b * request.k * points->d * element;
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

        problems->task(&own, &request);
        km_lap(&own, &own.report->download_ms);
        ws->device->wait(ws, 0);
        km_release(ws, NULL);
        own.report->device_bytes = ws->peak;
        if (!km_agree(&own))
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

int64_t km_run_batch(km_job *job, km_gpus *gpus, km_task_fn task, const km_request *first,
                     const km_batch *batch, km_report *reports) {
    queue problems = {task, first, batch, reports, 0};
    int workers = workers_for(job, &first->points, batch->count);
    if (workers == 1)
        return work(job, &problems);

    /* The other streams must not start before the caller's has produced the points. */
    job->ws->device->enter(job->ws);
    job->ws->device->leave(job->ws);

    km_workspace spaces[KM_MOST_WORKERS];
    int64_t last[KM_MOST_WORKERS];
#pragma omp parallel for schedule(static, 1) num_threads(workers)
    for (int worker = 0; worker < workers; worker++) {
        spaces[worker] = (km_workspace){.device = &km_host_device, .threads = 1};
        km_job own = *job;
        own.ws = &spaces[worker];
        own.options.progress = worker == 0 ? own.options.progress : NULL; /* the calling thread */
        km_place_worker(&own, &gpus->of_worker[worker], &first->points, workers);
        last[worker] = work(&own, &problems);
    }

    int64_t reported = batch->count - 1;
    for (int worker = 0; worker < workers; worker++) {
        if (!km_ok(&spaces[worker]) && (km_ok(job->ws) || last[worker] < reported)) {
            reported = last[worker];
            job->ws->status = spaces[worker].status;
            memcpy(job->ws->message, spaces[worker].message, sizeof job->ws->message);
        }
    }
    return reported;
}
