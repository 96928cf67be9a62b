// The shmem engine: one thread a point, as in basic.cu, with the centroids and each block's partial
// sums in shared memory. It holds the first clusters that fit; the others stay in global memory.
#include "ops/cuda/stages.h"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

template <class T>
__global__ void assign_points(km_model model, km_chunk chunk, int held) {
    T *shared = dynamic_shared<T>();
    const T *global = static_cast<const T *>(model.centroids);
    for (int i = threadIdx.x; i < held * model.d; i += blockDim.x)
        shared[i] = global[i];
    __syncthreads();

    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        km_point point = km_point_at(&chunk.rows, i);
        km_match near = km_nearest(point, shared, held, model.d);
        km_match far = km_nearest(point, global + held * model.d, model.k - held, model.d);
        chunk.labels[i] = far.distance < near.distance ? held + far.label : near.label;
    }
}

__global__ void add_points(km_model model, km_chunk chunk, int held) {
    auto *partial = dynamic_shared<int64_t>();
    int entries = model.layout.entries;
    for (int i = threadIdx.x; i < held * entries; i += blockDim.x)
        partial[i] = 0;
    __syncthreads();

    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        int64_t label = chunk.labels[i];
        km_point point = km_point_at(&chunk.rows, i);
        for (int step = 0; step < entries; step++) {
            int entry = (step + lane_number()) % entries; // neighbours add to different cells
            int64_t value = km_entry(&model.layout, point, entry);
            if (label < held)
                shared_add(&partial[label * entries + entry], value);
            else
                global_add(&model.sums[label * entries + entry], value);
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < held * entries; i += blockDim.x)
        global_add(&model.sums[i], partial[i]);
}

template <class Kernel>
void launch_holding(km_model *model, km_chunk *chunk, Kernel kernel, int64_t cluster_bytes) {
    int held = int(KM_MIN(model->k, plain_shared_bytes / cluster_bytes));
    shape grid = striding(model->ws, chunk->n);
    grid.shared_bytes = held * cluster_bytes;
    launch(model->ws, kernel, grid, *model, *chunk, held);
}

void assign(km_model *model, km_chunk *chunk) {
    launch_holding(model, chunk,
                   model->type == KM_FLOAT32 ? assign_points<float> : assign_points<double>,
                   km_centroid_bytes(model) / model->k);
}

void aggregate(km_model *model, km_chunk *chunk) {
    launch_holding(model, chunk, add_points, km_sum_bytes(model) / model->k);
}

} // namespace
} // namespace km

void km_cuda_shmem_stages(km_stages *stages) {
    stages->assign = km::assign;
    stages->aggregate = km::aggregate;
}
