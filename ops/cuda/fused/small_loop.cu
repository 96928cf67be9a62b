// Lloyd's whole loop in one cooperative launch, for problems so small that launches would be most
// of their time. An iteration has one grid-wide barrier:
//
//   assign     a thread holds its point in registers, and the direct filter picks its label
//   aggregate  the points that moved change the block's copy of the sums, then the grid's
//   -- barrier --
//   update     every block computes every centroid, and so all reach the same verdict
#include "ops/cuda/fused/advance.cuh"
#include "ops/cuda/fused/direct_filter.cuh"
#include "ops/cuda/fused/tuning.cuh"

#include <cooperative_groups.h>

namespace km {
namespace {

constexpr int threads = tuning::loop_threads;

// Blocks add an iteration's changes to one array, while slow blocks still read the one before and
// the first block clears the one after.
constexpr int change_arrays = 3;

struct loop_arguments {
    km_model model;
    km_chunk chunk;
    km_rule rule;
    int64_t steps;
    int64_t *changes; // [change_arrays][k][entries], zeroed
    float *columns;   // [D][n] the points in float32; null when a thread has only one
    km_run *result;   // in pinned host memory
};

struct moved_point {
    int row, from, to;
};

template <class T, int D>
struct block_state {
    float *rounded;          // [k][D] the centroids in float32, padded with zeros
    int64_t *sums, *changes; // [k][entries]
    T *centroids, *next;     // [k][d]
    moved_point *moves;      // [threads]

    __device__ explicit block_state(const km_model &model) {
        rounded = dynamic_shared<float>();
        sums = reinterpret_cast<int64_t *>(rounded + model.k * D);
        changes = sums + model.k * model.layout.entries;
        centroids = reinterpret_cast<T *>(changes + model.k * model.layout.entries);
        next = centroids + model.k * model.d;
        moves = reinterpret_cast<moved_point *>(next + model.k * model.d);
    }

