// The tensor-core filter on Hopper. A block takes 128 points through the centroids, 256 at a time.
// One thread feeds a ring of slabs by bulk copies. Two warpgroups multiply 64 points each, and
// while one reads its scores the other has the tensor cores.
#include "ops/cuda/fused/few_contenders.cuh"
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
constexpr int unit = hopper::operand::unit;

// The shuffle tells the compiler that a warp's threads agree on the value, and keeps it from
// computing the value again between two products.
__device__ uint32_t uniform(uint32_t value) {
    return __shfl_sync(whole_warp, value, 0);
}

// Within the tile. The thread's other row is 8 further.
__device__ int own_row() {
    return threadIdx.x / warp_size * 16 + lane_number() / 4;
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

// `copied` is the size of a tile's slab of points, or 0 when those do not go through the ring.
template <int copied>
__device__ void feed(const filter_problem &problem, ring slabs) {
    for (int64_t row = blockIdx.x * point_tile; row < problem.n; row += gridDim.x * point_tile) {
        const uint4 *centroids = problem.centroids.chunks;
        for (int first = 0; first < problem.k; first += centroid_tile) {
            const uint4 *points =
                problem.points.chunks + row * problem.slabs * (copied / point_tile / sizeof(uint4));
            for (int slab = 0; slab < problem.slabs; slab++, slabs.turn()) {
                hopper::barrier filled = slabs.filled(slabs.stage);
                slabs.emptied(slabs.stage).wait(slabs.parity ^ 1);
                filled.arrive_and_expect(copied + centroid_bytes);
                if (copied)
                    hopper::bulk_copy(slabs.points(), points, copied, filled);
                hopper::bulk_copy(slabs.centroids(), centroids, centroid_bytes, filled);
                points += copied / sizeof(uint4);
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

// A warpgroup's float16 points, which the tensor cores read from the ring.
class points_in_ring {
  public:
    static constexpr int copied = point_bytes;

    __device__ explicit points_in_ring(const ring &slabs)
        : own_(uniform(slabs.memory + threadIdx.x / group_threads * group_rows * row_bytes)) {}

    __device__ void begin(const filter_problem &, int) {}

    // Starts the products with all the slabs. `after_slab` follows the start of each one's.
    template <class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             hopper::accumulators &scores, After after_slab) {
        hopper::operand centroids(slabs.memory + point_bytes);
#pragma unroll 1
        for (int slab = 0; slab < problem.slabs; slab++) {
            uint32_t stage = slabs.stage * (stage_bytes / unit);
            slabs.filled(slabs.stage).wait(slabs.parity);
            hopper::begin_products();
#pragma unroll
            for (int offset = 0; offset < row_bytes / unit; offset += 32 / unit)
                hopper::add_product(scores, own_.described(stage + offset),
                                    centroids.described(stage + offset), slab || offset);
            after_slab(slab);
        }
    }

  private:
    hopper::operand own_;
};

// A slab of a thread's two rows of 8-bit points, as the two products take it.
struct widened_slab {
    uint4 operand[2];

    widened_slab() = default;
    __device__ widened_slab(uint4 upper, uint4 lower)
        : operand{{upper.x, lower.x, upper.y, lower.y}, {upper.z, lower.z, upper.w, lower.w}} {
        hopper::hold(operand[0]);
        hopper::hold(operand[1]);
    }

    __device__ void multiply(const ring &slabs, hopper::accumulators &scores, bool adds) const {
        hopper::operand centroids(slabs.memory + point_bytes);
        uint32_t stage = slabs.stage * (stage_bytes / unit);
        hopper::begin_products();
        hopper::add_product(scores, operand[0], centroids.described(stage), adds);
        hopper::add_product(scores, operand[1], centroids.described(stage + 32 / unit), true);
    }
};

// Short 8-bit rows, which are widened once and stay in registers for all the centroids.
class held_bytes {
  public:
    static constexpr int copied = 0, most_slabs = 4;

    __device__ explicit held_bytes(const ring &) {}

    __device__ void begin(const filter_problem &problem, int row) {
        const byte_form &form = problem.points.bytes;
        const auto *chunks = reinterpret_cast<const uint2 *>(problem.points.chunks);
#pragma unroll
        for (int s = 0; s < most_slabs; s++) {
            int slab = min(s, problem.slabs - 1), q = threadIdx.x % 4;
            const uint2 *own = chunks + byte_chunk_index(row, slab, problem.slabs, q);
            column_terms terms = form.columns[4 * slab + q];
            slabs_[s] = {widen(own[0], form, form.rows[row], terms),
                         widen(own[8 * 4], form, form.rows[row + 8], terms)};
        }
        // The block's next tile.
        int64_t next = row + gridDim.x * point_tile + threadIdx.x % 2 * 8;
        for (int slab = threadIdx.x / 2 % 2; slab < problem.slabs && next < problem.n; slab += 2)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(
                chunks + byte_chunk_index(next, slab, problem.slabs, 0)));
    }

    template <class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             hopper::accumulators &scores, After after_slab) {
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++) {
            if (slab >= 2 && slab >= problem.slabs)
                break;
            slabs.filled(slabs.stage).wait(slabs.parity);
            slabs_[slab].multiply(slabs, scores, slab);
            after_slab(slab);
        }
    }

  private:
    widened_slab slabs_[most_slabs];
};

// Longer 8-bit rows, which each thread takes from the ring and widens. Two sets of registers take
// turns, since one slab's products are still running when the next is widened.
class passing_bytes {
  public:
    static constexpr int copied = point_bytes / 2;

    __device__ explicit passing_bytes(const ring &) {}

    __device__ void begin(const filter_problem &problem, int row) {
        upper_ = problem.points.bytes.rows[row];
        lower_ = problem.points.bytes.rows[row + 8];
    }

    template <class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             hopper::accumulators &scores, After after_slab) {
        const byte_form &form = problem.points.bytes;
        auto take = [&](int slab, widened_slab &points) {
            column_terms terms = form.columns[4 * slab + threadIdx.x % 4];
            uint32_t own = slabs.points() + own_row() * slab_width + threadIdx.x % 4 * 8;
            slabs.filled(slabs.stage).wait(slabs.parity);
            points = {widen(hopper::load_shared(own), form, upper_, terms),
                      widen(hopper::load_shared(own + 8 * slab_width), form, lower_, terms)};
            points.multiply(slabs, scores, slab);
            after_slab(slab);
        };
#pragma unroll 1
        for (int slab = 0; slab + 1 < problem.slabs; slab += 2) {
            take(slab, even_);
            take(slab + 1, odd_);
        }
        if (problem.slabs % 2)
            take(problem.slabs - 1, even_);
    }

  private:
    __half2 upper_, lower_;
    widened_slab even_, odd_;
};

