/* With sparse rows the arrays of k * d are the large ones, and every run of Lloyd's loop takes new
 * ones. On one thread and in small pages, clearing them would cost as much as the run. */
#include "core/host_device.h"
#include "core/team.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/share.h"

enum { PIECE_BYTES = 4 << 20 };

typedef struct writing {
    char *to;
    const char *from; /* or null, for `byte` */
    int byte;
    int64_t bytes;
} writing;

static void write_piece(void *state, int64_t piece, int member) {
    const writing *all = state;
    int64_t begin = piece * PIECE_BYTES;
    size_t bytes = (size_t)KM_MIN(all->bytes - begin, PIECE_BYTES);
    (void)member;
    if (all->from)
        memcpy(all->to + begin, all->from + begin, bytes);
    else
        memset(all->to + begin, all->byte, bytes);
}

static void write_shared(const km_workspace *ws, writing all) {
    km_team_run(ws->threads, km_ceil_div(all.bytes, PIECE_BYTES), write_piece, &all);
}

static void fill(km_workspace *ws, void *memory, int byte, int64_t bytes) {
    write_shared(ws, (writing){memory, NULL, byte, bytes});
}

static void copy(km_workspace *ws, const km_transfer *transfer, int lane) {
    if (transfer->rows == 1)
        write_shared(ws, (writing){transfer->to, transfer->from, 0, transfer->bytes});
    else
        km_host_device.copy(ws, transfer, lane);
}

static void *allocate(km_workspace *ws, int64_t bytes) {
    return km_cpu_in_huge_pages(km_host_device.allocate(ws, bytes), bytes);
}

void km_cpu_sparse_device(km_device_ops *device) {
    *device = km_host_device;
    device->allocate = allocate;
    device->fill = fill;
    device->copy = copy;
}
