// The tensor-core filter on Hopper. A block takes 128 points through the centroids, 256 at a time.
// One thread feeds a ring of slabs by bulk copies. Two warpgroups multiply 64 points each, and
// while one reads its scores the other has the tensor cores. Sharing the copies between two blocks
// is no faster, and nor is a stage that holds all the slabs of a short row.
#include "ops/cuda/fused/few_contenders.cuh"
#include "ops/cuda/fused/hopper_points.cuh"

namespace km {
namespace {

template <class Points>
__device__ void feed(const filter_problem &problem, ring slabs) {
    for (int64_t row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        const uint4 *centroids = problem.centroids.chunks;
        for (int first = 0; first < problem.k; first += centroid_tile) {
            const uint4 *points =
                problem.points.chunks +
                row * problem.slabs * (Points::slab_bytes / point_tile / sizeof(uint4));
            int copied = Points::are_held && first ? 0 : Points::slab_bytes;
            for (int slab = 0; slab < problem.slabs; slab++, slabs.turn()) {
                hopper::barrier filled = slabs.filled(slabs.stage);
                slabs.emptied(slabs.stage).wait(slabs.parity ^ 1);
                filled.arrive_and_expect(copied + centroid_bytes);
                if (copied)
                    hopper::bulk_copy(slabs.points(), points, copied, filled);
                hopper::bulk_copy(slabs.centroids(), centroids, centroid_bytes, filled);
                points += Points::slab_bytes / sizeof(uint4);
                centroids += centroid_bytes / sizeof(uint4);
            }
        }
    }
}

// Left alone, the warpgroups multiply together and then leave the tensor cores idle together. So
// they take turns, where the ring has room for one to run a whole tile ahead.
__device__ bool takes_turns(const filter_problem &problem) {
    return problem.slabs <= stages / 2;
}

__device__ void await_turn() {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / group_threads), "n"(consumers)
                 : "memory");
}

__device__ void pass_turn() {
    asm volatile("bar.arrive %0, %1;" ::"r"(2 - threadIdx.x / group_threads), "n"(consumers)
                 : "memory");
}

constexpr int all_norms = centroid_tile / 8;

// There are registers for `early_norms` pairs of norms while the products run.
template <int early_norms, class Points, class Sums>
__device__ __forceinline__ void find_scores(const filter_problem &problem, ring &slabs,
                                            Points &points, int first, Sums &scores) {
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

    // The first product overwrites the scores, but unless they are set CUDA 12.0 serialises them
    // all.
    if constexpr (__CUDACC_VER_MAJOR__ < 13) {
#pragma unroll
        for (int s = 0; s < centroid_tile / 2; s++)
            scores[s / 4][s % 4] = 0;
        hopper::hold(scores);
    }
    if (takes_turns(problem))
        await_turn();
    uint32_t before = 0;
    points.multiply(problem, slabs, scores, [&](int slab) {
        hopper::commit_products();
        hopper::wait_for_products<1>();
        if (slab > 0)
            slabs.release(before, Points::arriving_lanes);
        before = slabs.stage;
        slabs.turn();
    });
    if (takes_turns(problem))
        pass_turn();
    hopper::wait_for_products<0>();
    hopper::hold(scores);
    slabs.release(before, Points::arriving_lanes);
#pragma unroll
    for (int t = early_norms; t < all_norms; t++)
        half_norms[t] = norms_of(t);
#pragma unroll
    for (int s = 0; s < centroid_tile / 2; s++) {
        float norm = s % 2 ? half_norms[s / 4].y : half_norms[s / 4].x;
        if constexpr (std::is_same_v<Sums, hopper::whole_accumulators>)
            scores[s / 4][s % 4] += __float_as_int(norm);
        else
            scores[s / 4][s % 4] += norm;
    }
}

template <class Contenders, class Points, int early_norms, bool skips>
__device__ __forceinline__ void consume(const filter_problem &problem, ring slabs) {
    Points points(slabs);
    bool goes_first = threadIdx.x < group_threads;
    if (takes_turns(problem) && !goes_first)
        pass_turn();
    for (int row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        Contenders upper, lower;
        upper.begin(problem, row + own_row(), margin_of(problem, row + own_row()));
        lower.begin(problem, row + own_row() + 8, margin_of(problem, row + own_row() + 8));
        points.begin(problem, slabs, row + own_row());
        for (int first = 0; first < problem.k; first += centroid_tile) {
            std::conditional_t<Contenders::takes_codes, hopper::whole_accumulators,
                               hopper::accumulators>
                sums;
            find_scores<early_norms>(problem, slabs, points, first, sums);
            hopper::accumulators scores;
            memcpy(scores, sums, sizeof scores);
            float upper_low = upper.least_of(scores, 0), lower_low = lower.least_of(scores, 2);
            if (skips &&
                !__any_sync(whole_warp, upper.cares_for(upper_low) || lower.cares_for(lower_low)))
                continue;
            upper.lower(upper_low);
            lower.lower(lower_low);
            upper.mark(problem, scores, 0, first / cell_width);
            lower.mark(problem, scores, 2, first / cell_width);
        }
        upper.finish(problem);
        lower.finish(problem);
    }
    if (takes_turns(problem) && goes_first)
        await_turn();
}

template <class Contenders, class Points, int early_norms, bool skips = false>
__global__ void __launch_bounds__(threads, 1)
    filter_tiles(const __grid_constant__ filter_problem problem) {
    if (*problem.stopped)
        return;
    uint32_t memory = hopper::shared_address(dynamic_shared<char>());
    ring slabs = {
        uniform((memory + swizzle_alignment - 1) / swizzle_alignment * swizzle_alignment)};
    if (threadIdx.x < stages) {
        slabs.filled(threadIdx.x).init(1);
        slabs.emptied(threadIdx.x).init(consumers / warp_size * Points::arriving_lanes);
    }
    __syncthreads();

    if (uniform(threadIdx.x / group_threads) < consumers / group_threads) {
        hopper::raise_registers<consumer_registers>();
        consume<Contenders, Points, early_norms, skips>(problem, slabs);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x == consumers)
            feed<Points>(problem, slabs);
    }
}

template <class Points, int early_norms>
auto kernel_for(const filter_problem &problem) {
    return problem.k < tuning::hopper_skipping_least_k
               ? filter_tiles<contenders, Points, early_norms>
               : filter_tiles<contenders, Points, early_norms, true>;
}

auto choose_kernel(const filter_problem &problem) {
    if (problem.bars)
        return filter_tiles<under_bar, points_in_ring, all_norms>;
    if (problem.few.entries)
        return problem.few.depth <= 2 ? filter_tiles<few_contenders<2>, points_in_ring, all_norms>
               : problem.few.depth <= 8
                   ? filter_tiles<few_contenders<8>, points_in_ring, 24>
                   : filter_tiles<few_contenders<0>, points_in_ring, all_norms>;
    if (!problem.points.bytes.columns)
        return kernel_for<points_in_ring, all_norms>(problem);
    return problem.slabs <= held_bytes::most_slabs ? kernel_for<held_bytes, 20>(problem)
                                                   : kernel_for<passing_bytes, 20>(problem);
}

} // namespace

void filter_hopper(km_workspace *ws, const filter_problem &problem) {
    int64_t blocks = KM_MIN(km_ceil_div(problem.n, point_tile), km_cuda_of(ws)->multiprocessors);
    launch(ws, choose_kernel(problem), {blocks, threads, ring::bytes + swizzle_alignment}, problem);
}

} // namespace km
