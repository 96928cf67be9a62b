// What Hopper's filters share: a ring of stages in shared memory, which one thread fills by bulk
// copies and several warpgroups multiply from.
#pragma once

#include "ops/cuda/fused/candidates.cuh"
#include "ops/cuda/fused/hopper.cuh"

namespace km {

constexpr int group_threads = 128, group_rows = 64, row_bytes = 2 * slab_width;
constexpr int swizzle_alignment = 1024, unit = hopper::operand::unit;

// The shuffle tells the compiler that a warp's threads agree on the value, and keeps it from
// computing the value again between two products.
__device__ inline uint32_t uniform(uint32_t value) {
    return __shfl_sync(whole_warp, value, 0);
}

// Among the block's rows. The thread's other row is 8 further.
__device__ inline int own_row() {
    return threadIdx.x / warp_size * 16 + lane_number() / 4;
}

// The stages, and after them two barriers for each.
struct ring {
    uint32_t stages, stage_bytes;
    uint32_t memory = 0, stage = 0, parity = 0;

    int bytes() const {
        return swizzle_alignment + stages * (stage_bytes + 2 * hopper::barrier::bytes);
    }

    // By the whole block. A stage is empty again after that many calls of `arrive`.
    __device__ void open(int arrivals) {
        uint32_t first = hopper::shared_address(dynamic_shared<char>());
        memory = uniform((first + swizzle_alignment - 1) / swizzle_alignment * swizzle_alignment);
        if (threadIdx.x < stages) {
            filled(threadIdx.x).init(1);
            emptied(threadIdx.x).init(arrivals);
        }
        __syncthreads();
    }

    __device__ uint32_t end() const { return filled(2 * stages).address(); }
    __device__ uint32_t offset() const { return stage * stage_bytes; }
    __device__ uint32_t current() const { return memory + offset(); }
    __device__ hopper::barrier filled(uint32_t of) const {
        return hopper::barrier(memory + stages * stage_bytes + of * hopper::barrier::bytes);
    }
    __device__ hopper::barrier emptied(uint32_t of) const { return filled(stages + of); }
    __device__ void turn() {
        stage = stage + 1 == stages ? 0 : stage + 1;
        parity ^= stage == 0;
    }

    // Waits until the current stage is empty. The copies of its `bytes` count on the result.
    __device__ hopper::barrier claim(uint32_t bytes) const {
        emptied(stage).wait(parity ^ 1);
        filled(stage).arrive_and_expect(bytes);
        return filled(stage);
    }

    // By a warp, once its products have read that stage. Lanes that read it too each arrive.
    __device__ void release(uint32_t read, int lanes) {
        __syncwarp();
        if (lanes == warp_size || lane_number() == 0)
            emptied(read).arrive();
    }
};

// One slab of a thread's two rows, as the two products take it from registers.
struct held_slab {
    uint4 operand[2];

    __device__ void take(uint4 upper, uint4 lower) {
        operand[0] = {upper.x, lower.x, upper.y, lower.y};
        operand[1] = {upper.z, lower.z, upper.w, lower.w};
        hopper::hold(operand[0]);
        hopper::hold(operand[1]);
    }

    template <class Sums>
    __device__ void multiply(Sums &scores, hopper::operand centroids, uint32_t offset,
                             bool adds) const {
        hopper::add_product(scores, operand[0], centroids.described(offset / unit), adds);
        hopper::add_product(scores, operand[1], centroids.described(offset / unit + 32 / unit),
                            true);
    }
};

// The first product overwrites the sums, but unless they are set CUDA 12.0 serialises them all.
template <class Sum, int tiles>
__device__ void prepare_sums(Sum (&sums)[tiles][4]) {
    if constexpr (__CUDACC_VER_MAJOR__ < 13) {
#pragma unroll
        for (int s = 0; s < 4 * tiles; s++)
            sums[s / 4][s % 4] = 0;
        hopper::hold(sums);
    }
}

} // namespace km
