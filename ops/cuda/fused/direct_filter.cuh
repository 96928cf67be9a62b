// The direct filter: float32 sums of squared float32 differences, and the bound that says which
// centroids they rule out. docs/numerics.md derives it.
#pragma once

#include "ops/cuda/fused/distance.cuh"

namespace km {

// D is a multiple of 4, and both rows are padded to it with zeros.
template <int D>
__device__ float direct_score(const float (&point)[D], const float *centroid) {
    float even = 0, odd = 0;
#pragma unroll
    for (int j = 0; j < D; j += 4) {
        float4 c = *reinterpret_cast<const float4 *>(centroid + j);
        even = fmaf(point[j] - c.x, point[j] - c.x, even);
        odd = fmaf(point[j + 1] - c.y, point[j + 1] - c.y, odd);
        even = fmaf(point[j + 2] - c.z, point[j + 2] - c.z, even);
        odd = fmaf(point[j + 3] - c.w, point[j + 3] - c.w, odd);
    }
    return even + odd;
}

// What rounding a point and a centroid to float32, and underflow, can add to a distance's root.
template <class T, int D>
__device__ float direct_slack(const float (&point)[D]) {
    float squared_norm = 0;
#pragma unroll
    for (int j = 0; j < D; j++)
        squared_norm = fmaf(point[j], point[j], squared_norm);
    return 0x1p-60f + (sizeof(T) == 8 ? 0x1.2p-23f * sqrtf(squared_norm) : 0);
}

// A centroid that scores more than this is further than one that scores `score`. A comparison
// `other > threshold` is false whenever overflow leaves that in doubt.
__device__ inline float direct_threshold(float score, float slack, int d) {
    float root = (sqrtf(score) + 2 * slack) * (1 + float(d + 8) * 0x3p-24f);
    return root < 0x1p62f ? root * root : INFINITY;
}

// The three lowest scores so far, and the centroids of the first two.
struct podium {
    float first = INFINITY, second = INFINITY, third = INFINITY;
    int winner = 0, runner_up = 0;

    __device__ void offer(float score, int c) {
        third = fminf(third, fmaxf(second, score));
        runner_up = score < first ? winner : score < second ? c : runner_up;
        second = fminf(second, fmaxf(first, score));
        winner = score < first ? c : winner;
        first = fminf(first, score);
    }
};

// Out of line, and given no more than the reader uses, so that it costs its caller few registers.
template <class Reader, class T, class... Scaling>
__device__ __noinline__ double cold_distance(const void *values, km_type type, row_place row,
                                             const T *centroid, int d, Scaling... scaling) {
    return thread_distance(Reader{{values, type, 0, scaling...}}, row, centroid, d);
}

template <class Reader, class T>
__device__ double exact_distance(const Reader &points, row_place row, const T *centroid, int d) {
    const km_rows &rows = points.rows;
    if constexpr (Reader::takes_any)
        return cold_distance<Reader>(rows.values, rows.type, row, centroid, d, rows.picks, nullptr,
                                     rows.center, rows.scale, rows.lengths);
    else
        return cold_distance<Reader>(rows.values, rows.type, row, centroid, d);
}

// The first D coordinates of a row in float32, with zeros past d.
template <int D, class Reader>
__device__ void load_rounded(const Reader &rows, row_place row, int d, float (&point)[D]) {
    constexpr int batch = D < 16 ? D : 16;
#pragma unroll
    for (int first = 0; first < D; first += batch) {
        typename Reader::real values[batch];
        rows.read(values, row, first, 1, d);
#pragma unroll
        for (int j = 0; j < batch; j++)
            point[first + j] = float(values[j]);
    }
}

// Row i's label: the filter's where that is certain, and else the contract's among those it leaves.
// `each_score(take)` calls take(score, c) again for all that `best` was offered, in any order.
template <class Reader, class T, class Scores>
__device__ int decide(const podium &best, float threshold, Scores each_score, const Reader &rows,
                      int i, const T *centroids, int d) {
    if (best.second > threshold)
        return best.winner;
    auto distance_to = [&](int c) {
        return exact_distance(rows, rows.place(i), centroids + c * d, d);
    };
    if (best.third > threshold) {
        int low = min(best.winner, best.runner_up), high = max(best.winner, best.runner_up);
        return distance_to(high) < distance_to(low) ? high : low;
    }
    km_match match = {DBL_MAX, 0};
    each_score([&](float score, int c) {
        if (!(score > threshold))
            match = nearer(match, {distance_to(c), c});
    });
    return match.label;
}

} // namespace km
