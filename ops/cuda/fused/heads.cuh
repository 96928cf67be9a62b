// Scores that stop early. The first coordinates of two vectors, their *heads*, are no further apart
// than the vectors, and have the same error bound. So once a row's head is too far from that of
// every trial of k-means++, the rest of the row is not read.
#pragma once

#include "ops/cuda/fused/mma.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {

// Heads grow by tuning::head_slabs at a time, and the last is the whole vector.
__host__ __device__ inline int heads_for(int slabs) {
    return (slabs + tuning::head_slabs - 1) / tuning::head_slabs;
}

// By four neighbouring threads: lower bounds on half the squared length of each head of a packed
// vector, `pitch` apart.
template <int tile>
__device__ void measure_heads(const uint4 *chunks, int64_t index, float residual, int d,
                              float *half_squares, int64_t pitch) {
    int slabs = (d + slab_width - 1) / slab_width;
    float square = 0;
#pragma unroll 4
    for (int slab = 0; slab < slabs; slab++) {
        uint4 chunk = chunks[chunk_index<tile>(index, slab, slabs, threadIdx.x % 4)];
        for (unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) {
            float2 pair = __half22float2(as_pair(word));
            square += pair.x * pair.x + pair.y * pair.y;
        }
        if ((slab + 1) % tuning::head_slabs && slab + 1 < slabs)
            continue;
        float length = fmaxf(sqrtf(quad_sum(square)) * (1 - 2 * length_error(d)) - residual, 0);
        if (threadIdx.x % 4 == 0)
            half_squares[slab / tuning::head_slabs * pitch] = length * length * (0.5f - 0x1p-20f);
    }
}

struct head_table {
    float *of_rows;   // [heads][rows]
    float *of_trials; // [heads][16], and hopeless where there is no trial
    int64_t rows;
};

// The trials that each of a thread's rows may be near enough to, in 16 bits a row, as they lie in
// the first thread of its four. A trial is too far from this lane's row when their heads' two half
// squares, less their product, are over `bar`.
template <int tiles>
__device__ uint64_t near_trials(const packed_points &points, const packed_centroids &trials,
                                const head_table &heads, int64_t first_row, int slabs, float bar) {
    float scores[2][tiles][4] = {};
    uint64_t masks = 0;
    unsigned open = whole_warp; // a bit for each of the warp's rows
    const uint4 *own = points.chunks + chunk_index<point_tile>(first_row + lane_number() / 4, 0,
                                                               slabs, threadIdx.x % 4);
    for (int head = 0; head < heads_for(slabs) && open; head++) {
        float own_bar = bar - heads.of_rows[head * heads.rows + first_row + lane_number()];
#pragma unroll
        for (int u = 0, slab = head * tuning::head_slabs; u < tuning::head_slabs; u++, slab++) {
            uint4 rows[thread_rows] = {};
#pragma unroll
            for (int r = 0; r < thread_rows; r++)
                if (slab < slabs && open >> (8 * r + lane_number() / 4) & 1)
                    rows[r] = own[(slab * point_tile + 8 * r) * 4];
            add_products<false>(scores, point_slab(rows),
                                cursor_at(trials, 0, min(slab, slabs - 1), slabs));
        }
        const float *half_squares = heads.of_trials + head * 16 + threadIdx.x % 4 * 2;
        unsigned still = 0;
        masks = 0;
#pragma unroll
        for (int r = 0; r < thread_rows; r++) {
            int row = 8 * r + lane_number() / 4;
            float row_bar = __shfl_sync(whole_warp, own_bar, row);
            unsigned near = 0;
#pragma unroll
            for (int s = 0, t = 0; s < 2 * tiles; s++, t = s / 2 * 8 + s % 2)
                near |= unsigned{!(scores[r / 2][s / 2][2 * (r % 2) + s % 2] + half_squares[t] >
                                   row_bar)}
                        << t;
            near = open >> row & 1 ? near : 0;
            masks |= uint64_t{near} << 16 * r;
            still |= unsigned{near != 0} << row;
        }
#if __CUDA_ARCH__ >= 800
        open = __reduce_or_sync(whole_warp, still);
#else
        open = warp_reduce(still, [](unsigned a, unsigned b) { return a | b; });
#endif
    }
    return masks;
}

} // namespace km
