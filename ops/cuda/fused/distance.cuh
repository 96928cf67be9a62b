// The contract's distance, shared among eight neighbouring threads: one for each of its lanes.
#pragma once

#include "ops/cuda/fused/reader.cuh"

namespace km {

constexpr int team_size = KM_LANES;

__device__ inline int team_lane() {
    return threadIdx.x % team_size;
}

__device__ inline unsigned team_mask() {
    return 0xffu << (lane_number() - team_lane());
}

// By a warp, whose teams share out the items of the lanes that have one.
template <class Work>
__device__ void by_teams(bool has_item, int item, Work work) {
    for (unsigned left = __ballot_sync(whole_warp, has_item); left;) {
        int owner = -1;
#pragma unroll
        for (int team = 0; team < warp_size / team_size; team++, left &= left - 1)
            owner = team == lane_number() / team_size ? __ffs(left) - 1 : owner;
        int own = __shfl_sync(whole_warp, item, owner);
        if (owner >= 0)
            work(own);
    }
}

// km_fold_lanes, by shuffles.
__device__ inline double fold_team(double lane) {
    for (int step = team_size / 2; step; step /= 2)
        lane += __shfl_xor_sync(team_mask(), lane, step);
    return lane;
}

// By a warp. Lane u of a team gets the total of the team's shares[u].
template <class T>
__device__ T deal_totals(T (&shares)[team_size]) {
#pragma unroll
    for (int step = team_size / 2; step; step /= 2) {
        bool upper = team_lane() & step;
#pragma unroll
        for (int u = 0; u < step; u++)
            shares[u] = (upper ? shares[u + step] : shares[u]) +
                        __shfl_xor_sync(whole_warp, upper ? shares[u] : shares[u + step], step);
    }
    return shares[0];
}

// Adds this lane's terms for `batch` steps from coordinate j, with all their loads in flight at
// once.
template <int batch, bool whole, int count, class Left, class Right>
__device__ void add_to_lanes(const Left &rows, row_place a, const Right &others,
                             const row_place (&b)[count], int j, int d, double (&lanes)[count]) {
    auto cells_of = [&](row_place row) {
        return [=](int u) { return cell{row, j, u * team_size, whole || j + u * team_size < d}; };
    };
    typename Left::real left[batch], right[batch];
    rows.read(left, cells_of(a));
#pragma unroll
    for (int c = 0; c < count; c++) {
        others.read(right, cells_of(b[c]));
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

// From row a to each of the rows b of `others`, reading a once. Every thread of the team passes the
// same ones, and gets the results.
template <int count, class Left, class Right>
__device__ void team_distances(const Left &rows, row_place a, const Right &others,
                               const row_place (&b)[count], int d, double (&distances)[count]) {
    constexpr int long_batch = bytes_in_flight(count) / sizeof(typename Left::real) /
                               (count > 2 && Left::takes_halves ? 2 : 1),
                  short_batch = Left::takes_any ? 8 : 4;
    for (double &lane : distances)
        lane = 0;
    int j = 0;
    for (; !Left::takes_any && j + long_batch * team_size <= d; j += long_batch * team_size)
        add_to_lanes<long_batch, true>(rows, a, others, b, j + team_lane(), d, distances);
    for (; j < d; j += short_batch * team_size)
        add_to_lanes<short_batch, false>(rows, a, others, b, j + team_lane(), d, distances);
    for (double &lane : distances)
        lane = fold_team(lane);
}

template <class Reader, class T>
__device__ double team_distance(const Reader &rows, row_place a, const T *b, int d) {
    double distance[1];
    team_distances<1>(rows, a, reader_of(b), {row_place{}}, d, distance);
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

// By a team: the nearest to a row of `best` and the centroids that `next` gives before it gives -1.
template <class Reader, class Candidates>
__device__ km_match nearest_candidate(const km_model &model, const Reader &rows, int row,
                                      km_match best, Candidates next) {
    auto centroids =
        reader_of(static_cast<const typename Reader::real *>(model.centroids), model.d);
    for (int c = next(); c >= 0; c = next()) {
        int other = next(); // two at a time, so that the row is read once for both
        other = other < 0 ? c : other;
        double distances[2];
        team_distances<2>(rows, rows.place(row), centroids,
                          {centroids.place(c), centroids.place(other)}, model.d, distances);
        best = nearer(best, nearer({distances[0], c}, {distances[1], other}));
    }
    return best;
}

} // namespace km
