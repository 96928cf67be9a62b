// 8-bit points stay 8-bit when they are packed, and a filter widens them to float16 in registers:
//
//     operand = byte * (the row's factor * the column's factor) + the row's share * the column's
//     shift
//
// For scaled rows, packing takes these very steps to measure how far the operand is from the row,
// so the filter's bound holds whatever they lose. Unscaled rows need only the columns' terms, and
// come out exact.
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
    bool scaled;
};

__device__ inline __half2 as_pair(unsigned bits) {
    return *reinterpret_cast<__half2 *>(&bits);
}

// 0x6400 with a byte below it is the float16 1024 + byte. Unscaled rows' shifts allow for that.
template <bool scaled>
__device__ uint4 widen_as(uint2 bytes, __half2 zero, __half2 row, const column_terms &terms) {
    auto pair = [&](unsigned word, int selector, unsigned factors, unsigned shifts) {
        __half2 values = as_pair(__byte_perm(word, 0x64, selector));
        values =
            scaled ? __hfma2(__hsub2(values, zero), __hmul2_rn(__low2half2(row), as_pair(factors)),
                             __hmul2_rn(__high2half2(row), as_pair(shifts)))
                   : __hfma2(values, as_pair(factors), as_pair(shifts));
        return *reinterpret_cast<unsigned *>(&values);
    };
    return {pair(bytes.x, 0x4140, terms.factors.x, terms.shifts.x),
            pair(bytes.x, 0x4342, terms.factors.y, terms.shifts.y),
            pair(bytes.y, 0x4140, terms.factors.z, terms.shifts.z),
            pair(bytes.y, 0x4342, terms.factors.w, terms.shifts.w)};
}

// One chunk of several rows.
template <int count>
__device__ void widen(const uint2 (&bytes)[count], const byte_form &form,
                      const __half2 (&rows)[count], const column_terms &terms,
                      uint4 (&operands)[count]) {
    __half2 zero = __float2half2_rn(1024 + form.zero);
    if (form.scaled) {
#pragma unroll
        for (int r = 0; r < count; r++)
            operands[r] = widen_as<true>(bytes[r], zero, rows[r], terms);
    } else {
#pragma unroll
        for (int r = 0; r < count; r++)
            operands[r] = widen_as<false>(bytes[r], zero, rows[r], terms);
    }
}

} // namespace km
