// Adding to exact sums from many threads. All of it is integer addition, in any order.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

template <class Integer>
__device__ void global_add(Integer *cell, Integer value) {
    if (value)
        atomicAdd(reinterpret_cast<unsigned long long *>(cell), value);
}

// Shared memory has no 64-bit atomic addition but a loop of compare-and-swaps. Two 32-bit additions
// and a carry give the same total once every thread is done.
template <class Integer>
__device__ void shared_add(Integer *cell, Integer value) {
    auto *halves = reinterpret_cast<unsigned *>(cell);
    auto low = unsigned(value), high = unsigned(uint64_t(value) >> 32);
    if (low)
        high += atomicAdd(halves, low) > ~low;
    if (high)
        atomicAdd(halves + 1, high);
}

// Adding this to a term rounds it to a multiple of the digit's unit, and leaves that multiple in
// the low bits of the result: a digit costs three additions, where shifts and masks cost twenty.
__device__ inline double digit_extractor(const km_layout &layout, int digit) {
    uint64_t exponent = 1023 + 52 + layout.low + digit * layout.width;
    return km_double_of(exponent << 52 | uint64_t{1} << 51);
}

// Takes the highest digit that is left out of `term`. Returns it plus the extractor's bits.
__device__ inline uint64_t take_digit(double &term, double extractor) {
    double shifted = term + extractor;
    term -= shifted - extractor;
    return km_bits_of(shifted);
}

template <class T, class Operation>
__device__ T warp_reduce(T value, Operation join) {
    for (int step = warp_size / 2; step; step /= 2)
        value = join(value, __shfl_xor_sync(whole_warp, value, step));
    return value;
}

template <class T>
__device__ T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

template <class T>
__device__ T warp_max(T value) {
    return warp_reduce(value, [](T a, T b) { return KM_MAX(a, b); });
}

// A block's part of a km_exact. Each thread keeps four neighbouring digits in registers, which is
// all that ordinary terms touch. Every thread of the block constructs it and calls `finish`.
class exact_adder {
  public:
    __device__ explicit exact_adder(km_exact &in_shared) : block_(in_shared) {
        for (int t = threadIdx.x; t < KM_EXACT_DIGITS; t += blockDim.x)
            block_.digit[t] = 0;
        __syncthreads();
    }

    __device__ void add(double value) {
        if (value == 0)
            return;
        km_parts term = km_parts_of(value);
        int place = km_exact_place(term);
        if (place < base_ || place > base_ + 1) {
            spill();
            base_ = place < base_ ? place : place - 1;
        }
#pragma unroll
        for (int t = 0; t < window; t++)
            digit_[t] += km_exact_digit(term, base_ + t);
    }

    // Leaves the block's sum in shared memory, and adds it to *total unless that is null.
    __device__ void finish(km_exact *total) {
        int first = -warp_max(-base_), last = warp_max(base_ == unset ? -window : base_);
        for (int place = first; place < last + window; place++) {
            uint64_t own = 0;
#pragma unroll
            for (int t = 0; t < window; t++)
                own = base_ + t == place ? digit_[t] : own;
            own = warp_sum(own);
            if (lane_number() == 0)
                shared_add(&block_.digit[place], own);
        }
        __syncthreads();
        for (int t = threadIdx.x; total && t < KM_EXACT_DIGITS; t += blockDim.x)
            global_add(&total->digit[t], block_.digit[t]);
    }

  private:
    static constexpr int window = 4, unset = 1000;

    __device__ void spill() {
#pragma unroll
        for (int t = 0; t < window; t++) {
            if (digit_[t])
                shared_add(&block_.digit[base_ + t], digit_[t]);
            digit_[t] = 0;
        }
    }

    km_exact &block_;
    int base_ = unset;
    uint64_t digit_[window] = {};
};

} // namespace km
