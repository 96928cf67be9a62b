// The two ways in which filter_hopper.cu's points get from the ring to the tensor cores.
#pragma once

#include "ops/cuda/fused/hopper_ring.cuh"

namespace km {

// A stage has a slab of points, and then one of centroids.
constexpr int point_bytes = point_tile * row_bytes, centroid_bytes = centroid_tile * row_bytes;

// A warpgroup's float16 points, which the tensor cores read from the ring.
class points_in_ring {
  public:
    static constexpr int slab_bytes = point_bytes, arriving_lanes = 1;

    __device__ explicit points_in_ring(const ring &slabs)
        : own_(uniform(slabs.memory + threadIdx.x / group_threads * group_rows * row_bytes)) {}

    __device__ void begin(const filter_problem &, int) {}

    // Starts the products with all the slabs. `after_slab` follows the start of each one's.
    template <class Sums, class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             Sums &scores, After after_slab) {
        hopper::operand centroids(slabs.memory + point_bytes);
#pragma unroll 1
        for (int slab = 0; slab < problem.slabs; slab++) {
            uint32_t stage = slabs.offset() / unit;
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

// 8-bit rows, which are widened for every tile of centroids. Two sets of registers take turns,
// since one slab's products are still running when the next is widened.
class passing_bytes {
  public:
    static constexpr int slab_bytes = point_bytes / 2, arriving_lanes = warp_size;

    __device__ explicit passing_bytes(const ring &) {}

    __device__ void begin(const filter_problem &problem, int row) {
        const byte_form &form = problem.points.bytes;
        rows_[0] = form.scaled ? form.rows[row] : __half2{};
        rows_[1] = form.scaled ? form.rows[row + 8] : __half2{};
    }

    template <class After>
    __device__ __forceinline__ void multiply(const filter_problem &problem, ring &slabs,
                                             hopper::accumulators &scores, After after_slab) {
        const byte_form &form = problem.points.bytes;
        auto take = [&](int slab, held_slab &points) {
            column_terms terms = form.columns[4 * slab + threadIdx.x % 4];
            uint32_t own = slabs.current() + own_row() * slab_width + threadIdx.x % 4 * 8;
            slabs.filled(slabs.stage).wait(slabs.parity);
            uint4 both[2];
            widen<2>({hopper::load_shared(own), hopper::load_shared(own + 8 * slab_width)}, form,
                     rows_, terms, both);
            points.take(both[0], both[1]);
            hopper::begin_products();
            points.multiply(scores, hopper::operand(slabs.memory + point_bytes), slabs.offset(),
                            slab);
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
    held_slab even_, odd_;
};

} // namespace km
