// Points of one slab, and so few centroids that a block holds them and their sums in shared memory.
// Each warp then filters, settles and moves its own rows, and a launch runs many iterations. A warp
// queues its undecided rows and its moved rows, and takes each kind when it has a lane's worth.
#include "ops/cuda/fused/advance.cuh"
#include "ops/cuda/fused/leader.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/fused/warp_moves.cuh"

#include <cooperative_groups.h>

namespace km {
namespace {

constexpr int threads = tuning::resident_threads, warps = threads / warp_size;

struct resident_problem {
    km_model model;
    km_chunk chunk;
    packed_points points;
    centroid_side side;
    km_rule rule;
    int64_t steps; // 0 for one pass with no update
    int padded_k, cells, words, groups;
    km_run *result; // in pinned host memory
};

struct alignas(8) open_row {
    int row;
    float bar;
};

struct block_memory {
    open_row *open;   // [warps][room]
    moved_row *moved; // [warps][room]
    packed_centroids centroids;
    split_cells changes; // [k + 1][entries], to the model's sums

    __device__ explicit block_memory(int padded_k, int cells) {
        open = dynamic_shared<open_row>();
        moved = reinterpret_cast<moved_row *>(open + warps * warp_queue<open_row>::room);
        centroids.chunks = reinterpret_cast<uint4 *>(moved + warps * warp_queue<moved_row>::room);
        centroids.half_norms = reinterpret_cast<float4 *>(centroids.chunks + 4 * padded_k);
        changes = {reinterpret_cast<unsigned *>(centroids.half_norms + padded_k / 2), cells};
    }
};

struct labelled_row {
    int row, from, to; // `to` is -1 when there is no label, or no row
};

__device__ int old_label(const resident_problem &p, int row, bool fresh) {
    return fresh || !p.model.sums ? -1 : p.chunk.labels[row];
}

// A warp's next 32 rows, which load while it works on those before.
struct tile {
    int first; // at least n when there are none
    uint4 chunks[thread_rows];
    vector_bounds bounds;
    int from;

