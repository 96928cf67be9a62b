#include "core/host_device.h"

#include <fenv.h>
#include <stdlib.h>

/* Calls nest when a progress callback calls the library. A thread that OpenMP starts in between
 * inherits the default environment, and has nothing to restore. */
static _Thread_local fenv_t own_environment;
static _Thread_local int depth;

void km_enter_default_arithmetic(int threads) {
    (void)threads;
#pragma omp parallel num_threads(threads) if (threads > 1)
    if (depth++ == 0) {
        fegetenv(&own_environment);
        fesetenv(FE_DFL_ENV);
    }
}

void km_leave_default_arithmetic(int threads) {
    (void)threads;
#pragma omp parallel num_threads(threads) if (threads > 1)
    if (depth > 0 && --depth == 0)
        fesetenv(&own_environment);
}

void km_start_clock(km_workspace *ws) {
    ws->clock = km_milliseconds();
}

static void enter(km_workspace *ws) {
    km_enter_default_arithmetic(1);
    km_start_clock(ws);
}

static void leave(km_workspace *ws) {
    (void)ws;
    km_leave_default_arithmetic(1);
}

static void lap(km_workspace *ws, double *total) {
    double now = km_milliseconds();
    *total += now - ws->clock;
    ws->clock = now;
}

static void *allocate(km_workspace *ws, int64_t bytes) {
    (void)ws;
    return aligned_alloc(256, (size_t)bytes);
}

static void release(km_workspace *ws, void *memory) {
    (void)ws;
    free(memory);
}

static int64_t available(km_workspace *ws, int64_t wanted) {
    (void)ws;
    return wanted;
}

static void gather(km_workspace *ws, const km_transfer *transfer, const int64_t *rows) {
    (void)ws;
    for (int64_t i = 0; i < transfer->rows; i++)
        memcpy((char *)transfer->to + i * transfer->bytes,
               (const char *)transfer->from + (rows ? rows[i] : i) * transfer->from_pitch,
               (size_t)transfer->bytes);
}

static void copy(km_workspace *ws, const km_transfer *transfer, int lane) {
    (void)lane;
    gather(ws, transfer, NULL);
}

static void fill(km_workspace *ws, void *memory, int byte, int64_t bytes) {
    (void)ws;
    memset(memory, byte, (size_t)bytes);
}

/* Nothing is ever queued. */
static void follow(km_workspace *ws, int lane, int earlier_lane) {
    (void)ws, (void)lane, (void)earlier_lane;
}

static void wait_for(km_workspace *ws, int lane) {
    (void)ws, (void)lane;
}

const km_device_ops km_host_device = {
    .shares_host_memory = true,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = copy,
    .fill = fill,
    .follow = follow,
    .wait = wait_for,
    .gather = gather,
    .lap = lap,
};
