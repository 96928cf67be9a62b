// The `nearest` stage. Slice by slice, a filter lists each row's candidates, and a warp takes their
// exact distances and puts them in order.
#include "core/queries.h"
#include "ops/cuda/fused/distance.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/fused/warp_queue.cuh"

namespace km {
namespace {

constexpr int warps = block_size / warp_size, teams = warp_size / team_size;

struct nearest_problem {
    km_model model;
    km_chunk chunk;
    km_scope scope;
    filter_problem filtered; // with no lists when every choice is a candidate
    int m;
    int32_t *labels;
    double *distances;
};

// One row's results so far, in order, in the stage's own output. The whole warp calls `take`.
template <class Reader>
struct ranking {
    using T = typename Reader::real;
    const nearest_problem &p;
    const Reader &rows;
    row_place row;
    int count = 0;

    // A lane's place among `n` candidates. The first four go to four teams.
    __device__ static int turn() { return team_lane() * teams + lane_number() / team_size; }

    __device__ void take(int c, int n) {
        const T *centroids = static_cast<const T *>(p.model.centroids);
        km_match own = {INFINITY, c};
#pragma unroll 1
        for (int round = 0; round * teams < n; round++) {
            int64_t theirs = __shfl_sync(whole_warp, c, round, team_size);
            if (round * teams + lane_number() / team_size >= n)
                continue;
            double found = team_distance(rows, row, centroids + theirs * p.model.d, int(p.model.d));
            own.distance = round == team_lane() ? found : own.distance;
        }
        merge(own, n);
    }

    __device__ void fill_rest() {
        for (int place = count + lane_number(); place < p.m; place += warp_size)
            put(place, {INFINITY, -1});
    }

  private:
    __device__ km_match get(int place) const {
        int64_t at = int64_t{row.row} * p.m + place;
        return {p.distances[at], p.labels[at]};
    }

    __device__ void put(int place, km_match match) const {
        if (place < p.m) {
            p.distances[int64_t{row.row} * p.m + place] = match.distance;
            p.labels[int64_t{row.row} * p.m + place] = match.label;
        }
    }

    __device__ static bool precedes(km_match a, km_match b) {
        return km_is_nearer(a.distance, a.label, b.distance, b.label);
    }

    // How many of the lanes' n candidates come before a match.
    __device__ static int ahead_of(km_match match, km_match own, int n) {
        int ahead = 0;
        for (int at = 0; at < n; at++) {
            int lane = at % teams * team_size + at / teams;
            ahead += precedes({__shfl_sync(whole_warp, own.distance, lane),
                               __shfl_sync(whole_warp, own.label, lane)},
                              match);
        }
        return ahead;
    }