    __device__ int own_row() const { return first + lane_number() % 4 * 8 + lane_number() / 4; }
};

// The blocks take the tiles in turn, and a block's warps take its tiles as they come free.
__device__ void load_next(const resident_problem &p, int *tiles_taken, bool fresh, tile &next) {
    int taken = lane_number() == 0 ? atomicAdd(tiles_taken, 1) : 0;
    next.first = (__shfl_sync(whole_warp, taken, 0) * gridDim.x + blockIdx.x) * warp_size;
    if (next.first >= p.chunk.n)
        return;
    load_rows(p.points, false, next.first, 0, 1, next.chunks);
    next.bounds = p.points.bounds[next.own_row()];
    next.from = old_label(p, min(next.own_row(), int(p.chunk.n) - 1), fresh);
}

// Takes up to 32 rows off the queue. Each team tries the candidates of its lanes' rows in turn.
template <class Reader, class T>
__device__ labelled_row settle_rows(const resident_problem &p, const Reader &rows,
                                    const block_memory &block, const T *centroids, bool fresh,
                                    warp_queue<open_row> &open) {
    int turn = team_lane() * (warp_size / team_size) + lane_number() / team_size;
    open_row own = {0, -INFINITY};
    bool has_row = turn < open.take(turn, own);

    uint4 chunks[thread_rows];
    float bars[thread_rows];
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
        int row = __shfl_sync(whole_warp, own.row, r, thread_rows);
        bars[r] = from_quad(own.bar, r);
        chunks[r] = p.points.chunks[chunk_index<point_tile>(row, 0, 1, threadIdx.x % 4)];
    }
    point_slab points(chunks);
    int from = has_row ? old_label(p, own.row, fresh) : -1;
    int k = int(p.model.k), d = int(p.model.d);
    km_match best = {DBL_MAX, 0};
    centroid_cursor cursor = cursor_at(block.centroids, 0, 0, 1);
    for (int first = 0; first < k; first += step_width, cursor.skip(step_tiles)) {
        unsigned mask = find_candidates(points, cursor, bars);
        mask &= ~0u >> max(first + step_width - k, 0);
        while (unsigned waiting = __ballot_sync(whole_warp, mask)) {
            int owner = __ffs(waiting & team_mask()) - 1;
            int c = __shfl_sync(whole_warp, first + __ffs(mask) - 1, owner);
            int row = __shfl_sync(whole_warp, own.row, owner);
            if (owner < 0)
                continue;
            double distance = team_distance(rows, rows.place(row), centroids + c * d, d);
            if (owner == lane_number()) {
                best = nearer(best, {distance, c});
                mask &= mask - 1;
            }
        }
    }
    return {own.row, from, has_row ? best.label : -1};
}

template <class Reader, class T>
__device__ void assign_and_aggregate(const resident_problem &p, const block_memory &block,
                                     const T *centroids, bool fresh) {
    __shared__ int tiles_taken;
    if (threadIdx.x == 0)
        tiles_taken = 0;
    __syncthreads();
    int warp = threadIdx.x / warp_size, n = int(p.chunk.n), entries = p.model.layout.entries;
    warp_queue<open_row> open = {block.open + warp * open.room};
    warp_queue<moved_row> moved = {block.moved + warp * moved.room};
    centroid_bounds bounds = p.side.state->bounds;
    Reader rows = {p.chunk.rows};
    tile next;
    load_next(p, &tiles_taken, fresh, next);
    while (next.first < n || open.count || moved.count) {
        labelled_row own;
        if (moved.count >= warp_size || (next.first >= n && !open.count)) {
            move_rows<Reader>(p.model, p.chunk, fresh, moved, block.changes);
            continue;
        } else if (open.count >= warp_size || next.first >= n) {
            own = settle_rows(p, rows, block, centroids, fresh, open);
        } else {
            own = {next.own_row(), next.from, -1};
            point_slab points(next.chunks);
            float margin = score_margin(next.bounds, bounds, 1, 0);
            load_next(p, &tiles_taken, fresh, next);
            verdict found = find_leader(points, cursor_at(block.centroids, 0, 0, 1), int(p.model.k),
                                        p.words, margin);
            open.push(own.row < n && found.label < 0, {own.row, found.bar});
            if (own.row < n && (found.label < 0 || (found.label != own.from && p.model.sums)))
                rows.prefetch(rows.place(own.row), int(p.model.d));
            if (own.row < n && p.chunk.rows.weights && p.model.sums)
                prefetch_sector(p.chunk.rows.weights + own.row);
            own.to = own.row < n ? found.label : -1;
        }
        bool moves = own.to >= 0 && own.to != own.from;
        if (moves)
            p.chunk.labels[own.row] = own.to;
        moved.push(moves && p.model.sums,
                   {rows.place(moves ? own.row : 0).offset, own.row, uint16_t(own.from * entries),
                    uint16_t(own.to * entries)});
    }
}

// By the whole grid.
template <class T>
__device__ void pack_first_centroids(const resident_problem &p) {
    for (int first = (threadIdx.x / warp_size * gridDim.x + blockIdx.x) * group_centroids;
         first < p.padded_k; first += warps * gridDim.x * group_centroids)
        pack_group(p.model, static_cast<const T *>(p.model.centroids), first, p.side);
    if (is_last_block(&p.side.state->ticket) && threadIdx.x == 0)
        publish_bounds(p.side.state);
    cooperative_groups::this_grid().sync();
}

// The barrier that starts a pass completes this.
__device__ void load_centroids(const resident_problem &p, const block_memory &block) {
#pragma unroll 4
    for (int i = threadIdx.x; i < 4 * p.padded_k; i += threads)
        block.centroids.chunks[i] = p.side.packed.chunks[i];
    for (int i = threadIdx.x; i < p.padded_k / 2; i += threads)
        block.centroids.half_norms[i] = p.side.packed.half_norms[i];
}

template <class Reader>
__global__ void __launch_bounds__(threads, 1)
    resident_loop(const __grid_constant__ resident_problem p) {
    using T = typename Reader::real;
    block_memory block(p.padded_k, p.cells);
    int entries = p.model.sums ? int(p.model.k) * p.model.layout.entries : 0;
    for (int e = threadIdx.x; e < entries; e += threads)
        block.changes.clear(e);
    pack_first_centroids<T>(p);
    loop_progress &progress = p.side.state->progress;
    for (int64_t step = 0;; step++) {
        T *centroids = static_cast<T *>(step % 2 ? p.model.next : p.model.centroids);
        load_centroids(p, block);
        assign_and_aggregate<Reader>(p, block, centroids, p.model.fresh && step == 0);
        __syncthreads();
        for (int e = threadIdx.x; e < entries; e += threads) {
            global_add(&p.model.sums[e], block.changes[e]);
            block.changes.clear(e);
        }
        if (!p.steps)
            return;
        cooperative_groups::this_grid().sync();
        advance_centroids(p.model, centroids,
                          static_cast<T *>(step % 2 ? p.model.centroids : p.model.next), p.rule,
                          p.side, p.groups);
        cooperative_groups::this_grid().sync();
        if (!km_goes_on(&progress.run, p.steps))
            break;
    }
    cooperative_groups::this_grid().sync();
    if (thread_number() == 0) {
        *p.result = progress.run;
        progress = {};
    }
}

int padded_k(const km_model *model) {
    return int(km_ceil_div(model->k, step_width) * step_width);
}

int64_t cells_of(const km_model *model) {
    return model->sums ? (model->k + 1) * model->layout.entries : 0;
}

void launch_loop(km_model *model, const km_chunk *chunk, packed_points points,
                 const centroid_side &side, km_rule rule, int64_t steps) {
    km_cuda *gpu = km_cuda_of(model->ws);
    int64_t groups = km_ceil_div(model->k, group_centroids);
    // A launch waits until all its blocks fit, so those that share the card take no more than that.
    int64_t blocks = KM_MIN(km_ceil_div(chunk->n, point_tile),
                            KM_MAX(gpu->all_multiprocessors / gpu->sharers, 1));
    resident_problem problem = {*model,
                                *chunk,
                                points,
                                side,
                                rule,
                                steps,
                                padded_k(model),
                                int(cells_of(model)),
                                words_for(int(model->d)),
                                int(km_ceil_div(groups, blocks)),
                                static_cast<km_run *>(gpu->host_box)};
    with_reader(chunk->rows, [&](auto rows) {
        launch_cooperative(model->ws, resident_loop<decltype(rows)>,
                           {blocks, threads, resident_bytes(model)}, problem);
    });
}

} // namespace

int64_t resident_bytes(const km_model *model) {
    int64_t queues = warps * warp_queue<open_row>::room * (sizeof(open_row) + sizeof(moved_row));
    int64_t centroids = padded_k(model) * int64_t{4 * sizeof(uint4) + sizeof(float4) / 2};
    return queues + centroids + cells_of(model) * int64_t{sizeof(int64_t)};
}

void assign_resident(km_model *model, const km_chunk *chunk, packed_points points,
                     const centroid_side &side) {
    launch_loop(model, chunk, points, side, {}, 0);
}

km_run iterate_resident(km_model *model, const km_chunk *chunk, packed_points points,
                        const centroid_side &side, const km_rule *rule, int64_t steps) {
    int64_t most = tuning::resident_most_scores / (chunk->n * (model->k + 16)) + 1;
    launch_loop(model, chunk, points, side, *rule, KM_MIN(steps, most));
    return receive<km_run>(model->ws);
}

} // namespace km
