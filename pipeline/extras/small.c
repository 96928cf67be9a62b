#include "pipeline/extras/small.h"

#include "core/extras/small/batch.h"
#include "pipeline/extras/optimum.h"

#define WORK_OF_A_LAUNCH 0x1p30 /* on a GPU, between two looks at the interrupt callback */
#define WORK_OF_A_THREAD 0x1p18 /* the same on the host */

enum { MOST_RESTARTS = 16, MOST_GAPS = 8 };

static double work_of(const km_request *request) {
    return (double)request->points.n * (double)(request->k + 4) * (double)(request->points.d + 1);
}

/* From the first problem's first element to the last one's last. */
static double elements_spanned(const km_points *points, const km_batch *batch) {
    return (double)(batch->count - 1) * (double)batch->stride +
           (double)(points->n - 1) * (double)KM_MAX(points->stride, points->d) + (double)points->d;
}

static bool crews_know(const km_options *o, km_small_task task, int64_t n) {
    if (o->ranks > 1 || o->memory_limit || o->progress || o->metric != KM_METRIC_EUCLIDEAN)
        return false;
    bool lloyd_is_known = o->algorithm <= KM_ALGORITHM_LLOYD && o->init != KM_INIT_SCALABLE &&
                          o->n_init <= MOST_RESTARTS;
    return task == KM_SMALL_PREDICT ||
           ((task == KM_SMALL_OPTIMUM || lloyd_is_known) && (!o->sample || o->sample >= n) &&
            !o->max_size && o->balance == 0);
}

/* Device memory for an array, with a copy of `from`, or else with every byte set to `byte`. A lack
 * of it is no error, since single problems need less. */
static void *place(km_workspace *ws, const void *from, int byte, int64_t bytes, bool *fits) {
    void *memory = *fits ? km_try_alloc(ws, bytes) : NULL;
    *fits = memory;
    if (memory && from)
        km_copy(ws, memory, from, bytes);
    else if (memory)
        km_fill(ws, memory, byte, bytes);
    return memory;
}

static const void *input(km_workspace *ws, const void *from, int64_t bytes, bool *fits) {
    return !from || ws->device->shares_host_memory ? from : place(ws, from, 0, bytes, fits);
}

static bool place_inputs(km_workspace *ws, const km_points *points, km_small_batch *small) {
    km_batch *batch = &small->problems;
    km_rows *rows = &small->rows;
    bool fits = true;
    *rows = km_dense_rows(points->type, points->data, KM_MAX(points->stride, points->d));
    rows->weights = points->weights;
    if (points->memory == KM_MEMORY_HOST && !ws->device->shares_host_memory) {
        double spanned = elements_spanned(points, batch);
        if (spanned > MOST_GAPS * (double)batch->count * (double)(points->n * points->d) ||
            batch->weight_stride > MOST_GAPS * points->n)
            return false;
        int64_t weights = (batch->count - 1) * batch->weight_stride + points->n;
        rows->values = input(ws, points->data, (int64_t)spanned * km_type_bytes(rows->type), &fits);
        rows->weights = input(ws, points->weights, weights * 8, &fits);
    }
    rows->center = input(ws, points->center, points->d * 8, &fits);
    rows->scale = input(ws, points->scale, points->d * 8, &fits);
    batch->seeds = input(ws, batch->seeds, batch->count * 8, &fits);
    batch->lengths = input(ws, batch->lengths, batch->count * 8, &fits);
    return fits;
}

