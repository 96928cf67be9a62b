/* The device table of core/workspace.h, on the CUDA runtime. */
#include "ops/cuda/device.h"

#include "core/host_device.h"

enum { DRIVER_RESERVE = 256 << 20, STACK_BYTES = 8 << 20 };

static cudaStream_t stream_of(km_workspace *ws, int lane) {
    return lane ? km_cuda_of(ws)->lanes[lane] : km_cuda_of(ws)->stream;
}

static void wait_for(km_workspace *ws, int lane) {
    km_cuda_check(ws, cudaStreamSynchronize(stream_of(ws, lane)), "waiting for the GPU");
}

static void follow(km_workspace *ws, int lane, int earlier_lane) {
    cudaEvent_t handover = km_cuda_of(ws)->handover;
    km_cuda_check(ws, cudaEventRecord(handover, stream_of(ws, earlier_lane)), "ordering streams");
    km_cuda_check(ws, cudaStreamWaitEvent(stream_of(ws, lane), handover, 0), "ordering streams");
}

/* Laps are read in bulk, since reading an event stalls the host. */
static void settle_laps(km_workspace *ws) {
    km_cuda *gpu = km_cuda_of(ws);
    wait_for(ws, 0);
    for (int i = 0; i < gpu->lap_count && km_ok(ws); i++) {
        float milliseconds = 0;
        km_cuda_check(ws, cudaEventElapsedTime(&milliseconds, gpu->laps[i], gpu->laps[i + 1]),
                      "reading a timer");
        *gpu->lap_totals[i] += milliseconds;
    }
    cudaEvent_t latest = gpu->laps[gpu->lap_count];
    gpu->laps[gpu->lap_count] = gpu->laps[0];
    gpu->laps[0] = latest;
    gpu->lap_count = 0;
}

/* Threads wait for one another to queue an event, so those that share a GPU use the host's clock.
 */
static void lap(km_workspace *ws, double *total) {
    km_cuda *gpu = km_cuda_of(ws);
    if (gpu->sharers > 1) {
        km_host_device.lap(ws, total);
        return;
    }
    gpu->lap_totals[gpu->lap_count++] = total;
    km_cuda_check(ws, cudaEventRecord(gpu->laps[gpu->lap_count], gpu->stream), "setting a timer");
    if (gpu->lap_count == KM_MOST_LAPS)
        settle_laps(ws);
}

static void enter(km_workspace *ws) {
    km_cuda *gpu = km_cuda_of(ws);
    km_enter_default_arithmetic(1);
    km_start_clock(ws);
    cudaGetDevice(&gpu->callers_index);
    km_cuda_check(ws, cudaSetDevice(gpu->index), "selecting the GPU");
    km_cuda_check(ws, cudaEventRecord(gpu->laps[0], gpu->stream), "using the stream");
}

/* Null when the memory is not there, which is for the caller to report. */
static void *take(km_workspace *ws, size_t bytes) {
    km_cuda *gpu = km_cuda_of(ws);
    void *memory = NULL;
    cudaError_t error = gpu->pool ? cudaMallocFromPoolAsync(&memory, bytes, gpu->pool, gpu->stream)
                                  : cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        km_cuda_check(ws, error, "allocating memory");
    return error ? NULL : memory;
}

static void give_back(km_workspace *ws, void *memory) {
    km_cuda *gpu = km_cuda_of(ws);
    if (!gpu->pool)
        wait_for(ws, 0);
    km_cuda_check(ws, gpu->pool ? cudaFreeAsync(memory, gpu->stream) : cudaFree(memory),
                  "freeing memory");
}

static void leave(km_workspace *ws) {
    km_cuda *gpu = km_cuda_of(ws);
    if (gpu->stack.memory)
        give_back(ws, gpu->stack.memory);
    gpu->stack.memory = NULL;
    settle_laps(ws);
    if (gpu->callers_index != gpu->index)
        cudaSetDevice(gpu->callers_index);
    km_leave_default_arithmetic(1);
}

/* A workspace releases the newest first, so a stack will do. A memory limit leaves it no room. */
static void *allocate(km_workspace *ws, int64_t bytes) {
    km_cuda *gpu = km_cuda_of(ws);
    bool stacks = gpu->sharers > 1 || (!gpu->pool && !ws->limit);
    if (!stacks || gpu->stack.used + bytes > STACK_BYTES ||
        !(gpu->stack.memory || (gpu->stack.memory = take(ws, STACK_BYTES))))
        return take(ws, (size_t)bytes);
    gpu->stack.used += bytes;
    return gpu->stack.memory + gpu->stack.used - bytes;
}

static void release(km_workspace *ws, void *memory) {
    km_cuda *gpu = km_cuda_of(ws);
    uintptr_t place = (uintptr_t)memory - (uintptr_t)gpu->stack.memory;
    if (place < (uintptr_t)gpu->stack.used)
        gpu->stack.used = (int64_t)place;
    else
        give_back(ws, memory);
}

static int64_t available(km_workspace *ws, int64_t wanted) {
    uint64_t pooled = (uint64_t)ws->held;
    if (km_cuda_of(ws)->pool)
        cudaMemPoolGetAttribute(km_cuda_of(ws)->pool, cudaMemPoolAttrReservedMemCurrent, &pooled);
    int64_t spare = (int64_t)pooled - ws->held;
    if (spare >= wanted)
        return wanted;
    size_t free_bytes = 0, total_bytes = 0;
    km_cuda_check(ws, cudaMemGetInfo(&free_bytes, &total_bytes), "asking for the free memory");
    int64_t unused = KM_MAX((int64_t)free_bytes - DRIVER_RESERVE, (int64_t)free_bytes / 2);
    return spare + unused / km_cuda_of(ws)->sharers;
}

static void copy(km_workspace *ws, const km_transfer *transfer, int lane) {
    km_transfer t = *transfer;
    if (t.rows == 1 || t.bytes == t.from_pitch) {
        t.from_pitch = t.bytes *= t.rows;
        t.rows = 1;
    }
    cudaStream_t stream = stream_of(ws, lane);
    if (km_cuda_stage_down(ws, &t, stream))
        return;
    if (km_cuda_repays_staging(&t) || !km_cuda_copy_directly(ws, &t, stream))
        km_cuda_stage(ws, &t, stream);
}

static void fill(km_workspace *ws, void *memory, int byte, int64_t bytes) {
    km_cuda_check(ws, cudaMemsetAsync(memory, byte, (size_t)bytes, km_cuda_of(ws)->stream),
                  "filling memory");
}

const km_device_ops km_cuda_device = {
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = copy,
    .fill = fill,
    .follow = follow,
    .wait = wait_for,
    .gather = km_cuda_gather,
    .pin = km_cuda_pin,
    .unpin = km_cuda_unpin,
    .lap = lap,
};
