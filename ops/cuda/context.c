/* Finding a GPU, and making and freeing what a context keeps of it. */
#include "ops/cuda/device.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEAST_CAPABILITY = 75 };

bool km_cuda_check(km_workspace *ws, cudaError_t error, const char *doing) {
    if (error == cudaSuccess)
        return true;
    cudaGetLastError(); /* so that the next call starts clean */
    km_fail(ws, error == cudaErrorMemoryAllocation ? KM_ERROR_MEMORY : KM_ERROR_DEVICE,
            "CUDA failed while %s: %s", doing, cudaGetErrorString(error));
    return false;
}

static cudaError_t count_devices(int *count) {
    cudaError_t error = cudaGetDeviceCount(count);
    if (error != cudaSuccess) {
        cudaGetLastError();
        *count = 0;
    }
    return error;
}

int km_cuda_count(void) {
    int count;
    count_devices(&count);
    return count;
}

km_status km_cuda_describe(int index, km_gpu_info *info) {
    struct cudaDeviceProp card;
    if (index < 0 || index >= km_cuda_count() || cudaGetDeviceProperties(&card, index))
        return KM_ERROR_NO_DEVICE;
    snprintf(info->name, sizeof info->name, "%s", card.name);
    info->memory_bytes = (int64_t)card.totalGlobalMem;
    info->major = card.major;
    info->minor = card.minor;
    info->multiprocessors = card.multiProcessorCount;
    info->threads_per_multiprocessor = card.maxThreadsPerMultiProcessor;
    return KM_OK;
}

static int device_holding(km_workspace *ws, const km_options *options, const km_points *points) {
    struct cudaPointerAttributes where;
    if (!km_cuda_check(ws, cudaPointerGetAttributes(&where, points->data), "finding the points"))
        return -1;
    if (where.type == cudaMemoryTypeUnregistered)
        km_fail(ws, KM_ERROR_ARGUMENT, "the points are marked KM_MEMORY_CUDA, but are on the host");
    else if (options->device_index >= 0 && options->device_index != where.device)
        km_fail(ws, KM_ERROR_ARGUMENT, "the points are on GPU %d, but GPU %d was asked for",
                where.device, options->device_index);
    return where.device;
}

static int choose_index(km_workspace *ws, const km_options *options, const km_points *points) {
    int count, index = options->device_index;
    cudaError_t error = count_devices(&count);
    if (count == 0)
        km_fail(ws, KM_ERROR_NO_DEVICE, "no GPU can be used: %s",
                error == cudaErrorInsufficientDriver
                    ? "there is no NVIDIA driver, or it is too old for this build"
                    : cudaGetErrorString(error));
    else if (index >= count)
        km_fail(ws, KM_ERROR_NO_DEVICE, "there is no GPU %d: this machine has %d", index, count);
    else if (points->memory == KM_MEMORY_CUDA && points->n)
        index = device_holding(ws, options, points);
    else if (index < 0)
        km_cuda_check(ws, cudaGetDevice(&index), "finding the current GPU");
    return index;
}

static int attribute(int index, enum cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value;
}

static int capability_of(int index) {
    return 10 * attribute(index, cudaDevAttrComputeCapabilityMajor) +
           attribute(index, cudaDevAttrComputeCapabilityMinor);
}

bool km_cuda_is_usable(int index) {
    int count = km_cuda_count();
    if (count && index < 0)
        cudaGetDevice(&index);
    return index >= 0 && index < count && capability_of(index) >= LEAST_CAPABILITY;
}

