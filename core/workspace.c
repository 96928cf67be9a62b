#include "core/workspace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct km_block {
    struct km_block *older;
    void *memory;
    int64_t device_bytes;
    void (*undo)(km_workspace *ws, void *memory);
} km_block;

void km_fail(km_workspace *ws, km_status status, const char *format, ...) {
    if (!km_ok(ws))
        return;
    ws->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ws->message, sizeof ws->message, format, arguments);
    va_end(arguments);
}

double km_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

bool km_interrupted(km_workspace *ws) {
    enum { MILLISECONDS_BETWEEN = 50 };
    if (ws->interrupt && km_ok(ws) && km_milliseconds() > ws->asked + MILLISECONDS_BETWEEN) {
        if (ws->interrupt(ws->interrupt_data))
            km_fail(ws, KM_CANCELLED, "cancelled by the interrupt callback");
        ws->asked = km_milliseconds();
    }
    return !km_ok(ws);
}

static void *hold(km_workspace *ws, void *memory, int64_t device_bytes,
                  void (*undo)(km_workspace *, void *)) {
    if (!memory)
        return NULL;
    km_block *block = malloc(sizeof *block);
    if (!block) {
        undo(ws, memory);
        return NULL;
    }
    *block = (km_block){ws->blocks, memory, device_bytes, undo};
    ws->blocks = block;
    ws->held += device_bytes;
    ws->peak = KM_MAX(ws->peak, ws->held);
    return memory;
}

static bool past_limit(const km_workspace *ws, int64_t bytes) {
    return ws->limit && bytes > ws->limit - ws->held;
}

void *km_try_alloc(km_workspace *ws, int64_t bytes) {
    bytes = km_ceil_div(KM_MAX(bytes, 1), 256) * 256;
    if (!km_ok(ws) || past_limit(ws, bytes))
        return NULL;
    return hold(ws, ws->device->allocate(ws, bytes), bytes, ws->device->release);
}

void *km_alloc(km_workspace *ws, int64_t bytes) {
    void *memory = km_try_alloc(ws, bytes);
    if (!memory && past_limit(ws, bytes + 255))
        km_fail(
            ws, KM_ERROR_MEMORY,
            "the memory limit of %lld bytes is too low: %lld are in use and %lld more are needed",
            (long long)ws->limit, (long long)ws->held, (long long)bytes);
    else if (!memory)
        km_fail(
            ws, KM_ERROR_MEMORY, "out of %smemory: %lld bytes are in use and %lld more are needed",
            ws->device->shares_host_memory ? "" : "device ", (long long)ws->held, (long long)bytes);
    return memory;
}

static void free_host(km_workspace *ws, void *memory) {
    (void)ws;
    free(memory);
}

void *km_alloc_host(km_workspace *ws, int64_t bytes) {
    if (!km_ok(ws))
        return NULL;
    void *memory = hold(ws, calloc((size_t)KM_MAX(bytes, 1), 1), 0, free_host);
    if (!memory)
        km_fail(ws, KM_ERROR_MEMORY, "out of host memory: %lld more bytes are needed",
                (long long)bytes);
    return memory;
}

void km_pin(km_workspace *ws, const void *memory, int64_t bytes) {
    if (km_ok(ws) && ws->device->pin && ws->device->pin(ws, memory, bytes))
        hold(ws, (void *)memory, 0, ws->device->unpin);
}

void km_release(km_workspace *ws, km_mark mark) {
    while (ws->blocks != mark) {
        km_block *block = ws->blocks;
        ws->blocks = block->older;
        ws->held -= block->device_bytes;
        block->undo(ws, block->memory);
        free(block);
    }
}

void km_copy(km_workspace *ws, void *to, const void *from, int64_t bytes) {
    if (km_ok(ws) && bytes && to != from)
        ws->device->copy(ws, &(km_transfer){to, from, bytes, bytes, 1}, 0);
}

void *km_upload(km_workspace *ws, const void *from, int64_t bytes) {
    void *memory = km_alloc(ws, bytes);
    km_copy(ws, memory, from, bytes);
    return memory;
}

void km_fetch(km_workspace *ws, void *to, const void *from, int64_t bytes) {
    km_copy(ws, to, from, bytes);
    ws->device->wait(ws, 0);
}

void km_fill(km_workspace *ws, void *memory, int byte, int64_t bytes) {
    if (km_ok(ws) && bytes)
        ws->device->fill(ws, memory, byte, bytes);
}
