#include "pipeline/engines.h"

#include "core/host_device.h"
#include "host_ref/host_ref.h"

#ifdef KM_HAVE_CPU_KERNELS
#include "ops/cpu/cpu.h"
#endif
#ifdef KM_HAVE_CUDA
#include "ops/cuda/device.h"
#include "ops/cuda/stages.h"
#endif

#ifdef KM_HAVE_EXTRAS
#include "core/extras/small/batch.h"
#endif

/* In multiply-adds. A core does about WORK_TO_START_CUDA while CUDA starts (0.3 s), and
 * WORK_TO_USE_CUDA in the fixed cost of a call on a GPU that is running. */
#define WORK_TO_START_CUDA 5e9
#define WORK_TO_USE_CUDA 2e7
#define WORK_OF_A_THREAD 2e5 /* in one pass; less does not repay waking it */

static bool cpu_stages(km_engine engine, km_stages *stages) {
    *stages = km_ref_stages();
    KM_IF_EXTRAS(km_ref_query_stages(stages));
    KM_IF_EXTRAS(km_ref_grow_stages(stages));
    if (engine == KM_ENGINE_SEQ)
        return true;
    stages->iterate = NULL;
    stages->seed = NULL;
#ifdef KM_HAVE_THRUST_CPU
    if (engine == KM_ENGINE_THRUST) {
        km_thrust_stages_on_cpu(stages);
        KM_IF_EXTRAS(km_thrust_queries_on_cpu(stages));
        return true;
    }
#endif
#ifdef KM_HAVE_CPU_KERNELS
    km_cpu_fused_stages(stages);
    KM_IF_EXTRAS(stages->small = &km_host_small_stages);
    return engine == KM_ENGINE_FUSED;
#else
    return false;
#endif
}

#ifdef KM_HAVE_CUDA
static bool cuda_stages(km_engine engine, km_stages *stages) {
    *stages = (km_stages){0};
    km_thrust_stages_on_cuda(stages);
    KM_IF_EXTRAS(km_thrust_queries_on_cuda(stages));
    if (engine == KM_ENGINE_THRUST)
        return true;
    km_cuda_update_stages(stages);
    KM_IF_EXTRAS(km_cuda_grow_stages(stages));
    if (engine == KM_ENGINE_BASIC)
        km_cuda_basic_stages(stages);
    if (engine == KM_ENGINE_SHMEM)
        km_cuda_shmem_stages(stages);
    if (engine == KM_ENGINE_FUSED) {
        km_cuda_fused_stages(stages);
        KM_IF_EXTRAS(km_cuda_small_stages(stages));
        KM_IF_EXTRAS(km_cuda_select_stages(stages));
    }
    return stages->assign && engine != KM_ENGINE_SEQ;
}

void km_gpu_trim(km_cuda *gpu) {
    km_cuda_trim(gpu);
}

void km_gpu_close(km_cuda *gpu) {
    km_cuda_close(gpu);
}

static const char *try_gpu(km_cuda **gpu, int index) {
    return km_cuda_try(gpu, index);
}

static void open_gpu(km_job *job, km_cuda **gpu, const km_points *points) {
    job->report->device_index = km_cuda_open(job->ws, gpu, &job->options, points);
}

void km_place_worker(km_job *job, km_cuda **gpu, const km_points *points, int workers) {
    job->options.device_index = job->report->device_index;
    job->options.stream = cudaStreamPerThread;
    if (km_cuda_open(job->ws, gpu, &job->options, points) >= 0)
        km_cuda_share(*gpu, workers);
}
#else
static bool cuda_stages(km_engine engine, km_stages *stages) {
    (void)engine, (void)stages;
    return false;
}

int km_gpu_count(void) {
    return 0;
}

km_status km_gpu_describe(int index, km_gpu_info *info) {
    (void)index, (void)info;
    return KM_ERROR_NO_DEVICE;
}

void km_gpu_trim(km_cuda *gpu) {
    (void)gpu;
}

void km_gpu_close(km_cuda *gpu) {
    (void)gpu;
}

static const char *try_gpu(km_cuda **gpu, int index) {
    (void)gpu, (void)index;
    return "this build was made without CUDA";
}

static void open_gpu(km_job *job, km_cuda **gpu, const km_points *points) {
    (void)points;
    km_fail(job->ws, KM_ERROR_NO_DEVICE, "no GPU can be used: %s", try_gpu(gpu, -1));
}

void km_place_worker(km_job *job, km_cuda **gpu, const km_points *points, int workers) {
    (void)workers;
    open_gpu(job, gpu, points);
}
#endif

bool km_engine_stages(km_engine engine, km_device device, km_stages *stages) {
    if (!km_engine_name(engine) || (device != KM_DEVICE_CPU && device != KM_DEVICE_CUDA))
        return false;
    return device == KM_DEVICE_CPU ? cpu_stages(engine, stages) : cuda_stages(engine, stages);
}

int km_engine_built(km_engine engine, km_device device) {
    km_stages stages;
    return km_engine_stages(engine, device, &stages);
}

/* A GPU that is named and absent is chosen too, and opening it gives the error. */
static km_device choose_device(km_job *job, km_cuda **gpu, const km_points *points,
                               double work_of_a_core) {
    const km_options *options = &job->options;
    if (options->device != KM_DEVICE_AUTO)
        return options->device;
    if (points->memory == KM_MEMORY_CUDA || options->engine == KM_ENGINE_BASIC ||
        options->engine == KM_ENGINE_SHMEM)
        return KM_DEVICE_CUDA;
    if (options->engine == KM_ENGINE_SEQ)
        return KM_DEVICE_CPU;
    if (options->device_index >= 0 && options->device_index >= km_gpu_count())
        return KM_DEVICE_CUDA;
    if (work_of_a_core <= (*gpu ? WORK_TO_USE_CUDA : WORK_TO_START_CUDA) &&
        km_engine_built(options->engine, KM_DEVICE_CPU))
        return KM_DEVICE_CPU;
    job->report->fallback = try_gpu(gpu, options->device_index);
    return *job->report->fallback ? KM_DEVICE_CPU : KM_DEVICE_CUDA;
}

void km_place_job(km_job *job, km_cuda **gpu, const km_points *points, int64_t k, double passes) {
    km_workspace *ws = job->ws;
    const km_options *options = &job->options;
    double pass = (double)points->n * (double)(points->d + 2) * (double)(k + 16);
    int threads = km_host_threads(options->threads);
    ws->threads = (int)fmin(threads, fmax(pass / WORK_OF_A_THREAD, 1));
    if (options->engine == KM_ENGINE_SEQ)
        ws->threads = 1;

    km_device device = choose_device(job, gpu, points, pass * passes / threads);
    job->report->engine = options->engine;
    job->report->device = device;
    if (device == KM_DEVICE_CPU && points->memory == KM_MEMORY_CUDA)
        km_fail(ws, KM_ERROR_ARGUMENT, "the points are on a GPU, so the CPU cannot run this call");
    if (device == KM_DEVICE_CUDA && options->engine != KM_ENGINE_SEQ)
        open_gpu(job, gpu, points);
    if (!km_engine_stages(options->engine, device, &job->stages))
        km_fail(ws, KM_ERROR_NO_ENGINE, "this build has no %s engine for the %s",
                km_engine_name(options->engine), device == KM_DEVICE_CPU ? "CPU" : "GPU");
}
