// A small batch in one launch. The work on a problem is core's own, with a block as the crew.
#include "core/extras/small/solve.h"
#include "ops/cuda/launch.cuh"
#include "ops/cuda/stages.h"

namespace km {
namespace {

constexpr int usual_shared_bytes = 52 << 10; // of a desk, so that four fit on a large one
constexpr int line_shared_bytes = 18
                                  << 10; // most of what the search for a few hundred points reads
constexpr int64_t usual_far_bytes = 64 << 20; // of all desks, unless a multiprocessor would idle

// The pipeline takes about as long over any small problem as a block over this much work.
constexpr double work_of_a_call = 0x1p15;

// Each block has a desk, and takes the next problem whenever it has finished one.
template <km_small_task task>
__global__ void __launch_bounds__(KM_MOST_MEMBERS, task == KM_SMALL_OPTIMUM ? 3 : 2)
    solve_problems(km_small_batch batch, int64_t first, int64_t end, km_room sizes,
                   unsigned long long *taken) {
    __shared__ km_desk desk;
    if (threadIdx.x == 0) {
        km_room room = {dynamic_shared<char>(), sizes.far + blockIdx.x * sizes.far_bytes,
                        sizes.near_limit, 0, 0};
        km_lay_out_desk(&desk, &batch, &room);
    }
    for (;;) {
        int64_t b = first + int64_t(km_pool_sum(threadIdx.x == 0 ? atomicAdd(taken, 1) : 0));
        if (b >= end)
            return;
        km_solve_small(&desk, task, b);
    }
}

// Every distance is in float64, which some cards are 32 times slower at than others.
double most_work(km_workspace *ws, km_small_task, int64_t count) {
    const km_cuda *gpu = km_cuda_of(ws);
    int slowness = 2;
    cudaDeviceGetAttribute(&slowness, cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu->index);
    double at_once = double(KM_MIN(count + 3, gpu->multiprocessors));
    return work_of_a_call * at_once / KM_MAX(slowness / 8, 1);
}

// Smaller crews wait less at their barriers, as long as there are enough of them to fill the card.
int members_for(const km_small_batch &batch, int64_t problems_a_multiprocessor) {
    int64_t wanted = problems_a_multiprocessor > 2 ? batch.n * KM_MIN(batch.d, 3) / 6 : batch.n;
    int members = warp_size;
    while (members < KM_MOST_MEMBERS && members < wanted)
        members *= 2;
    return members;
}

void solve(km_workspace *ws, const km_small_batch *batch, int64_t first, int64_t end) {
    bool on_line = batch->task == KM_SMALL_OPTIMUM;
    auto *kernel = on_line                         ? solve_problems<KM_SMALL_OPTIMUM>
                   : batch->task == KM_SMALL_LLOYD ? solve_problems<KM_SMALL_LLOYD>
                                                   : solve_problems<KM_SMALL_PREDICT>;
    int multiprocessors = km_cuda_of(ws)->multiprocessors, resident = 0;
    int members = members_for(*batch, km_ceil_div(end - first, multiprocessors));
    int wanted_bytes = (on_line ? line_shared_bytes : usual_shared_bytes) *
                       KM_MAX(members / (on_line ? 64 : 128), 1);
    km_desk unused = {};
    km_room room = {nullptr, nullptr, KM_MIN(wanted_bytes, most_shared_bytes(ws)), 0, 0};
    km_lay_out_desk(&unused, batch, &room);

    allow_shared_memory(ws, kernel, room.near_bytes);
    km_cuda_check(
        ws,
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, members, room.near_bytes),
        "sizing a batch");
    int64_t blocks = KM_MIN(end - first, int64_t{KM_MAX(resident, 1)} * multiprocessors);
    blocks = KM_MIN(blocks, KM_MAX(usual_far_bytes / (room.far_bytes + 1), multiprocessors));
    auto *taken = allocate<unsigned long long>(ws, 1);
    km_fill(ws, taken, 0, sizeof *taken);
    room.far = static_cast<char *>(km_try_alloc(ws, blocks * room.far_bytes));
    if (room.far)
        launch(ws, kernel, {blocks, members, room.near_bytes}, *batch, first, end, room, taken);
}

} // namespace
} // namespace km

void km_cuda_small_stages(km_stages *stages) {
    static const km_small_stages table = {km::most_work, km::solve};
    stages->small = &table;
}
