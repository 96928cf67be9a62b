/* The distinct rows are dealt into parts of equal work, and a turn adds up the copies of one part.
 * A row that is too common for that is a part of its own, which every thread adds to separately. */
#include "ops/cpu/assign/totals.h"

#include "ops/cpu/assign/sums.h"
#include "ops/cpu/reader/reader.h"

enum { GROUP = 64, MOST_PARTS = 64, MOST_COMMON = 2 * MOST_PARTS };

typedef struct totals_job {
    const km_model *model;
    const km_chunk *chunk;
    const int32_t *of;
    per_thread reading_rooms;
    int64_t *totals;
    int parts, common;            /* the common rows' parts come after the others */
    uint8_t *part, *part_of_row;  /* [distinct.n] and [n] */
    per_thread common_totals;     /* int64_t [common][entries] */
    int64_t ends[MOST_PARTS + 1]; /* a part has the distinct rows from the end before its own */
} totals_job;

/* Rows, and the totals that each is to be added to. */
typedef struct group {
    int count;
    int32_t row[GROUP];
    int64_t *totals[GROUP];
} group;

KM_FN void add_group_as(km_layout layout, km_type type, int d, const reader *r, const group *some) {
    layout.d = d, layout.columns = d + 1;
    for (int at = 0; at < some->count; at++) {
        double weight = r->rows.weights[some->row[at]];
        move_point_as(&layout, type, read_listed(r, some->row, some->count, at), weight, NULL,
                      some->totals[at]);
        some->totals[at][layout.entries - 1] += km_counts(&weight);
    }
}

/* Rows that repeat are mostly short, and then a constant d saves half the instructions. */
static void add_group(const km_layout *layout, const reader *r, const group *some) {
    if (r->type == KM_FLOAT64)
        add_group_as(*layout, KM_FLOAT64, layout->d, r, some);
    else if (layout->d == 1)
        add_group_as(*layout, KM_FLOAT32, 1, r, some);
    else if (layout->d == 2)
        add_group_as(*layout, KM_FLOAT32, 2, r, some);
    else if (layout->d == 3)
        add_group_as(*layout, KM_FLOAT32, 3, r, some);
    else
        add_group_as(*layout, KM_FLOAT32, layout->d, r, some);
}

/* Sets `part`, and lists the common rows. */
static void deal_parts(totals_job *job, const repeats *same, int32_t *common) {
    int64_t most = job->chunk->n / (2 * job->parts), work = 0, done = 0;
    for (int64_t row = 0; row < same->distinct.n; row++)
        work += same->copies[row] > most ? 0 : same->copies[row] + FIRST_COPY_COST;
    for (int64_t row = 0, part = 0; row < same->distinct.n; row++) {
        bool is_common = same->copies[row] > most;
        part += done * job->parts > (part + 1) * work;
        job->part[row] = (uint8_t)(is_common ? job->parts + job->common : part);
        job->ends[part + 1] = row + 1;
        if (is_common)
            common[job->common++] = (int32_t)row;
        else
            done += same->copies[row] + FIRST_COPY_COST;
    }
}

static void common_turn(void *state, const turn *own) {
    const totals_job job = *(const totals_job *)state;
    const km_layout layout = job.model->layout;
    const reader r = reader_of(job.model, &job.chunk->rows, job.reading_rooms, own->member);
    int64_t *totals = part_of(job.common_totals, own->member);
    for (int64_t i = own->begin; i < own->end;) {
        group some;
        int count = 0;
        for (; count < GROUP && i < own->end; i++) {
            some.row[count] = (int32_t)i;
            count += (job.part_of_row[i] = job.part[job.of[i]]) >= job.parts;
        }
        for (int at = 0; at < count; at++)
            some.totals[at] =
                totals + (int64_t)(job.part_of_row[some.row[at]] - job.parts) * layout.entries;
        some.count = count;
        add_group(&layout, &r, &some);
    }
}

/* A part's rows lie far apart, so their loads start when they are found. */
static void part_turn(void *state, const turn *own) {
    const totals_job job = *(const totals_job *)state;
    const km_layout layout = job.model->layout;
    const reader r = reader_of(job.model, &job.chunk->rows, job.reading_rooms, own->member);
    int64_t first = job.ends[own->begin], distinct = KM_MAX(job.ends[own->end] - first, 0);
    memset(job.totals + first * layout.entries, 0,
           (size_t)(distinct * layout.entries) * sizeof(int64_t));
    const uint8_t *next = job.part_of_row, *end = next + job.chunk->n;
    for (int64_t groups = 0; next && (groups % GROUP || !km_cpu_stopped(own)); groups++) {
        group some;
        int count = 0;
        while (count < GROUP && (next = memchr(next, (int)own->begin, (size_t)(end - next)))) {
            int64_t i = next++ - job.part_of_row;
            some.row[count++] = (int32_t)i;
            __builtin_prefetch(job.of + i);
            __builtin_prefetch(r.rows.weights + i);
            __builtin_prefetch(stored_row(&r, i));
        }
        for (int at = 0; at < count; at++) {
            some.totals[at] = job.totals + (int64_t)job.of[some.row[at]] * layout.entries;
            __builtin_prefetch(some.totals[at], 1);
            __builtin_prefetch(some.totals[at] + layout.entries - 1, 1);
        }
        some.count = count;
        add_group(&layout, &r, &some);
    }
}

/* False when there is no room. */
static bool add_up(totals_job *job, const repeats *same) {
    km_workspace *ws = job->model->ws;
    int64_t n = job->chunk->n, entries = job->model->layout.entries;
    int32_t common[MOST_COMMON] = {0};
    if (!(job->part_of_row = (uint8_t *)km_cpu_try_alloc_large(ws, n + same->distinct.n)))
        return false;
    job->part = job->part_of_row + n;
    deal_parts(job, same, common);
    int64_t bytes = per_thread_bytes(ws, (job->common * entries + 1) * (int64_t)sizeof(int64_t));
    job->common_totals = (per_thread){km_try_alloc(ws, bytes), bytes / ws->threads};
    if (!job->common_totals.memory)
        return false;
    km_fill(ws, job->common_totals.memory, 0, bytes);
    km_cpu_share(ws, row_pass(job->model, job->chunk), common_turn, job);
    km_cpu_share(ws, (workload){job->parts, n, .length = 1}, part_turn, job);
    for (int member = 0; member < ws->threads && km_ok(ws); member++) {
        const int64_t *own = part_of(job->common_totals, member);
        for (int64_t at = 0; at < job->common * entries; at++)
            job->totals[common[at / entries] * entries + at % entries] += own[at];
    }
    return true;
}

int64_t *total_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                      per_thread reading_rooms) {
    km_workspace *ws = model->ws;
    int64_t bytes = same->distinct.n * model->layout.entries * (int64_t)sizeof(int64_t);
    km_mark before = km_take_mark(ws);
    int64_t *totals =
        bytes <= chunk->n * MOST_TOTALS_BYTES ? (int64_t *)km_cpu_try_alloc_large(ws, bytes) : NULL;
    if (!totals)
        return NULL;
    km_mark after = km_take_mark(ws);
    totals_job job = {model,         chunk,  same->of,
                      reading_rooms, totals, .parts = KM_MIN(ws->threads, MOST_PARTS)};
    bool added = add_up(&job, same);
    km_release(ws, added ? after : before);
    return added ? totals : NULL;
}
