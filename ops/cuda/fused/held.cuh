// The kernel of Hopper's filters for short rows. Each of three or four warpgroups holds 64 points
// in registers, and the ring brings only centroids and their norms, 128 at a time.
//
// Each instruction beside the products costs about a cycle of their time, so it pays to have few.
// Staggering the groups, or having them take turns, gains nothing.
#pragma once

#include "ops/cuda/fused/hopper_scores.cuh"

namespace km::held {

constexpr int step_width = 128, step_tiles = step_width / 8, feeder_registers = 32;
constexpr int slab_bytes = step_width * row_bytes, norm_bytes = step_width * sizeof(uint4);

__device__ inline int row_at(const filter_problem &problem, int place) {
    return problem.visits ? problem.visits[place].row : place;
}

// By a warp: starts the rows from that place on their way to the L2 cache.
template <int rows>
__device__ void prefetch_rows(const filter_problem &problem, int first) {
    bool bytes = problem.points.bytes.columns;
    int own[rows / warp_size];
#pragma unroll
    for (int u = 0; u < rows / warp_size; u++)
        own[u] = row_at(problem, min(first + u * warp_size + lane_number(), problem.n - 1));
#pragma unroll
    for (int row : own) {
        const uint4 *chunk =
            problem.points.chunks + (byte_chunk_index(row, 0, problem.slabs, 0) >> bytes);
#pragma unroll 1
        for (int slab = 0; slab < problem.slabs; slab++, chunk += 4 * point_tile >> bytes)
            prefetch_sector(chunk), prefetch_sector(chunk + 2 - 2 * bytes);
        if (!problem.visits)
            prefetch_sector(problem.points.bounds + row);
    }
}

// A stage has the norms, and then the slabs.
template <int rows>
__device__ void feed(const filter_problem &problem, int slabs, ring steps) {
    for (int place = blockIdx.x * rows; place < problem.n; place += gridDim.x * rows) {
        prefetch_rows<rows>(problem, place);
        int k = lane_number() == 0 ? centroids_met(problem, place) : 0;
        for (int first = 0; first < k; first += step_width, steps.turn()) {
            hopper::barrier filled = steps.claim(steps.stage_bytes);
            hopper::bulk_copy(steps.current(), problem.centroids.norm_terms + first, norm_bytes,
                              filled);
            const uint4 *chunks =
                problem.centroids.chunks + chunk_index<centroid_tile>(first, 0, slabs, 0);
#pragma unroll 1
            for (int slab = 0; slab < slabs; slab++, chunks += 4 * centroid_tile)
                hopper::bulk_copy(steps.current() + norm_bytes + slab * slab_bytes, chunks,
                                  slab_bytes, filled);
        }
        __syncwarp();
    }
}

// What the tensor cores take of a thread's two rows, for a number of slabs in that range. The
// kernel's `Rows` fill it from (problem, place), and give the reading a `summary` of the rows.
template <class Sum, int least_slabs, int most_slabs>
class operands {
  public:
    using sum = Sum;

    __host__ __device__ static int slabs_of(const filter_problem &problem) {
        return least_slabs == most_slabs ? most_slabs : problem.slabs;
    }

    // With the centroids of that stage, and waits. No branch may come between two products.
    template <int count = least_slabs>
    __device__ __forceinline__ void multiply(uint32_t stage, Sum (&sums)[step_tiles][4]) const {
        if constexpr (count < most_slabs) {
            if (count_ > count)
                return multiply<count + 1>(stage, sums);
        }
        hopper::begin_products();
        hopper::start_product(sums, factors_, hopper::described_chunks(stage));
#pragma unroll
        for (int slab = 0; slab < count; slab++)
            slabs_[slab].multiply(sums, hopper::operand(stage + norm_bytes), slab * slab_bytes,
                                  true);
        hopper::commit_products();
        hopper::wait_for_products<0>();
        hopper::hold(sums);
    }

  protected:
    __device__ explicit operands(const filter_problem &problem) : count_(slabs_of(problem)) {}

    __device__ void take_factors(uint4 factors) {
        factors_ = factors;
        hopper::hold(factors_);
    }

    int count_;
    held_slab slabs_[most_slabs];
    uint4 factors_; // of the norms' terms
};

template <class Rows>
__device__ __forceinline__ void find_scores(ring &steps, const Rows &points,
                                            float (&scores)[step_tiles][4]) {
    typename Rows::sum sums[step_tiles][4];
    prepare_sums(sums);
    steps.filled(steps.stage).wait(steps.parity);
    __syncwarp();
    points.multiply(steps.current(), sums);
    steps.release(steps.stage, 1);
    steps.turn();
    memcpy(scores, sums, sizeof sums);
}

template <class Reading, class Rows, int groups>
__device__ __forceinline__ void consume(const filter_problem &problem, ring steps) {
    constexpr int rows = groups * group_rows;
    // The shuffle keeps it in a register.
    uint32_t room =
        __shfl_sync(whole_warp,
                    steps.end() + (threadIdx.x - lane_number()) * Reading::thread_bytes +
                        lane_number() * int{sizeof(float4)},
                    lane_number());
    for (int place = blockIdx.x * rows; place < problem.n; place += gridDim.x * rows) {
        int own = place + own_row(),
            k = Reading::takes_codes ? centroids_met(problem, place) : problem.k;
        bool has_rows = int(uniform(own)) < problem.n;
        own = has_rows ? own : 0; // a warp with none still takes part in the products
        Rows points(problem, own);
        Reading reading;
        reading.begin(problem, own, points.summary);
        for (int square = 0; square < k; square += square_width) {
            reading.begin_square();
#pragma unroll 1
            for (int first = square; first < min(square + square_width, k); first += step_width) {
                float scores[step_tiles][4];
                find_scores(steps, points, scores);
                if (has_rows)
                    reading.read(problem, scores, first, room);
            }
            if (has_rows)
                reading.sum_up(problem, square, k, room);
        }
        if (has_rows)
            reading.finish(problem);
    }
}

template <class Reading, class Rows, int groups>
__global__ void __launch_bounds__((groups + 1) * group_threads, 1)
    filter_held_rows(const __grid_constant__ filter_problem problem, uint32_t stages) {
    if (*problem.stopped)
        return;
    ring steps = {stages, uint32_t(norm_bytes + Rows::slabs_of(problem) * slab_bytes)};
    steps.open(groups * group_threads / warp_size);
    if (uniform(threadIdx.x / group_threads) < groups) {
        hopper::raise_registers<groups == 4 ? 112 : 160>();
        consume<Reading, Rows, groups>(problem, steps);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x / warp_size == groups * group_threads / warp_size)
            feed<groups * group_rows>(problem, Rows::slabs_of(problem), steps);
    }
}

template <class Reading, class Rows, int groups = tuning::held_rows / group_rows>
void launch_held(km_workspace *ws, const filter_problem &problem) {
    ring steps = {tuning::held_stages, uint32_t(norm_bytes + Rows::slabs_of(problem) * slab_bytes)};
    int rooms = groups * group_threads * Reading::thread_bytes;
    while (steps.bytes() + rooms > most_shared_bytes(ws))
        steps.stages--;
    int64_t blocks =
        KM_MIN(km_ceil_div(problem.n, groups * group_rows), km_cuda_of(ws)->multiprocessors);
    launch(ws, filter_held_rows<Reading, Rows, groups>,
           {blocks, (groups + 1) * group_threads, steps.bytes() + rooms}, problem, steps.stages);
}

} // namespace km::held
