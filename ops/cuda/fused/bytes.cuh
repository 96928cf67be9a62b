// 8-bit points stay 8-bit when they are packed, and a filter widens them to float16 in registers:
//
//     operand = byte * (the row's factor * the column's factor) + the row's share * the column's
//     shift
//
// Unscaled rows come out exact. For the others, packing takes these very steps to measure how far
// the operand is from the row, so the filter's bound holds whatever they lose.
#pragma once

#include "ops/cuda/fused/reader.cuh"

namespace km {

// For the eight columns of a chunk.
struct column_terms {
    uint4 factors, shifts; // four pairs of float16 each
};

// Rows are [tile][slab][row of the tile][4] chunks of 8 bytes, with no swizzle.
struct byte_form {
    column_terms *columns; // [slabs][4]; null when the points are float16
    __half2 *rows;         // of whole tiles: the factor and the share
    float zero;            // the byte that stands for 0
};

__device__ inline __half2 as_pair(unsigned bits) {
    return *reinterpret_cast<__half2 *>(&bits);
}

// 0x6400 with a byte below it is the float16 1024 + byte.
__device__ inline unsigned widen_pair(unsigned bytes, int selector, __half2 zero, __half2 row,
                                      unsigned factors, unsigned shifts) {
    __half2 values = __hsub2(as_pair(__byte_perm(bytes, 0x64, selector)), zero);
    __half2 widened = __hfma2(values, __hmul2_rn(__low2half2(row), as_pair(factors)),
                              __hmul2_rn(__high2half2(row), as_pair(shifts)));
    return *reinterpret_cast<unsigned *>(&widened);
}

__device__ inline uint4 widen(uint2 bytes, const byte_form &form, __half2 row,
                              const column_terms &terms) {
    __half2 zero = __float2half2_rn(1024 + form.zero);
    return {widen_pair(bytes.x, 0x4140, zero, row, terms.factors.x, terms.shifts.x),
            widen_pair(bytes.x, 0x4342, zero, row, terms.factors.y, terms.shifts.y),
            widen_pair(bytes.y, 0x4140, zero, row, terms.factors.z, terms.shifts.z),
            widen_pair(bytes.y, 0x4342, zero, row, terms.factors.w, terms.shifts.w)};
}

} // namespace km
