/* CMakeLists.txt has the linker send the library's calls to each MOCK here. */
#include "tests/library/mock_runtime.h"

#include "core/host_device.h"
#include "pipeline/engines.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define MOCK(name) __wrap_##name /* NOLINT(bugprone-reserved-identifier) */

mock_gpu mock;

typedef struct block {
    _Alignas(256) int64_t bytes;
    bool pooled;
} block;

static cudaError_t take(void **memory, size_t bytes, bool pooled) {
    if ((int64_t)bytes > mock.capacity - mock.held)
        return cudaErrorMemoryAllocation;
    block *taken = aligned_alloc(sizeof(block), sizeof(block) + bytes);
    *taken = (block){(int64_t)bytes, pooled};
    *memory = taken + 1;
    mock.held += taken->bytes;
    mock.peak = KM_MAX(mock.peak, mock.held);
    ++*(pooled ? &mock.pooled : &mock.plain);
    return cudaSuccess;
}

static cudaError_t give_back(void *memory, bool pooled) {
    if (memory) {
        block *taken = (block *)memory - 1;
        mock.misuses += taken->pooled != pooled;
        mock.held -= taken->bytes;
        free(taken);
    }
    return cudaSuccess;
}

static cudaError_t use_pool(void) {
    mock.misuses += !mock.has_pools;
    return mock.has_pools ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t MOCK(cudaGetDeviceCount)(int *count) {
    *count = 1;
    return mock.driver;
}

cudaError_t MOCK(cudaGetDevice)(int *index) {
    *index = 0;
    return mock.driver;
}

cudaError_t MOCK(cudaSetDevice)(int index) {
    return index ? cudaErrorInvalidDevice : cudaSuccess;
}

cudaError_t MOCK(cudaDeviceGetAttribute)(int *value, enum cudaDeviceAttr which, int index) {
    *value = which == cudaDevAttrMemoryPoolsSupported     ? mock.has_pools
             : which == cudaDevAttrComputeCapabilityMajor ? mock.capability / 10
             : which == cudaDevAttrComputeCapabilityMinor ? mock.capability % 10
                                                          : 1;
    return cudaSuccess;
}

cudaError_t MOCK(km_cuda_find_code)(void) {
    return mock.code;
}

cudaError_t MOCK(cudaStreamCreateWithFlags)(cudaStream_t *stream, unsigned flags) {
    return mock.start;
}

cudaError_t MOCK(cudaMalloc)(void **memory, size_t bytes) {
    return take(memory, bytes, false);
}

cudaError_t MOCK(cudaFree)(void *memory) {
    return give_back(memory, false);
}

cudaError_t MOCK(cudaMemGetInfo)(size_t *unused, size_t *total) {
    *total = (size_t)mock.capacity;
    *unused = (size_t)(mock.capacity - mock.held);
    return cudaSuccess;
}

cudaError_t MOCK(cudaMemPoolCreate)(cudaMemPool_t *pool, const struct cudaMemPoolProps *kind) {
    *pool = mock.has_pools ? (cudaMemPool_t)&mock : NULL;
    return use_pool();
}

cudaError_t MOCK(cudaMallocFromPoolAsync)(void **memory, size_t bytes, cudaMemPool_t pool,
                                          cudaStream_t stream) {
    return use_pool() ? cudaErrorNotSupported : take(memory, bytes, true);
}

cudaError_t MOCK(cudaFreeAsync)(void *memory, cudaStream_t stream) {
    return use_pool() ? cudaErrorNotSupported : give_back(memory, true);
}

cudaError_t MOCK(cudaMemPoolGetAttribute)(cudaMemPool_t pool, enum cudaMemPoolAttr which,
                                          void *value) {
    *(uint64_t *)value = (uint64_t)mock.held;
    return use_pool();
}

cudaError_t MOCK(cudaMemcpyAsync)(void *to, const void *from, size_t bytes,
                                  enum cudaMemcpyKind kind, cudaStream_t stream) {
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t MOCK(cudaMemsetAsync)(void *memory, int byte, size_t bytes, cudaStream_t stream) {
    memset(memory, byte, bytes);
    return cudaSuccess;
}

void MOCK(km_cuda_gather)(km_workspace *ws, const km_transfer *transfer, const int64_t *rows) {
    km_host_device.gather(ws, transfer, rows);
}

void MOCK(km_thrust_queries_on_cuda)(km_stages *stages) {
    km_engine_stages(KM_ENGINE_SEQ, KM_DEVICE_CPU, stages);
    stages->iterate = NULL;
    stages->seed = NULL;
}

/* These have nothing to do, since all work is done at once. */
#define GIVES(result, name)                                                                        \
    cudaError_t __wrap_##name(void) { /* NOLINT(bugprone-reserved-identifier) */                   \
        return result;                                                                             \
    }

GIVES(use_pool(), cudaMemPoolSetAttribute)
GIVES(use_pool(), cudaMemPoolTrimTo)
GIVES(use_pool(), cudaMemPoolDestroy)
GIVES(cudaSuccess, cudaEventCreate)
GIVES(cudaSuccess, cudaEventCreateWithFlags)
GIVES(cudaSuccess, cudaEventRecord)
GIVES(cudaSuccess, cudaEventElapsedTime)
GIVES(cudaSuccess, cudaStreamSynchronize)
GIVES(cudaSuccess, cudaStreamWaitEvent)
GIVES(cudaSuccess, cudaPointerGetAttributes)
GIVES(cudaSuccess, cudaMallocHost)
GIVES(cudaSuccess, cudaFreeHost)
GIVES(cudaErrorNotSupported, cudaHostRegister)
