// The fused engine's table for growing. The work on each bud is core's own, with a warp as the
// crew.
#include "core/extras/buds.h"
#include "ops/cuda/extras/grow.cuh"
#include "ops/cuda/stages.h"

namespace km {
namespace {

void step(km_model *model, const km_growth *growth, km_chunk *chunk, const km_codes *codes) {
    tiling *tiles = tiling_of(model);
    if (!tiles)
        return;
    if (tiles->chunk != chunk)
        make_tiles(model->ws, *tiles, chunk, growth->labels);
    relabel(model->ws, *growth, *tiles, *codes);
    make_tiles(model->ws, *tiles, chunk, growth->k);
    add_to_halves(model->ws, *growth, *tiles, *codes);
}

template <class Work>
__global__ void by_warps(int64_t count, Work work) {
    if (int64_t item = thread_number() / warp_size; item < count)
        work(item, km_crew{lane_number(), warp_size});
}

template <class Work>
void for_each_bud(km_workspace *ws, int64_t count, Work work) {
    launch(ws, by_warps<Work>, {km_ceil_div(count * warp_size, block_size)}, count, work);
}

void update(km_model *model, const km_growth *growth, km_worth *worths) {
    for_each_bud(model->ws, growth->k,
                 [m = *model, g = *growth, worths] __device__(int64_t c, km_crew crew) {
                     km_update_bud(&m, &g, c, worths + c, crew);
                 });
}

void split(km_model *model, const km_growth *growth, const km_split *splits, int64_t count) {
    for_each_bud(model->ws, count,
                 [m = *model, g = *growth, splits] __device__(int64_t s, km_crew crew) {
                     km_split_bud(&m, &g, splits[s], crew);
                 });
}

void decode(km_model *model, const km_growth *growth, void *centroids) {
    for_each_bud(model->ws, growth->k,
                 [m = *model, g = *growth, centroids] __device__(int64_t c, km_crew crew) {
                     km_decode_bud(&m, &g, c, centroids, crew);
                 });
}

} // namespace
} // namespace km

void km_cuda_grow_stages(km_stages *stages) {
    static const km_grow_stages table = {km::encode, km::link_buds, km::step,        km::update,
                                         km::split,  km::decode,    km::tiling_needs};
    stages->grow = &table;
}