    // The older results move back, from the last, by as many as now come before them.
    __device__ void merge(km_match own, int n) {
        int older = 0;
        for (int past = count; older < past;) {
            int middle = (older + past) / 2;
            if (precedes(get(middle), own))
                older = middle + 1;
            else
                past = middle;
        }
        if (!__any_sync(whole_warp, turn() < n && older < p.m))
            return;
        for (int last = count - 1; last >= 0; last -= warp_size) {
            int place = last - lane_number();
            km_match old = get(max(place, 0));
            int ahead = ahead_of(old, own, n);
            __syncwarp();
            if (place >= 0)
                put(place + ahead, old);
        }
        int place = older + ahead_of(own, own, n);
        __syncwarp();
        if (turn() < n)
            put(place, own);
        __syncwarp();
        count = min(count + n, p.m);
    }
};

struct listed_cell {
    few_entry entry;
    int q;
};

// Takes up to 32 cells, and of those that fewer than m others beat, every candidate.
template <class Ranking>
__device__ void open_cells(warp_queue<listed_cell> &cells, warp_queue<int> &candidates,
                           float margin, Ranking &best) {
    listed_cell own = {};
    int count = cells.take(lane_number(), own), beaten = 0, c = 0;
    for (int at = 0; at < count; at++)
        beaten += __shfl_sync(whole_warp, own.entry.low, at) + margin < own.entry.low;
    uint32_t mask = beaten < best.p.m ? own.entry.cell & 0xffff : 0;
    while (__any_sync(whole_warp, mask) || (!cells.count && candidates.count)) {
        if (candidates.count < warp_size && __any_sync(whole_warp, mask)) {
            c = centroid_of(own.entry.cell, __ffs(mask) - 1, own.q);
            candidates.push(mask && c < best.p.model.k, c);
            mask &= mask - 1;
        } else {
            int n = candidates.take(best.turn(), c);
            best.take(c, n);
        }
    }
}

// False when the row's lists are not whole.
template <class Ranking>
__device__ bool take_listed(const filter_problem &filtered, Ranking &best) {
    __shared__ listed_cell cell_room[warps][warp_queue<listed_cell>::room];
    __shared__ int candidate_room[warps][warp_queue<int>::room];
    warp_queue<listed_cell> cells = {cell_room[threadIdx.x / warp_size]};
    warp_queue<int> candidates = {candidate_room[threadIdx.x / warp_size]};
    int q = lane_number() / team_size, list = 4 * best.row.row + q;
    few_end end = filtered.few.ends[list];
    if (__any_sync(whole_warp, end.length == overflowed))
        return false;
    float margin = margin_of(filtered, best.row.row);
    for (int at = team_lane(); __any_sync(whole_warp, at < end.length) || cells.count;) {
        if (cells.count < warp_size && __any_sync(whole_warp, at < end.length)) {
            few_entry entry = at < end.length ? filtered.few.of(list)[at] : few_entry{};
            cells.push(at < end.length && entry.low <= end.bar, {entry, q});
            at += team_size;
        } else {
            open_cells(cells, candidates, margin, best);
        }
    }
    return true;
}

template <class Reader>
__global__ void __launch_bounds__(block_size, 4)
    rank_candidates(const __grid_constant__ nearest_problem p) {
    int64_t i = thread_number() / warp_size;
    if (i >= p.chunk.n)
        return;
    Reader rows = {p.chunk.rows};
    ranking<Reader> best = {p, rows, rows.place(i)};
    if (!p.filtered.few.entries || !take_listed(p.filtered, best)) {
        km_choices choices = km_choices_of(&p.scope, p.model.k, p.chunk.first + i);
        for (int first = 0; first < choices.count; first += warp_size)
            best.take(km_choice(choices, KM_MIN(first + best.turn(), choices.count - 1)),
                      int(KM_MIN(choices.count - first, warp_size)));
    }
    best.fill_rest();
}

// The margin rules out centroids that are far longer than the shortest. Here it takes m of them to
// do that, so "the shortest" becomes the least length that some m neighbours in the list are
// within.
__global__ void shortest_of_m(packed_centroids packed, int k, int m, int d,
                              centroid_bounds *bounds) {
    int64_t first = thread_number() * m;
    float greatest = first + m <= k ? 0 : hopeless_score;
    for (int64_t c = first; c < first + m && first + m <= k; c++)
        greatest =
            fmaxf(greatest, reinterpret_cast<const float *>(packed.half_norms + c / 2)[c % 2]);
    unsigned length = __float_as_uint(sqrtf(2 * greatest) * (1 + length_error(d)) + 0x1p-40f);
    unsigned not_shortest = warp_max(~length);
    if (lane_number() == 0)
        atomicMax(&bounds->not_shortest, not_shortest);
}

struct list_shape {
    int depth, slots;
    int64_t row_bytes; // the packed row included

