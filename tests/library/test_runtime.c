/* GPUs with no memory pools, and GPUs that do not start, on mock_runtime.c. */
#include "keymeans.h"
#include "tests/library/mock_runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 70000, D = 32, K = 3 }; /* more bytes than the device's stack takes */

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

typedef struct result {
    float centroids[K * D];
    int32_t labels[N];
} result;

static const mock_gpu healthy = {.has_pools = true, .capability = 80, .capacity = 1 << 30};
static float rows[N * D];
static result expected, found;
static km_context *context;

static _Noreturn void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s is false. %s\n", line, condition, km_error_message(context));
    exit(1);
}

/* On a new context, after which the last one must have left nothing behind. */
static km_status fit(mock_gpu gpu, km_options options, int64_t n, result *out) {
    km_context_trim(context);
    km_context_destroy(context);
    context = km_context_create();
    CHECK(mock.held == 0 && mock.misuses == 0);
    mock = gpu;
    memset(out, 0, sizeof *out);
    km_points points = km_points_f32(rows, n, D);
    return km_fit(context, &points, K, &options, out->centroids, out->labels);
}

static bool is_as_expected(void) {
    return memcmp((char *)&found, (char *)&expected, sizeof found) == 0;
}

static km_options options_for(km_engine engine, km_device device) {
    km_options options = km_default_options();
    options.engine = engine;
    options.device = device;
    options.algorithm = KM_ALGORITHM_LLOYD;
    options.init = KM_INIT_RANDOM;
    options.max_iter = 2;
    options.refine = 0;
    return options;
}

static void test_allocation(bool has_pools, int64_t capacity, int64_t limit) {
    mock_gpu gpu = {.has_pools = has_pools, .capability = 80, .capacity = capacity};
    km_options options = options_for(KM_ENGINE_THRUST, KM_DEVICE_CUDA);
    options.memory_limit = limit;
    CHECK(fit(gpu, options, N, &found) == KM_OK && is_as_expected());
    CHECK(has_pools ? mock.pooled > 0 && mock.plain == 1 : mock.pooled == 0 && mock.plain > 1);
    CHECK(!limit || mock.peak <= limit + (16 << 10)); /* the context's own box */
    bool is_tight = limit || capacity < (int64_t)sizeof rows;
    CHECK((km_last_report(context)->streamed_rows > 0) == is_tight);
}

/* A job that would repay a GPU, but for its runs ending at once. */
static void test_fallback(mock_gpu gpu, const char *reason) {
    km_options options = options_for(KM_ENGINE_FUSED, KM_DEVICE_CPU);
    options.max_iter = 30;
    options.tol = 1e9;
    options.n_init = 4;
    options.threads = 1;
    CHECK(fit(gpu, options, N, &expected) == KM_OK && !*km_last_report(context)->fallback);

    options.device = KM_DEVICE_AUTO;
    CHECK(fit(gpu, options, N, &found) == KM_OK && is_as_expected());
    CHECK(km_last_report(context)->device == KM_DEVICE_CPU && !*km_error_message(context));
    CHECK(strstr(km_last_report(context)->fallback, reason));

    options.device = KM_DEVICE_CUDA;
    CHECK(fit(gpu, options, N, &found) != KM_OK && strstr(km_error_message(context), reason));
}

static void test_index(km_device device) {
    km_options options = options_for(KM_ENGINE_THRUST, device);
    options.device_index = 1;
    CHECK(fit(healthy, options, 10, &found) == KM_ERROR_NO_DEVICE);
    CHECK(strstr(km_error_message(context), "there is no GPU 1"));
    options.device_index = 0;
    CHECK(fit(healthy, options, 10, &found) == KM_OK && !*km_last_report(context)->fallback);
}

int main(void) {
    for (uint32_t i = 0; i < N * D; i++)
        rows[i] = (float)(i * i * 2654435761U >> 16);
    CHECK(fit(healthy, options_for(KM_ENGINE_SEQ, KM_DEVICE_CPU), N, &expected) == KM_OK);
    for (int has_pools = 0; has_pools < 2; has_pools++) {
        test_allocation(has_pools, 1 << 30, 0);
        test_allocation(has_pools, 1 << 30, 4 << 20);
        test_allocation(has_pools, 6 << 20, 0);
    }

    test_fallback((mock_gpu){.driver = cudaErrorInsufficientDriver}, "no NVIDIA driver");
    test_fallback((mock_gpu){.capability = 70}, "no code for the card");
    test_fallback((mock_gpu){.capability = 80, .code = cudaErrorUnsupportedPtxVersion}, "PTX");
    test_fallback((mock_gpu){.capability = 80, .start = cudaErrorDevicesUnavailable}, "busy");
    test_fallback((mock_gpu){.capability = 80, .has_pools = true}, "out of memory");

    test_index(KM_DEVICE_CUDA);
    test_index(KM_DEVICE_AUTO);
    km_context_destroy(context);
    return 0;
}
