#include "pipeline/call.h"

#include "core/host_device.h"
#include "pipeline/options.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/batch.h"
#include "pipeline/extras/sparse/call.h"
#endif

#include <stdlib.h>

static void check_call(km_workspace *ws, const km_call *c, const km_options *options) {
    const km_request *request = &c->request;
    km_require_range(ws, "k", request->k, 1, KM_MAX_K);
    if (c->has_m)
        km_require_range(ws, "m", request->m, 1, request->k);
    for (int i = 0; i < 2 && c->needs[i]; i++)
        km_require_pointer(ws, c->needs[i], c->needed[i]);
    if (c->trains && options->init == KM_INIT_GIVEN)
        km_require_pointer(ws, "the options' start", options->start);
    if (options->centroids_only && request->centroids && request->labels)
        km_fail(ws, KM_ERROR_ARGUMENT, "centroids_only is set, so labels must be NULL");
    if (c->task == km_task_fit && options->algorithm == KM_ALGORITHM_GROW &&
        options->init == KM_INIT_GIVEN)
        km_fail(ws, KM_ERROR_ARGUMENT, "a start is given, but growing takes none");
    if (c->task == km_task_fit && options->sample && options->sample < request->k)
        km_fail(ws, KM_ERROR_ARGUMENT, "a sample of %lld rows is too small for k = %lld",
                (long long)options->sample, (long long)request->k);
    if (c->trains && options->ranks == 1 && request->k > request->points.n)
        km_fail(ws, KM_ERROR_TOO_FEW, "k is %lld, but there are only %lld points",
                (long long)request->k, (long long)request->points.n);
#ifndef KM_HAVE_EXTRAS
    bool as_in_the_lab = options->init == KM_INIT_GIVEN && options->empty == KM_EMPTY_KEEP &&
                         options->stop == KM_STOP_DISTANCE && !options->sample && !options->metric;
    if (c->batch || request->points.index_bytes || (c->trains && !as_in_the_lab))
        km_fail(ws, KM_ERROR_ARGUMENT, "this build has only the lab's options");
#endif
}

/* About how many times the call compares every point with k centroids. Refining by default does
 * not count, since those problems are too small for a GPU. */
static double passes_of(const km_call *c, const km_options *options, const km_batch *batch) {
    double iterations = c->task == km_task_fit ? fmin((double)options->max_iter, 30) : 0;
    bool refines = options->refine && options->refine != KM_REFINE_AUTO;
    double run = (iterations + 5) * (double)options->n_init * (refines ? 10 : 1);
    return c->passes > 0 ? c->passes : (double)batch->count * (c->trains ? run : 1);
}

static void run_problems(km_context *context, km_job *job, const km_call *c, km_batch batch) {
    context->problems = 1;
#ifdef KM_HAVE_EXTRAS
    if (c->batch) {
        context->last =
            km_run_batch(job, &context->gpus, c->task, &c->request, &batch, context->reports);
        context->problems = context->last + 1;
        return;
    }
#endif
    (void)batch;
    *context->reports = *job->report;
    job->report = context->reports;
    job->ws->device->enter(job->ws);
    km_run_task(c->task, job, &c->request);
    job->ws->device->leave(job->ws);
}

km_status km_run_call(km_context *context, km_call *c) {
    if (!context)
        return KM_ERROR_ARGUMENT;
    free(context->reports);
    free(context->sizes);
    *context = (km_context){.ws = {.device = &km_host_device, .threads = 1},
                            .gpus = context->gpus,
                            .failure = KM_BLANK_REPORT};
    km_workspace *ws = &context->ws;
    km_job job = {
        .ws = ws, .options = km_read_options(ws, c->options), .report = &context->failure};
    ws->interrupt = job.options.interrupt;
    ws->interrupt_data = job.options.progress_data;
    ws->asked = km_milliseconds();
    km_batch batch = c->batch ? km_read_batch(ws, c->batch) : km_batch_of(1, 0);
    c->request.points = km_read_points(ws, c->points);
    check_call(ws, c, &job.options);
    if (c->on_host) {
        job.options.engine = KM_ENGINE_FUSED;
        job.options.device = KM_DEVICE_CPU;
        job.options.metric = KM_METRIC_EUCLIDEAN;
    }
    double passes = passes_of(c, &job.options, &batch);
    if (km_ok(ws) && !c->request.points.index_bytes)
        km_place_job(&job, context->gpus.of_worker, &c->request.points, c->request.k, passes);
    else if (km_ok(ws))
        KM_IF_EXTRAS(km_place_sparse_job(&job, context->gpus.of_worker, c, passes));
    if (km_ok(ws)) {
        context->reports = calloc((size_t)batch.count, sizeof(km_report));
        context->sizes = calloc((size_t)(batch.count * c->request.k), sizeof(int64_t));
    }
    if (!context->reports || !context->sizes)
        km_fail(ws, KM_ERROR_MEMORY, "out of host memory for the reports");
    c->request.sizes = context->sizes;
    if (km_agree(&job) && context->reports)
        run_problems(context, &job, c, batch);
    return ws->status;
}
