/* How the stages share their work among the team of core/team.h, and their memory. */
#ifndef KM_OPS_CPU_SHARE_H
#define KM_OPS_CPU_SHARE_H

#include "core/seam.h"
#include "ops/cpu/tuning.h"

/* Items, such as rows, that threads take a turn at a time. The last three may be left 0. */
typedef struct workload {
    int64_t count;
    int64_t each;    /* the work of an item, counted in coordinates read */
    int64_t grain;   /* a turn's length is a multiple of this */
    int64_t length;  /* or is just this */
    int64_t threads; /* at most */
} workload;

typedef struct turn {
    int64_t begin, end;
    int member; /* under the workspace's threads; no other turn has it meanwhile */
    struct sharing *all;
} turn;

typedef void turn_fn(void *state, const turn *own);

/* Takes all the items, on as many threads as the work repays. Once the call has failed or been
 * interrupted it begins no more turns, so check km_ok before a result is used as an index. */
void km_cpu_share(km_workspace *ws, workload load, turn_fn *take, void *state);

/* For a long turn to ask now and then. */
bool km_cpu_stopped(const turn *own);

/* Bracket a turn's short addition to a shared result. */
void km_cpu_lock(const turn *own);
void km_cpu_unlock(const turn *own);

/* km_exact_merge between those two. */
void km_cpu_merge(const turn *own, km_exact *total, const km_exact *part);

/* One pass over a chunk's rows. */
KM_FN workload row_pass(const km_model *model, const km_chunk *chunk) {
    return (workload){.count = chunk->n, .each = model->d + ROW_OVERHEAD};
}

/* One block of memory with a part for each thread. No two parts share a cache line. */
typedef struct per_thread {
    char *memory;
    int64_t pitch;
} per_thread;

KM_FN int64_t per_thread_bytes(const km_workspace *ws, int64_t bytes) {
    return km_ceil_div(bytes, 256) * 256 * ws->threads;
}

KM_FN per_thread alloc_per_thread(km_workspace *ws, int64_t bytes) {
    return (per_thread){km_alloc(ws, per_thread_bytes(ws, bytes)), km_ceil_div(bytes, 256) * 256};
}

KM_FN void *part_of(per_thread block, int member) {
    return block.memory + block.pitch * member;
}

/* km_try_alloc in huge pages, since faulting in small ones costs several passes over them. */
char *km_cpu_try_alloc_large(km_workspace *ws, int64_t bytes);
char *km_cpu_in_huge_pages(char *memory, int64_t bytes); /* for memory that is new, or null */

#endif
