#include "ops/cuda/fused/counters.cuh"

#include <cub/block/block_scan.cuh>

namespace km {
namespace {

constexpr int scan_threads = 1024, scan_items = 8, scan_step = scan_threads * scan_items;

int64_t padded(int64_t count) {
    return km_ceil_div(count + 1, scan_items) * scan_items;
}

__global__ void __launch_bounds__(scan_threads) scan_counts(int *counts, int places) {
    using scan = cub::BlockScan<int, scan_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage memory;
    struct alignas(16) run {
        int count[scan_items];
    };
    for (int first = 0, before = 0; first < places; first += scan_step) {
        bool inside = first + threadIdx.x * scan_items < places;
        run *stored = reinterpret_cast<run *>(counts + first) + threadIdx.x;
        run own = inside ? *stored : run{};
        int total;
        scan(memory).ExclusiveSum(own.count, own.count, total);
        for (int &start : own.count)
            start += before;
        if (inside)
            *stored = own;
        before += total;
        __syncthreads();
    }
}

} // namespace

int *allocate_counters(km_workspace *ws, int64_t count) {
    int *counters = allocate<int>(ws, padded(count));
    clear_counters(ws, counters, count);
    return counters;
}

void clear_counters(km_workspace *ws, int *counters, int64_t count) {
    km_fill(ws, counters, 0, padded(count) * int64_t{sizeof(int)});
}

void counts_to_starts(km_workspace *ws, int *counters, int64_t count) {
    launch(ws, scan_counts, {1, scan_threads}, counters, int(padded(count)));
}

} // namespace km
