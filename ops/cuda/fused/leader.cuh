// A tensor-core filter for points of one slab, with the centroids in shared memory. It keeps no
// lists: it finds a row's least score and whether any other is within the margin. The few rows
// that have such a rival are scored again.
//
// A warp has 32 rows. Each lane owns one, and works on the four that its quad owns.
#pragma once

#include "ops/cuda/fused/mma.cuh"

namespace km {

constexpr int step_tiles = 4, step_width = 8 * step_tiles;

__device__ inline float from_quad(float value, int owner) {
    return __shfl_sync(whole_warp, value, owner, thread_rows);
}

// One thread's view of one row while the scores go by, with no branch and no comparison but the
// minimum. Each score under the bar adds `one` to a tally, and its distance from the end of the
// centroids so far. So a tally under twice `one` names the only candidate.
class leader {
  public:
    static constexpr float one = 0x1p16f; // more than any k that fits in shared memory

    __device__ void begin(float margin) {
        magnified_margin_ = margin * magnifier;
        least_ = INFINITY;
        tally_ = 0;
    }

    template <int tiles>
    __device__ void take(const float (&scores)[tiles][4], int half) {
        float before = least_;
#pragma unroll
        for (int s = 0; s < 2 * tiles; s++)
            least_ = fminf(least_, scores[s / 2][half + s % 2]);
        float bar = fmaf(least_, magnifier, magnified_margin_);
        tally_ = is_under(before, bar) * (tally_ + 8 * tiles);
#pragma unroll
        for (int s = 0; s < 2 * tiles; s++)
            tally_ = fmaf(is_under(scores[s / 2][half + s % 2], bar),
                          one + float(8 * tiles - s / 2 * 8 - s % 2), tally_);
    }

    // Joins the quad's views, so that each of its threads has the row's.
    __device__ void join() {
        float own = least_;
        least_ = fminf(least_, __shfl_xor_sync(whole_warp, least_, 1));
        least_ = fminf(least_, __shfl_xor_sync(whole_warp, least_, 2));
        float bar = fmaf(least_, magnifier, magnified_margin_);
        tally_ = quad_sum(is_under(own, bar) * (tally_ - float(threadIdx.x % 4 * 2)));
    }

    __device__ float least() const {
        return least_;
    }
    __device__ float tally() const {
        return tally_;
    }

  private:
    // 1 or 0: a magnified difference saturates. docs/numerics.md shows that it is no fraction.
    static constexpr float magnifier = 0x1p90f;
    __device__ static float is_under(float score, float magnified_bar) {
        return __saturatef(fmaf(score, -magnifier, magnified_bar));
    }

    float least_, tally_, magnified_margin_;
};

// Takes steps of `tiles` from centroid `first`, while the last tile has any, and returns the end.
template <int tiles, int words>
__device__ int take_steps(leader (&rows)[thread_rows], const point_slab &points,
                          centroid_cursor &centroids, int first, int k) {
    // Unrolled, a step's products overlap the minima of the one before.
    constexpr int unrolled = tiles > 1 ? 4 : 1;
#pragma unroll unrolled
    for (; first + 8 * (tiles - 1) < k; first += 8 * tiles, centroids.skip(tiles)) {
        float scores[2][tiles][4];
        add_products<true, words>(scores, points, centroids);
#pragma unroll
        for (int r = 0; r < thread_rows; r++)
            rows[r].take(scores[r / 2], 2 * (r % 2));
    }
    return first;
}

struct verdict {
    int label; // -1 when the row is undecided
    float bar; // a centroid that scores more cannot be its nearest
};

// For the lane's own row, which has this margin.
__device__ inline verdict find_leader(const point_slab &points, centroid_cursor centroids, int k,
                                      int words, float margin) {
    leader rows[thread_rows];
#pragma unroll
    for (int r = 0; r < thread_rows; r++)
        rows[r].begin(from_quad(margin, r));
    int end = words <= 2   ? take_steps<step_tiles, 2>(rows, points, centroids, 0, k)
              : words == 3 ? take_steps<step_tiles, 3>(rows, points, centroids, 0, k)
                           : take_steps<step_tiles, 4>(rows, points, centroids, 0, k);
    end = take_steps<1, 4>(rows, points, centroids, end, k);

    float least = 0, tally = 0;
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
        rows[r].join();
        least = r == threadIdx.x % 4 ? rows[r].least() : least;
        tally = r == threadIdx.x % 4 ? rows[r].tally() : tally;
    }
    bool decided = margin < INFINITY && tally < 2 * leader::one;
    return {decided ? end - int(tally - leader::one) : -1, least + margin};
}

// As bits, the next `step_width` centroids that are not over the bar of the lane's own row.
// `bars` are the quad's.
__device__ inline unsigned find_candidates(const point_slab &points,
                                           const centroid_cursor &centroids,
                                           const float (&bars)[thread_rows]) {
    float scores[2][step_tiles][4];
    add_products<true>(scores, points, centroids);
    bool any = false;
#pragma unroll
    for (int s = 0; s < 2 * step_tiles * thread_rows; s++)
        any |= !(scores[s % 4 / 2][s / 8][s % 2 * 2 + s / 4 % 2] > bars[s % 4]);
    if (!__any_sync(whole_warp, any))
        return 0;
    unsigned own = 0;
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
        unsigned mask = 0;
#pragma unroll
        for (int s = 0; s < 2 * step_tiles; s++)
            mask |= unsigned{!(scores[r / 2][s / 2][2 * (r % 2) + s % 2] > bars[r])}
                    << (s / 2 * 8 + s % 2);
        mask = quad_sum(mask << threadIdx.x % 4 * 2);
        own = r == threadIdx.x % 4 ? mask : own;
    }
    return own;
}

} // namespace km
