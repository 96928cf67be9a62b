#include "cli/kmeans/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* The lab's clock starts once the points are on the device, so it counts their first scan too. */
static double loop_ms(const km_report *report) {
    return report->prepare_ms + report->loop_ms;
}

static void print_labels(const int32_t *labels, int64_t n) {
    printf("clusters:");
    for (int64_t i = 0; i < n; i++)
        printf(" %" PRId32, labels[i]);
    printf("\n");
}

static void print_centroids(const void *centroids, km_type type, int64_t k, int64_t d) {
    for (int64_t c = 0; c < k; c++) {
        printf("%" PRId64 " ", c);
        for (int64_t at = c * d; at < (c + 1) * d; at++)
            printf("%lf ", type == KM_FLOAT32 ? (double)((const float *)centroids)[at]
                                              : ((const double *)centroids)[at]);
        printf("\n");
    }
}

bool lab_print_result(const lab_flags *flags, const km_points *points, const lab_result *result,
                      km_io_error *error) {
    int64_t iterations = result->report.iterations;
    printf("%" PRId64 ",%lf\n", iterations,
           iterations ? loop_ms(&result->report) / (double)iterations : 0);
    if (flags->print_centroids)
        print_centroids(result->centroids, points->type, flags->k, points->d);
    else
        print_labels(result->labels, points->n);
    if (fflush(stdout) != 0 || ferror(stdout))
        return KM_IO_FAIL_SYSTEM(error, errno, "cannot write to standard output");
    return true;
}

static void print_device(const km_report *report) {
    km_gpu_info gpu = {.size = sizeof gpu};
    if (report->device != KM_DEVICE_CUDA || km_gpu_describe(report->device_index, &gpu) != KM_OK) {
        fprintf(stderr, "device: %s\n", report->device == KM_DEVICE_CUDA ? "GPU" : "CPU");
        return;
    }
    fprintf(stderr, "device: %s\n", gpu.name);
    fprintf(stderr, "multiprocessors: %" PRId32 "\n", gpu.multiprocessors);
    fprintf(stderr, "threads a multiprocessor: %" PRId32 "\n", gpu.threads_per_multiprocessor);
}

static void print_time(const char *phase, double ms) {
    fprintf(stderr, "%s: %.3f ms\n", phase, ms);
}

void lab_print_details(const lab_flags *flags, const lab_result *result, const lab_times *times) {
    const km_report *report = &result->report;
    fprintf(stderr, "engine: %s\n", km_engine_name(report->engine));
    print_device(report);
    fprintf(stderr, "start:");
    for (int64_t c = 0; c < flags->k; c++)
        fprintf(stderr, " %" PRId64, result->rows[c]);
    fprintf(stderr, "\nconverged: %s\n", report->converged ? "yes" : "no");

    print_time("reading", times->reading_ms);
    print_time("context start", times->driver_ms + result->warm_up_ms);
    print_time("seeding", result->seeding_ms);
    print_time("transfer", report->upload_ms + report->download_ms);
    print_time("loop", loop_ms(report));
    print_time("first scan, within the loop", report->prepare_ms);
    print_time("last assignment", report->finish_ms);
    print_time("printing", times->printing_ms);
    print_time("total", times->total_ms);
}
