// The ring of slabs that filter_hopper.cu reads, and the three ways in which its points get from
// there to the tensor cores.
#pragma once

#include "ops/cuda/fused/candidates.cuh"
#include "ops/cuda/fused/hopper.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {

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
__device__ inline uint32_t uniform(uint32_t value) {
    return __shfl_sync(whole_warp, value, 0);
}

// Within the tile. The thread's other row is 8 further.
__device__ inline int own_row() {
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
    // By a warp, once its products have read that stage. Lanes that read it too each arrive.
    __device__ void release(uint32_t read, int lanes) {
        __syncwarp();
        if (lanes == warp_size || lane_number() == 0)
            emptied(read).arrive();
    }
};

// A warpgroup's float16 points, which the tensor cores read from the ring.
class points_in_ring {
  public:
    static constexpr int slab_bytes = point_bytes, arriving_lanes = 1;
    static constexpr bool are_held = false; // so that the ring need bring them only once

    __device__ explicit points_in_ring(const ring &slabs)
        : own_(uniform(slabs.memory + threadIdx.x / group_threads * group_rows * row_bytes)) {}

    __device__ void begin(const filter_problem &, ring, int) {}

    // Starts the products with all the slabs. `after_slab` follows the start of each one's.
    template <class Sums, class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             Sums &scores, After after_slab) {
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

    // Waits for the ring's current stage, and takes the bytes from there.
    __device__ void take(const byte_form &form, const __half2 (&rows)[2], const ring &slabs,
                         int slab) {
        column_terms terms = form.columns[4 * slab + threadIdx.x % 4];
        uint32_t own = slabs.points() + own_row() * slab_width + threadIdx.x % 4 * 8;
        slabs.filled(slabs.stage).wait(slabs.parity);
        uint4 both[2];
        widen<2>({hopper::load_shared(own), hopper::load_shared(own + 8 * slab_width)}, form, rows,
                 terms, both);
        operand[0] = {both[0].x, both[1].x, both[0].y, both[1].y};
        operand[1] = {both[0].z, both[1].z, both[0].w, both[1].w};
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

__device__ inline void load_row_terms(const byte_form &form, int row, __half2 (&rows)[2]) {
    rows[0] = form.scaled ? form.rows[row] : __half2{};
    rows[1] = form.scaled ? form.rows[row + 8] : __half2{};
}

// Short 8-bit rows, which are widened once and stay in registers for all the centroids.
class held_bytes {
  public:
    static constexpr int slab_bytes = point_bytes / 2, most_slabs = stages / 2;
    static constexpr int arriving_lanes = warp_size;
    static constexpr bool are_held = true;

    __device__ explicit held_bytes(const ring &) {}

    // It looks ahead in the ring, which has room for two tiles.
    __device__ void begin(const filter_problem &problem, ring ahead, int row) {
        __half2 rows[2];
        load_row_terms(problem.points.bytes, row, rows);
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++, ahead.turn())
            if (slab < problem.slabs)
                slabs_[slab].take(problem.points.bytes, rows, ahead, slab);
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

// Longer 8-bit rows, which are widened for every tile of centroids. Two sets of registers take
// turns, since one slab's products are still running when the next is widened.
class passing_bytes {
  public:
    static constexpr int slab_bytes = point_bytes / 2, arriving_lanes = warp_size;
    static constexpr bool are_held = false;

    __device__ explicit passing_bytes(const ring &) {}

    __device__ void begin(const filter_problem &problem, ring, int row) {
        load_row_terms(problem.points.bytes, row, rows_);
    }

    template <class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             hopper::accumulators &scores, After after_slab) {
        auto take = [&](int slab, widened_slab &points) {
            points.take(problem.points.bytes, rows_, slabs, slab);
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
    __half2 rows_[2];
    widened_slab even_, odd_;
};

} // namespace km
