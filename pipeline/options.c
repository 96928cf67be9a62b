#include "pipeline/options.h"

#include "pipeline/job.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/parts.h"
#include "pipeline/extras/sparse/call.h"
#endif

#include <stdlib.h>

static const km_options default_options = {.size = sizeof(km_options),
                                           .n_init = 1,
                                           .max_iter = 300,
                                           .tol = KM_TOL_AUTO,
                                           .refine = KM_REFINE_AUTO,
                                           .device_index = -1,
                                           .ranks = 1,
                                           .effort = 1};

void km_options_init(km_options *options, size_t size) {
    memset(options, 0, size);
    memcpy(options, &default_options, KM_MIN(size, sizeof default_options));
    options->size = size;
}

const char *km_engine_name(km_engine engine) {
    static const char *const names[] = {"fused", "seq", "thrust", "basic", "shmem"};
    return (size_t)engine < sizeof names / sizeof *names ? names[engine] : NULL;
}

km_status km_options_set_engine(km_options *options, const char *name) {
    for (km_engine engine = 0; options && name && km_engine_name(engine); engine++) {
        if (strcmp(name, km_engine_name(engine)) == 0) {
            options->engine = engine;
            return KM_OK;
        }
    }
    return KM_ERROR_ARGUMENT;
}

km_status km_options_set_device(km_options *options, const char *name) {
    static const char *const names[] = {"auto", "cpu", "cuda"};
    if (!options || !name)
        return KM_ERROR_ARGUMENT;
    for (km_device device = KM_DEVICE_AUTO; device <= KM_DEVICE_CUDA; device++) {
        if (strcmp(name, names[device]) == 0) {
            options->device = device;
            options->device_index = -1;
            return KM_OK;
        }
    }
    size_t digits = strncmp(name, "cuda:", 5) == 0 ? strspn(name + 5, "0123456789") : 0;
    if (digits == 0 || digits > 6 || name[5 + digits])
        return KM_ERROR_ARGUMENT;
    options->device = KM_DEVICE_CUDA;
    options->device_index = (int32_t)strtol(name + 5, NULL, 10);
    return KM_OK;
}

void km_require_range(km_workspace *ws, const char *name, int64_t value, int64_t least,
                      int64_t most) {
    if (value < least && most == INT64_MAX)
        km_fail(ws, KM_ERROR_ARGUMENT, "%s is %lld, and must be at least %lld", name,
                (long long)value, (long long)least);
    else if (value < least || value > most)
        km_fail(ws, KM_ERROR_ARGUMENT, "%s is %lld, and must be from %lld to %lld", name,
                (long long)value, (long long)least, (long long)most);
}

void km_require_pointer(km_workspace *ws, const char *name, const void *pointer) {
    if (!pointer)
        km_fail(ws, KM_ERROR_ARGUMENT, "%s is NULL", name);
}

void km_read_struct(km_workspace *ws, const char *name, const void *given, size_t first_size,
                    void *ours, size_t our_size) {
    km_require_pointer(ws, name, given);
    if (!given)
        return;
    size_t size = *(const size_t *)given;
    if (size < first_size || size > 4096) {
        km_fail(ws, KM_ERROR_ARGUMENT,
                "the size field of %s is %zu: use its initialiser in keymeans.h", name, size);
        return;
    }
    memcpy(ours, given, KM_MIN(size, our_size));
    for (size_t at = our_size; at < size; at++)
        if (((const char *)given)[at])
            km_fail(ws, KM_ERROR_ARGUMENT, "%s sets a field that keymeans %s does not have", name,
                    KM_VERSION);
}

