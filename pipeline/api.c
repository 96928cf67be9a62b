/* The C API's contexts, and its calls that fit and predict. */
#include "pipeline/call.h"

#include <stdlib.h>

static const km_report blank_report = KM_BLANK_REPORT;

km_status km_fit_batch(km_context *context, const km_points *points, const km_batch *batch,
                       int64_t k, const km_options *options, void *centroids, int32_t *labels) {
    km_request request = {.k = k, .centroids = centroids, .labels = labels};
    return km_run_call(context, &(km_call){km_task_fit,
                                           points,
                                           batch,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids},
                                           .trains = true});
}

km_status km_fit(km_context *context, const km_points *points, int64_t k, const km_options *options,
                 void *centroids, int32_t *labels) {
    return km_fit_batch(context, points, NULL, k, options, centroids, labels);
}

km_status km_predict_batch(km_context *context, const km_points *points, const km_batch *batch,
                           const void *centroids, int64_t k, const km_options *options,
                           int32_t *labels, double *squared_distances) {
    km_request request = {
        .k = k, .given = centroids, .labels = labels, .squared_distances = squared_distances};
    return km_run_call(
        context,
        &(km_call){
            km_task_predict, points, batch, options, request, .needs = {"centroids"}, {centroids}});
}

km_status km_predict(km_context *context, const km_points *points, const void *centroids, int64_t k,
                     const km_options *options, int32_t *labels, double *squared_distances) {
    return km_predict_batch(context, points, NULL, centroids, k, options, labels,
                            squared_distances);
}

km_context *km_context_create(void) {
    km_context *context = calloc(1, sizeof *context);
    if (context)
        context->failure = blank_report;
    return context;
}

void km_context_destroy(km_context *context) {
    if (!context)
        return;
    for (int worker = 0; worker < KM_MOST_WORKERS; worker++)
        km_gpu_close(context->gpus.of_worker[worker]);
    free(context->reports);
    free(context->sizes);
    free(context);
}

void km_context_trim(km_context *context) {
    for (int worker = 0; context && worker < KM_MOST_WORKERS; worker++)
        km_gpu_trim(context->gpus.of_worker[worker]);
}

const char *km_error_message(const km_context *context) {
    return context ? context->ws.message : "the context is NULL";
}

const km_report *km_last_report(const km_context *context) {
    if (!context)
        return &blank_report;
    return context->problems ? &context->reports[context->last] : &context->failure;
}

const km_report *km_batch_report(const km_context *context, int64_t problem) {
    bool exists = context && problem >= 0 && problem < context->problems;
    return exists ? &context->reports[problem] : NULL;
}

const char *km_status_string(km_status status) {
    static const char *const words[] = {
        "success",        "bad argument", "bad value",
        "too few points", "no such GPU",  "no such engine",
        "out of memory",  "GPU failure",  "ranks failed to communicate",
        "cancelled"};
    return (size_t)status < sizeof words / sizeof *words ? words[status] : "unknown status";
}

const char *km_version(void) {
    return KM_VERSION;
}
