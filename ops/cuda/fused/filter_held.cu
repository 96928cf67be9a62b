// The tensor-core filter for short rows on Hopper. Each of three or four warpgroups holds 64 points
// in registers, and the ring brings only centroids and their norms, 128 at a time. Staggering
// the groups, so that they change rows at different times, is no faster.
#include "ops/cuda/fused/few_contenders.cuh"
#include "ops/cuda/fused/hopper_scores.cuh"
#include "ops/cuda/fused/under_bar.cuh"

namespace km {
namespace {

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
__device__ void feed(const filter_problem &problem, ring steps) {
    for (int place = blockIdx.x * rows; place < problem.n; place += gridDim.x * rows) {
        prefetch_rows<rows>(problem, place);
        int k = lane_number() == 0 ? centroids_met(problem, place) : 0;
        for (int first = 0; first < k; first += step_width, steps.turn()) {
            hopper::barrier filled = steps.claim(steps.stage_bytes);
            hopper::bulk_copy(steps.current(), problem.centroids.norm_terms + first, norm_bytes,
                              filled);
            const uint4 *chunks =
                problem.centroids.chunks + chunk_index<centroid_tile>(first, 0, problem.slabs, 0);
#pragma unroll 1
            for (int slab = 0; slab < problem.slabs; slab++, chunks += 4 * centroid_tile)
                hopper::bulk_copy(steps.current() + norm_bytes + slab * slab_bytes, chunks,
                                  slab_bytes, filled);
        }
        __syncwarp();
    }
}

// A thread's two rows, of a number of slabs in that range. They are float16 or codes, or else
// `bytes` that are widened.
template <int least_slabs, int most_slabs, bool bytes = false>
class held_rows {
  public:
    __device__ held_rows(const filter_problem &problem, int upper, int lower)
        : count_(least_slabs == most_slabs ? most_slabs : problem.slabs) {
        const uint4 *chunks = problem.points.chunks;
        const byte_form &form = problem.points.bytes;
        int q = threadIdx.x % 4;
        __half2 terms[2] = {};
        if (bytes && form.scaled)
            terms[0] = form.rows[upper], terms[1] = form.rows[lower];
        auto stored = [&](int row, int slab) {
            int ahead = (slab < least_slabs ? slab : min(slab, count_ - 1)) * 4 * point_tile;
            if constexpr (bytes)
                return (reinterpret_cast<const uint2 *>(chunks) +
                        byte_chunk_index(row, 0, count_, q))[ahead];
            else
                return (chunks + chunk_index<point_tile>(row, 0, count_, q))[ahead];
        };
        decltype(stored(0, 0)) loaded[most_slabs][2];
        column_terms columns[most_slabs];
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++) {
            loaded[slab][0] = stored(upper, slab), loaded[slab][1] = stored(lower, slab);
            if constexpr (bytes)
                columns[slab] = form.columns[4 * slab + q];
        }
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++) {
            if constexpr (bytes) {
                uint4 both[2];
                widen(loaded[slab], form, terms, columns[slab], both);
                slabs_[slab].take(both[0], both[1]);
            } else {
                slabs_[slab].take(loaded[slab][0], loaded[slab][1]);
            }
        }
    }

    // With the centroids of that stage, and waits. No branch may come between two products.
    template <int count = least_slabs, class Sums>
    __device__ __forceinline__ void multiply(uint32_t stage, uint4 norm_factors, Sums &sums) const {
        if constexpr (count < most_slabs) {
            if (count_ > count)
                return multiply<count + 1>(stage, norm_factors, sums);
        }
        hopper::begin_products();
        hopper::start_product(sums, norm_factors, hopper::described_chunks(stage));
#pragma unroll
        for (int slab = 0; slab < count; slab++)
            slabs_[slab].multiply(sums, hopper::operand(stage + norm_bytes), slab * slab_bytes,
                                  true);
        hopper::commit_products();
        hopper::wait_for_products<0>();
        hopper::hold(sums);
    }

  private:
    int count_;
    held_slab slabs_[most_slabs];
};

template <class Sum, class Rows>
__device__ __forceinline__ void find_scores(ring &steps, const Rows &points, uint4 norm_factors,
                                            float (&scores)[step_tiles][4]) {
    Sum sums[step_tiles][4];
    prepare_sums(sums);
    steps.filled(steps.stage).wait(steps.parity);
    __syncwarp();
    points.multiply(steps.current(), norm_factors, sums);
    steps.release(steps.stage, 1);
    steps.turn();
    memcpy(scores, sums, sizeof sums);
}

