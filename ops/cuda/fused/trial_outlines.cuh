// k-means++ on the outlines of long rows, which are a half or a quarter of the bytes to read. A
// trial is a row, so it has an outline already.
#pragma once

#include "ops/cuda/fused/mma.cuh"
#include "ops/cuda/fused/outlines.cuh"

namespace km {

struct trial_outlines {
    outline_form form; // with no slabs while they are not in use
    packed_points rows;
    packed_centroids trials;

    // By four neighbouring threads: makes row i trial t, and joins its error to *all.
    __device__ void pack_trial(int64_t i, int t, bool present, centroid_bounds *all) const {
        for (int slab = 0, q = threadIdx.x % 4; slab < form.slabs; slab++) {
            uint4 codes = rows.chunks[chunk_index<point_tile>(i, slab, form.slabs, q)];
            trials.chunks[chunk_index<centroid_tile>(t, slab, form.slabs, q)] = {
                __vneg4(codes.x), __vneg4(codes.y), __vneg4(codes.z), __vneg4(codes.w)};
        }
        vector_bounds own = rows.bounds[i];
        if (threadIdx.x % 4)
            return;
        set_half_norm(trials.half_norms, t, code_score(int(__fmul_rd(own.length, own.length) / 2)));
        if (present)
            atomicMax(&all->residual, __float_as_uint(own.residual));
    }
};

// Makes them in the next form that may pay, after those that `tried` counts: on the leading axes,
// and then whole. With none left, or too little memory, they are out of use.
void next_outlines(km_model *model, frame space, packed_points points, int64_t n, int &tried,
                   trial_outlines &own);

} // namespace km
