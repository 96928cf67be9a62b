// Scores of a warp's 32 points by mma instructions, which every supported card has. The operands
// come straight from global memory: a thread's chunk serves as its part of the fragments, which
// permutes the coordinates of points and centroids alike.
#pragma once

#include "ops/cuda/fused/code_products.cuh"
#include "ops/cuda/fused/operands.cuh"

namespace km {

// sums = start + a.b for 16 rows, 8 centroids and 8 coordinates.
__device__ inline void mma(float (&sums)[4], float4 start, uint2 a, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%7,%8,%9,%10};"
        : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(b), "f"(start.x), "f"(start.y), "f"(start.z), "f"(start.w));
}

__device__ inline float4 as_start(const float (&sums)[4]) {
    return {sums[0], sums[1], sums[2], sums[3]};
}

// The same for 16 coordinates.
__device__ inline void mma(float (&sums)[4], float4 start, uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%10,%11,%12,%13};"
        : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "f"(start.x), "f"(start.y),
          "f"(start.z), "f"(start.w));
#else
    mma(sums, start, uint2{a.x, a.y}, b.x);
    mma(sums, as_start(sums), uint2{a.z, a.w}, b.y);
#endif
}

// The same for 32 codes of 8 bits, where the sums are the bits of whole numbers.
__device__ inline void mma_codes(float (&sums)[4], float4 start, uint4 a, uint2 b) {
    int s[4] = {__float_as_int(start.x), __float_as_int(start.y), __float_as_int(start.z),
                __float_as_int(start.w)};
    add_code_products(s, make_int2(a.x, a.z), make_int2(a.y, a.w), make_int2(b.x, b.y));
#pragma unroll
    for (int e = 0; e < 4; e++)
        sums[e] = __int_as_float(s[e]);
}

// A thread has four of the warp's rows: number r is row 8r + lane / 4, and its scores are at
// [r / 2][tile][2 * (r % 2)] and the next.
constexpr int thread_rows = 4;

// The rows' chunks, interleaved as `mma` takes them.
struct point_slab {
    uint4 fragment[2][2]; // [16 rows][16 coordinates]

    __device__ explicit point_slab(const uint4 (&rows)[thread_rows]) {
        // The compiler would repeat plain copies before every product. It cannot see that this is
        // 0.
        unsigned zero = blockIdx.z;
#pragma unroll
        for (int m = 0; m < 2; m++) {
            uint4 upper = rows[2 * m], lower = rows[2 * m + 1];
            fragment[m][0] = {upper.x ^ zero, lower.x ^ zero, upper.y ^ zero, lower.y ^ zero};
            fragment[m][1] = {upper.z ^ zero, lower.z ^ zero, upper.w ^ zero, lower.w ^ zero};
        }
    }
};

// One slab of the tile that has this row.
__device__ inline const uint4 *tile_slab(const packed_points &points, bool bytes, int64_t row,
                                         int slab, int slabs) {
    return points.chunks + (row / point_tile * slabs + slab) * point_tile * (bytes ? 2 : 4);
}

// The thread's chunks of such a slab, wherever that lies, as float16.
__device__ inline void read_rows(const uint4 *from, const byte_form &form, bool bytes,
                                 int64_t first_row, int slab, uint4 (&rows)[thread_rows]) {
    int in_tile = int(first_row) % point_tile + lane_number() / 4, q = threadIdx.x % 4;
    if (!bytes) {
#pragma unroll
        for (int r = 0; r < thread_rows; r++)
            rows[r] = from[chunk_index<point_tile>(in_tile, 0, 1, q) + 8 * r * 4];
        return;
    }
    column_terms terms = form.columns[4 * slab + q];
    uint2 stored[thread_rows];
    __half2 row_terms[thread_rows] = {};
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
        stored[r] = reinterpret_cast<const uint2 *>(from)[(in_tile + 8 * r) * 4 + q];
        if (form.scaled)
            row_terms[r] = form.rows[first_row + lane_number() / 4 + 8 * r];
    }
    widen(stored, form, row_terms, terms, rows);
}

__device__ inline void load_rows(const packed_points &points, bool bytes, int64_t first_row,
                                 int slab, int slabs, uint4 (&rows)[thread_rows]) {
    read_rows(tile_slab(points, bytes, first_row, slab, slabs), points.bytes, bytes, first_row,
              slab, rows);
}

__device__ inline point_slab load_slab(const packed_points &points, bool bytes, int64_t first_row,
                                       int slab, int slabs) {
    uint4 rows[thread_rows];
    load_rows(points, bytes, first_row, slab, slabs, rows);
    return point_slab(rows);
}

// A thread's place in one slab of the packed centroids, at the start of a tile of 8.
struct centroid_cursor {
    const uint4 *chunk;
    const float4 *half_norms;

    __device__ void skip(int tiles) {
        chunk += 32 * tiles;
        half_norms += 4 * tiles;
    }
};

__device__ inline centroid_cursor cursor_at(const packed_centroids &centroids, int first, int slab,
                                            int slabs) {
    int q = threadIdx.x % 4;
    return {centroids.chunks + chunk_index<centroid_tile>(first + lane_number() / 4, 0, slabs, q) +
                slab * centroid_tile * 4,
            centroids.half_norms + first / 2 + q};
}

// Adds one slab's products with `tiles` of centroids. The first slab starts the scores. The
// chunks are 0 past their first `words`.
template <bool starts, int words = 4, bool codes = false, int tiles>
__device__ void add_products(float (&scores)[2][tiles][4], const point_slab &a,
                             const centroid_cursor &centroids) {
#pragma unroll
    for (int t = 0; t < tiles; t++) {
        uint4 b = centroids.chunk[32 * t];
        float4 norms = starts ? centroids.half_norms[4 * t] : float4{};
#pragma unroll
        for (int m = 0; m < 2; m++) {
            float(&s)[4] = scores[m][t];
            uint4 rest = a.fragment[m][1];
            if (codes) {
                mma_codes(s, starts ? norms : as_start(s), a.fragment[m][0], uint2{b.x, b.y});
                mma_codes(s, as_start(s), rest, uint2{b.z, b.w});
                continue;
            }
            mma(s, starts ? norms : as_start(s), a.fragment[m][0], uint2{b.x, b.y});
            if (words == 3)
                mma(s, as_start(s), uint2{rest.x, rest.y}, b.z);
            if (words == 4)
                mma(s, as_start(s), rest, uint2{b.z, b.w});
        }
    }
}

// All the slabs, of which the caller holds the first.
template <bool codes = false, int tiles>
__device__ void find_scores(float (&scores)[2][tiles][4], const point_slab &first_slab,
                            const packed_points &points, bool bytes, int64_t first_row,
                            const packed_centroids &centroids, int first, int slabs) {
    add_products<true, 4, codes>(scores, first_slab, cursor_at(centroids, first, 0, slabs));
#pragma unroll 2
    for (int slab = 1; slab < slabs; slab++)
        add_products<false, 4, codes>(scores, load_slab(points, bytes, first_row, slab, slabs),
                                      cursor_at(centroids, first, slab, slabs));
}

} // namespace km