/* A problem that is left alone keeps its start, which may be the caller's output array. */
static bool solve(km_job *job, const km_request *first, km_small_batch *small,
                  km_small_outcome *outcomes) {
    km_workspace *ws = job->ws;
    int64_t count = small->problems.count, rows = count * small->n, clusters = count * small->k;
    int64_t centroid_bytes = clusters * small->d * km_type_bytes(km_real_type(small->rows.type));
    const void *start = job->options.init == KM_INIT_GIVEN ? job->options.start : NULL;
    bool fits = true;
    small->centroids = place(ws, first->given ? first->given : start, 0, centroid_bytes, &fits);
    small->labels = first->labels ? place(ws, NULL, 0xff, rows * 4, &fits) : NULL;
    small->nearest = first->squared_distances ? place(ws, NULL, 0xff, rows * 8, &fits) : NULL;
    small->sizes = place(ws, NULL, 0, clusters * 8, &fits);
    small->outcomes = place(ws, NULL, 0, count * (int64_t)sizeof *outcomes, &fits);
    if (!fits)
        return false;

    double work =
        ws->device->shares_host_memory ? WORK_OF_A_THREAD * ws->threads : WORK_OF_A_LAUNCH;
    int64_t step = (int64_t)(work / work_of(first)) + 1;
    for (int64_t b = 0; b < count && !km_interrupted(ws); b += step) {
        km_mark mark = km_take_mark(ws);
        job->stages.small->solve(ws, small, b, KM_MIN(b + step, count));
        ws->device->wait(ws, 0);
        km_release(ws, mark);
    }
    km_copy(ws, first->centroids, small->centroids, first->centroids ? centroid_bytes : 0);
    km_copy(ws, first->labels, small->labels, first->labels ? rows * 4 : 0);
    km_copy(ws, first->squared_distances, small->nearest, small->nearest ? rows * 8 : 0);
    km_copy(ws, first->sizes, small->sizes, clusters * 8);
    km_fetch(ws, outcomes, small->outcomes, count * (int64_t)sizeof *outcomes);
    return km_ok(ws);
}

static int64_t fill_reports(km_report common, const km_small_batch *small, int64_t *sizes,
                            const km_small_outcome *outcomes, km_report *reports) {
    static const km_algorithm algorithms[] = {
        [KM_SMALL_LLOYD] = KM_ALGORITHM_LLOYD, [KM_SMALL_OPTIMUM] = KM_ALGORITHM_OPTIMAL};
    bool scored = small->task == KM_SMALL_PREDICT || !small->options.centroids_only;
    common.algorithm = algorithms[small->task];
    common.route = "batch";
    int64_t solved = 0;
    for (int64_t b = 0; b < small->problems.count; b++) {
        if (!outcomes[b].solved)
            continue;
        km_report *report = &reports[b];
        *report = common;
        report->inertia = scored ? outcomes[b].inertia : NAN;
        report->clusters_used = scored ? outcomes[b].clusters_used : 0;
        report->sizes = scored ? sizes + b * small->k : NULL;
        report->iterations = report->engine_iterations = outcomes[b].iterations;
        report->converged = outcomes[b].converged;
        report->refined = outcomes[b].refined;
        solved++;
    }
    return solved;
}

int64_t km_try_small_batch(km_job *job, km_task_fn task, const km_request *first,
                           const km_batch *batch, km_report *reports) {
    km_workspace *ws = job->ws;
    const km_points *points = &first->points;
    km_small_task kind = task == km_task_predict ? KM_SMALL_PREDICT : KM_SMALL_LLOYD;
    if (task == km_task_fit && km_finds_optimum(&job->options, points->n, points->d, first->k))
        kind = KM_SMALL_OPTIMUM;
    if (!job->stages.small || !points->n || !crews_know(&job->options, kind, points->n) ||
        work_of(first) > job->stages.small->most_work(ws, kind, batch->count))
        return 0;

    km_small_batch small = {kind,          (int)points->n,     (int)points->d,
                            (int)first->k, .problems = *batch, .options = job->options};
    if (!small.options.trials)
        small.options.trials = 2 + (int64_t)log((double)first->k);
    double began = km_milliseconds();
    km_mark mark = km_take_mark(ws);
    km_small_outcome *outcomes = km_alloc_host(ws, batch->count * (int64_t)sizeof *outcomes);
    int64_t solved = 0;
    if (outcomes && place_inputs(ws, points, &small) && solve(job, first, &small, outcomes)) {
        km_report common = *job->report;
        common.device_bytes = ws->peak;
        common.loop_ms = (km_milliseconds() - began) / (double)batch->count;
        solved = fill_reports(common, &small, first->sizes, outcomes, reports);
    }
    ws->device->wait(ws, 0);
    km_release(ws, mark);
    return solved;
}
