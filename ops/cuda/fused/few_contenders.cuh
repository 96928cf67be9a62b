// From tensor-core scores to the centroids that may be among a row's m nearest.
//
// Each thread of a row's quad keeps its `depth` least cell minima, where four times that is at
// least m. So m scores are no greater than the greatest of those, and the bar is that plus the
// margin. A thread lists each cell that has a score under the bar of the moment.
#pragma once

#include "ops/cuda/fused/candidates.cuh"

namespace km {

// It stands where `contenders` does in a filter. It has registers for `room` minima, and with none
// it keeps them in memory.
template <int room>
class few_contenders {
  public:
    static constexpr bool takes_codes = false;

    __device__ void begin(const filter_problem &problem, int row, float margin) {
        own_ = 4 * row + threadIdx.x % 4;
        margin_ = margin;
        ceiling_ = problem.few.has_bars ? problem.few.ends[own_].bar : INFINITY;
        listed_ = margin < INFINITY ? 0 : overflowed;
#pragma unroll
        for (int place = 0; place <= last; place++)
            kept_[place] = place < room - problem.few.depth ? -INFINITY : INFINITY;
        for (int place = 0; !room && place < problem.few.depth; place++)
            minimum(problem.few, place) = INFINITY;
    }

    template <bool positive = false, int tiles>
    __device__ float least_of(const float (&scores)[tiles][4], int half) {
#pragma unroll
        for (int cell = 0; cell < tiles / cell_tiles; cell++)
            lows_[cell] = least_score<cell_tiles, positive>(scores + cell * cell_tiles, half);
        return 0;
    }

    __device__ bool cares_for(float) const {
        return true;
    }
    __device__ void lower(float) {}

    template <int tiles>
    __device__ void mark(const filter_problem &problem, const float (&scores)[tiles][4], int half,
                         int first_cell) {
        constexpr int cells = tiles / cell_tiles;
        const few_lists &lists = problem.few;
#pragma unroll
        for (int cell = 0; cell < cells; cell++)
            keep(lists, lows_[cell]);
        float bar = find_bar();
        make_room(lists, cells, bar);
#pragma unroll
        for (int cell = 0; cell < cells; cell++) {
            uint32_t mask = mask_under<cell_tiles>(scores + cell * cell_tiles, half, bar);
            if (mask && listed_ != overflowed)
                lists.of(own_)[listed_++] = {uint32_t(first_cell + cell) << 16 | mask, lows_[cell]};
        }
    }

    // In place of all three, as in `contenders`. It resets `across`: here several scores stay
    // under the bar, and would cross with all later ones.
    __device__ void mark_crossings(const filter_problem &problem,
                                   const float (&lows)[cell_tiles][4],
                                   float (&across)[cell_tiles][4], int half, int first_cell) {
        const few_lists &lists = problem.few;
#pragma unroll
        for (int cell = 0; cell < 2 * cell_tiles; cell++)
            keep(lists, lows[cell / 2][half + cell % 2]);
        float bar = find_bar();
        uint32_t cells = mask_under<cell_tiles>(lows, half, bar);
        uint32_t mask = mask_under<cell_tiles>(across, half, bar);
        make_room(lists, __popc(cells), bar);
        cells = listed_ == overflowed ? 0 : cells;
        few_entry *entries = lists.of(own_);
#pragma unroll
        for (int cell = 0; cell < 2 * cell_tiles; cell++) {
            if (cells >> cell & 1)
                entries[listed_++] = {uint32_t(first_cell + cell) << 16 | mask,
                                      lows[cell / 2][half + cell % 2]};
            across[cell / 2][half + cell % 2] = INFINITY;
        }
    }

    __device__ void finish(const filter_problem &problem) {
        problem.few.ends[own_] = {listed_, find_bar()};
    }

  private:
    static constexpr int last = room ? room - 1 : 0;

    __device__ float &minimum(const few_lists &lists, int place) const {
        return lists.minima[place * lists.threads + own_];
    }

    __device__ void keep(const few_lists &lists, float low) {
        if (room) {
#pragma unroll
            for (int place = last; place > 0; place--)
                kept_[place] = fminf(kept_[place], fmaxf(kept_[place - 1], low));
            kept_[0] = fminf(kept_[0], low);
        } else if (low < kept_[last]) {
            // It replaces the greatest. They are in no order, so that the loads can overlap.
            float greatest = low;
            bool placed = false;
#pragma unroll 4
            for (int place = 0; place < lists.depth; place++) {
                float other = minimum(lists, place);
                if (other == kept_[last] && !placed)
                    minimum(lists, place) = other = low, placed = true;
                greatest = fmaxf(greatest, other);
            }
            kept_[last] = greatest;
        }
    }

    __device__ float find_bar() const {
        float high = kept_[last];
        high = fmaxf(high, __shfl_xor_sync(whole_warp, high, 1));
        return fminf(fmaxf(high, __shfl_xor_sync(whole_warp, high, 2)) + margin_, ceiling_);
    }

    __device__ void make_room(const few_lists &lists, int entries, float bar) {
        if (listed_ != overflowed && listed_ > lists.slots - entries)
            listed_ = shorten(lists.of(own_), listed_, bar, lists.slots - entries);
    }

    // Drops the entries that the bar has passed, and returns how many are left.
    __device__ static int shorten(few_entry *entries, int count, float bar, int most) {
        int kept = 0;
#pragma unroll 1
        for (int at = 0; at < count; at++)
            if (few_entry entry = entries[at]; entry.low <= bar)
                entries[kept++] = entry;
        return kept <= most ? kept : overflowed;
    }

    float lows_[centroid_tile / cell_width], kept_[last + 1], margin_, ceiling_;
    int listed_, own_;
};

} // namespace km
