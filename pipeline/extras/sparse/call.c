#include "pipeline/extras/sparse/call.h"

#include "core/extras/sparse/stages.h"
#include "pipeline/extras/sparse/tidy.h"
#include "pipeline/extras/tasks.h"
#include "pipeline/options.h"
#ifdef KM_HAVE_CPU_KERNELS
#include "ops/cpu/cpu.h"
#endif

void km_check_sparse_points(km_workspace *ws, const km_points *points) {
    km_require_range(ws, "d", points->d, 1, KM_MAX_SPARSE_D);
    km_require_pointer(ws, "the points' row_starts", points->row_starts);
    if (points->index_bytes != 4 && points->index_bytes != 8)
        km_fail(ws, KM_ERROR_ARGUMENT, "index_bytes is %lld, and must be 4 or 8, or 0 if dense",
                (long long)points->index_bytes);
    if (points->type != km_real_type(points->type))
        km_fail(ws, KM_ERROR_ARGUMENT, "sparse values must be float32 or float64");
    if (points->memory != KM_MEMORY_HOST || points->stride || points->part_count)
        km_fail(ws, KM_ERROR_ARGUMENT, "sparse rows must be on the host, with no stride or parts");
    if (points->center || points->scale)
        km_fail(ws, KM_ERROR_ARGUMENT,
                "sparse rows cannot be standardised, since centring would make them dense");
    if (!km_ok(ws))
        return;
    if (((uintptr_t)points->row_starts | (uintptr_t)points->columns) %
            (uintptr_t)points->index_bytes ||
        (uintptr_t)points->data % (uintptr_t)km_type_bytes(points->type) ||
        (uintptr_t)points->weights % sizeof(double))
        km_fail(ws, KM_ERROR_ARGUMENT, "an array of the sparse rows is not aligned for its type");
}

static const char *needs_dense_rows(const km_options *options, const km_call *call) {
    if (call->batch)
        return "a batch of problems";
    if (call->task == km_task_moments)
        return "km_column_moments";
    if (call->task != km_task_fit)
        return NULL;
    if (options->algorithm > KM_ALGORITHM_LLOYD)
        return options->algorithm == KM_ALGORITHM_GROW ? "growing" : "the optimal algorithm";
    return options->max_size ? "max_size" : options->balance > 0 ? "balance" : NULL;
}

void km_place_sparse_job(km_job *job, km_cuda **gpu, const km_call *call, double passes) {
    const char *obstacle = needs_dense_rows(&job->options, call);
    if (obstacle) {
        km_fail(job->ws, KM_ERROR_ARGUMENT, "%s needs dense rows, and these are sparse", obstacle);
        return;
    }

    /* As much work as dense rows of this length: the entries, and a row's share of the k * d. */
    km_points alike = call->request.points;
    alike.d = km_mean_width(&alike) + alike.d / KM_MAX(alike.n, 1);
    km_place_job(job, gpu, &alike, call->request.k, passes);
    km_sparse_stages(&job->stages);
#ifdef KM_HAVE_CPU_KERNELS
    if (job->report->device == KM_DEVICE_CPU && job->options.engine == KM_ENGINE_FUSED) {
        static _Thread_local km_device_ops device; /* the same for every call */
        km_cpu_sparse_device(&device);
        job->ws->device = &device;
        km_cpu_sparse_stages(&job->stages);
    }
#endif
}
