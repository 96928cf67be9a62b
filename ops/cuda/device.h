/* A GPU as a device: what a context keeps of it between calls. */
#ifndef KM_OPS_CUDA_DEVICE_H
#define KM_OPS_CUDA_DEVICE_H

#include "core/workspace.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KM_MOST_LAPS = 16, KM_STAGING_BUFFERS = 4, KM_BOX_BYTES = 16 << 10 };

typedef struct km_cuda {
    int index, callers_index;
    int sharers; /* calls that run at once, the current one among them */
    int all_multiprocessors;
    int multiprocessors; /* the current call's share of them */
    int shared_bytes;    /* the most shared memory that a block can ask for */
    int capability;      /* 90 for 9.0 */

    cudaStream_t stream;                   /* lane 0 of the current call */
    cudaStream_t lanes[KM_COPY_LANES + 1]; /* the first is lane 0 unless the caller has one */
    cudaEvent_t handover;
    cudaMemPool_t pool; /* null where there are none, as on many virtual GPUs */

    /* Threads wait for one another in the pool's calls, so those that share a GPU take their small
     * arrays from a stack of their own. So does a GPU with no pool, whose frees wait. */
    struct {
        char *memory; /* until the call ends */
        int64_t used;
    } stack;

    /* Room for a stage's small result. On the device it is kept zeroed. The pinned one on the host
     * lasts until the next small download. */
    void *box, *host_box;

    cudaEvent_t laps[KM_MOST_LAPS + 1];
    double *lap_totals[KM_MOST_LAPS];
    int lap_count;

    struct {
        char *memory; /* pinned; taken when first needed */
        cudaEvent_t emptied[KM_STAGING_BUFFERS];
        int turn;
    } staging;
} km_cuda;

/* Starts that GPU, or for -1 the current one, in *kept. Gives "", or why not as a constant. */
const char *km_cuda_try(km_cuda **kept, int index);
cudaError_t km_cuda_find_code(void); /* whether the build's kernels load on the current GPU */

/* Makes the call's GPU the workspace's device, reusing or replacing *kept. Returns its index. On
 * failure the workspace has an error and keeps its device. */
int km_cuda_open(km_workspace *ws, km_cuda **kept, const km_options *options,
                 const km_points *points);

/* After km_cuda_open: the call is one of `sharers` that run on this GPU at once. */
void km_cuda_share(km_cuda *gpu, int sharers);

void km_cuda_trim(km_cuda *gpu);
void km_cuda_close(km_cuda *gpu);

extern const km_device_ops km_cuda_device;

static inline km_cuda *km_cuda_of(const km_workspace *ws) {
    return (km_cuda *)ws->state;
}

/* Turns a runtime error into the workspace's, and says whether there was none. */
bool km_cuda_check(km_workspace *ws, cudaError_t error, const char *doing);

/* The device table's `pin` and `unpin`. */
bool km_cuda_pin(km_workspace *ws, const void *memory, int64_t bytes);
void km_cuda_unpin(km_workspace *ws, void *memory);

/* The runtime's own copy. False, with nothing done, when another call has pinned any of the
 * source, or this call only a part of it. */
bool km_cuda_copy_directly(km_workspace *ws, const km_transfer *transfer, cudaStream_t stream);

/* Copies from host memory through pinned buffers that several threads fill. That is the faster way
 * for a large upload from ordinary memory. */
bool km_cuda_repays_staging(const km_transfer *transfer);
void km_cuda_stage(km_workspace *ws, const km_transfer *transfer, cudaStream_t stream);

/* Downloads a little to ordinary host memory, and waits. The runtime's own copy would make other
 * threads wait too. False for any other transfer. */
bool km_cuda_stage_down(km_workspace *ws, const km_transfer *transfer, cudaStream_t stream);

void km_cuda_gather(km_workspace *ws, const km_transfer *transfer, const int64_t *rows);

#ifdef __cplusplus
}
#endif
#endif