static void create(km_workspace *ws, km_cuda *gpu) {
    const char *doing = "starting the GPU";
    gpu->all_multiprocessors = attribute(gpu->index, cudaDevAttrMultiProcessorCount);
    gpu->shared_bytes = attribute(gpu->index, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    gpu->capability = capability_of(gpu->index);
    if (gpu->capability < LEAST_CAPABILITY)
        km_fail(ws, KM_ERROR_NO_DEVICE, "GPU %d has compute capability %d.%d, and 7.5 is needed",
                gpu->index, gpu->capability / 10, gpu->capability % 10);

    /* A pool of our own, which keeps what is freed: then a repeated call allocates at no cost. */
    struct cudaMemPoolProps pool = {.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, gpu->index}};
    uint64_t keep_all = UINT64_MAX;
    if (!km_ok(ws) || !km_cuda_check(ws, cudaMemPoolCreate(&gpu->pool, &pool), doing))
        return;
    cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);

    for (int i = 0; i <= KM_COPY_LANES; i++)
        km_cuda_check(ws, cudaStreamCreateWithFlags(&gpu->lanes[i], cudaStreamNonBlocking), doing);
    for (int i = 0; i <= KM_MOST_LAPS; i++)
        km_cuda_check(ws, cudaEventCreate(&gpu->laps[i]), doing);
    for (int i = 0; i < KM_STAGING_BUFFERS; i++)
        km_cuda_check(
            ws, cudaEventCreateWithFlags(&gpu->staging.emptied[i], cudaEventDisableTiming), doing);
    km_cuda_check(ws, cudaEventCreateWithFlags(&gpu->handover, cudaEventDisableTiming), doing);
    km_cuda_check(ws, cudaMalloc(&gpu->box, KM_BOX_BYTES), doing);
    km_cuda_check(ws, cudaMemsetAsync(gpu->box, 0, KM_BOX_BYTES, gpu->lanes[0]), doing);
    km_cuda_check(ws, cudaStreamSynchronize(gpu->lanes[0]), doing);
    km_cuda_check(ws, cudaMallocHost(&gpu->host_box, KM_BOX_BYTES), doing);
}

int km_cuda_open(km_workspace *ws, km_cuda **kept, const km_options *options,
                 const km_points *points) {
    int index = choose_index(ws, options, points), callers = 0;
    if (km_ok(ws) && !(*kept && (*kept)->index == index)) {
        km_cuda_close(*kept);
        *kept = calloc(1, sizeof **kept);
        if (!*kept) {
            km_fail(ws, KM_ERROR_MEMORY, "out of host memory");
            return -1;
        }
        (*kept)->index = index;
        cudaGetDevice(&callers);
        if (km_cuda_check(ws, cudaSetDevice(index), "starting the GPU"))
            create(ws, *kept);
        cudaSetDevice(callers);
        if (!km_ok(ws)) {
            km_cuda_close(*kept);
            *kept = NULL;
        }
    }
    if (!km_ok(ws) || !*kept)
        return -1;

    bool callers_stream = options->stream || points->memory == KM_MEMORY_CUDA;
    (*kept)->stream = callers_stream ? options->stream : (*kept)->lanes[0];
    km_cuda_share(*kept, 1);
    ws->device = &km_cuda_device;
    ws->state = *kept;
    ws->limit = options->memory_limit;
    return index;
}

/* At any moment about a third of the sharers are waiting for the host. */
void km_cuda_share(km_cuda *gpu, int sharers) {
    gpu->sharers = sharers;
    gpu->multiprocessors = KM_MAX(gpu->all_multiprocessors / (sharers - sharers / 3), 1);
}

void km_cuda_trim(km_cuda *gpu) {
    if (gpu)
        cudaMemPoolTrimTo(gpu->pool, 0);
}

static void destroy_events(cudaEvent_t *events, int count) {
    for (int i = 0; i < count; i++)
        if (events[i])
            cudaEventDestroy(events[i]);
}

void km_cuda_close(km_cuda *gpu) {
    if (!gpu)
        return;
    for (int i = 0; i <= KM_COPY_LANES; i++)
        if (gpu->lanes[i])
            cudaStreamDestroy(gpu->lanes[i]);
    destroy_events(gpu->laps, KM_MOST_LAPS + 1);
    destroy_events(gpu->staging.emptied, KM_STAGING_BUFFERS);
    destroy_events(&gpu->handover, 1);
    if (gpu->pool)
        cudaMemPoolDestroy(gpu->pool);
    cudaFree(gpu->box);
    cudaFreeHost(gpu->host_box);
    cudaFreeHost(gpu->staging.memory);
    cudaGetLastError();
    free(gpu);
}
