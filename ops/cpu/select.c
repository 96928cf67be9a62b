/* The rows with the least keys. Each thread keeps the best of its own rows in a heap, whose first
 * place has the worst of them, and the heaps are then sorted together. */
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"

#include <stdlib.h>

typedef struct select_job {
    const km_chunk *chunk;
    const km_ranking *ranking;
    int64_t most;
    km_ranked *heaps; /* [threads][most] */
} select_job;

static void replace_worst(km_ranked *heap, int64_t size, km_ranked row) {
    int64_t at = 0;
    for (int64_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && km_compare_ranked(&heap[child + 1], &heap[child]) > 0;
        if (km_compare_ranked(&heap[child], &row) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = row;
}

/* A thread meets its rows in order, so a later one loses a tie. */
static void select_turn(void *state, const turn *own) {
    const select_job job = *(const select_job *)state;
    km_ranked *heap = job.heaps + own->member * job.most;
    for (int64_t i = own->begin; i < own->end; i++) {
        uint64_t key = km_key(job.ranking, job.chunk, i);
        if (key < heap->key)
            replace_worst(heap, job.most, (km_ranked){key, job.chunk->first + i});
    }
}

/* Moves the places that hold a row to the front, and gives their number. */
static int64_t drop_unused(km_ranked *places, int64_t count) {
    int64_t used = 0;
    for (int64_t at = 0; at < count; at++)
        if (places[at].key != KM_LEFT_OUT)
            places[used++] = places[at];
    return used;
}

int64_t km_cpu_select(km_model *model, km_chunk *chunk, const km_ranking *ranking, int64_t most,
                      km_ranked *best) {
    enum { LEAST_ROWS_A_PLACE = 32 }; /* with fewer, one more heap costs more than it saves */
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    most = KM_MIN(most, chunk->n);
    int64_t threads = most ? KM_MIN(ws->threads, chunk->n / (LEAST_ROWS_A_PLACE * most) + 1) : 0;
    int64_t bytes = threads * most * (int64_t)sizeof *best, found = 0;
    select_job job = {chunk, ranking, most, km_alloc_host(ws, bytes)};
    if (job.heaps && most) {
        memset(job.heaps, 0xff, (size_t)bytes);
        workload rows = {.count = chunk->n, .each = ROW_OVERHEAD / 2, .threads = threads};
        km_cpu_share(ws, rows, select_turn, &job);
        found = drop_unused(job.heaps, threads * most);
        qsort(job.heaps, (size_t)found, sizeof *best, km_compare_ranked);
        found = KM_MIN(found, most);
        memcpy(best, job.heaps, (size_t)found * sizeof *best);
    }
    km_release(ws, mark);
    return found;
}
