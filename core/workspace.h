/* A workspace owns one call's device, memory and error. A small table hides the device.
 *
 * Errors stick: the first failure stays in the workspace, later allocations and copies do nothing,
 * and passes over the data end at once. So code checks km_ok only before it uses a result. */
#ifndef KM_CORE_WORKSPACE_H
#define KM_CORE_WORKSPACE_H

#include "core/number.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct km_workspace km_workspace;

/* Work on one lane runs in order. Stages run on lane 0; the others carry streamed chunks. */
#define KM_COPY_LANES 3

/* `rows` runs of `bytes` bytes, from host or device memory to either. They start `from_pitch` bytes
 * apart, and arrive with no gaps. */
typedef struct km_transfer {
    void *to;
    const void *from;
    int64_t from_pitch, bytes, rows;
} km_transfer;

typedef struct km_device_ops {
    bool shares_host_memory;

    /* Bracket a call. `leave` waits for all work and settles the laps. */
    void (*enter)(km_workspace *ws);
    void (*leave)(km_workspace *ws);

    /* Memory aligned to 256 bytes, or null. `available` may answer `wanted` if that much is free.
     */
    void *(*allocate)(km_workspace *ws, int64_t bytes);
    void (*release)(km_workspace *ws, void *memory);
    int64_t (*available)(km_workspace *ws, int64_t wanted);

    /* Queued work. Host memory that is not pinned has been read by the time `copy` returns. */
    void (*copy)(km_workspace *ws, const km_transfer *transfer, int lane);
    void (*fill)(km_workspace *ws, void *memory, int byte, int64_t bytes);
    void (*follow)(km_workspace *ws, int lane, int earlier_lane);
    void (*wait)(km_workspace *ws, int lane);

    /* Copies the listed rows of device memory, or for null the first, to the host, and waits. */
    void (*gather)(km_workspace *ws, const km_transfer *transfer, const int64_t *rows);

    /* Tries to make host memory fast to copy. False when there is nothing to undo. */
    bool (*pin)(km_workspace *ws, const void *memory, int64_t bytes);
    void (*unpin)(km_workspace *ws, void *memory);

    /* Adds the milliseconds since the last lap, or since `enter`, to *total by the time of `leave`.
     */
    void (*lap)(km_workspace *ws, double *total);
} km_device_ops;

struct km_workspace {
    const km_device_ops *device;
    void *state; /* the device's own */
    int threads; /* pass this to every parallel region */
    double clock;

    int (*interrupt)(void *data); /* the caller's, or null */
    void *interrupt_data;
    double asked; /* when it was last called */

    km_status status;
    char message[320];

    struct km_block *blocks;   /* what is held, the newest first */
    int64_t held, peak, limit; /* bytes of device memory; a limit of 0 is none */
};

static inline bool km_ok(const km_workspace *ws) {
    return ws->status == KM_OK;
}

void km_fail(km_workspace *ws, km_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* On the calling thread, between the pieces of a long job: true once the call has failed or the
 * caller wants it to end. It is cheap, since it asks the caller only now and then. */
bool km_interrupted(km_workspace *ws);

double km_milliseconds(void);

/* Memory lives until a mark taken before it is released, or the call ends. Each gives null on
 * failure. Device memory is not cleared; host memory is. km_try_alloc leaves no error behind. */
void *km_alloc(km_workspace *ws, int64_t bytes);
void *km_try_alloc(km_workspace *ws, int64_t bytes);
void *km_alloc_host(km_workspace *ws, int64_t bytes);
void *km_upload(km_workspace *ws, const void *from, int64_t bytes); /* into new device memory */
void km_pin(km_workspace *ws, const void *memory, int64_t bytes);

typedef struct km_block *km_mark;
static inline km_mark km_take_mark(const km_workspace *ws) {
    return ws->blocks;
}
void km_release(km_workspace *ws, km_mark mark);

/* On lane 0. km_fetch also waits, so that the host can read the result. */
void km_copy(km_workspace *ws, void *to, const void *from, int64_t bytes);
void km_fetch(km_workspace *ws, void *to, const void *from, int64_t bytes);
void km_fill(km_workspace *ws, void *memory, int byte, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
