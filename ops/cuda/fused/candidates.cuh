// From tensor-core scores to the centroids that may be a row's nearest.
//
// The accumulators deal a row's scores to a quad of four threads: thread q has centroids 2q and
// 2q + 1 of every 8. A cell is 64 centroids, and so 16 for a thread. An entry is a cell's number
// above a 16-bit mask of the thread's candidates in it.
#pragma once

#include "ops/cuda/fused/operands.cuh"

namespace km {

constexpr int cell_width = 64, cell_tiles = cell_width / 8, square_width = 16 * cell_width;
constexpr int64_t most_filtered_k = int64_t{cell_width} << 16;

// found[i] is row i's label when the filter decides it. Otherwise it is the complement of the four
// threads' list lengths, 7 bits each, where `every_centroid` stands for all of a thread's.
constexpr int length_bits = 7, every_centroid = (1 << length_bits) - 1;

struct candidate_lists {
    int32_t *found;    // [n]
    uint32_t *entries; // [rows of whole tiles][4][slots], written for undecided rows alone
    int slots;

    __device__ uint32_t *of(int64_t row, int q) const { return entries + (row * 4 + q) * slots; }
};

// The lists for the m nearest, of which few_contenders.cuh tells. Thread q of row i has list 4i +
// q.
struct alignas(8) few_entry {
    uint32_t cell; // an entry as above
    float low;     // the thread's least score in that cell
};

constexpr int overflowed = -1;

struct alignas(8) few_end {
    int length; // or `overflowed`
    float bar;
};

struct few_lists {
    few_entry *entries; // [threads][slots]; null in a search for the nearest alone
    few_end *ends;      // [threads]
    float *minima;      // [depth][threads]
    int64_t threads;
    int slots, depth;
    bool has_bars; // an earlier pass left the final ones in `ends`

    __device__ few_entry *of(int64_t list) const { return entries + list * slots; }
};

// A row that has a label, in the order in which agenda.cuh has the filter take them.
struct alignas(16) visit {
    int row;
    float bar; // a centroid that scores this or more cannot be its nearest
    int own;   // the place of its centroid
};

struct filter_problem {
    packed_points points;
    packed_centroids centroids;
    const centroid_bounds *bounds;
    candidate_lists lists;
    few_lists few;
    int n, k, slabs;
    const int *stopped; // once this is set, queued kernels do nothing

    // For `under_bar`, or null: whole tiles of visits, the first calm one, and how many centroids
    // those from there on must meet.
    const visit *visits;
    const int *first_calm, *moved;

    bool crosswise = false; // how `filter_held` reads the scores for the nearest alone
};

// For a run of rows from this place.
__device__ inline int centroids_met(const filter_problem &problem, int place) {
    return problem.visits && place >= *problem.first_calm ? max(*problem.moved, 1) : problem.k;
}

__device__ inline float margin_of(const filter_problem &problem, vector_bounds row) {
    float lift = problem.centroids.norm_terms ? greatest_lift(lift_of(row)) : 0;
    float margin = score_margin(row, *problem.bounds, problem.slabs, lift);
    return problem.k > most_filtered_k ? INFINITY : margin;
}

__device__ inline float margin_of(const filter_problem &problem, int row) {
    return margin_of(problem, problem.points.bounds[row]);
}

__device__ inline int centroid_of(uint32_t entry, int bit, int q) {
    return int(entry >> 16) * cell_width + bit / 2 * 8 + 2 * q + bit % 2;
}

// A thread's scores for a row are at `half` and `half + 1` of each tile.
template <int tiles, bool positive = false>
__device__ float least_score(const float (*scores)[4], int half) {
    float even = scores[0][half], odd = scores[0][half + 1];
#pragma unroll
    for (int t = 1; t < tiles; t++) {
        even = lesser<positive>(even, scores[t][half]);
        odd = lesser<positive>(odd, scores[t][half + 1]);
    }
    return lesser<positive>(even, odd);
}

// Those that are under the bar, as bits. The minima keep the comparison unit busy, so multiply-adds
// build the mask: a difference from the bar, magnified, saturates at 0 or 1. Only a bar next to 0
// could leave a fraction.
template <int tiles>
__device__ uint32_t mask_under(const float (*scores)[4], int half, float bar) {
    constexpr float magnifier = 0x1p90f;
    bar = (fabsf(bar) < 0x1p-60f ? 0x1p-60f : bar) * magnifier;
    float bits = 0x1p23f; // whose low bits count in ones
#pragma unroll
    for (int bit = 0; bit < 2 * tiles; bit++)
        bits = fmaf(__saturatef(fmaf(scores[bit / 2][half + bit % 2], -magnifier, bar)),
                    float(1 << bit), bits);
    return __float_as_uint(bits) & 0xffff;
}

// The same for a cell of scores that are the bits of integers, from the differences' signs.
__device__ inline uint32_t mask_under_whole(const float (*scores)[4], int half, int bar) {
    uint32_t mask = 0;
#pragma unroll
    for (int s = 2 * cell_tiles - 1; s >= 0; s--)
        mask = __funnelshift_l(__float_as_int(scores[s / 2][half + s % 2]) - bar, mask, 1);
    return mask;
}

// One thread's view of one row while the scores go by. The newest entry stays in a register, which
// is all that a decided row needs.
class contenders {
  public:
    static constexpr bool takes_codes = false;

