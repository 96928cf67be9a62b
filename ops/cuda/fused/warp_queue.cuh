// A warp's own queue in shared memory.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

// Its owner takes from it before there is no room for a lane each.
template <class Item>
struct warp_queue {
    static constexpr int room = 2 * warp_size;
    Item *items;
    int count = 0;

    __device__ void push(bool wanted, Item item) {
        unsigned pushers = __ballot_sync(whole_warp, wanted);
        if (wanted)
            items[count + __popc(pushers & ((1u << lane_number()) - 1))] = item;
        count += __popc(pushers);
    }

    // Takes up to 32 items, and returns how many. The lanes whose `turn` is under that get one.
    __device__ int take(int turn, Item &item) {
        __syncwarp();
        int taken = min(count, warp_size);
        if (turn < taken)
            item = items[count - 1 - turn];
        count -= taken;
        __syncwarp();
        return taken;
    }
};

} // namespace km
