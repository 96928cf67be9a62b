// A row with a crowd of candidates lies among centroids that float16 cannot tell apart. Differences
// in float32 mostly can, so a warp tries the direct filter on them, 32 at a time.
#pragma once

#include "ops/cuda/fused/candidates.cuh"
#include "ops/cuda/fused/direct_filter.cuh"
#include "ops/cuda/fused/warp_queue.cuh"

namespace km {

// The centroids are read four coordinates at a time.
__device__ inline bool takes_crowds(const km_model &model) {
    return model.type == KM_FLOAT32 && model.d % 4 == 0 && model.k * model.d <= UINT32_MAX &&
           reinterpret_cast<uintptr_t>(model.centroids) % sizeof(float4) == 0;
}

// The direct score of each lane's centroid c. Only the first `lanes` of every team have one.
template <class Reader>
__device__ float score_by_teams(const km_model &model, const Reader &rows, row_place row, int c,
                                int lanes) {
    int d = int(model.d);
    unsigned starts[team_size];
    float shares[team_size] = {};
#pragma unroll
    for (int u = 0; u < team_size; u++)
        starts[u] = __shfl_sync(whole_warp, unsigned(c) * unsigned(d / 4), u, team_size);
#pragma unroll 1
    for (int j = team_lane(); 4 * j < d; j += team_size) {
        float point[4];
        rows.read(point, [&](int u) { return cell{row, 4 * j, u}; });
#pragma unroll
        for (int u = 0; u < team_size; u++) {
            if (u == team_size / 2 && lanes <= u)
                break;
            const float4 *four = static_cast<const float4 *>(model.centroids) + (starts[u] + j);
            shares[u] += direct_score(point, &four->x);
        }
    }
    return deal_totals(shares);
}

// By a warp, for a row whose lists are not long: its label, or -1 if that is still in doubt.
template <class Reader>
__device__ int thin_out_crowd(const km_model &model, const Reader &rows,
                              const candidate_lists &lists, int row, warp_queue<int> queue) {
    constexpr int teams = warp_size / team_size;
    int q = lane_number() % 4, at = lane_number() / 4;
    int length = ~lists.found[row] >> length_bits * q & every_centroid;
    uint32_t entry = 0;
    podium best;
    for (bool has_more = true; has_more || queue.count;) {
        while (has_more && queue.count < warp_size) {
            if (!(entry & 0xffff) && at < length)
                entry = lists.of(row, q)[at], at += warp_size / 4;
            int c = centroid_of(entry, __ffs(entry) - 1, q);
            queue.push(entry & 0xffff && c < model.k, c);
            entry = entry & 0xffff ? entry & (entry - 1) : 0;
            has_more = __any_sync(whole_warp, entry & 0xffff || at < length);
        }
        int c = 0, turn = team_lane() * teams + lane_number() / team_size;
        int count = queue.take(turn, c);
        float score = score_by_teams(model, rows, rows.place(row), c, (count + teams - 1) / teams);
        best.offer(turn < count ? score : INFINITY, c);
    }
    float threshold = direct_threshold(-warp_max(-best.first), 0x1p-60f, int(model.d));
    unsigned passing = __ballot_sync(whole_warp, best.first <= threshold);
    int label = __shfl_sync(whole_warp, best.winner, __ffs(passing) - 1);
    return __popc(passing) == 1 && __all_sync(whole_warp, best.second > threshold) ? label : -1;
}

} // namespace km
