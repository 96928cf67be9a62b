// The tensor-core filter on Hopper. A block takes 128 points through the centroids, 256 at a time.
// One thread feeds a ring of slabs by bulk copies. Two warpgroups multiply 64 points each, and
// while one reads its scores the other has the tensor cores.
#include "ops/cuda/fused/candidates.cuh"
#include "ops/cuda/fused/hopper.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {
namespace {

constexpr int stages = tuning::hopper_stages;
constexpr int group_threads = 128, group_rows = 64, row_bytes = 2 * slab_width;
constexpr int consumers = point_tile / group_rows * group_threads;
constexpr int threads = consumers + group_threads;
constexpr int consumer_registers = 240, feeder_registers = 24;
constexpr int point_bytes = point_tile * row_bytes, centroid_bytes = centroid_tile * row_bytes;
constexpr int stage_bytes = point_bytes + centroid_bytes, swizzle_alignment = 1024;

// The shuffle tells the compiler that a warp's threads agree on the value, and keeps it from
// computing the value again between two products.
__device__ uint32_t uniform(uint32_t value) {
    return __shfl_sync(whole_warp, value, 0);
}

// The stages, and after them two barriers for each.
struct ring {
    static constexpr int bytes = stages * (stage_bytes + 2 * hopper::barrier::bytes);
    uint32_t memory;
    uint32_t stage = 0, parity = 0;

    __device__ uint32_t points() const { return memory + stage * stage_bytes; }
    __device__ uint32_t centroids() const { return points() + point_bytes; }
    __device__ hopper::barrier filled(uint32_t of) const {
        return hopper::barrier(memory + stages * stage_bytes + of * hopper::barrier::bytes);
    }
    __device__ hopper::barrier emptied(uint32_t of) const { return filled(stages + of); }
    __device__ void turn() {
        stage = stage + 1 == stages ? 0 : stage + 1;
        parity ^= stage == 0;
    }
    // By a warp, once its products have read that stage.
    __device__ void release(uint32_t read) {
        __syncwarp();
        if (lane_number() == 0)
            emptied(read).arrive();
    }
};

__device__ void feed(const filter_problem &problem, ring slabs) {
    for (int64_t row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        const uint4 *centroids = problem.centroids.chunks;
        for (int first = 0; first < problem.k; first += centroid_tile) {
            const uint4 *points = problem.points.chunks + row * problem.slabs * 4;
            for (int slab = 0; slab < problem.slabs; slab++, slabs.turn()) {
                hopper::barrier filled = slabs.filled(slabs.stage);
                slabs.emptied(slabs.stage).wait(slabs.parity ^ 1);
                filled.arrive_and_expect(stage_bytes);
                hopper::bulk_copy(slabs.points(), points, point_bytes, filled);
                hopper::bulk_copy(slabs.centroids(), centroids, centroid_bytes, filled);
                points += point_bytes / sizeof(uint4);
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

__device__ __forceinline__ void find_scores(const filter_problem &problem, ring &slabs,
                                            hopper::operand own_points, int first,
                                            hopper::accumulators &scores) {
    // These arrive while the tensor cores work.
    const float4 *norms = problem.centroids.half_norms + first / 2 + threadIdx.x % 4;
    float2 half_norms[centroid_tile / 8];
#pragma unroll
    for (int t = 0; t < centroid_tile / 8; t++)
        half_norms[t] = __ldg(reinterpret_cast<const float2 *>(norms + 4 * t));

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
    constexpr int unit = hopper::operand::unit;
    hopper::operand centroids(slabs.memory + point_bytes);
    uint32_t before = 0;
#pragma unroll 1
    for (int slab = 0; slab < problem.slabs; slab++, slabs.turn()) {
        uint32_t stage = slabs.stage * (stage_bytes / unit);
        slabs.filled(slabs.stage).wait(slabs.parity);
        hopper::begin_products();
#pragma unroll
        for (int offset = 0; offset < row_bytes / unit; offset += 32 / unit)
            hopper::add_product(scores, own_points.described(stage + offset),
                                centroids.described(stage + offset), slab || offset);
        hopper::commit_products();
        hopper::wait_for_products<1>();
        if (slab > 0)
            slabs.release(before);
        before = slabs.stage;
    }
    if (takes_turns(problem))
        pass_turn();
    hopper::wait_for_products<0>();
    hopper::hold(scores);
    slabs.release(before);
#pragma unroll
    for (int s = 0; s < centroid_tile / 2; s++)
        scores[s / 4][s % 4] += s % 2 ? half_norms[s / 4].y : half_norms[s / 4].x;
}

template <bool skips>
__device__ __forceinline__ void consume(const filter_problem &problem, ring slabs) {
    int own_row = threadIdx.x / warp_size * 16 + lane_number() / 4;
    hopper::operand own_points(
        uniform(slabs.memory + threadIdx.x / group_threads * group_rows * row_bytes));
    bool goes_first = threadIdx.x < group_threads;
    if (takes_turns(problem) && !goes_first)
        pass_turn();
    for (int row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        contenders upper, lower;
        upper.begin(row + own_row, margin_of(problem, row + own_row));
        lower.begin(row + own_row + 8, margin_of(problem, row + own_row + 8));
        for (int first = 0; first < problem.k; first += centroid_tile) {
            hopper::accumulators scores;
            find_scores(problem, slabs, own_points, first, scores);
            float upper_low = contenders::least_of(scores, 0);
            float lower_low = contenders::least_of(scores, 2);
            if (skips &&
                !__any_sync(whole_warp, upper.cares_for(upper_low) || lower.cares_for(lower_low)))
                continue;
            upper.lower(upper_low);
            lower.lower(lower_low);
            upper.mark(problem.lists, scores, 0, first / cell_width);
            lower.mark(problem.lists, scores, 2, first / cell_width);
        }
        upper.finish(problem);
        lower.finish(problem);
    }
    if (takes_turns(problem) && goes_first)
        await_turn();
}

template <bool skips>
__global__ void __launch_bounds__(threads, 1)
    filter_tiles(const __grid_constant__ filter_problem problem) {
    if (*problem.stopped)
        return;
    uint32_t memory = hopper::shared_address(dynamic_shared<char>());
    ring slabs = {
        uniform((memory + swizzle_alignment - 1) / swizzle_alignment * swizzle_alignment)};
    if (threadIdx.x < stages) {
        slabs.filled(threadIdx.x).init(1);
        slabs.emptied(threadIdx.x).init(consumers / warp_size);
    }
    __syncthreads();

    if (uniform(threadIdx.x / group_threads) < consumers / group_threads) {
        hopper::raise_registers<consumer_registers>();
        consume<skips>(problem, slabs);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x == consumers)
            feed(problem, slabs);
    }
}

} // namespace

void filter_hopper(km_workspace *ws, const filter_problem &problem) {
    int64_t blocks = KM_MIN(km_ceil_div(problem.n, point_tile), km_cuda_of(ws)->multiprocessors);
    launch(ws,
           problem.k < tuning::hopper_skipping_least_k ? filter_tiles<false> : filter_tiles<true>,
           {blocks, threads, ring::bytes + swizzle_alignment}, problem);
}

} // namespace km
