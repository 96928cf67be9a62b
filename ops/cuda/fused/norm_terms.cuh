// A centroid's half norm as one more chunk of coordinates. Its product with a chunk of factors
// starts the score, so that the filter has no norm to load and add. That chunk is given as the four
// registers in which the tensor cores take it, and both its halves meet the same terms. A constant
// fourth term lets each row add a lift of its own to its scores.
#pragma once

#include "ops/cuda/launch.cuh"

#include <cuda_fp16.h>

namespace km {

constexpr float lift_unit = 0x1p12f;

// Three float16 terms leave under 2^-30 of the norm, or of 1. A hopeless one becomes infinite.
__device__ inline uint4 norm_terms(float half_norm) {
    alignas(16) __half terms[8] = {};
    float factor = 0x1p14f;
    for (int t = 0; t < 3; t++, factor *= 0x1p-10f) {
        terms[t] = __float2half_rn(half_norm / factor);
        half_norm = __hisinf(terms[t]) ? 0 : half_norm - __half2float(terms[t]) * factor;
    }
    terms[3] = __float2half_rn(lift_unit);
    return *reinterpret_cast<uint4 *>(terms);
}

// An even thread gives the lift of its upper row, and an odd one that of its lower. They are
// rounded up.
__device__ inline uint4 norm_factors(float lift) {
    int q = threadIdx.x % 4;
    __half2 pair = __floats2half2_rn(q == 0 ? 0x1p13f : q == 1 ? 0x1p-7f : 0, q == 0 ? 0x1p3f : 0);
    unsigned word = *reinterpret_cast<unsigned *>(&pair);
    unsigned lower = unsigned{__half_as_ushort(__float2half_ru(lift / lift_unit))} << 16;
    unsigned upper = __shfl_xor_sync(whole_warp, lower, 1);
    return {q == 1 ? word | upper : word, q == 1 ? word | lower : word, word, word};
}

// What that adds to the greatest addend of a score. A subnormal term counts as if it were 1.
__device__ inline float greatest_lift(float lift) {
    return 1.001f * lift + 1;
}

// For codes they are unsigned bytes: 15 with the factor 2 * 255, and one with 2. The product is
// never more than the norm, and it is at most 1 less, up to 1,950,750.
__device__ inline uint4 code_norm_terms(int half_norm) {
    alignas(16) uint8_t terms[16];
    int whole = half_norm / (2 * 255);
#pragma unroll
    for (int t = 0; t < 15; t++)
        terms[t] = uint8_t(max(0, min(whole - 255 * t, 255)));
    terms[15] = uint8_t(half_norm / 2 % 255);
    return *reinterpret_cast<uint4 *>(terms);
}

__device__ inline uint4 code_norm_factors() {
    unsigned word = threadIdx.x % 4 == 3 ? 0x01ffffff : 0xffffffff;
    return {word, word, word, word};
}

} // namespace km
