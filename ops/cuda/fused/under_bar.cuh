// From the scores of 8-bit codes to the centroids that may be nearer than a row's own.
#pragma once

#include "ops/cuda/fused/candidates.cuh"

namespace km {

// A score of 8-bit codes is a whole number under 2^26 in size. Added to the bits of 2^23, it gives
// a float, and those are in the same order.
constexpr int code_zero = 0x4b000000;

__device__ inline float code_score(int whole) {
    return __int_as_float(code_zero + whole);
}

// It stands where `contenders` does in a filter, for visits. A row with no candidate but its own
// centroid keeps what `found` has. It reads the scores' bits, which with `norm_terms` lack the
// zero.
class under_bar {
  public:
    static constexpr bool takes_codes = true;

    __device__ void begin(const filter_problem &problem, int place, float) {
        visit own = problem.visits[place];
        row_ = own.row;
        bar_ = (own.bar < INFINITY ? __float_as_int(own.bar) : 0) -
               (problem.centroids.norm_terms ? code_zero : 0);
        listed_ = own.bar < INFINITY ? 0 : every_centroid;
        int bit = own.own % cell_width / 8 * 2 + own.own % 2;
        own_ = own.own % 8 / 2 == threadIdx.x % 4 ? uint32_t(own.own / cell_width) << 16 | 1 << bit
                                                  : 0;
    }

    template <bool = false, int tiles>
    __device__ float least_of(const float (&scores)[tiles][4], int half) {
        float low = INFINITY;
#pragma unroll
        for (int cell = 0; cell < tiles / cell_tiles; cell++) {
            lows_[cell] = least_score<cell_tiles, true>(scores + cell * cell_tiles, half);
            low = lesser<true>(low, lows_[cell]);
        }
        return low;
    }

    __device__ bool cares_for(float low) const {
        return __float_as_int(low) < bar_;
    }
    __device__ void lower(float) {}

    template <int tiles>
    __device__ void mark(const filter_problem &problem, const float (&scores)[tiles][4], int half,
                         int first_cell) {
#pragma unroll
        for (int cell = 0; cell < tiles / cell_tiles; cell++) {
            if (!cares_for(lows_[cell]))
                continue;
            uint32_t number = uint32_t(first_cell + cell) << 16;
            uint32_t mask = mask_under_whole(scores + cell * cell_tiles, half, bar_);
            mask &= (own_ ^ number) >> 16 ? ~0u : ~own_;
            if (mask && listed_ < problem.lists.slots)
                problem.lists.of(row_, threadIdx.x % 4)[listed_] = number | mask;
            listed_ += mask != 0;
        }
    }

    __device__ void finish(const filter_problem &problem) {
        int q = threadIdx.x % 4, length = listed_ <= problem.lists.slots ? listed_ : every_centroid;
        int lengths = quad_sum(length << length_bits * q);
        if (lengths && q == 0)
            problem.lists.found[row_] = ~lengths;
    }

  private:
    float lows_[centroid_tile / cell_width];
    uint32_t own_; // as an entry, if it is this thread's
    int bar_, listed_, row_;
};

} // namespace km
