// Launching kernels on the workspace's stream, and getting small results back.
#pragma once

#include "core/seam.h"
#include "ops/cuda/device.h"

#include <type_traits>

namespace km {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;
constexpr int block_size = 256;

template <class T>
constexpr km_type type_of = std::is_same_v<T, float> ? KM_FLOAT32 : KM_FLOAT64;

// Calls f(float{}) or f(double{}).
template <class Function>
auto with_type(km_type type, Function f) {
    return type == KM_FLOAT32 ? f(float{}) : f(double{});
}

struct shape {
    int64_t blocks;
    int threads = block_size;
    int64_t shared_bytes = 0;
};

// One thread an item, in at most `per_multiprocessor` blocks each: the kernel strides over the
// rest.
inline shape striding(const km_workspace *ws, int64_t items, int per_multiprocessor = 8) {
    int64_t most = int64_t{km_cuda_of(ws)->multiprocessors} * per_multiprocessor;
    return {KM_MIN(km_ceil_div(items, block_size), most)};
}

constexpr int plain_shared_bytes = 32 << 10; // a kernel may take this much without asking
constexpr int static_shared_bytes = 2 << 10; // what `most_shared_bytes` leaves for static arrays

inline int most_shared_bytes(const km_workspace *ws) {
    return km_cuda_of(ws)->shared_bytes - static_shared_bytes;
}

// Always asks for the most, since other threads may be launching the same kernel.
template <class Kernel>
void allow_shared_memory(km_workspace *ws, Kernel kernel, int64_t bytes) {
    if (bytes > plain_shared_bytes)
        km_cuda_check(ws,
                      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           most_shared_bytes(ws)),
                      "asking for shared memory");
}

template <class... Parameters, class... Arguments>
void launch(km_workspace *ws, void (*kernel)(Parameters...), shape grid, Arguments... arguments) {
    allow_shared_memory(ws, kernel, grid.shared_bytes);
    if (!km_ok(ws))
        return;
    kernel<<<unsigned(grid.blocks), grid.threads, grid.shared_bytes, km_cuda_of(ws)->stream>>>(
        arguments...);
    km_cuda_check(ws, cudaGetLastError(), "launching a kernel");
}

// The share for a kernel that holds its multiprocessors through many iterations. It is smaller,
// since such a call spends only a third of its time elsewhere.
inline int held_multiprocessors(const km_workspace *ws) {
    const km_cuda *gpu = km_cuda_of(ws);
    return KM_MAX(gpu->all_multiprocessors / (gpu->sharers - gpu->sharers / 3), 1);
}

// For a kernel with grid-wide barriers. Its blocks must all fit on the card at once.
template <class Problem>
void launch_cooperative(km_workspace *ws, void (*kernel)(Problem), shape grid, Problem problem) {
    void *arguments[] = {&problem};
    allow_shared_memory(ws, kernel, grid.shared_bytes);
    if (km_ok(ws))
        km_cuda_check(ws,
                      cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel),
                                                  unsigned(grid.blocks), grid.threads, arguments,
                                                  grid.shared_bytes, km_cuda_of(ws)->stream),
                      "launching a cooperative kernel");
}

template <class T>
T *allocate(km_workspace *ws, int64_t count) {
    return static_cast<T *>(km_alloc(ws, count * int64_t{sizeof(T)}));
}

// Waits for the stream, and returns what a kernel left in the host's box; zeros after a failure.
template <class T>
T receive(km_workspace *ws) {
    static_assert(sizeof(T) <= KM_BOX_BYTES);
    ws->device->wait(ws, 0);
    return km_ok(ws) ? *static_cast<const T *>(km_cuda_of(ws)->host_box) : T{};
}

__device__ inline int64_t thread_number() {
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t thread_total() {
    return int64_t{gridDim.x} * blockDim.x;
}

__device__ inline int lane_number() {
    return threadIdx.x % warp_size;
}

template <class T>
__device__ T *dynamic_shared() {
    extern __shared__ __align__(128) unsigned char shared_memory[];
    return reinterpret_cast<T *>(shared_memory);
}

} // namespace km
