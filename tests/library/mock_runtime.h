/* A CUDA runtime with one GPU, whose memory is the host's and whose thrust engine is host_ref/. The
 * library's own ops/cuda/ runs on it, so that a machine with no GPU tests that too. */
#ifndef KM_TESTS_LIBRARY_MOCK_RUNTIME_H
#define KM_TESTS_LIBRARY_MOCK_RUNTIME_H

#include <cuda_runtime_api.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct mock_gpu {
    bool has_pools;
    int capability;
    int64_t capacity;                /* bytes */
    cudaError_t driver, code, start; /* from counting GPUs, loading a kernel and making a stream */

    int64_t held, peak;    /* bytes of its memory */
    int64_t pooled, plain; /* allocations of each kind */
    int64_t misuses;       /* calls for a pool that is not there, and frees of the wrong kind */
} mock_gpu;

extern mock_gpu mock;

#endif
