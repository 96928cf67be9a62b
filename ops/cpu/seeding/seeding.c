/* The stages of greedy k-means++. Those here are the parts of a round, for data in many chunks or
 * ranks. */
#include "ops/cpu/reader/repeats.h"
#include "ops/cpu/seeding/rounds.h"
#include "ops/cpu/seeding/trials.h"
#include "ops/cpu/stages.h"

typedef struct part_job {
    const trial_set *set;
    km_exact *totals;
} part_job;

static void potentials_turn(void *state, const turn *own) {
    const part_job *job = state;
    const trial_set *set = job->set;
    reader r = trial_reader(set, own->member);
    km_exact now = {{0}}, change[KM_MAX_TRIALS];
    memset(change, 0, (size_t)set->count * sizeof(km_exact));
    for (int64_t span = own->begin; span < own->end; span++) {
        km_cpu_add_nearest(&now, set->chunk, span * SPAN_ROWS, span_end(set->chunk, span));
        for (int64_t t = 0; t < set->count; t++)
            try_span(set, &r, t, span, &change[t], NULL);
    }
    for (int64_t t = 0; t < set->count; t++) {
        add_cells(&change[t], &now);
        km_cpu_merge(own, &job->totals[t], &change[t]);
    }
}

static void potentials(km_model *model, km_chunk *chunk, const void *centres, int64_t trials,
                       km_exact *totals) {
    km_mark mark = km_take_mark(model->ws);
    trial_set set = alloc_trials(model, chunk, trials);
    if (km_ok(model->ws)) {
        sift_trials(&set, centres);
        km_cpu_share(model->ws, span_pass(chunk, model->d + ROW_OVERHEAD), potentials_turn,
                     &(part_job){&set, totals});
    }
    km_release(model->ws, mark);
}

static void lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total) {
    km_mark mark = km_take_mark(model->ws);
    km_exact *spans = alloc_spans(model, chunk);
    lower_spans(model, chunk, alloc_reading_rooms(model), centre, spans);
    for (int64_t span = 0; km_ok(model->ws) && span < span_count(chunk); span++)
        add_cells(total, &spans[span]);
    km_exact_carry(total);
    km_release(model->ws, mark);
}

static void locate(km_model *model, km_chunk *chunk, const km_exact *total, const km_exact *targets,
                   int64_t trials, int64_t *rows) {
    (void)total;
    km_mark mark = km_take_mark(model->ws);
    km_exact *spans = alloc_spans(model, chunk), *prefix = alloc_spans(model, chunk);
    lower_spans(model, chunk, (per_thread){0}, NULL, spans);
    if (km_ok(model->ws)) {
        km_cpu_sum_prefixes(spans, span_count(chunk), prefix);
        for (int64_t t = 0; t < trials; t++)
            rows[t] = km_cpu_locate_row(chunk, prefix, &targets[t]);
    }
    km_release(model->ws, mark);
}

/* What `seed` keeps, and beside it the stages above, for a round that it leaves to them. */
km_needs seeding_needs(const km_model *model, const km_rows *rows) {
    km_needs trials = trials_needs(model, KM_MAX_TRIALS);
    int64_t spans = 5 * sizeof(km_exact), copy = copy_bytes(rows, model->d);
    return (km_needs){2 * (trials.fixed + spans) + TILE_ROWS * copy,
                      2 * trials.each_row + km_ceil_div(spans, SPAN_ROWS) + copy +
                          repeats_bytes(model) + (int64_t)sizeof(double)};
}

void seeding_stages(km_stages *stages) {
    stages->lower = lower;
    stages->potentials = potentials;
    stages->locate = locate;
    stages->seed = seed_rounds;
}
