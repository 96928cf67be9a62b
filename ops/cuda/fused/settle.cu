// After the filter: the contract's distance settles the undecided rows among their candidates, and
// the rows that changed cluster are moved in the sums. A block takes a run of rows through both.
#include "ops/cuda/fused/crowd.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/moves.cuh"

namespace km {
namespace {

constexpr int teams = block_size / team_size, warps = block_size / warp_size;
constexpr int last_row = tuning::settle_rows - 1;

// Rows with short lists fill `rows` from the front, and get a team each. Rows with long ones fill
// it from the back, and get the whole block. `crowded` ones are between the two, and join the short
// ones unless the direct filter decides them.
struct undecided_rows {
    uint16_t rows[tuning::settle_rows], crowded[tuning::settle_rows];
    int short_count, long_count, crowded_count;
    km_match team_best[teams];
    int queues[warps][warp_queue<int>::room];
};

template <class Reader>
__device__ km_match best_candidate(const km_model &model, const km_chunk &chunk,
                                   const candidate_lists &lists, int row, int reader, int readers) {
    candidate_reader candidates(lists, row, int(model.k), reader, readers);
    return nearest_candidate(model, Reader{chunk.rows}, row, {DBL_MAX, 0},
                             [&] { return candidates.next(); });
}

__device__ void sort_rows(const km_model &model, const int32_t *found, int n,
                          undecided_rows &open) {
    if (threadIdx.x == 0)
        open.short_count = open.long_count = open.crowded_count = 0;
    unsigned left =
        own_rows_where(n, [&](int row, bool exists) { return exists ? found[row] : 0; });
    __syncthreads();
    each_own_row(left, [&](int row) {
        if (candidate_reader::is_long(found[row]))
            open.rows[last_row - atomicAdd(&open.long_count, 1)] = uint16_t(row);
        else if (candidate_reader::entries_of(found[row]) >= tuning::crowd_least_entries &&
                 takes_crowds(model))
            open.crowded[atomicAdd(&open.crowded_count, 1)] = uint16_t(row);
        else
            open.rows[atomicAdd(&open.short_count, 1)] = uint16_t(row);
    });
    __syncthreads();
}

template <class Reader>
__device__ void thin_out_crowds(const km_model &model, const km_chunk &chunk,
                                const candidate_lists &lists, undecided_rows &open) {
    int warp = threadIdx.x / warp_size;
    for (int at = warp; at < open.crowded_count; at += warps) {
        uint16_t row = open.crowded[at];
        int label = thin_out_crowd(model, Reader{chunk.rows}, lists, row, {open.queues[warp]});
        if (lane_number() == 0 && label >= 0)
            lists.found[row] = label;
        else if (lane_number() == 0)
            open.rows[atomicAdd(&open.short_count, 1)] = row;
    }
    __syncthreads();
}

template <class Reader>
__device__ void settle_rows(const km_model &model, const km_chunk &chunk,
                            const candidate_lists &lists, undecided_rows &open) {
    sort_rows(model, lists.found, int(chunk.n), open);
    if constexpr (std::is_same_v<typename Reader::real, float>)
        thin_out_crowds<Reader>(model, chunk, lists, open);
    int team = threadIdx.x / team_size;
    for (int at = team; at < open.short_count; at += teams) {
        km_match best = best_candidate<Reader>(model, chunk, lists, open.rows[at], 0, 1);
        if (team_lane() == 0)
            lists.found[open.rows[at]] = best.label;
    }
    for (int at = 0; at < open.long_count; at++) {
        km_match best =
            best_candidate<Reader>(model, chunk, lists, open.rows[last_row - at], team, teams);
        if (team_lane() == 0)
            open.team_best[team] = best;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (const km_match &other : open.team_best)
                best = nearer(best, other);
            lists.found[open.rows[last_row - at]] = best.label;
        }
        __syncthreads();
    }
    __syncthreads();
}

template <class Reader, bool weighted>
__global__ void __launch_bounds__(block_size, tuning::settle_blocks / (Reader::takes_any ? 2 : 1))
    settle_and_move(const __grid_constant__ km_model model, km_chunk chunk, candidate_lists lists,
                    move_bins bins, int rows_each, const int *stopped) {
    if (*stopped)
        return;
    int64_t first = int64_t{blockIdx.x} * rows_each;
    chunk = km_slice(&chunk, first, rows_each);
    lists = {lists.found + first, lists.of(first, 0), lists.slots};
    settle_rows<Reader>(model, chunk, lists, *dynamic_shared<undecided_rows>());
    if (!model.sums)
        return;
    move_events &events = *dynamic_shared<move_events>();
    int count = list_moves(events, lists.found, chunk.labels, int(chunk.n), model.fresh);
    if (bins.rows)
        count = bin_moves(events, count, bins, blockIdx.x * rows_each);
    apply_moves<Reader, weighted>(model, chunk, events, count);
}

} // namespace

void settle(km_model *model, const km_chunk *chunk, const candidate_lists &lists,
            const int *stopped, move_bins *bins) {
    static_assert(sizeof(undecided_rows) <= sizeof(move_events));
    // Whole waves of equal blocks.
    int64_t wave = int64_t{km_cuda_of(model->ws)->multiprocessors} * tuning::settle_blocks;
    int64_t blocks = km_ceil_div(chunk->n, wave * tuning::settle_rows) * wave;
    int rows_each = int(KM_MAX(km_ceil_div(chunk->n, blocks), warp_size));
    with_reader(chunk->rows, [&](auto rows) {
        using Reader = decltype(rows);
        launch(model->ws,
               chunk->rows.weights ? settle_and_move<Reader, true> : settle_and_move<Reader, false>,
               {km_ceil_div(chunk->n, rows_each), block_size, sizeof(move_events)}, *model, *chunk,
               lists, bins ? *bins : move_bins{}, rows_each, stopped);
    });
    if (bins && bins->rows && model->sums)
        empty_move_bins(model, chunk, *bins);
}

} // namespace km
