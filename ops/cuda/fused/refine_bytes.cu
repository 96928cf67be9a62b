// The second kernel of byte_filter.cuh. A warp lists the candidates of its 32 rows, and its teams
// measure them in fine steps. The contract's distance settles the few rows that are still in doubt.
#include "ops/cuda/fused/byte_filter.cuh"
#include "ops/cuda/fused/direct_filter.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/mailbox.cuh"

namespace km {
namespace {

constexpr int warps = block_size / warp_size, teams = warp_size / team_size, room = 3 * warp_size;

// The centroids at which a row's lines and columns cross. They may be padding, which is never
// alone.
class crossings {
  public:
    int left = 0;

    __device__ crossings(const filter_problem &problem, int row)
        : words_(problem.lists.of(row, 0)), squares_(problem.lists.slots),
          marks_(row < problem.n ? problem.lists.found[row] : 0), square_(squares_) {
        for (unsigned marks = marks_; marks; marks &= marks - 1) {
#pragma unroll 1
            for (int square = __ffs(marks) - 1; square < squares_; square += 32) {
                uint4 words = reinterpret_cast<const uint4 *>(words_)[square];
                left +=
                    count_of(words.x) + count_of(words.y) + count_of(words.z) + count_of(words.w);
            }
        }
    }

    // While any are left.
    __device__ int next() {
        if (!columns_) {
            lines_ &= lines_ - 1;
            while (!lines_)
                take_word();
            columns_ = word_ & 0xffff;
        }
        int c = square_ * square_width + (__ffs(lines_) - 1) * cell_width +
                centroid_of(0, __ffs(columns_) - 1, q_);
        columns_ &= columns_ - 1;
        left--;
        return c;
    }

  private:
    __device__ static int count_of(uint32_t word) {
        return __popc(word >> 16) * __popc(word << 16);
    }

    __device__ void take_word() {
        q_ = (q_ + 1) % 4;
        if (q_ == 0 && (square_ += 32) >= squares_) {
            square_ = __ffs(marks_) - 1;
            marks_ &= marks_ - 1;
        }
        word_ = words_[4 * square_ + q_];
        lines_ = word_ >> 16;
    }

    const uint32_t *words_;
    int squares_;
    unsigned marks_, word_ = 0, lines_ = 0, columns_ = 0, q_ = 3;
    int square_;
};

// A lane's share of |x|^2 / 2 - x.c, in fine steps and modulo 2^32.
__device__ unsigned fine_share(uint4 point, uint4 first, uint4 second) {
    unsigned bytes[] = {point.x, point.y, point.z, point.w}, squares = 0, products = 0;
    unsigned pairs[] = {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
#pragma unroll
    for (int w = 0; w < 4; w++) {
        squares = __dp4a(bytes[w], bytes[w], squares);
        products =
            __dp2a_hi(pairs[2 * w + 1], bytes[w], __dp2a_lo(pairs[2 * w], bytes[w], products));
    }
    return fine_steps / 2 * squares - products;
}

// A pair is a centroid above the 5 bits of a row of the warp. Returns half its squared distance in
// fine steps, rounded down. Only the first `lanes` of every team have a pair, and the others 0.
__device__ unsigned fine_score(const uint4 *rows, const fine_centroids &fine, unsigned pair,
                               int lanes) {
    constexpr int batch = 4; // pairs in flight
    unsigned shares[team_size] = {}, norm = fine.half_norms[pair / warp_size];
#pragma unroll
    for (int u = 0; u < team_size; u++) {
        if (u % batch == 0 && lanes <= u)
            break;
        unsigned own = __shfl_sync(whole_warp, pair, u, team_size);
        const uint4 *centroid = fine.halves + (own / warp_size * 2 * team_size + team_lane());
        shares[u] = fine_share(__ldcs(rows + own % warp_size * 2), __ldg(centroid),
                               __ldg(centroid + team_size));
    }
    return norm + deal_totals(shares);
}

// By a warp, whose first row is that one.
__device__ podium rank_finely(const filter_problem &problem, const fine_centroids &fine,
                              int first_row, crossings &own) {
    __shared__ unsigned all_pairs[warps][room], all_scores[warps][room];
    unsigned *pairs = all_pairs[threadIdx.x / warp_size],
             *scores = all_scores[threadIdx.x / warp_size];
    const uint4 *rows = problem.points.chunks +
                        byte_chunk_index(first_row, team_lane() / 2, byte_slabs, 0) / 2 +
                        team_lane() % 2;
    podium best;
    while (__any_sync(whole_warp, own.left)) {
        int end = own.left;
#pragma unroll
        for (int step = 1; step < warp_size; step *= 2) {
            int before = __shfl_up_sync(whole_warp, end, step);
            end += lane_number() >= step ? before : 0;
        }
        int begin = end - own.left, count = min(__shfl_sync(whole_warp, end, warp_size - 1), room);
        end = min(end, room);
#pragma unroll 1
        for (int at = begin; at < end; at++)
            pairs[at] = own.next() * warp_size + lane_number();
        __syncwarp();
#pragma unroll 1
        for (int first = 0; first < count; first += warp_size) {
            int at = first + team_lane() * teams + lane_number() / team_size;
            scores[at] = fine_score(rows, fine, at < count ? pairs[at] : 0,
                                    (count - first + teams - 1) / teams);
        }
        __syncwarp();
#pragma unroll 1
        for (int at = begin; at < end; at++)
            if (int c = int(pairs[at] / warp_size); c < problem.k)
                best.offer(float(scores[at]), c);
        __syncwarp();
    }
    return best;
}

__global__ void __launch_bounds__(block_size, tuning::refine_blocks)
    refine_rows(const __grid_constant__ km_model model, reader<float, reading::bytes> rows,
                const __grid_constant__ filter_problem problem, fine_centroids fine) {
    if (*problem.stopped)
        return;
    int row = int(thread_number());
    crossings own(problem, row);
    int label = own.left == 1 ? own.next() : -1;
    podium best = rank_finely(problem, fine, row - lane_number(), own);
    float reach =
        sqrtf(best.first + 1) + 2 * sqrtf(fine_steps / 2) * __uint_as_float(fine.bounds->residual);
    label = best.second > reach * reach * (1 + 0x1p-18f) ? best.winner : label;
    if (label >= 0)
        problem.lists.found[row] = label;
    by_teams(label < 0 && row < problem.n, row, [&](int i) {
        crossings again(problem, i);
        km_match match = nearest_candidate(model, rows, i, {DBL_MAX, 0}, [&] {
            return again.left ? min(again.next(), problem.k - 1) : -1;
        });
        if (team_lane() == 0)
            problem.lists.found[i] = match.label;
    });
}

__global__ void count_pairs(const __grid_constant__ filter_problem problem,
                            mailbox<unsigned long long> box) {
    unsigned long long pairs = crossings(problem, int(thread_number())).left;
    pairs = warp_sum(pairs > 1 ? pairs : 0);
    if (lane_number() == 0)
        global_add(box.get(), pairs);
    box.send();
}

} // namespace

void refine_bytes(const km_model *model, const km_chunk &chunk, const filter_problem &problem,
                  const fine_centroids &fine) {
    launch(model->ws, refine_rows, {km_ceil_div(problem.n, block_size)}, *model,
           reader<float, reading::bytes>{chunk.rows}, problem, fine);
}

int64_t count_refinements(km_workspace *ws, const filter_problem &problem) {
    launch(ws, count_pairs, {km_ceil_div(problem.n, block_size)}, problem,
           mailbox<unsigned long long>(ws));
    return int64_t(receive<unsigned long long>(ws));
}

} // namespace km
