#include "ops/cpu/seeding/mirror.h"

mirror km_cpu_new_mirror(const km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    mirror m = {.fell = NULL};
    if (!chunk->rows.weights)
        m.same = km_cpu_find_repeats(model, chunk);
    if (!m.same.of)
        return m;
    km_chunk *distinct = &m.same.distinct;
    double *weights = km_alloc(ws, distinct->n * (int64_t)sizeof(double));
    for (int64_t i = 0; weights && i < distinct->n; i++)
        weights[i] = m.same.copies[i];
    distinct->rows.weights = weights;
    distinct->nearest = km_alloc(ws, distinct->n * (int64_t)sizeof(double));
    m.fell = km_alloc(ws, distinct->n);
    km_fill(ws, m.fell, 0, distinct->n);
    m.spans = km_alloc(ws, span_count(chunk) * (int64_t)sizeof(km_exact));
    return m;
}

void km_cpu_reflect(const mirror *m, const km_chunk *chunk, km_exact *spans) {
    const km_chunk *distinct = &m->same.distinct;
    for (int64_t i = 0; i < chunk->n; i++)
        distinct->nearest[m->same.of[i]] = chunk->nearest[i];
    memset(spans, 0, (size_t)span_count(distinct) * sizeof *spans);
    for (int64_t i = 0; i < distinct->n; i++)
        add_times(&spans[i / SPAN_ROWS], distinct->nearest[i], m->same.copies[i]);
}

typedef struct mirror_job {
    const mirror *mirror;
    const km_chunk *chunk;
} mirror_job;

static void mirror_turn(void *state, const turn *own) {
    const mirror_job *job = state;
    const mirror m = *job->mirror;
    double *nearest = job->chunk->nearest;
    int32_t row[SPAN_ROWS] = {0};
    for (int64_t span = own->begin; span < own->end; span++) {
        int64_t count = 0;
#pragma GCC unroll 4
        for (int64_t i = span * SPAN_ROWS, end = span_end(job->chunk, span); i < end; i++) {
            row[count] = (int32_t)i;
            count += m.fell[m.same.of[i]];
        }
        for (int64_t at = 0; at < count; at++)
            __builtin_prefetch(nearest + row[at], 1);
        km_exact before = {{0}};
        for (int64_t at = 0; at < count; at++) {
            km_exact_add(&before, nearest[row[at]]);
            nearest[row[at]] = m.same.distinct.nearest[m.same.of[row[at]]];
            km_exact_add(&m.spans[span], nearest[row[at]]);
        }
        take_cells(&m.spans[span], &before);
    }
}

void km_cpu_lower_copies(km_workspace *ws, const mirror *m, const km_chunk *chunk) {
    km_cpu_share(ws, (workload){.count = span_count(chunk), .each = 2 * SPAN_ROWS}, mirror_turn,
                 &(mirror_job){m, chunk});
    km_fill(ws, m->fell, 0, m->same.distinct.n);
}
