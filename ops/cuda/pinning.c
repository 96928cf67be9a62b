/* A call registers the host memory that it streams, and the GPU then reads it directly. That holds
 * for the whole process, and a GPU that is still reading when it ends faults. So calls keep a list
 * of what they register, and none lets the GPU read what another has. */
#include "ops/cuda/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAST_PINNED_BYTES = 1 << 20 };

typedef struct pin {
    const km_workspace *owner;
    uintptr_t begin, end;
    struct pin *next;
} pin;

/* Memory is on the list from before it is registered until after it no longer is. */
static pin *pins;
static pthread_rwlock_t pins_lock = PTHREAD_RWLOCK_INITIALIZER;

static bool list(const km_workspace *ws, const void *memory, int64_t bytes) {
    pin *added = malloc(sizeof *added);
    if (!added)
        return false;
    pthread_rwlock_wrlock(&pins_lock);
    *added = (pin){ws, (uintptr_t)memory, (uintptr_t)memory + bytes, pins};
    pins = added;
    pthread_rwlock_unlock(&pins_lock);
    return true;
}

static void unlist(const km_workspace *ws, const void *memory) {
    pthread_rwlock_wrlock(&pins_lock);
    pin **link = &pins;
    while ((*link)->owner != ws || (*link)->begin != (uintptr_t)memory)
        link = &(*link)->next;
    pin *removed = *link;
    *link = removed->next;
    pthread_rwlock_unlock(&pins_lock);
    free(removed);
}

/* This fails for a mapped file and for memory that is pinned already, which is no error. */
bool km_cuda_pin(km_workspace *ws, const void *memory, int64_t bytes) {
    if (bytes < LEAST_PINNED_BYTES || !list(ws, memory, bytes))
        return false;
    if (!cudaHostRegister((void *)memory, (size_t)bytes, cudaHostRegisterDefault))
        return true;
    cudaGetLastError();
    unlist(ws, memory);
    return false;
}

void km_cuda_unpin(km_workspace *ws, void *memory) {
    ws->device->wait(ws, 0);
    km_cuda_check(ws, cudaHostUnregister(memory), "unpinning memory");
    unlist(ws, memory);
}

/* The runtime also refuses a source that is only partly registered. It pins whole pages. */
static bool is_safe_source(const km_workspace *ws, const km_transfer *t) {
    uintptr_t begin = (uintptr_t)t->from, end = begin + (t->rows - 1) * t->from_pitch + t->bytes;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (const pin *each = pins; each; each = each->next) {
        bool touches =
            each->begin / page <= (end - 1) / page && begin / page <= (each->end - 1) / page;
        if (touches && (each->owner != ws || begin < each->begin || each->end < end))
            return false;
    }
    return true;
}

/* The lock spans the copy, since memory that is not pinned has been read when that returns. */
bool km_cuda_copy_directly(km_workspace *ws, const km_transfer *t, cudaStream_t stream) {
    cudaError_t error = cudaSuccess;
    pthread_rwlock_rdlock(&pins_lock);
    bool safe = is_safe_source(ws, t);
    if (safe && t->rows == 1)
        error = cudaMemcpyAsync(t->to, t->from, (size_t)t->bytes, cudaMemcpyDefault, stream);
    else if (safe)
        error = cudaMemcpy2DAsync(t->to, (size_t)t->bytes, t->from, (size_t)t->from_pitch,
                                  (size_t)t->bytes, (size_t)t->rows, cudaMemcpyDefault, stream);
    pthread_rwlock_unlock(&pins_lock);
    km_cuda_check(ws, error, "copying memory");
    return safe;
}
