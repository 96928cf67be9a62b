// The centroids' side of an iteration: update, converge, and packing for the next filter. Blocks
// take groups of centroids, and the last block to finish applies the stop rule.
#pragma once

#include "ops/cuda/fused/distance.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/mailbox.cuh"

namespace km {

constexpr int group_centroids = 8; // one warp packs them
constexpr int least_advance_threads = warp_size + group_centroids * team_size;

__device__ inline unsigned take(unsigned *gathered) {
    return atomicExch(gathered, 0);
}

__device__ inline void publish_bounds(loop_state *state) {
    centroid_bounds &all = state->gathered;
    state->bounds = {take(&all.length), take(&all.residual), take(&all.not_shortest),
                     take(&all.any_too_long)};
}

// By one warp.
template <class T>
__device__ void pack_group(const km_model &model, const T *centroids, int64_t first,
                           const centroid_side &side) {
    int64_t c = first + lane_number() / 4;
    pack_centroid(reader_of(centroids + c * model.d), {}, c < model.k, int(model.d), side.space,
                  side.packed, c, &side.state->gathered);
}

// km_normalize_next for `count` clusters from `first`, by the block's teams. `next` is whole.
template <class T>
__device__ void normalize_centroids(const km_model &model, const int64_t *sums, const T *old,
                                    T *next, int64_t first, int count) {
    for (int64_t c = first + threadIdx.x / team_size; c < first + count;
         c += blockDim.x / team_size) {
        if (!km_members(&model.layout, sums + c * model.layout.entries))
            continue;
        T *own = next + c * model.d;
        double lane = 0;
        for (int j = team_lane(); j < model.d; j += team_size)
            lane += km_product(own[j], own[j]);
        double length = sqrt(fold_team(lane));
        for (int j = team_lane(); j < model.d; j += team_size)
            own[j] = length > 0 ? T(own[j] / length) : old[c * model.d + j];
    }
}

// By the last block. `sum` is in shared memory.
__device__ inline void judge(const km_rule &rule, loop_state *state, km_exact &sum) {
    for (int t = threadIdx.x; t < KM_EXACT_DIGITS; t += blockDim.x)
        sum.digit[t] =
            atomicExch(reinterpret_cast<unsigned long long *>(&state->movement.digit[t]), 0);
    __syncthreads();
    if (threadIdx.x == warp_size)
        publish_bounds(state);
    if (threadIdx.x != 0)
        return;
    // By either rule, one centroid past the limit keeps the loop going.
    km_step step = {take(&state->any_moving) ? INFINITY : 0, take(&state->any_empty)};
    if (step.movement == 0 && rule.stop == KM_STOP_VARIANCE) {
        km_exact_carry(&sum);
        step.movement = km_exact_round(&sum);
    }
    km_take_step(&state->progress.run, &rule, step);
    state->progress.stopped = !km_goes_on(&state->progress.run, INT64_MAX);
}

// By the whole grid, from the centroids `old` to `next`. Each block takes `groups` groups.
template <class T>
__device__ void advance_centroids(const km_model &model, const T *old, T *next, const km_rule &rule,
                                  const centroid_side &side, int groups) {
    int d = int(model.d);
    int64_t first = int64_t{blockIdx.x} * groups * group_centroids;
    int count = int(KM_MIN(groups * group_centroids, model.k - first));
    for (int i = threadIdx.x; i < count * d; i += blockDim.x) {
        const int64_t *sums = model.sums + (first + i / d) * model.layout.entries;
        bool empty = !km_members(&model.layout, sums);
        next[first * d + i] =
            empty ? old[first * d + i] : T(km_mean(&model.layout, type_of<T>, sums, i % d));
        if (empty && i % d == 0)
            atomicOr(&side.state->any_empty, 1);
    }

    if (model.spherical) {
        __syncthreads();
        normalize_centroids(model, model.sums, old, next, first, count);
    }

    // Of every three warps, one packs a group and two measure its movements.
    __shared__ km_exact block_total;
    exact_adder total(block_total); // its barrier also completes `next`
    int crews = blockDim.x / least_advance_threads, crew = threadIdx.x / least_advance_threads;
    int member = threadIdx.x % least_advance_threads, team = (member - warp_size) / team_size;
    for (int at = crew * group_centroids; at < count && crew < crews;
         at += crews * group_centroids) {
        if (member < warp_size) {
            pack_group(model, next, first + at, side);
        } else if (at + team < count) {
            int64_t own = (first + at + team) * d;
            double movement = team_distance(reader_of(old + own), {}, next + own, d);
            if (team_lane() == 0 && !km_converged(&rule, movement))
                atomicOr(&side.state->any_moving, 1);
            else if (team_lane() == 0)
                total.add(movement);
        }
    }
    total.finish(&side.state->movement);
    if (is_last_block(&side.state->ticket))
        judge(rule, side.state, block_total);
}

} // namespace km