    static int64_t bytes(const km_model *model) {
        return model->k * D * 4 + 2 * km_sum_bytes(model) + 2 * km_centroid_bytes(model) +
               threads * sizeof(moved_point);
    }
};

template <class T, int D>
__device__ int nearest_label(const block_state<T, D> &block, const float (&point)[D],
                             const km_rows &rows, int i, int k, int d) {
    auto each_score = [&](auto take) {
#pragma unroll 2
        for (int c = 0; c < k; c++)
            take(direct_score(point, block.rounded + c * D), c);
    };
    podium best;
    each_score([&](float score, int c) { best.offer(score, c); });
    float threshold = direct_threshold(best.first, direct_slack<T>(point), d);
    return decide(best, threshold, each_score, reader<T, reading::plain>{rows}, i, block.centroids,
                  d);
}

template <class T, int D>
__device__ void load_point(const loop_arguments &a, int i, bool first_time, float (&point)[D]) {
    reader<T, reading::plain> rows = {a.chunk.rows};
    if (first_time)
        load_rounded(rows, rows.place(i), int(a.model.d), point);
#pragma unroll
    for (int j = 0; j < D && a.columns; j++) {
        if (first_time)
            a.columns[j * a.chunk.n + i] = point[j];
        else
            point[j] = a.columns[j * a.chunk.n + i];
    }
}

// The whole block shares out the moved points' coordinates.
template <class T, int D>
__device__ void apply_moves(const loop_arguments &a, const block_state<T, D> &block, int count) {
    constexpr int batch = 4;
    const km_layout &layout = a.model.layout;
    for (int first = threadIdx.x; first < count * layout.columns; first += batch * threads) {
        reader<T, reading::plain> rows = {a.chunk.rows};
        T values[batch];
        rows.read(values, [&](int u) {
            int at = min(first + u * threads, count * layout.columns - 1);
            return cell{rows.place(block.moves[at / layout.columns].row),
                        min(at % layout.columns, layout.d - 1)};
        });
#pragma unroll
        for (int u = 0; u < batch; u++) {
            int at = first + u * threads;
            if (at >= count * layout.columns)
                break;
            moved_point moved = block.moves[at / layout.columns];
            // Column d sums the weights themselves.
            double term = km_weighted(a.chunk.rows.weights, moved.row,
                                      at % layout.columns < layout.d ? values[u] : 1);
            int64_t *column = block.changes + at % layout.columns;
            for (int t = 0; t < layout.digits; t++, column += layout.columns) {
                int64_t digit = km_digit(&layout, km_parts_of(term), t);
                shared_add(column + moved.to * layout.entries, digit);
                if (moved.from >= 0)
                    shared_add(column + moved.from * layout.entries, -digit);
            }
        }
    }
    if (threadIdx.x < count) {
        moved_point moved = block.moves[threadIdx.x];
        int64_t member = km_counts(km_point_at(&a.chunk.rows, moved.row).weight);
        shared_add(block.changes + (moved.to + 1) * layout.entries - 1, member);
        if (moved.from >= 0)
            shared_add(block.changes + (moved.from + 1) * layout.entries - 1, -member);
    }
}

template <class T, int D>
__device__ void assign_and_aggregate(const loop_arguments &a, const block_state<T, D> &block,
                                     bool first_step, float (&point)[D]) {
    __shared__ int move_count;
    int share = int(km_ceil_div(a.chunk.n, gridDim.x));
    int begin = blockIdx.x * share, end = min(begin + share, int(a.chunk.n));
    for (int base = begin; base < end; base += threads) {
        if (threadIdx.x == 0)
            move_count = 0;
        __syncthreads();
        int i = base + threadIdx.x;
        if (i < end) {
            int from = first_step && a.model.fresh ? -1 : a.chunk.labels[i];
            load_point<T>(a, i, first_step, point);
            int to = nearest_label(block, point, a.chunk.rows, i, a.model.k, a.model.d);
            if (to != from) {
                a.chunk.labels[i] = to;
                block.moves[atomicAdd(&move_count, 1)] = {i, from, to};
            }
        }
        __syncthreads();
        apply_moves(a, block, move_count);
        __syncthreads();
    }
}

// Sets block.next, and counts the empty clusters into a result that every thread gets.
template <class T, int D>
__device__ bool update_finds_empty(const km_model &model, const block_state<T, D> &block) {
    int d = model.d;
    bool empty = false;
    for (int i = threadIdx.x; i < model.k * d; i += threads) {
        const int64_t *own = block.sums + i / d * model.layout.entries;
        bool has_members = km_members(&model.layout, own);
        block.next[i] =
            has_members ? T(km_mean(&model.layout, type_of<T>, own, i % d)) : block.centroids[i];
        block.rounded[i / d * D + i % d] = float(block.next[i]);
        empty = empty || !has_members;
    }
    empty = __syncthreads_or(empty);
    if (model.spherical) {
        normalize_centroids(model, block.sums, block.centroids, block.next, 0, int(model.k));
        __syncthreads();
        for (int i = threadIdx.x; i < model.k * d; i += threads)
            block.rounded[i / d * D + i % d] = float(block.next[i]);
    }
    return empty;
}

// As km_step has it, for every thread.
template <class T, int D>
__device__ double movement(const loop_arguments &a, const block_state<T, D> &block) {
    __shared__ km_exact sum;
    __shared__ double rounded_sum;
    int d = a.model.d;
    auto movement_of = [&](int c) {
        return exact_distance(reader_of(block.centroids + c * d), {}, block.next + c * d, d);
    };
    // By either rule, one centroid past the limit keeps the loop going.
    bool moving = false;
    for (int c = threadIdx.x; c < a.model.k; c += threads)
        moving = moving || !km_converged(&a.rule, movement_of(c));
    if (__syncthreads_or(moving))
        return INFINITY;
    if (a.rule.stop == KM_STOP_DISTANCE)
        return 0;

    exact_adder total(sum);
    for (int c = threadIdx.x; c < a.model.k; c += threads)
        total.add(movement_of(c));
    total.finish(nullptr);
    if (threadIdx.x == 0) {
        km_exact_carry(&sum);
        rounded_sum = km_exact_round(&sum);
    }
    __syncthreads();
    return rounded_sum;
}

template <class T, int D>
__global__ void __launch_bounds__(threads, 1) lloyd_loop(const __grid_constant__ loop_arguments a) {
    const km_model &model = a.model;
    block_state<T, D> block(model);
    int d = model.d, cells = model.k * d, entries = model.k * model.layout.entries;
    T *centroids = static_cast<T *>(model.centroids);
    for (int i = threadIdx.x; i < model.k * D; i += threads)
        block.rounded[i] = i % D < d ? float(centroids[i / D * d + i % D]) : 0;
    for (int i = threadIdx.x; i < cells; i += threads)
        block.centroids[i] = centroids[i];
    for (int e = threadIdx.x; e < entries; e += threads) {
        block.sums[e] = model.sums[e];
        block.changes[e] = 0;
    }

    float point[D];
    km_run run = {};
    while (km_goes_on(&run, a.steps)) {
        assign_and_aggregate(a, block, run.iterations == 0, point);
        int64_t *changes = a.changes + run.iterations % change_arrays * entries;
        int64_t *spent = a.changes + (run.iterations + 2) % change_arrays * entries;
        for (int e = threadIdx.x; e < entries; e += threads) {
            global_add(&changes[e], block.changes[e]);
            block.changes[e] = 0;
        }
        cooperative_groups::this_grid().sync();
        for (int e = threadIdx.x; e < entries; e += threads) {
            block.sums[e] += __ldcg(&changes[e]);
            if (blockIdx.x == 0)
                spent[e] = 0;
        }
        __syncthreads();

        bool empty = update_finds_empty(model, block);
        if (!km_take_step(&run, &a.rule, {movement(a, block), empty}))
            break;
        T *old = block.centroids;
        block.centroids = block.next;
        block.next = old;
    }

    if (blockIdx.x != 0)
        return;
    for (int i = threadIdx.x; i < cells; i += threads)
        centroids[i] = block.centroids[i];
    for (int e = threadIdx.x; e < entries; e += threads)
        model.sums[e] = block.sums[e];
    if (threadIdx.x == 0)
        *a.result = run;
}

template <class T, int D>
bool run_loop(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t steps, km_run *done) {
    km_workspace *ws = model->ws;
    km_cuda *gpu = km_cuda_of(ws);
    int64_t shared_bytes = block_state<T, D>::bytes(model);
    int64_t blocks = KM_MIN(km_ceil_div(chunk->n, 2 * warp_size), held_multiprocessors(ws));
    bool many_each = chunk->n > blocks * threads;
    if (shared_bytes > most_shared_bytes(ws))
        return false;

    km_mark mark = km_take_mark(ws);
    int64_t change_bytes = change_arrays * km_sum_bytes(model);
    auto *memory =
        static_cast<char *>(km_try_alloc(ws, change_bytes + (many_each ? chunk->n * D * 4 : 0)));
    km_chunk plain = *chunk;
    if (memory &&
        (chunk->rows.type != model->type || chunk->rows.picks || km_is_scaled(&chunk->rows))) {
        // So few rows are cheaper to read once than to make every kernel here ready for.
        void *copy = km_try_alloc(ws, chunk->n * model->d * sizeof(T));
        plain.rows = km_dense_rows(model->type, copy, model->d);
        plain.rows.weights = chunk->rows.weights;
        if (copy)
            gather(model, chunk, copy);
    }
    if (!memory || !plain.rows.values) {
        km_release(ws, mark);
        return false;
    }
    km_fill(ws, memory, 0, change_bytes);
    loop_arguments arguments = {*model,
                                plain,
                                *rule,
                                steps,
                                reinterpret_cast<int64_t *>(memory),
                                many_each ? reinterpret_cast<float *>(memory + change_bytes)
                                          : nullptr,
                                static_cast<km_run *>(gpu->host_box)};
    launch_cooperative(ws, lloyd_loop<T, D>, {blocks, threads, shared_bytes}, arguments);
    km_release(ws, mark);
    *done = receive<km_run>(ws);
    model->route = "small";
    return true;
}

} // namespace

bool iterate_small(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t steps,
                   km_run *done) {
    int64_t d = model->d, values = chunk->n * d;
    if (d > tuning::loop_most_d || model->k * d > tuning::loop_most_cells ||
        values > tuning::loop_most_values || values * model->k > tuning::loop_most_work)
        return false;
    return with_type(model->type, [&](auto zero) {
        using T = decltype(zero);
        auto loop = d <= 4    ? run_loop<T, 4>
                    : d <= 16 ? run_loop<T, 16>
                    : d <= 32 ? run_loop<T, 32>
                              : run_loop<T, 64>;
        return loop(model, chunk, rule, steps, done);
    });
}

} // namespace km
