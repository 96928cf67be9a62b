#include "cli/kmeans/run.h"

#include "cli/kmeans/start.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double lab_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static km_options lab_options(const lab_flags *flags, km_device device) {
    km_options options = km_default_options();
    options.init = KM_INIT_GIVEN;
    options.stop = KM_STOP_DISTANCE;
    options.empty = KM_EMPTY_KEEP;
    options.tol = flags->threshold;
    options.engine = flags->engine;
    options.device = device;
    return options;
}

static km_status choose_start(const lab_flags *flags, km_context *context, const km_points *points,
                              const km_options *options, lab_result *result) {
    km_status status = KM_OK;
    if (flags->plus_plus)
        status =
            lab_rows_by_plus_plus(flags->seed, context, points, options, flags->k, result->rows);
    else if (flags->rng == LAB_RNG_LCG)
        lab_rows_by_lcg(flags->seed, points->n, flags->k, result->rows);
    else
        lab_rows_by_libc(flags->seed, points->n, flags->k, result->rows);
    lab_copy_rows(points, result->rows, flags->k, result->centroids);
    return status;
}

static km_status run_phases(const lab_flags *flags, km_device device, km_context *context,
                            const km_points *points, lab_result *result) {
    km_options options = lab_options(flags, device);
    options.start = result->centroids;
    km_status status = KM_OK;

    /* CUDA loads a kernel at its first launch, and the memory pool starts empty. Both belong to
     * starting the context, which the lab does not time. Nothing of this fit is kept. */
    double began = lab_now_ms();
    if (device == KM_DEVICE_CUDA) {
        memcpy(result->centroids, points->data, (size_t)flags->k * lab_row_bytes(points));
        options.max_iter = 1;
        status = km_fit(context, points, flags->k, &options, result->centroids, result->labels);
    }
    result->warm_up_ms = lab_now_ms() - began;

    began = lab_now_ms();
    if (status == KM_OK)
        status = choose_start(flags, context, points, &options, result);
    result->seeding_ms = lab_now_ms() - began;

    options.max_iter = flags->max_iter;
    if (status == KM_OK)
        status = km_fit(context, points, flags->k, &options, result->centroids, result->labels);
    return status;
}

bool lab_run(const lab_flags *flags, km_device device, const km_points *points, lab_result *result,
             km_io_error *error) {
    *result = (lab_result){.rows = calloc((size_t)flags->k, sizeof *result->rows),
                           .centroids = calloc((size_t)flags->k, lab_row_bytes(points)),
                           .labels = calloc((size_t)points->n, sizeof *result->labels)};
    bool allocated = result->rows && result->centroids && result->labels;
    km_context *context = allocated ? km_context_create() : NULL;
    if (!context)
        return KM_IO_FAIL(error, "out of memory");

    km_status status = run_phases(flags, device, context, points, result);
    result->report = *km_last_report(context);
    result->report.sizes = NULL; /* the context owns them */
    const char *message = km_error_message(context);
    bool ok =
        status == KM_OK || KM_IO_FAIL(error, "%s", *message ? message : km_status_string(status));
    km_context_destroy(context);
    return ok;
}

void lab_result_free(lab_result *result) {
    free(result->rows);
    free(result->centroids);
    free(result->labels);
}
