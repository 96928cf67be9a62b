// A kernel's small result, brought to the host with no copy and no fill on the stream. Blocks add
// to a result on the device that starts as zeros. The last moves it out, and leaves zeros again.
// The host then calls `receive`.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

// True in the block that comes last, which then sees what all the others wrote. The ticket starts
// and ends as 0.
__device__ inline bool is_last_block(unsigned *ticket) {
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
        if (last)
            __threadfence();
    }
    return __syncthreads_or(last);
}

template <class T>
class mailbox {
    using word = unsigned long long;
    static_assert(sizeof(T) % sizeof(word) == 0 && sizeof(word) + sizeof(T) <= KM_BOX_BYTES);

  public:
    explicit mailbox(const km_workspace *ws)
        : on_device_(static_cast<word *>(km_cuda_of(ws)->box)),
          on_host_(static_cast<word *>(km_cuda_of(ws)->host_box)) {}

    __device__ T *operator->() const { return get(); }
    __device__ T *get() const { return reinterpret_cast<T *>(on_device_ + 1); }

    // By every thread of the kernel, once its block has added its part.
    __device__ void send() const {
        if (is_last_block(reinterpret_cast<unsigned *>(on_device_)))
            for (unsigned w = threadIdx.x; w < sizeof(T) / sizeof(word); w += blockDim.x)
                on_host_[w] = atomicExch(on_device_ + 1 + w, 0);
    }

  private:
    word *on_device_, *on_host_;
};

} // namespace km
