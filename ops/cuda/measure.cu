// One exact distance a row, with the weighted total; and the clusters' sizes.
#include "ops/cuda/distance.cuh"
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/stages.h"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

// To each row's own centroid, or when `lowers` is set to the one centre, keeping the lesser.
template <class T>
__global__ void measure_rows(km_chunk chunk, const T *centroids, int d, bool lowers,
                             mailbox<km_exact> box) {
    __shared__ km_exact block_total;
    exact_adder total(block_total);
    for (int64_t i = thread_number(); i - team_lane() < chunk.n; i += thread_total()) {
        int64_t label = lowers || i >= chunk.n ? 0 : chunk.labels[i];
        double distance = 0;
        if (d <= team_size) {
            if (i < chunk.n)
                distance = km_distance(type_of<T>, row_of<T>(chunk, i), centroids + label * d, d);
        } else {
            // The team takes its threads' rows in turn, so that its loads are side by side.
#pragma unroll 1
            for (int turn = 0; turn < team_size; turn++) {
                int64_t row = KM_MIN(i - team_lane() + turn, chunk.n - 1);
                int64_t c = __shfl_sync(team_mask(), int(label), turn, team_size);
                double found = team_distance(row_of<T>(chunk, row), centroids + c * d, d);
                distance = turn == team_lane() ? found : distance;
            }
        }
        if (i < chunk.n) {
            chunk.nearest[i] = distance = lowers ? fmin(distance, chunk.nearest[i]) : distance;
            total.add(km_weighted(chunk.weights, i, distance));
        }
    }
    total.finish(box.get());
    box.send();
}

void measure_to(km_model *model, km_chunk *chunk, const void *centroids, bool lowers,
                km_exact *total) {
    km_workspace *ws = model->ws;
    mailbox<km_exact> box(ws);
    // Each block ends by adding up a km_exact, which only wide rows repay. Chosen on an H100.
    int blocks_each = model->d > 64 ? 32 : 10;
    with_type(model->type, [&](auto zero) {
        using T = decltype(zero);
        launch(ws, measure_rows<T>, striding(ws, chunk->n, blocks_each), *chunk,
               static_cast<const T *>(centroids), int(model->d), lowers, box);
    });
    km_exact found = box.receive(ws);
    km_exact_merge(total, &found);
}

void measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    measure_to(model, chunk, model->centroids, false, inertia);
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

void count(km_model *model, km_chunk *chunk, int64_t *sizes) {
    launch(model->ws, count_labels, striding(model->ws, chunk->n, 4), *chunk, int(model->k), sizes);
}

} // namespace
} // namespace km

void km_cuda_lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total) {
    km::measure_to(model, chunk, centre, true, total);
}

void km_cuda_measure_stages(km_stages *stages) {
    stages->measure = km::measure;
    stages->lower = km_cuda_lower;
    stages->count = km::count;
}
