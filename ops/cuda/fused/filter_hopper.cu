// The tensor-core filter for long rows on Hopper. A block takes 128 points through the centroids,
// 256 at a time. One thread feeds a ring of slabs, and two warpgroups multiply 64 points each.
// Sharing the copies between two blocks is no faster.
#include "ops/cuda/fused/few_contenders.cuh"
#include "ops/cuda/fused/hopper_points.cuh"
#include "ops/cuda/fused/hopper_scores.cuh"
#include "ops/cuda/fused/under_bar.cuh"

namespace km {
namespace {

constexpr int consumers = point_tile / group_rows * group_threads;
constexpr int threads = consumers + group_threads;
constexpr int consumer_registers = 240, feeder_registers = 24;

__host__ __device__ ring new_ring() {
    return {tuning::hopper_stages, point_bytes + centroid_bytes};
}

template <class Points>
__device__ void feed(const filter_problem &problem, ring slabs) {
    for (int64_t row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        const uint4 *centroids = problem.centroids.chunks;
        for (int left = centroids_met(problem, int(row)); left > 0; left -= centroid_tile) {
            const uint4 *points =
                problem.points.chunks +
                row * problem.slabs * (Points::slab_bytes / point_tile / sizeof(uint4));
            for (int slab = 0; slab < problem.slabs; slab++, slabs.turn()) {
                hopper::barrier filled = slabs.claim(Points::slab_bytes + centroid_bytes);
                hopper::bulk_copy(slabs.current(), points, Points::slab_bytes, filled);
                hopper::bulk_copy(slabs.current() + point_bytes, centroids, centroid_bytes, filled);
                points += Points::slab_bytes / sizeof(uint4);
                centroids += centroid_bytes / sizeof(uint4);
            }
        }
    }
}

constexpr int all_norms = centroid_tile / 8;

// There are registers for `early_norms` pairs of norms while the products run.
template <int early_norms, class Points, class Sums>
__device__ __forceinline__ void find_scores(const filter_problem &problem, ring &slabs,
                                            Points &points, int first, Sums &sums) {
    // These arrive while the tensor cores work, and the others come as far as the L1 cache.
    const float4 *norms = problem.centroids.half_norms + first / 2;
    auto norms_of = [&](int t) {
        return __ldg(reinterpret_cast<const float2 *>(norms + 4 * t + threadIdx.x % 4));
    };
    float2 half_norms[all_norms];
#pragma unroll
    for (int t = 0; t < early_norms; t++)
        half_norms[t] = norms_of(t);
    if (int sector = 2 * early_norms + lane_number(); sector < 2 * all_norms)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(norms + 2 * sector));

    prepare_sums(sums);
    uint32_t before = 0;
    points.multiply(problem, slabs, sums, [&](int slab) {
        hopper::commit_products();
        hopper::wait_for_products<1>();
        if (slab > 0)
            slabs.release(before, Points::arriving_lanes);
        before = slabs.stage;
        slabs.turn();
    });
    hopper::wait_for_products<0>();
    hopper::hold(sums);
    slabs.release(before, Points::arriving_lanes);
#pragma unroll
    for (int t = early_norms; t < all_norms; t++)
        half_norms[t] = norms_of(t);
#pragma unroll
    for (int s = 0; s < centroid_tile / 2; s++) {
        float norm = s % 2 ? half_norms[s / 4].y : half_norms[s / 4].x;
        if constexpr (std::is_same_v<Sums, hopper::whole_accumulators>)
            sums[s / 4][s % 4] += __float_as_int(norm);
        else
            sums[s / 4][s % 4] += norm;
    }
}

template <class Contenders, class Points, int early_norms>
__device__ __forceinline__ void consume(const filter_problem &problem, ring slabs) {
    using Sums = std::conditional_t<Contenders::takes_codes, hopper::whole_accumulators,
                                    hopper::accumulators>;
    Points points(slabs);
    for (int row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        directly<Contenders> rows;
        rows.begin(problem, row + own_row(), problem.points.bounds[shared_row(row + own_row())]);
        points.begin(problem, row + own_row());
        int k = Contenders::takes_codes ? centroids_met(problem, row) : problem.k;
        for (int first = 0; first < k; first += centroid_tile) {
            Sums sums;
            find_scores<early_norms>(problem, slabs, points, first, sums);
            hopper::accumulators scores;
            memcpy(scores, sums, sizeof scores);
            rows.read(problem, scores, first, 0);
        }
        rows.finish(problem);
    }
}

template <class Contenders, class Points, int early_norms>
__global__ void __launch_bounds__(threads, 1)
    filter_tiles(const __grid_constant__ filter_problem problem) {
    if (*problem.stopped)
        return;
    ring slabs = new_ring();
    slabs.open(consumers / warp_size * Points::arriving_lanes);
    if (uniform(threadIdx.x / group_threads) < consumers / group_threads) {
        hopper::raise_registers<consumer_registers>();
        consume<Contenders, Points, early_norms>(problem, slabs);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x == consumers)
            feed<Points>(problem, slabs);
    }
}

auto choose_kernel(const filter_problem &problem) {
    if (problem.visits)
        return filter_tiles<under_bar, points_in_ring, all_norms>;
    if (problem.few.entries)
        return problem.few.depth <= 2 ? filter_tiles<few_contenders<2>, points_in_ring, all_norms>
               : problem.few.depth <= 8
                   ? filter_tiles<few_contenders<8>, points_in_ring, 24>
                   : filter_tiles<few_contenders<0>, points_in_ring, all_norms>;
    return problem.points.bytes.columns ? filter_tiles<contenders, passing_bytes, 20>
                                        : filter_tiles<contenders, points_in_ring, all_norms>;
}

} // namespace

void filter_hopper(km_workspace *ws, const filter_problem &problem) {
    int64_t blocks = KM_MIN(km_ceil_div(problem.n, point_tile), km_cuda_of(ws)->multiprocessors);
    launch(ws, choose_kernel(problem), {blocks, threads, new_ring().bytes()}, problem);
}

} // namespace km