    __device__ void begin(const filter_problem &, int row, float margin) {
        row_ = row;
        margin_ = margin;
        least_ = INFINITY;
        newest_ = 0;
        listed_ = 0;
    }

    // Every batch of scores goes to `least_of`, `lower` and `mark`. Only `mark` branches, so
    // several rows' shuffles can overlap.
    template <bool positive = false, int tiles>
    __device__ float least_of(const float (&scores)[tiles][4], int half) const {
        return least_score<tiles, positive>(scores, half);
    }

    __device__ bool cares_for(float low) const { return low < least_ + margin_; }

    __device__ void lower(float low) {
        low = fminf(low, __shfl_xor_sync(whole_warp, low, 1));
        low = fminf(low, __shfl_xor_sync(whole_warp, low, 2));
        if (low + margin_ < least_)
            newest_ = listed_ = 0;
        least_ = fminf(least_, low);
    }

    template <int tiles>
    __device__ void mark(const filter_problem &problem, const float (&scores)[tiles][4], int half,
                         int first_cell) {
        constexpr int per_cell = tiles < cell_tiles ? tiles : cell_tiles;
        uint32_t masks[tiles / per_cell];
#pragma unroll
        for (int cell = 0; cell < tiles / per_cell; cell++)
            masks[cell] = mask_under<per_cell>(scores + cell * per_cell, half, least_ + margin_);
#pragma unroll
        for (int cell = 0; cell < tiles / per_cell; cell++) {
            list_if(masks[cell] && newest_, problem.lists);
            newest_ = masks[cell] ? uint32_t(first_cell + cell) << 16 | masks[cell] : newest_;
        }
    }

    // In place of all three, for 16 cells. `lows` has each one's least score. `across` has the
    // least first score of all cells so far, the least second one, and so on.
    __device__ void mark_crossings(const filter_problem &problem,
                                   const float (&lows)[cell_tiles][4],
                                   const float (&across)[cell_tiles][4], int half, int first_cell) {
        lower(least_of<true>(across, half));
        uint32_t cells = mask_under<cell_tiles>(lows, half, least_ + margin_);
        uint32_t mask = mask_under<cell_tiles>(across, half, least_ + margin_);
        auto entry = [&] { return uint32_t(first_cell + __ffs(cells) - 1) << 16 | mask; };
        if (cells && !newest_) // the usual case, which then skips the loop
            newest_ = entry(), cells &= cells - 1;
        for (; cells; cells &= cells - 1) {
            list_if(true, problem.lists);
            newest_ = entry();
        }
    }

    __device__ void finish(const filter_problem &problem) {
        int q = threadIdx.x % 4;
        bool filtered = margin_ < INFINITY;
        bool decided = quad_sum(__popc(newest_ & 0xffff) + listed_) == 1 && filtered;
        if (decided && newest_ && row_ < problem.n)
            problem.lists.found[row_] = centroid_of(newest_, __ffs(newest_) - 1, q);
        if (__all_sync(whole_warp, decided))
            return;
        list_if(!decided && newest_, problem.lists);
        int length = filtered && listed_ <= problem.lists.slots ? listed_ : every_centroid;
        int lengths = quad_sum(length << length_bits * q);
        if (!decided && q == 0 && row_ < problem.n)
            problem.lists.found[row_] = ~lengths;
    }

