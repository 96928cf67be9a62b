// The counters of a counting sort.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

// Zeros, with room for their total after the last.
int *allocate_counters(km_workspace *ws, int64_t count);
void clear_counters(km_workspace *ws, int *counters, int64_t count);

// Each becomes the sum of those before it, and counters[count] the sum of all.
void counts_to_starts(km_workspace *ws, int *counters, int64_t count);

// Adds 1 to a counter, and returns what it was. Lanes with the same one go there together, since
// they would queue at it.
__device__ inline int take_number(int *counters, int which) {
    unsigned alike = __match_any_sync(__activemask(), which);
    int rank = __popc(alike & ((1u << lane_number()) - 1));
    int first = rank ? 0 : atomicAdd(&counters[which], __popc(alike));
    return __shfl_sync(alike, first, __ffs(alike) - 1) + rank;
}

} // namespace km
