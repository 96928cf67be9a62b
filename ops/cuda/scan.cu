// The range of the rows' magnitudes.
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/stages.h"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

// Both fields grow from 0: `least` is kept as its complement.
struct range_box {
    unsigned long long least, greatest;
};

// Magnitudes as integers. Taking 1 off sends 0 to the top, out of the minimum's way.
template <class T>
struct magnitudes {
    using bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    bits least = ~bits{0}, greatest = 0;

    __device__ void take(bits value) {
        value = bits(value << 1);
        least = min(least, bits(value - 1));
        greatest = max(greatest, value);
    }

    __device__ static uint64_t widen(bits doubled) {
        T value;
        doubled >>= 1;
        memcpy(&value, &doubled, sizeof value);
        return km_bits_of(value) << 1 >> 1;
    }
};

template <class T>
__global__ void scan_rows(km_chunk chunk, int64_t d, mailbox<range_box> box) {
    using bits = typename magnitudes<T>::bits;
    struct alignas(16) packet {
        bits value[16 / sizeof(T)];
    };
    magnitudes<T> seen;
    const auto *cells = static_cast<const bits *>(chunk.rows);
    int64_t count = chunk.n * d, done = 0;
    if (chunk.stride == d && reinterpret_cast<uintptr_t>(cells) % sizeof(packet) == 0) {
        int64_t packets = count * sizeof(T) / sizeof(packet);
#pragma unroll 4
        for (int64_t p = thread_number(); p < packets; p += thread_total()) {
            packet loaded = reinterpret_cast<const packet *>(cells)[p];
            for (bits value : loaded.value)
                seen.take(value);
        }
        done = packets * (sizeof(packet) / sizeof(T));
    }
#pragma unroll 4
    for (int64_t cell = done + thread_number(); cell < count; cell += thread_total())
        seen.take(cells[cell / d * chunk.stride + cell % d]);

    __shared__ range_box block;
    if (threadIdx.x == 0)
        block = {};
    __syncthreads();
    uint64_t least = warp_max(seen.greatest ? ~seen.widen(seen.least + 1) : 0);
    uint64_t greatest = warp_max(seen.widen(seen.greatest));
    if (lane_number() == 0) {
        atomicMax(&block.least, least);
        atomicMax(&block.greatest, greatest);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicMax(&box->least, block.least);
        atomicMax(&box->greatest, block.greatest);
    }
    box.send();
}

km_range scan(km_model *model, km_chunk *chunk) {
    km_workspace *ws = model->ws;
    mailbox<range_box> box(ws);
    launch(ws, model->type == KM_FLOAT32 ? scan_rows<float> : scan_rows<double>,
           striding(ws, km_ceil_div(chunk->n * model->d, 8)), *chunk, model->d, box);
    range_box found = box.receive(ws);
    return {~found.least, found.greatest};
}

} // namespace
} // namespace km

void km_cuda_scan_stages(km_stages *stages) {
    stages->scan = km::scan;
}