constexpr int all_norms = centroid_tile / 8;

// There are registers for `early_norms` pairs of norms while the products run.
template <int early_norms, class Points>
__device__ __forceinline__ void find_scores(const filter_problem &problem, ring &slabs,
                                            Points &points, int first,
                                            hopper::accumulators &scores) {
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
            slabs.release(before);
        before = slabs.stage;
        slabs.turn();
    });
    if (takes_turns(problem))
        pass_turn();
    hopper::wait_for_products<0>();
    hopper::hold(scores);
    slabs.release(before);
#pragma unroll
    for (int t = early_norms; t < all_norms; t++)
        half_norms[t] = norms_of(t);
#pragma unroll
    for (int s = 0; s < centroid_tile / 2; s++)
        scores[s / 4][s % 4] += s % 2 ? half_norms[s / 4].y : half_norms[s / 4].x;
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
        points.begin(problem, row + own_row());
        for (int first = 0; first < problem.k; first += centroid_tile) {
            hopper::accumulators scores;
            find_scores<early_norms>(problem, slabs, points, first, scores);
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
        slabs.emptied(threadIdx.x).init(consumers / warp_size);
    }
    __syncthreads();

    if (uniform(threadIdx.x / group_threads) < consumers / group_threads) {
        hopper::raise_registers<consumer_registers>();
        consume<Contenders, Points, early_norms, skips>(problem, slabs);
    } else {
        hopper::lower_registers<feeder_registers>();
        if (threadIdx.x == consumers)
            feed<Points::copied>(problem, slabs);
    }
}

template <class Points, int early_norms>
auto kernel_for(const filter_problem &problem) {
    return problem.k < tuning::hopper_skipping_least_k
               ? filter_tiles<contenders, Points, early_norms>
               : filter_tiles<contenders, Points, early_norms, true>;
}

auto choose_kernel(const filter_problem &problem) {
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
