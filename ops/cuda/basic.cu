// The basic engine: one thread a point, and atomic additions in global memory.
#include "ops/cuda/stages.h"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

__global__ void assign_points(km_model model, km_chunk chunk) {
    int64_t i = thread_number();
    if (i < chunk.n)
        chunk.labels[i] =
            km_nearest(km_point_at(&chunk.rows, i), model.centroids, model.k, model.d).label;
}

__global__ void add_points(km_model model, km_chunk chunk) {
    int64_t i = thread_number();
    if (i >= chunk.n)
        return;
    int64_t *sums = model.sums + int64_t{chunk.labels[i]} * model.layout.entries;
    km_point point = km_point_at(&chunk.rows, i);
    for (int entry = 0; entry < model.layout.entries; entry++)
        global_add(&sums[entry], km_entry(&model.layout, point, entry));
}

void assign(km_model *model, km_chunk *chunk) {
    launch(model->ws, assign_points, {km_ceil_div(chunk->n, block_size)}, *model, *chunk);
}

void aggregate(km_model *model, km_chunk *chunk) {
    launch(model->ws, add_points, {km_ceil_div(chunk->n, block_size)}, *model, *chunk);
}

} // namespace
} // namespace km

void km_cuda_basic_stages(km_stages *stages) {
    stages->assign = km::assign;
    stages->aggregate = km::aggregate;
}
