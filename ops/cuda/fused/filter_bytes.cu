// The first kernel of byte_filter.cuh. With a = 127 - x and b = z - 128, both signed bytes, the
// score of a centroid z is |b + 1|^2 / 2 + a.b. Twice that, plus the row's a.(a + 2), is |x - z|^2.
#include "ops/cuda/fused/byte_filter.cuh"
#include "ops/cuda/fused/held.cuh"

namespace km {
namespace {

// Two slabs of a row meet one of the centroids.
class byte_rows : public held::operands<int, byte_slabs / 2, byte_slabs / 2> {
  public:
    int2 summary; // a.(a + 2) of both rows

    __device__ byte_rows(const filter_problem &problem, unsigned row) : operands(problem) {
        const uint2 *first = reinterpret_cast<const uint2 *>(problem.points.chunks) +
                             byte_chunk_index(row, 0, byte_slabs, threadIdx.x % 4);
        int words[2][2 * byte_slabs], sums[2] = {};
#pragma unroll
        for (int at = 0; at < 2 * byte_slabs; at++) {
            uint2 stored = first[at / 2 * 4 * point_tile + at % 2 * 4 * 8];
            words[at % 2][at / 2 * 2] = int(stored.x ^ 0x7f7f7f7f);
            words[at % 2][at / 2 * 2 + 1] = int(stored.y ^ 0x7f7f7f7f);
        }
#pragma unroll
        for (int r = 0; r < 2; r++)
            for (int word : words[r])
                sums[r] = __dp4a(word, word, __dp4a(word, 0x02020202, sums[r]));
        summary = {quad_sum(sums[0]), quad_sum(sums[1])};
        uint4 chunks[2][byte_slabs / 2];
        memcpy(chunks, words, sizeof words);
#pragma unroll
        for (int slab = 0; slab < byte_slabs / 2; slab++)
            slabs_[slab].take(chunks[0][slab], chunks[1][slab]);
        take_factors(code_norm_factors());
    }
};

class marking_squares {
  public:
    static constexpr bool takes_codes = false; // it has no visits
    static constexpr int thread_bytes = score_square::thread_bytes;

    __device__ void begin(const filter_problem &, int row, int2 offsets) {
        row_ = row;
        rows_[0] = {offsets.x, INT32_MAX, 0};
        rows_[1] = {offsets.y, INT32_MAX, 0};
    }

    __device__ void begin_square() { square_.clear(); }

    __device__ __forceinline__ void read(const filter_problem &,
                                         const float (&scores)[2 * cell_tiles][4], int first,
                                         uint32_t room) {
        square_.take(scores, first, room);
    }

    __device__ __forceinline__ void sum_up(const filter_problem &problem, int first, int k,
                                           uint32_t room) {
        float lows[score_square::steps][4], residual = __uint_as_float(problem.bounds->residual);
        square_.load_lines(first, k, room, lows);
        unsigned square = unsigned(first) / square_width;
#pragma unroll
        for (int r = 0; r < 2; r++) {
            int low = __float_as_int(least_score<cell_tiles, true>(square_.across, 2 * r));
            low = min(low, __shfl_xor_sync(whole_warp, low, 1));
            low = min(low, __shfl_xor_sync(whole_warp, low, 2));
            int bar = rows_[r].lower(low, residual, square);
            problem.lists.of(row_ + 8 * r, 0)[4 * square + threadIdx.x % 4] =
                mask_under_whole(lows, 2 * r, bar) << 16 |
                mask_under_whole(square_.across, 2 * r, bar);
        }
    }

    __device__ void finish(const filter_problem &problem) {
        if (shared_row(row_) < problem.n && threadIdx.x % 4 < 2)
            problem.lists.found[shared_row(row_)] =
                threadIdx.x % 2 ? rows_[1].squares : rows_[0].squares;
    }

  private:
    struct row_marks {
        int offset, least;
        unsigned squares;

        // Takes a square's least score. Returns the bar, which docs/numerics.md derives.
        __device__ int lower(int low, float residual, unsigned square) {
            int before = least;
            least = min(least, low);
            float squared = float(2 * least + offset + 3),
                  distance = squared * rsqrtf(squared + 0x1p-20f);
            int bar = least + int(fminf(2.002f * residual * (distance + residual), 0x1p29f)) + 4;
            squares = (before < bar ? squares : 0) | unsigned{low < bar} << square % 32;
            return bar;
        }
    };

    score_square square_;
    row_marks rows_[2];
    int row_;
};

} // namespace

void filter_bytes(km_workspace *ws, const filter_problem &problem) {
    held::launch_held<marking_squares, byte_rows>(ws, problem);
}

} // namespace km
