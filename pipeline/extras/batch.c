/* The fused engine first takes a batch of small problems whole. It runs any others several at once,
 * a worker thread each: with a workspace, and on a GPU a stream and a share of its multiprocessors.
 */
#include "pipeline/extras/batch.h"

#include "core/host_device.h"
#include "core/team.h"
#include "core/threads.h"
#include "pipeline/extras/small.h"
#include "pipeline/extras/train.h"

#include <stdatomic.h>
#include <stdio.h>

#define MOST_SHARED_VALUES 1e7 /* n * d; a larger problem keeps a GPU busy alone */
#define MOST_THREAD_WORK 1e8   /* n (k + 16) (d + 2) of a problem that is left to one host thread */

/* Longer rows take many launches, and streams that share one of the card's queues then take turns.
 */
enum { MOST_RESIDENT_D = 32, GPU_QUEUES = 8 };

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
    points->n = batch->lengths ? batch->lengths[b] : points->n;
    request.sizes += b * request.k;
    job->options.start = advance(job->options.start, centroids);
    job->options.seed = batch->seeds ? batch->seeds[b] : job->options.seed + (uint64_t)b;
    return request;
}

/* The rows past a problem's length get -1 and NaN. */
static void pad_outputs(km_workspace *ws, const km_request *request, int64_t all_rows) {
    int64_t n = request->points.n, spare = all_rows - n;
    if (!spare)
        return;
    void *ones = km_alloc_host(ws, spare * 8);
    if (ones)
        memset(ones, 0xff, (size_t)spare * 8);
    if (request->labels)
        km_copy(ws, request->labels + n, ones, spare * 4);
    if (request->squared_distances)
        km_copy(ws, request->squared_distances + n, ones, spare * 8);
}

static bool run_problem(const km_job *job, const queue *problems, km_task_fn task, int64_t b) {
    km_job own = *job;
    km_request request = take_problem(&own, problems->first, problems->batch, b);
    own.report = &problems->reports[b];
    *own.report = *job->report;
    pad_outputs(own.ws, &request, problems->first->points.n);
    return km_run_task(task, &own, &request);
}

/* Takes unsolved problems in order until none is left or one fails, and returns the last. */
static int64_t work(km_job *job, queue *problems) {
    km_workspace *ws = job->ws;
    int64_t last = 0;
    ws->device->enter(ws);
    for (int64_t b; (b = problems->next++) < problems->batch->count;) {
        last = b;
        if (problems->reports[b].route || run_problem(job, problems, problems->task, b))
            continue;
        if (ws->status == KM_ERROR_TOO_FEW && problems->batch->carries_on) {
            ws->status = KM_OK;
            ws->message[0] = '\0';
            run_problem(job, problems, km_task_fit_too_few, b);
        }
        if (!km_ok(ws))
            problems->next = problems->batch->count;
    }
    ws->device->leave(ws);
    return last;
}

static int workers_for(const km_job *job, const km_request *first, int64_t count) {
    const km_options *options = &job->options;
    double n = (double)first->points.n, d = (double)first->points.d;
    int threads = km_host_threads(options->threads);
    if (options->engine != KM_ENGINE_FUSED || options->ranks > 1)
        return 1;
    if (job->report->device == KM_DEVICE_CPU) {
        bool shares = !options->progress && count >= job->ws->threads &&
                      n * (double)(first->k + 16) * (d + 2) <= MOST_THREAD_WORK;
        return shares ? (int)KM_MIN(count, threads) : 1;
    }
    if (options->memory_limit || n * d > MOST_SHARED_VALUES)
        return 1;
    if (d > MOST_RESIDENT_D)
        return (int)KM_MIN(count, KM_MIN(threads, GPU_QUEUES));
    /* These keep their shares to the end, so as few as take the fewest turns leave least idle. */
    return (int)km_ceil_div(count, km_ceil_div(count, KM_MIN(threads, KM_MOST_WORKERS)));
}

typedef struct worker {
    km_workspace ws;
    int64_t last;
} worker;

typedef struct staff {
    const km_job *job;
    km_gpus *gpus;
    queue *problems;
    int count;
    worker *workers;
} staff;

static void run_worker(void *state, int64_t index, int member) {
    staff *all = state;
    km_job own = *all->job;
    own.ws = &all->workers[index].ws;
    *own.ws = (km_workspace){.device = &km_host_device, .threads = 1};
    if (member == 0) { /* the calling thread */
        own.ws->interrupt = all->job->ws->interrupt;
        own.ws->interrupt_data = all->job->ws->interrupt_data;
        own.ws->asked = all->job->ws->asked;
    } else {
        own.options.progress = NULL;
    }
    if (own.report->device == KM_DEVICE_CUDA)
        km_place_worker(&own, &all->gpus->of_worker[index], &all->problems->first->points,
                        all->count);
    all->workers[index].last = work(&own, all->problems);
}

static int64_t share_out(staff *all) {
    km_workspace *ws = all->job->ws;
    if (!(all->workers = km_alloc_host(ws, all->count * (int64_t)sizeof(worker))))
        return 0;
    km_team_run(all->count, all->count, run_worker, all);

    int64_t reported = all->problems->batch->count - 1;
    for (const worker *one = all->workers; one < all->workers + all->count; one++) {
        if (!km_ok(&one->ws) && (km_ok(ws) || one->last < reported)) {
            reported = one->last;
            ws->status = one->ws.status;
            memcpy(ws->message, one->ws.message, sizeof ws->message);
        }
    }
    km_release(ws, NULL);
    return reported;
}

static bool check_batch(km_job *job, const km_points *points, const km_batch *batch) {
    if (points->part_count)
        km_fail(job->ws, KM_ERROR_ARGUMENT, "the points of a batch cannot be in parts");
    for (int64_t b = 0; batch->lengths && b < batch->count; b++)
        if (batch->lengths[b] < 0 || batch->lengths[b] > points->n)
            km_fail(job->ws, KM_ERROR_ARGUMENT,
                    "problem %lld has the length %lld, which is not from 0 to n = %lld",
                    (long long)b, (long long)batch->lengths[b], (long long)points->n);
    return km_agree(job);
}

/* Returns how many problems are left. It ends by waiting for the caller's stream, so that those of
 * the workers find the points there. */
static int64_t take_small_problems(km_job *job, const queue *problems) {
    km_workspace *ws = job->ws;
    int threads = ws->threads;
    ws->threads = km_host_threads(job->options.threads);
    ws->device->enter(ws);
    int64_t solved = km_try_small_batch(job, problems->task, problems->first, problems->batch,
                                        problems->reports);
    ws->device->leave(ws);
    ws->threads = threads;
    return problems->batch->count - solved;
}

int64_t km_run_batch(km_job *job, km_gpus *gpus, km_task_fn task, const km_request *first,
                     const km_batch *batch, km_report *reports) {
    queue problems = {task, first, batch, reports, 0};
    int64_t left =
        check_batch(job, &first->points, batch) ? take_small_problems(job, &problems) : 0;
    if (!km_agree(job)) {
        reports[0] = *job->report;
        return 0;
    }
    if (!left)
        return batch->count - 1;
    int workers = workers_for(job, first, left);
    int64_t last = workers == 1 ? work(job, &problems)
                                : share_out(&(staff){job, gpus, &problems, workers, NULL});
    if (!reports[last].route)
        reports[last] = *job->report;
    if (!km_ok(job->ws)) {
        char reason[sizeof job->ws->message];
        memcpy(reason, job->ws->message, sizeof reason);
        snprintf(job->ws->message, sizeof reason, "problem %lld: %.280s", (long long)last, reason);
    }
    return last;
}
