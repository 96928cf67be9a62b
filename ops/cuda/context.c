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

int km_gpu_count(void) {
    int count;
    count_devices(&count);
    return count;
}

km_status km_gpu_describe(int index, km_gpu_info *info) {
    struct cudaDeviceProp card;
    if (!info || info->size < sizeof *info)
        return KM_ERROR_ARGUMENT;
    if (index < 0 || index >= km_gpu_count() || cudaGetDeviceProperties(&card, index))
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

static const char *reason_for(cudaError_t error) {
    if (error == cudaErrorInsufficientDriver)
        return "there is no NVIDIA driver, or it is too old for this build";
    if (error == cudaErrorNoKernelImageForDevice)
        return "this build has no code for the card: see KEYMEANS_GPUS, which starts at 75";
    return cudaGetErrorString(error);
}

static int choose_index(km_workspace *ws, const km_options *options, const km_points *points) {
    int count, index = options->device_index;
    cudaError_t error = count_devices(&count);
    if (count == 0)
        km_fail(ws, KM_ERROR_NO_DEVICE, "no GPU can be used: %s", reason_for(error));
    else if (index >= count)
        km_fail(ws, KM_ERROR_NO_DEVICE, "there is no GPU %d: this machine has %d", index, count);
    else if (points->memory == KM_MEMORY_CUDA && points->n)
        index = device_holding(ws, options, points);
    return index;
}

static int attribute(int index, enum cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value;
}

static cudaError_t create(km_cuda *gpu) {
    gpu->all_multiprocessors = attribute(gpu->index, cudaDevAttrMultiProcessorCount);
    gpu->shared_bytes = attribute(gpu->index, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    gpu->capability = 10 * attribute(gpu->index, cudaDevAttrComputeCapabilityMajor) +
                      attribute(gpu->index, cudaDevAttrComputeCapabilityMinor);
    cudaError_t error =
        gpu->capability < LEAST_CAPABILITY ? cudaErrorNoKernelImageForDevice : km_cuda_find_code();

    /* A pool of our own, which keeps what is freed: then a repeated call allocates at no cost. */
    struct cudaMemPoolProps pool = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = gpu->index}};
    uint64_t keep_all = UINT64_MAX;
    if (!error && attribute(gpu->index, cudaDevAttrMemoryPoolsSupported) &&
        !(error = cudaMemPoolCreate(&gpu->pool, &pool)))
        cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);

    for (int i = 0; !error && i <= KM_COPY_LANES; i++)
        error = cudaStreamCreateWithFlags(&gpu->lanes[i], cudaStreamNonBlocking);
    for (int i = 0; !error && i <= KM_MOST_LAPS; i++)
        error = cudaEventCreate(&gpu->laps[i]);
    for (int i = 0; !error && i < KM_STAGING_BUFFERS; i++)
        error = cudaEventCreateWithFlags(&gpu->staging.emptied[i], cudaEventDisableTiming);
    error = error ? error : cudaEventCreateWithFlags(&gpu->handover, cudaEventDisableTiming);
    error = error ? error : cudaMalloc(&gpu->box, KM_BOX_BYTES);
    error = error ? error : cudaMemsetAsync(gpu->box, 0, KM_BOX_BYTES, gpu->lanes[0]);
    error = error ? error : cudaStreamSynchronize(gpu->lanes[0]);
    return error ? error : cudaMallocHost(&gpu->host_box, KM_BOX_BYTES);
}

static cudaError_t start(km_cuda **kept, int index) {
    int callers = 0;
    cudaError_t error = count_devices(&callers);
    error = error ? error : cudaGetDevice(&callers);
    index = index < 0 ? callers : index;
    if (error || (*kept && (*kept)->index == index))
        return error;
    km_cuda_close(*kept);
    if (!(*kept = calloc(1, sizeof **kept)))
        return cudaErrorMemoryAllocation;
    (*kept)->index = index;
    error = cudaSetDevice(index);
    error = error ? error : create(*kept);
    cudaSetDevice(callers);
    if (error) {
        km_cuda_close(*kept);
        *kept = NULL;
    }
    return error;
}

const char *km_cuda_try(km_cuda **kept, int index) {
    cudaError_t error = start(kept, index);
    return error ? reason_for(error) : "";
}

int km_cuda_open(km_workspace *ws, km_cuda **kept, const km_options *options,
                 const km_points *points) {
    int index = choose_index(ws, options, points);
    cudaError_t error = km_ok(ws) ? start(kept, index) : cudaSuccess;
    if (error)
        km_fail(ws, error == cudaErrorMemoryAllocation ? KM_ERROR_MEMORY : KM_ERROR_NO_DEVICE,
                "the GPU cannot be started: %s", reason_for(error));
    if (!km_ok(ws) || !*kept)
        return -1;

    bool callers_stream = options->stream || points->memory == KM_MEMORY_CUDA;
    (*kept)->stream = callers_stream ? options->stream : (*kept)->lanes[0];
    km_cuda_share(*kept, 1);
    ws->device = &km_cuda_device;
    ws->state = *kept;
    ws->limit = options->memory_limit;
    return (*kept)->index;
}

/* At any moment most of the sharers are waiting for the host, or in a small kernel. */
void km_cuda_share(km_cuda *gpu, int sharers) {
    gpu->sharers = sharers;
    gpu->multiprocessors = KM_MAX(gpu->all_multiprocessors / ((3 * sharers + 7) / 8), 1);
}

void km_cuda_trim(km_cuda *gpu) {
    if (gpu && gpu->pool)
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