template <class Reading, class Rows, int groups>
__device__ __forceinline__ void consume(const filter_problem &problem, ring steps) {
    constexpr bool codes = Reading::takes_codes;
    constexpr int rows = groups * group_rows, square_width = cell_tiles * step_width;
    uint4 factors = codes ? code_norm_factors() : norm_factors();
    hopper::hold(factors);
    // The shuffle keeps it in a register.
    uint32_t room =
        __shfl_sync(whole_warp,
                    steps.end() + (threadIdx.x - lane_number()) * Reading::thread_bytes +
                        lane_number() * int{sizeof(float4)},
                    lane_number());
    for (int place = blockIdx.x * rows; place < problem.n; place += gridDim.x * rows) {
        int own = place + own_row(), k = codes ? centroids_met(problem, place) : problem.k;
        bool has_rows = int(uniform(own)) < problem.n;
        own = has_rows ? own : 0; // a warp with none still takes part in the products
        const vector_bounds *bounds = problem.points.bounds + own;
        vector_bounds both[2] = {bounds[0], bounds[8]};
        Rows points(problem, codes ? problem.visits[own].row : own,
                    codes ? problem.visits[own + 8].row : own + 8);
        Reading reading;
        if (has_rows)
            reading.begin(problem, own, both);
        for (int square = 0; square < k; square += square_width) {
#pragma unroll 1
            for (int first = square; first < min(square + square_width, k); first += step_width) {
                float scores[step_tiles][4];
                find_scores<std::conditional_t<codes, int, float>>(steps, points, factors, scores);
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
    ring steps = {stages, uint32_t(norm_bytes + problem.slabs * slab_bytes)};
    steps.open(groups * group_threads / warp_size);
    if (uniform(threadIdx.x / group_threads) < groups) {
        hopper::raise_registers<groups == 4 ? 112 : 160>();
        consume<Reading, Rows, groups>(problem, steps);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x / warp_size == groups * group_threads / warp_size)
            feed<groups * group_rows>(problem, steps);
    }
}

template <class Reading, class Rows, int groups = tuning::held_rows / group_rows>
void launch_held(km_workspace *ws, const filter_problem &problem) {
    ring steps = {tuning::held_stages, uint32_t(norm_bytes + problem.slabs * slab_bytes)};
    int rooms = groups * group_threads * Reading::thread_bytes;
    while (steps.bytes() + rooms > most_shared_bytes(ws))
        steps.stages--;
    int64_t blocks =
        KM_MIN(km_ceil_div(problem.n, groups * group_rows), km_cuda_of(ws)->multiprocessors);
    launch(ws, filter_held_rows<Reading, Rows, groups>,
           {blocks, (groups + 1) * group_threads, steps.bytes() + rooms}, problem, steps.stages);
}

template <int slabs, bool bytes>
void find_nearest(km_workspace *ws, const filter_problem &problem) {
    using rows = held_rows<slabs, slabs, bytes>;
    if constexpr (slabs < tuning::held_most_slabs) {
        if (problem.slabs > slabs)
            return find_nearest<slabs + 1, bytes>(ws, problem);
    }
    if (problem.centroids.lift)
        launch_held<crosswise<contenders>, rows>(ws, problem);
    else
        launch_held<directly<contenders>, rows, slabs <= 2 ? 4 : 3>(ws, problem);
}

} // namespace

void filter_held(km_workspace *ws, const filter_problem &problem) {
    using short_rows = held_rows<tuning::hopper_least_slabs, tuning::held_most_slabs>;
    if (problem.visits && problem.slabs <= 2)
        launch_held<directly<under_bar>, held_rows<1, 2>, 4>(ws, problem);
    else if (problem.visits)
        launch_held<directly<under_bar>, held_rows<3, tuning::held_most_code_slabs>>(ws, problem);
    else if (problem.points.bytes.columns)
        find_nearest<tuning::hopper_least_slabs, true>(ws, problem);
    else if (!problem.few.entries)
        find_nearest<tuning::hopper_least_slabs, false>(ws, problem);
    else
        launch_held<crosswise<few_contenders<tuning::few_crosswise_depth>>, short_rows>(ws,
                                                                                        problem);
}

} // namespace km