    list_shape(const km_model *model, int64_t m) {
        depth = int(km_ceil_div(m, 4));
        int64_t cells = km_ceil_div(model->k, centroid_tile) * (centroid_tile / cell_width);
        slots = int(KM_MIN(tuning::few_least_slots + tuning::few_slots_a_depth * depth, cells));
        row_bytes = packed_row_bytes(model, false) +
                    4 * (slots * sizeof(few_entry) + sizeof(few_end) + depth * sizeof(float));
    }
};

// Whole waves of tiles where there is room for them. 0 when not even a tile fits.
int64_t slice_rows(km_model *model, const km_chunk *chunk, const list_shape &lists, int tile) {
    km_workspace *ws = model->ws;
    int64_t room = model->most_rows * needs(model, &chunk->rows).each_row;
    room = ws->limit ? KM_MIN(room, ws->limit - ws->held) : room + tuning::spare_list_bytes;
    int64_t wave = int64_t{km_cuda_of(ws)->multiprocessors} * tile / point_tile * point_tile;
    int64_t rows = room * 7 / 8 / lists.row_bytes, unit = rows >= wave ? wave : point_tile;
    return KM_MIN(rows / unit * unit, km_ceil_div(chunk->n, point_tile) * point_tile);
}

// Packs the centroids, and returns the rows of a slice: 0 when there is to be no filter.
int64_t prepare_filter(km_model *model, const km_chunk *chunk, int64_t m, filter_problem &problem,
                       frame &space) {
    km_workspace *ws = model->ws;
    centroid_side side = new_centroid_side(model, chunk);
    list_shape lists(model, m);
    bool crosses = holds_points(model) && lists.depth <= tuning::few_crosswise_depth &&
                   (model->k >= tuning::few_crosswise_least_k || wants_crosswise());
    side.packed.transposed = crosses;
    side.packed.norm_terms = crosses ? allocate_norm_terms(model) : nullptr;
    int64_t rows = slice_rows(model, chunk, lists, crosses ? tuning::held_rows : point_tile);
    if (!rows || !km_ok(ws))
        return 0;
    centroid_bounds *bounds = &side.state->bounds;
    pack_centroids(model, side);
    km_fill(ws, &bounds->not_shortest, 0, sizeof bounds->not_shortest);
    launch(ws, shortest_of_m, {km_ceil_div(model->k / m, block_size)}, side.packed, int(model->k),
           int(m), int(model->d), bounds);
    space = side.space;
    problem = filter_problem_of(model, allocate_packed_points(model, rows, false), side);
    problem.few = {allocate<few_entry>(ws, 4 * rows * lists.slots),
                   allocate<few_end>(ws, 4 * rows),
                   allocate<float>(ws, 4 * rows * lists.depth),
                   4 * rows,
                   lists.slots,
                   lists.depth,
                   false};
    return rows;
}

} // namespace

void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m, int32_t *labels,
             double *distances) {
    km_mark mark = km_take_mark(model->ws);
    nearest_problem p = {*model, {}, *scope, {}, int(m), labels, distances};
    frame space = {};
    bool filters = !scope->segments && model->k >= tuning::few_least_k_each * m;
    int64_t step = filters ? prepare_filter(model, chunk, m, p.filtered, space) : 0;
    // The first cells pass under a bar that is still high, which matters when they are most of k.
    int passes = m > 8 && model->k < tuning::few_one_pass_k_each * m ? 2 : 1;
    model->route = !step ? "exact" : takes_hopper(model) ? "hopper" : "portable";
    for (int64_t begin = 0; begin < chunk->n; begin += p.chunk.n) {
        p.chunk = km_slice(chunk, begin, step ? step : chunk->n);
        p.labels = labels + begin * m;
        p.distances = distances + begin * m;
        p.filtered.n = int(p.chunk.n);
        if (step) {
            pack_points(model, &p.chunk, space, p.filtered.points);
            for (int pass = 0; pass < passes; pass++) {
                p.filtered.few.has_bars = pass;
                run_filter(model, p.filtered);
            }
        }
        with_reader(chunk->rows, [&](auto rows) {
            launch(model->ws, rank_candidates<decltype(rows)>, {km_ceil_div(p.chunk.n, warps)}, p);
        });
    }
    km_release(model->ws, mark);
}

} // namespace km
