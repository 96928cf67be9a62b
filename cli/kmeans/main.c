/* kmeans: the program that the "KMeans with CUDA" lab asks for. */
#include "cli/kmeans/print.h"
#include "io/file.h"
#include "io/lab.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_MISUSE = 2 };

/* Without the CPU's vector kernels, as in the submission archive, seq stands in for fused. */
static bool choose_device(km_engine *engine, km_device *device, km_io_error *error) {
    *device = *engine != KM_ENGINE_SEQ && km_gpu_count() > 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
    if (*engine == KM_ENGINE_SEQ || *device == KM_DEVICE_CUDA)
        return true;

    const char *lack = km_engine_built(*engine, KM_DEVICE_CUDA)
                           ? "no GPU was found"
                           : "no GPU can be used in this build, made without CUDA";
    if (*engine == KM_ENGINE_FUSED && !km_engine_built(*engine, KM_DEVICE_CPU))
        *engine = KM_ENGINE_SEQ;
    const char *name = km_engine_name(*engine);
    if (lab_needs_gpu(*engine))
        return KM_IO_FAIL(error, "%s, and the %s engine needs one; --fused runs without", lack,
                          name);
    if (!km_engine_built(*engine, KM_DEVICE_CPU))
        return KM_IO_FAIL(error, "%s, and the %s engine was not built for the CPU", lack, name);
    fprintf(stderr, "kmeans: %s, so the %s engine runs on the CPU\n", lack, name);
    return true;
}

static bool read_input(const lab_flags *flags, km_points *points, km_io_error *error) {
    if (!km_lab_read(points, flags->input, flags->float32 ? KM_FLOAT32 : KM_FLOAT64, error))
        return false;
    const char *name = km_file_name(flags->input);
    if (flags->dims && flags->dims != points->d)
        return KM_IO_FAIL(error,
                          "-d is %" PRId64 ", but the points in %s have %" PRId64 " coordinates",
                          flags->dims, name, points->d);
    if (flags->k > points->n)
        return KM_IO_FAIL(error, "-k is %" PRId64 ", but %s has only %" PRId64 " points", flags->k,
                          name, points->n);
    return true;
}

static bool cluster(lab_flags *flags, km_points *points, lab_result *result, km_io_error *error) {
    double began = lab_now_ms();
    km_device device = KM_DEVICE_CPU;
    if (!choose_device(&flags->engine, &device, error))
        return false;

    double chosen = lab_now_ms();
    if (!read_input(flags, points, error))
        return false;

    double read = lab_now_ms();
    if (!lab_run(flags, device, points, result, error))
        return false;

    double clustered = lab_now_ms();
    if (!lab_print_result(flags, points, result, error))
        return false;

    double ended = lab_now_ms();
    lab_times times = {.driver_ms = chosen - began,
                       .reading_ms = read - chosen,
                       .printing_ms = ended - clustered,
                       .total_ms = ended - began};
    if (flags->verbose)
        lab_print_details(flags, result, &times);
    return true;
}

int main(int argc, char **argv) {
    lab_flags flags;
    km_io_error error;
    lab_request request = lab_parse_flags(argc, argv, &flags, &error);
    if (request == LAB_HELP || request == LAB_VERSION) {
        fputs(request == LAB_HELP ? lab_help : "kmeans " KM_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }

    km_points points = {0};
    lab_result result = {0};
    bool ok = request == LAB_RUN && cluster(&flags, &points, &result, &error);
    lab_result_free(&result);
    km_lab_free(&points);
    if (ok)
        return EXIT_SUCCESS;
    fprintf(stderr, "kmeans: %s\n", error.message);
    return request == LAB_MISUSE ? EXIT_MISUSE : EXIT_FAILURE;
}