  private:
    __device__ void list_if(bool wanted, const candidate_lists &lists) {
        if (wanted && listed_ < lists.slots)
            lists.of(row_, threadIdx.x % 4)[listed_] = newest_;
        listed_ += wanted;
    }

    float least_, margin_;
    uint32_t newest_;
    int listed_, row_;
};

// For a thread that has four of its warp's 32 rows, as mma.cuh deals them. `margin` is that of the
// lane's own row.
template <class Contenders>
__device__ void begin_rows(const filter_problem &problem, Contenders (&rows)[4], int first_row,
                           float margin) {
#pragma unroll
    for (int r = 0; r < 4; r++)
        rows[r].begin(problem, first_row + 8 * r + lane_number() / 4,
                      __shfl_sync(whole_warp, margin, 8 * r + lane_number() / 4));
}

template <bool skips, class Contenders, int tiles>
__device__ void read_scores(const filter_problem &problem, Contenders (&rows)[4],
                            const float (&scores)[2][tiles][4], int first_cell) {
    bool cares[4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        float low = rows[r].least_of(scores[r / 2], 2 * (r % 2));
        cares[r] = !skips || __any_sync(whole_warp, rows[r].cares_for(low));
        if (cares[r])
            rows[r].lower(low);
    }
#pragma unroll
    for (int r = 0; r < 4; r++)
        if (cares[r])
            rows[r].mark(problem, scores[r / 2], 2 * (r % 2), first_cell);
}

// Reads an undecided row's candidates back. Of `readers` readers, each gets its own share.
class candidate_reader {
  public:
    __device__ candidate_reader(const candidate_lists &lists, int64_t row, int k, int reader,
                                int readers)
        : entries_(lists.of(row, 0)), slots_(lists.slots), lengths_(~lists.found[row]), k_(k),
          reader_(reader), readers_(readers) {}

    // Of a row whose lists are not long.
    __device__ static int entries_of(int32_t found) {
        int entries = 0;
        for (int q = 0; q < 4; q++)
            entries += ~found >> length_bits * q & every_centroid;
        return entries;
    }

    __device__ static bool is_long(int32_t found) {
        bool any = false;
        for (int q = 0; q < 4; q++)
            any = any || (~found >> length_bits * q & every_centroid) == every_centroid;
        return any;
    }

    // The next centroid, or -1. Nested loops take fewer instructions, but make settling a third
    // slower.
    __device__ int next() {
        while (q_ < 4) {
            int length = lengths_ >> length_bits * q_ & every_centroid, c = k_;
            int at = reader_ + taken_ * readers_;
            if (entry_ & 0xffff) {
                c = centroid_of(entry_, __ffs(entry_) - 1, q_);
                entry_ &= entry_ - 1;
            } else if (length == every_centroid && at / 2 * 8 < k_) {
                c = at / 2 * 8 + 2 * q_ + at % 2;
                taken_++;
            } else if (length != every_centroid && at < length) {
                entry_ = entries_[q_ * slots_ + at];
                taken_++;
            } else {
                q_++;
                taken_ = 0;
            }
            if (c < k_)
                return c;
        }
        return -1;
    }

  private:
    const uint32_t *entries_;
    int slots_, lengths_, k_, reader_, readers_;
    int q_ = 0, taken_ = 0;
    uint32_t entry_ = 0;
};

// Each fills `lists` for the problem's rows: with mma on any card, with asynchronous copies too
// from sm_80, or with wgmma on Hopper. All but the second fill `few` if it is there. The last takes
// transposed centroids, and finds a visit's row itself. The others' points are in the visits'
// order.
void filter_portable(km_workspace *ws, const filter_problem &problem);
void filter_staged(km_workspace *ws, const filter_problem &problem);
void filter_hopper(km_workspace *ws, const filter_problem &problem);
void filter_held(km_workspace *ws, const filter_problem &problem);

} // namespace km
