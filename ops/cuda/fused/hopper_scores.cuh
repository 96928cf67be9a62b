// Two ways in which a thread on Hopper reads its two rows' scores.
#pragma once

#include "ops/cuda/fused/hopper_ring.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {

template <class Contenders>
class directly {
  public:
    static constexpr bool takes_codes = Contenders::takes_codes;
    static constexpr int thread_bytes = 0; // of shared memory

    __device__ void begin(const filter_problem &problem, int row,
                          const vector_bounds (&bounds)[2]) {
        upper_.begin(problem, row, margin_of(problem, bounds[0]));
        lower_.begin(problem, row + 8, margin_of(problem, bounds[1]));
    }

    template <int tiles>
    __device__ __forceinline__ void read(const filter_problem &problem,
                                         const float (&scores)[tiles][4], int first, uint32_t) {
        float upper_low = upper_.least_of(scores, 0), lower_low = lower_.least_of(scores, 2);
        if ((takes_codes || first >= tuning::hopper_skipping_from) &&
            !__any_sync(whole_warp, upper_.cares_for(upper_low) || lower_.cares_for(lower_low)))
            return;
        upper_.lower(upper_low);
        lower_.lower(lower_low);
        upper_.mark(problem, scores, 0, first / cell_width);
        lower_.mark(problem, scores, 2, first / cell_width);
    }

    __device__ void sum_up(const filter_problem &, int, int, uint32_t) {}

    __device__ void finish(const filter_problem &problem) {
        upper_.finish(problem);
        lower_.finish(problem);
    }

  protected:
    Contenders upper_, lower_;
};

// A thread's scores in 16 cells are a square, with a cell for each line. It keeps the least of each
// line and of each column. A score under the bar is where two such minima cross. That takes a
// quarter of the instructions, but j such scores can make j * j candidates.
template <class Contenders>
class crosswise : public directly<Contenders> {
  public:
    static constexpr int steps = cell_tiles, thread_bytes = steps * sizeof(float4);

    __device__ void begin(const filter_problem &problem, int row,
                          const vector_bounds (&bounds)[2]) {
        directly<Contenders>::begin(problem, row, bounds);
        float lift = problem.centroids.lifted_by();
        positive_ = __all_sync(whole_warp, scores_are_positive(bounds[0], lift) &&
                                               scores_are_positive(bounds[1], lift));
#pragma unroll
        for (int s = 0; s < 4 * cell_tiles; s++)
            across_[s / 4][s % 4] = INFINITY;
    }

    // Takes two cells. `room` is the thread's, and has a step's lines every 512 bytes.
    __device__ __forceinline__ void read(const filter_problem &,
                                         const float (&scores)[2 * cell_tiles][4], int first,
                                         uint32_t room) {
        hopper::store_shared(room + unsigned(first) / (2 * cell_width) % steps * step_bytes,
                             positive_ ? take<true>(scores) : take<false>(scores));
    }

    // After the steps of a square from centroid `first`, or fewer where they end at k.
    __device__ __forceinline__ void sum_up(const filter_problem &problem, int first, int k,
                                           uint32_t room) {
        float lows[steps][4];
#pragma unroll 1
        for (int step = (k - first - 1) / (2 * cell_width) + 1; step < steps; step++)
            hopper::store_shared(room + step * step_bytes,
                                 {INFINITY, INFINITY, INFINITY, INFINITY});
#pragma unroll
        for (int step = 0; step < steps; step++)
            hopper::load_shared(room + step * step_bytes, lows[step]);
        this->upper_.mark_crossings(problem, lows, across_, 0, first / cell_width);
        this->lower_.mark_crossings(problem, lows, across_, 2, first / cell_width);
    }

  private:
    static constexpr int step_bytes = warp_size * sizeof(float4);

    template <bool positive>
    __device__ __forceinline__ float4 take(const float (&scores)[2 * cell_tiles][4]) {
        const float(*second)[4] = scores + cell_tiles;
#pragma unroll
        for (int s = 0; s < 4 * cell_tiles; s++) {
            float &least = across_[s / 4][s % 4];
            least = lesser<positive>(lesser<positive>(least, scores[s / 4][s % 4]),
                                     second[s / 4][s % 4]);
        }
        return {least_score<cell_tiles, positive>(scores, 0),
                least_score<cell_tiles, positive>(second, 0),
                least_score<cell_tiles, positive>(scores, 2),
                least_score<cell_tiles, positive>(second, 2)};
    }

    float across_[cell_tiles][4];
    bool positive_;
};

} // namespace km
