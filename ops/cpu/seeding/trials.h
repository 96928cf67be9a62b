/* Trying candidate centres. One pass of the product filter, for all of a round's trials, finds the
 * rows that each might bring nearer, and bounds what it would gain. Only those rows ever need the
 * exact distance. */
#ifndef KM_OPS_CPU_SEEDING_TRIALS_H
#define KM_OPS_CPU_SEEDING_TRIALS_H

#include "ops/cpu/filter/copy.h"
#include "ops/cpu/seeding/spans.h"

typedef struct trial_set {
    const km_model *model;
    const km_chunk *chunk;
    int64_t count, tiles;
    const void *centres; /* [count][d] */
    per_thread reading_rooms;
    panel panel;
    packed_copy copy;
    const int32_t *copies; /* or null. The weights then count copies, whose terms are not rounded */
    uint32_t *rows;        /* [count][tiles] those that the centre might bring nearer */
    double most_gain[KM_MAX_TRIALS]; /* at least the fall of the total, or NaN */
} trial_set;

/* One pass over a chunk, in which the items are spans. */
KM_FN workload span_pass(const km_chunk *chunk, int64_t each_row) {
    return (workload){.count = span_count(chunk), .each = KM_MIN(chunk->n, SPAN_ROWS) * each_row};
}

KM_FN reader trial_reader(const trial_set *set, int member) {
    return reader_of(set->model, &set->chunk->rows, set->reading_rooms, member);
}

/* Without the copy. */
km_needs trials_needs(const km_model *model, int64_t count) IN_BUILD(trials_needs);
trial_set alloc_trials(const km_model *model, const km_chunk *chunk, int64_t count)
    IN_BUILD(alloc_trials);

/* Sets `rows` and `most_gain` for these centres. */
void sift_trials(trial_set *set, const void *centres) IN_BUILD(sift_trials);

/* The rows of one span that trial t might bring nearer. Gives their number. */
int list_rows(const trial_set *set, int64_t t, int64_t span, int32_t row[SPAN_ROWS])
    IN_BUILD(list_rows);

/* Changes `sum` as trial t would change one span's. Unless `lowered` is null, lowered[i] = what
 * D(x)^2 would become, for each row i of the trial's list. */
void try_span(const trial_set *set, const reader *r, int64_t t, int64_t span, km_exact *sum,
              double *lowered) IN_BUILD(try_span);

#endif
