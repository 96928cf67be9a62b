// The contract's distance, shared among eight neighbouring threads: one for each of its lanes.
#pragma once

#include "ops/cuda/reader.cuh"

namespace km {

constexpr int team_size = KM_LANES;

__device__ inline int team_lane() {
    return threadIdx.x % team_size;
}

__device__ inline unsigned team_mask() {
    return 0xffu << (lane_number() - team_lane());
}

// km_fold_lanes, by shuffles.
__device__ inline double fold_team(double lane) {
    for (int step = team_size / 2; step; step /= 2)
        lane += __shfl_xor_sync(team_mask(), lane, step);
    return lane;
}

// Adds this lane's terms for `batch` steps from coordinate j, with all their loads in flight at
// once.
template <int batch, bool whole, int count, class Reader, class T>
__device__ void add_to_lanes(const Reader &rows, row_place a, const T *const (&b)[count], int j,
                             int d, double (&lanes)[count]) {
    T left[batch];
    rows.read(left, [&](int u) {
        return cell{a, j, u * team_size, whole || j + u * team_size < d};
    });
#pragma unroll
    for (int c = 0; c < count; c++) {
        T right[batch];
#pragma unroll
        for (int u = 0; u < batch; u++)
            right[u] = whole || j + u * team_size < d ? (b[c] + j)[u * team_size] : 0;
#pragma unroll
        for (int u = 0; u < batch; u++)
            lanes[c] += km_squared_difference(left[u], right[u]);
    }
}

// What a thread loads of a row at once, when it takes `count` distances together. More hides more
// latency, and costs registers in the kernels that take that many. Chosen on an H100.
__device__ constexpr int bytes_in_flight(int count) {
    return count == 1 ? 48 : count == 2 ? 32 : 128;
}

// From row a to each of the centroids b, reading a once. Every thread of the team passes the same
// ones, and gets the results.
template <int count, class Reader, class T>
__device__ void team_distances(const Reader &rows, row_place a, const T *const (&b)[count], int d,
                               double (&distances)[count]) {
    constexpr int long_batch = bytes_in_flight(count) / sizeof(T), short_batch = 4;
    for (double &lane : distances)
        lane = 0;
    int j = 0;
    for (; j + long_batch * team_size <= d; j += long_batch * team_size)
        add_to_lanes<long_batch, true>(rows, a, b, j + team_lane(), d, distances);
    for (; j < d; j += short_batch * team_size)
        add_to_lanes<short_batch, false>(rows, a, b, j + team_lane(), d, distances);
    for (double &lane : distances)
        lane = fold_team(lane);
}

template <class Reader, class T>
__device__ double team_distance(const Reader &rows, row_place a, const T *b, int d) {
    double distance[1];
    team_distances<1>(rows, a, {b}, d, distance);
    return distance[0];
}

// The same by one thread alone.
template <class Reader, class T>
__device__ double thread_distance(const Reader &rows, row_place a, const T *b, int d) {
    double lanes[KM_LANES] = {};
    for (int j = 0; j < d; j += KM_LANES) {
        T left[KM_LANES];
        rows.read(left, a, j, 1, d);
#pragma unroll
        for (int l = 0; l < KM_LANES; l++)
            if (j + l < d)
                lanes[l] += km_squared_difference(left[l], b[j + l]);
    }
    return km_fold_lanes(lanes);
}

__device__ inline km_match nearer(km_match a, km_match b) {
    return b.distance < a.distance || (b.distance == a.distance && b.label < a.label) ? b : a;
}

} // namespace km
