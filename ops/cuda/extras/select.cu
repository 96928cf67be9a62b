// The first few rows of a ranking, with no sort. Each block finds its first row. As many of those
// as are wanted set a bar, which few other rows pass.
#include "core/queries.h"
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/stages.h"

#include <cstdlib>

namespace km {
namespace {

constexpr int blocks = 512, most_wanted = 128;
constexpr int run = 4; // neighbours that go to one block: no more, since they may rank alike

struct passed_rows {
    static constexpr int room = 1000;
    unsigned long long count;
    km_ranked rows[room];
};

__device__ bool comes_before(km_ranked a, km_ranked b) {
    return a.key < b.key || (a.key == b.key && a.row < b.row);
}

__device__ km_ranked first_of_warp(km_ranked own) {
    for (int step = warp_size / 2; step; step /= 2) {
        km_ranked other = {__shfl_xor_sync(whole_warp, own.key, step),
                           __shfl_xor_sync(whole_warp, own.row, step)};
        own = comes_before(other, own) ? other : own;
    }
    return own;
}

__global__ void find_firsts(km_chunk chunk, km_ranking ranking, km_ranked *firsts) {
    __shared__ km_ranked of_warp[block_size / warp_size];
    km_ranked first = {KM_LEFT_OUT, 0};
#pragma unroll 4
    for (int64_t i = (threadIdx.x / run * blocks + blockIdx.x) * run + threadIdx.x % run;
         i < chunk.n; i += thread_total())
        if (uint64_t key = km_key(&ranking, &chunk, i); key < first.key)
            first = {key, chunk.first + i};
    first = first_of_warp(first);
    if (lane_number() == 0)
        of_warp[threadIdx.x / warp_size] = first;
    __syncthreads();
    first = first_of_warp(of_warp[threadIdx.x % (block_size / warp_size)]);
    if (threadIdx.x == 0)
        firsts[blockIdx.x] = first;
}

__global__ void find_passing(km_chunk chunk, km_ranking ranking, km_ranked bar,
                             mailbox<passed_rows> box) {
#pragma unroll 4
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        km_ranked own = {km_key(&ranking, &chunk, i), chunk.first + i};
        if (own.key == KM_LEFT_OUT || comes_before(bar, own))
            continue;
        if (auto at = atomicAdd(&box->count, 1); at < passed_rows::room)
            box->rows[at] = own;
    }
    box.send();
}

int64_t select_few(km_model *model, km_chunk *chunk, const km_ranking *ranking, int64_t most,
                   km_ranked *best) {
    km_workspace *ws = model->ws;
    if (most < 1 || most > most_wanted)
        return -1;
    auto *firsts = static_cast<km_ranked *>(km_cuda_of(ws)->host_box);
    launch(ws, find_firsts, {blocks}, *chunk, *ranking, firsts);
    ws->device->wait(ws, 0);
    std::qsort(firsts, blocks, sizeof *firsts, km_compare_ranked);
    launch(ws, find_passing, striding(ws, chunk->n), *chunk, *ranking, firsts[most - 1],
           mailbox<passed_rows>(ws));
    auto passed = receive<passed_rows>(ws);
    if (passed.count > passed_rows::room)
        return -1;
    std::qsort(passed.rows, passed.count, sizeof *passed.rows, km_compare_ranked);
    most = KM_MIN(most, int64_t(passed.count));
    memcpy(best, passed.rows, most * sizeof *best);
    return most;
}

} // namespace
} // namespace km

void km_cuda_select_stages(km_stages *stages) {
    stages->select_few = km::select_few;
}
