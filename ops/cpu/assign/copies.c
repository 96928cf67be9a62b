#include "ops/cpu/assign/copies.h"

#include "ops/cpu/assign/sums.h"

typedef struct copies_job {
    const km_model *model;
    const km_chunk *chunk;
    const repeats *same;
    per_thread reading_rooms;
    thread_sums sums;
    int64_t *totals;
    int32_t parts; /* a power of two */
} copies_job;

/* The distinct rows are dealt into parts, eight at a time so that no two share a cache line. A turn
 * looks through all the rows for the copies of one part. */
static void totals_turn(void *state, const turn *own) {
    const copies_job job = *(const copies_job *)state;
    const km_layout layout = job.model->layout;
    const reader r = reader_of(job.model, &job.chunk->rows, job.reading_rooms, own->member);
    const int32_t *of = job.same->of;
    const int64_t entries = layout.entries, part = own->begin;
    int32_t row[SPAN_ROWS + QUEUED_MOVES] = {0};
    for (int64_t first = 0; first < job.chunk->n && !km_cpu_stopped(own); first += SPAN_ROWS) {
        int count = 0;
        for (int64_t i = first, end = KM_MIN(first + SPAN_ROWS, job.chunk->n); i < end; i++) {
            row[count] = (int32_t)i;
            count += (of[i] >> 3 & (job.parts - 1)) == part;
        }
        for (int at = 0; at < count; at++) {
            const int64_t *soon = job.totals + of[row[at + QUEUED_MOVES]] * entries;
            __builtin_prefetch(soon, 1);
            __builtin_prefetch(soon + entries - 1, 1);
            move_point(&layout, r.type, read_listed(&r, row, count, at), r.rows.weights + row[at],
                       NULL, job.totals + of[row[at]] * entries);
        }
    }
}

int64_t *total_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                      per_thread reading_rooms) {
    km_workspace *ws = model->ws;
    int64_t bytes = same->distinct.n * model->layout.entries * (int64_t)sizeof(int64_t);
    int64_t *totals =
        bytes <= chunk->n * MOST_TOTALS_BYTES ? (int64_t *)km_cpu_try_alloc_large(ws, bytes) : NULL;
    if (!totals)
        return NULL;
    km_fill(ws, totals, 0, bytes);
    int32_t parts = 1 << km_bit_length((uint64_t)ws->threads - 1);
    km_cpu_share(ws, (workload){parts, chunk->n, .length = 1}, totals_turn,
                 &(copies_job){model, chunk, same, reading_rooms, .totals = totals, parts});
    return totals;
}

static void copies_turn(void *state, const turn *own) {
    const copies_job *job = state;
    const km_chunk *chunk = job->chunk;
    const int32_t *labels = job->same->distinct.labels, *of = job->same->of;
    if (!job->model->sums) {
        for (int64_t i = own->begin; i < own->end; i++)
            chunk->labels[i] = labels[of[i]];
        return;
    }
    reader r = reader_of(job->model, &chunk->rows, job->reading_rooms, own->member);
    mover m = {job->model, chunk, &r, .sums = job->sums};
    const bool is_fresh = job->model->fresh;
    const int32_t *last = chunk->labels;
    for (int64_t i = own->begin; i < own->end; i++)
        if (is_fresh || last[i] != labels[of[i]])
            set_label(&m, (int32_t)i, labels[of[i]]);
    make_moves(&m);
}

void label_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                  per_thread reading_rooms, thread_sums sums) {
    km_cpu_share(model->ws, (workload){.count = chunk->n, .each = 2}, copies_turn,
                 &(copies_job){model, chunk, same, reading_rooms, .sums = sums});
    if (model->sums)
        merge_thread_sums(model, sums);
}
