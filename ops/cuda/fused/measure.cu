// One exact distance a row, with the weighted total; and the clusters' sizes.
#include "ops/cuda/fused/distance.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

// What a pass measures to: each row's own centroid; one centre, keeping the lesser; or the origin,
// with no total.
enum class target { own, centre, origin };

template <class Reader, class T>
__global__ void measure_rows(Reader rows, km_chunk chunk, const T *centroids, int d, target to,
                             mailbox<km_exact> box) {
    __shared__ km_exact block_total;
    exact_adder total(block_total);
    for (int64_t i = thread_number(); i - team_lane() < chunk.n; i += thread_total()) {
        int64_t label = to != target::own || i >= chunk.n ? 0 : chunk.labels[i];
        double distance = 0;
        if (d <= team_size) {
            if (i < chunk.n)
                distance = thread_distance(rows, rows.place(i), centroids + label * d, d);
        } else {
            // The team takes its threads' rows in turn, so that its loads are side by side.
#pragma unroll 1
            for (int turn = 0; turn < team_size; turn++) {
                int64_t row = KM_MIN(i - team_lane() + turn, chunk.n - 1);
                int64_t c = __shfl_sync(team_mask(), int(label), turn, team_size);
                double found = team_distance(rows, rows.place(row), centroids + c * d, d);
                distance = turn == team_lane() ? found : distance;
            }
        }
        if (i < chunk.n) {
            distance = to == target::centre ? fmin(distance, chunk.nearest[i]) : distance;
            chunk.nearest[i] = distance;
            total.add(to == target::origin ? 0 : km_weighted(chunk.rows.weights, i, distance));
        }
    }
    total.finish(box.get());
    box.send();
}

void measure_to(km_model *model, const km_chunk &chunk, const void *centroids, target to,
                km_exact *total) {
    km_workspace *ws = model->ws;
    mailbox<km_exact> box(ws);
    // Each block ends by adding up a km_exact, which only wide rows repay. Chosen on an H100.
    int blocks_each = model->d > 64 ? 32 : 10;
    with_reader(chunk.rows, [&](auto rows) {
        using T = typename decltype(rows)::real;
        launch(ws, measure_rows<decltype(rows), T>, striding(ws, chunk.n, blocks_each), rows, chunk,
               static_cast<const T *>(centroids), int(model->d), to, box);
    });
    if (total) {
        km_exact found = receive<km_exact>(ws);
        km_exact_merge(total, &found);
    }
}

__global__ void take_roots(km_chunk chunk, int64_t d) {
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        double length = sqrt(chunk.nearest[i]);
        bool ordinary = length > 0 && length < KM_MAX_VALUE / 2;
        chunk.nearest[i] = ordinary ? length : km_length(km_point_at(&chunk.rows, i), d);
    }
}

constexpr int counted_in_block = 4096; // the labels that have a counter in shared memory

__global__ void count_labels(km_chunk chunk, int k, int64_t *sizes) {
    __shared__ unsigned counts[counted_in_block];
    int held = min(k, counted_in_block);
    for (int c = threadIdx.x; c < held; c += blockDim.x)
        counts[c] = 0;
    __syncthreads();
#pragma unroll 4
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        int label = chunk.labels[i];
        if (label < held)
            atomicAdd(&counts[label], 1);
        else
            global_add(&sizes[label], int64_t{1});
    }
    __syncthreads();
    for (int c = threadIdx.x; c < held; c += blockDim.x)
        global_add(&sizes[c], int64_t{counts[c]});
}

} // namespace

void measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    measure_to(model, *chunk, model->centroids, target::own, inertia);
}

void lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total) {
    measure_to(model, *chunk, centre, target::centre, total);
}

void lengths(km_model *model, km_chunk *chunk, double *out) {
    km_mark mark = km_take_mark(model->ws);
    km_chunk squares = *chunk;
    squares.nearest = out;
    double *origin = allocate<double>(model->ws, model->d);
    km_fill(model->ws, origin, 0, model->d * int64_t{sizeof(double)});
    measure_to(model, squares, origin, target::origin, nullptr);
    launch(model->ws, take_roots, striding(model->ws, chunk->n), squares, model->d);
    km_release(model->ws, mark);
}

void count(km_model *model, km_chunk *chunk, int64_t *sizes) {
    launch(model->ws, count_labels, striding(model->ws, chunk->n, 4), *chunk, int(model->k), sizes);
}

} // namespace km
