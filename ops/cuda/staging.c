/* The runtime uploads ordinary host memory at the speed of one core's memcpy. Here several threads
 * fill one pinned buffer while the bus drains the others. */
#include "ops/cuda/device.h"

#include "core/team.h"

enum { BUFFER_BYTES = 8 << 20, LEAST_BYTES = 4 << 20, PIECE_BYTES = 128 << 10, MOST_THREADS = 12 };

static enum cudaMemoryType kind_of(const void *memory) {
    struct cudaPointerAttributes where = {0};
    cudaPointerGetAttributes(&where, memory);
    return where.type;
}

/* Bytes [begin, end) of the transfer's rows, taken as one sequence. */
typedef struct load {
    const km_transfer *transfer;
    char *buffer;
    int64_t begin, end;
} load;

static void pack(void *state, int64_t piece, int member) {
    const load *whole = state;
    const km_transfer *transfer = whole->transfer;
    char *to = whole->buffer + piece * PIECE_BYTES;
    int64_t begin = whole->begin + piece * PIECE_BYTES,
            end = KM_MIN(begin + PIECE_BYTES, whole->end);
    (void)member;
    int64_t row = begin / transfer->bytes, offset = begin % transfer->bytes;
    for (; begin < end; row++, offset = 0) {
        int64_t run = KM_MIN(transfer->bytes - offset, end - begin);
        memcpy(to, (const char *)transfer->from + row * transfer->from_pitch + offset, (size_t)run);
        to += run;
        begin += run;
    }
}

bool km_cuda_repays_staging(const km_transfer *transfer) {
    return transfer->rows * transfer->bytes >= LEAST_BYTES &&
           kind_of(transfer->from) == cudaMemoryTypeUnregistered &&
           kind_of(transfer->to) == cudaMemoryTypeDevice;
}

void km_cuda_stage(km_workspace *ws, const km_transfer *transfer, cudaStream_t stream) {
    km_cuda *gpu = km_cuda_of(ws);
    int64_t total = transfer->rows * transfer->bytes;
    if (!gpu->staging.memory &&
        !km_cuda_check(ws,
                       cudaMallocHost((void **)&gpu->staging.memory,
                                      (size_t)KM_STAGING_BUFFERS * BUFFER_BYTES),
                       "pinning buffers"))
        return;

    for (int64_t begin = 0; begin < total && km_ok(ws); begin += BUFFER_BYTES) {
        int turn = gpu->staging.turn = (gpu->staging.turn + 1) % KM_STAGING_BUFFERS;
        char *buffer = gpu->staging.memory + (size_t)turn * BUFFER_BYTES;
        int64_t bytes = KM_MIN(BUFFER_BYTES, total - begin);
        km_cuda_check(ws, cudaEventSynchronize(gpu->staging.emptied[turn]), "uploading");
        km_team_run(KM_MIN(ws->threads, MOST_THREADS), km_ceil_div(bytes, PIECE_BYTES), pack,
                    &(load){transfer, buffer, begin, begin + bytes});
        km_cuda_check(ws,
                      cudaMemcpyAsync((char *)transfer->to + begin, buffer, (size_t)bytes,
                                      cudaMemcpyDefault, stream),
                      "uploading");
        km_cuda_check(ws, cudaEventRecord(gpu->staging.emptied[turn], stream), "uploading");
    }
}

bool km_cuda_stage_down(km_workspace *ws, const km_transfer *transfer, cudaStream_t stream) {
    void *box = km_cuda_of(ws)->host_box;
    size_t bytes = (size_t)transfer->bytes;
    if (transfer->rows > 1 || bytes > KM_BOX_BYTES ||
        kind_of(transfer->to) != cudaMemoryTypeUnregistered ||
        kind_of(transfer->from) != cudaMemoryTypeDevice)
        return false;
    cudaError_t error = cudaMemcpyAsync(box, transfer->from, bytes, cudaMemcpyDeviceToHost, stream);
    if (km_cuda_check(ws, error ? error : cudaStreamSynchronize(stream), "copying memory"))
        memcpy(transfer->to, box, bytes);
    return true;
}
