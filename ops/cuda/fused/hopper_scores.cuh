// Two ways in which a thread on Hopper reads its two rows' scores.
#pragma once

#include "ops/cuda/fused/hopper_ring.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {

// Neighbouring threads have the same two rows, so each works on the bounds of one.
__device__ inline int shared_row(int upper) {
    return upper + threadIdx.x % 2 * 8;
}

template <class Contenders, bool positive = false>
class directly {
  public:
    static constexpr bool takes_codes = Contenders::takes_codes;
    static constexpr int thread_bytes = 0; // of shared memory

    // `bounds` are those of `shared_row(row)`.
    __device__ void begin(const filter_problem &problem, int row, vector_bounds bounds) {
        float margin = margin_of(problem, bounds);
        upper_.begin(problem, row, __shfl_sync(whole_warp, margin, 0, 2));
        lower_.begin(problem, row + 8, __shfl_sync(whole_warp, margin, 1, 2));
    }

    template <int tiles>
    __device__ __forceinline__ void read(const filter_problem &problem,
                                         const float (&scores)[tiles][4], int first, uint32_t) {
        float upper_low = upper_.template least_of<positive>(scores, 0);
        float lower_low = lower_.template least_of<positive>(scores, 2);
        if ((takes_codes || first >= tuning::hopper_skipping_from) &&
            !__any_sync(whole_warp, upper_.cares_for(upper_low) || lower_.cares_for(lower_low)))
            return;
        upper_.lower(upper_low);
        lower_.lower(lower_low);
        upper_.mark(problem, scores, 0, first / cell_width);
        lower_.mark(problem, scores, 2, first / cell_width);
    }

    __device__ void begin_square() {}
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
// quarter of the instructions, but j such scores can make j * j candidates. A score is a positive
// float or the bits of an integer, since minima are taken of integers.
struct score_square {
    static constexpr int steps = cell_tiles, thread_bytes = steps * sizeof(float4);
    static constexpr int step_bytes = warp_size * sizeof(float4);

    float across[cell_tiles][4];

    __device__ void clear() {
#pragma unroll
        for (int s = 0; s < 4 * cell_tiles; s++)
            across[s / 4][s % 4] = INFINITY;
    }

    // Takes two cells. `room` is the thread's, and has a step's lines every 512 bytes.
    __device__ __forceinline__ void take(const float (&scores)[2 * cell_tiles][4], int first,
                                         uint32_t room) {
        const float(*second)[4] = scores + cell_tiles;
#pragma unroll
        for (int s = 0; s < 4 * cell_tiles; s++) {
            float &least = across[s / 4][s % 4];
            least = lesser<true>(lesser<true>(least, scores[s / 4][s % 4]), second[s / 4][s % 4]);
        }
        hopper::store_shared(
            room + unsigned(first) / (2 * cell_width) % steps * step_bytes,
            {least_score<cell_tiles, true>(scores, 0), least_score<cell_tiles, true>(second, 0),
             least_score<cell_tiles, true>(scores, 2), least_score<cell_tiles, true>(second, 2)});
    }

    // After the steps of a square from centroid `first`, or fewer where they end at k.
    __device__ __forceinline__ static void load_lines(int first, int k, uint32_t room,
                                                      float (&lows)[steps][4]) {
#pragma unroll 1
        for (int step = (k - first - 1) / (2 * cell_width) + 1; step < steps; step++)
            hopper::store_shared(room + step * step_bytes,
                                 {INFINITY, INFINITY, INFINITY, INFINITY});
#pragma unroll
        for (int step = 0; step < steps; step++)
            hopper::load_shared(room + step * step_bytes, lows[step]);
    }
};

template <class Contenders>
class crosswise : public directly<Contenders> {
  public:
    static constexpr int thread_bytes = score_square::thread_bytes;

    __device__ void begin(const filter_problem &problem, int row, vector_bounds bounds) {
        directly<Contenders>::begin(problem, row, bounds);
        square_.clear();
    }

    __device__ __forceinline__ void read(const filter_problem &,
                                         const float (&scores)[2 * cell_tiles][4], int first,
                                         uint32_t room) {
        square_.take(scores, first, room);
    }

    __device__ __forceinline__ void sum_up(const filter_problem &problem, int first, int k,
                                           uint32_t room) {
        float lows[score_square::steps][4];
        square_.load_lines(first, k, room, lows);
        this->upper_.mark_crossings(problem, lows, square_.across, 0, first / cell_width);
        this->lower_.mark_crossings(problem, lows, square_.across, 2, first / cell_width);
    }

  private:
    score_square square_;
};

} // namespace km