/* The size of a struct in the first release, by the field that ended it then. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

static void check_ranks(km_workspace *ws, km_options *options) {
    km_require_range(ws, "ranks", options->ranks, 1, INT32_MAX);
    km_require_range(ws, "rank", options->rank, 0, (int64_t)options->ranks - 1);
    if (options->ranks > 1 && !options->allreduce)
        km_fail(ws, KM_ERROR_ARGUMENT, "there are %d ranks, but allreduce is NULL", options->ranks);
    if (!km_ok(ws)) {
        options->rank = 0;
        options->ranks = 1;
    }
}

void km_require_real(km_workspace *ws, const char *name, double value, double least, double most) {
    if (!(value >= least && value <= most))
        km_fail(ws, KM_ERROR_ARGUMENT, "%s is %g, and must be from %g to %g", name, value, least,
                most);
}

km_options km_read_options(km_workspace *ws, const km_options *given) {
    km_options options = default_options;
    if (given)
        km_read_struct(ws, "options", given, SIZE_THROUGH(km_options, ranks), &options,
                       sizeof options);
    check_ranks(ws, &options);
    km_require_range(ws, "trials", options.trials, 0, KM_MAX_TRIALS);
    km_require_range(ws, "n_init", options.n_init, 1, INT64_MAX);
    km_require_range(ws, "max_iter", options.max_iter, 0, INT64_MAX);
    km_require_range(ws, "sample", options.sample, 0, INT64_MAX);
    km_require_range(ws, "threads", options.threads, 0, INT64_MAX);
    km_require_range(ws, "memory_limit", options.memory_limit, 0, INT64_MAX);
    km_require_range(ws, "device_index", options.device_index, -1, INT64_MAX);
    km_require_range(ws, "init", options.init, KM_INIT_KMEANSPP, KM_INIT_SCALABLE);
    km_require_range(ws, "stop", options.stop, KM_STOP_VARIANCE, KM_STOP_DISTANCE);
    km_require_range(ws, "empty", options.empty, KM_EMPTY_REFILL, KM_EMPTY_KEEP);
    km_require_range(ws, "metric", options.metric, KM_METRIC_EUCLIDEAN, KM_METRIC_COSINE);
    km_require_range(ws, "engine", options.engine, KM_ENGINE_FUSED, KM_ENGINE_SHMEM);
    km_require_range(ws, "device", options.device, KM_DEVICE_AUTO, KM_DEVICE_CUDA);
    km_require_range(ws, "algorithm", options.algorithm, KM_ALGORITHM_AUTO, KM_ALGORITHM_OPTIMAL);
    km_require_range(ws, "max_size", options.max_size, 0, INT64_MAX);
    km_require_real(ws, "effort", options.effort, 0.125, 64);
    km_require_real(ws, "balance", options.balance, 0, 1);
    if (options.tol == KM_TOL_AUTO && options.stop == KM_STOP_DISTANCE)
        options.tol = 1e-4;
    if (options.tol != KM_TOL_AUTO && !(options.tol >= 0 && isfinite(options.tol)))
        km_fail(ws, KM_ERROR_ARGUMENT, "tol is %g, and must be finite and at least 0", options.tol);
    if (options.init == KM_INIT_GIVEN)
        options.n_init = 1;
    return options;
}

static void check_scaling(km_workspace *ws, const km_points *points) {
    if (!points->center != !points->scale)
        km_fail(ws, KM_ERROR_ARGUMENT, "the points have only one of center and scale");
    for (int64_t j = 0; points->center && points->scale && j < points->d && km_ok(ws); j++)
        if (!isfinite(points->center[j]) || !isfinite(points->scale[j]) || points->scale[j] == 0)
            km_fail(ws, KM_ERROR_ARGUMENT, "column %lld has the center %g and the scale %g",
                    (long long)j, points->center[j], points->scale[j]);
}

km_points km_read_points(km_workspace *ws, const km_points *given) {
    km_points points = {0};
    km_read_struct(ws, "points", given, SIZE_THROUGH(km_points, memory), &points, sizeof points);
    km_require_range(ws, "the points' type", points.type, KM_FLOAT32, KM_LAST_TYPE);
    km_require_range(ws, "the points' memory", points.memory, KM_MEMORY_HOST, KM_MEMORY_CUDA);
    km_require_range(ws, "n", points.n, 0, KM_MAX_N);
    bool in_parts = false;
#ifdef KM_HAVE_EXTRAS
    if (points.index_bytes)
        return km_check_sparse_points(ws, &points), points;
#endif
    km_require_range(ws, "d", points.d, 1, KM_MAX_D);
    if (points.stride)
        km_require_range(ws, "the row stride", points.stride, points.d, KM_MAX_N);
    KM_IF_EXTRAS(in_parts = km_check_parts(ws, &points));
    if (points.n && !in_parts)
        km_require_pointer(ws, "the points' data", points.data);
    if ((double)points.n * (double)KM_MAX(points.d, points.stride) > 0x1p50)
        km_fail(ws, KM_ERROR_ARGUMENT, "%lld rows of that length are more than memory can hold",
                (long long)points.n);
    if ((uintptr_t)points.data % (uintptr_t)km_type_bytes(points.type) ||
        (uintptr_t)points.weights % sizeof(double))
        km_fail(ws, KM_ERROR_ARGUMENT, "the points or weights are not aligned for their type");
    check_scaling(ws, &points);
    return points;
}

km_batch km_read_batch(km_workspace *ws, const km_batch *given) {
    km_batch batch = {0};
    km_read_struct(ws, "batch", given, offsetof(km_batch, seeds) + sizeof(void *), &batch,
                   sizeof batch);
    km_require_range(ws, "the batch's count", batch.count, 1, KM_MAX_K);
    km_require_range(ws, "the batch's stride", batch.stride, 0, KM_MAX_N);
    km_require_range(ws, "the batch's weight_stride", batch.weight_stride, 0, KM_MAX_N);
    return batch;
}
