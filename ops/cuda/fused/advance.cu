// advance.cuh as kernels of their own.
#include "ops/cuda/fused/advance.cuh"

namespace km {
namespace {

template <class T>
__global__ void pack_all(km_model model, centroid_side side) {
    pack_group(model, static_cast<const T *>(model.centroids),
               int64_t{blockIdx.x} * group_centroids, side);
    if (is_last_block(&side.state->ticket) && threadIdx.x == 0)
        publish_bounds(side.state);
}

template <class T>
__global__ void __launch_bounds__(1024)
    update_and_pack(km_model model, km_rule rule, centroid_side side) {
    if (!side.state->progress.stopped)
        advance_centroids(model, static_cast<const T *>(model.centroids),
                          static_cast<T *>(model.next), rule, side, 1);
}

} // namespace

void pack_centroids(km_model *model, const centroid_side &side) {
    int64_t blocks = km_ceil_div(model->k, centroid_tile) * centroid_tile / group_centroids;
    launch(model->ws, model->type == KM_FLOAT32 ? pack_all<float> : pack_all<double>,
           {blocks, warp_size}, *model, side);
}

void advance(km_model *model, const km_rule *rule, const centroid_side &side) {
    km_workspace *ws = model->ws;
    int64_t blocks = km_ceil_div(model->k, group_centroids);
    int64_t most_threads = blocks > km_cuda_of(ws)->multiprocessors ? block_size : 1024;
    int64_t warps = km_ceil_div(KM_MIN(group_centroids * model->d, most_threads), warp_size);
    launch(ws, model->type == KM_FLOAT32 ? update_and_pack<float> : update_and_pack<double>,
           {blocks, int(KM_MAX(warps * warp_size, least_advance_threads))}, *model, *rule, side);
}

} // namespace km
