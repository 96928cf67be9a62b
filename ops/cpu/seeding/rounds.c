#include "ops/cpu/seeding/rounds.h"

#include "ops/cpu/seeding/mirror.h"
#include "ops/cpu/seeding/trials.h"
#include "ops/cpu/vector/distance.h"

typedef struct lower_job {
    const km_model *model;
    const km_chunk *chunk;
    per_thread reading_rooms;
    const void *centre;
    km_exact *spans;
} lower_job;

static void lower_turn(void *state, const turn *own) {
    const lower_job *job = state;
    const reader r = reader_of(job->model, &job->chunk->rows, job->reading_rooms, own->member);
    double *nearest = job->chunk->nearest;
    for (int64_t span = own->begin; span < own->end; span++) {
        for (int64_t i = span * SPAN_ROWS, end = span_end(job->chunk, span);
             job->centre && i < end;) {
            for (row_run run = read_run(&r, i, end); i < run.end; i++, run.first += run.pitch) {
                double distance = exact_distance(r.type, run.first, job->centre, r.d);
                nearest[i] = KM_MIN(distance, nearest[i]);
            }
        }
        sum_span(job->chunk, span, &job->spans[span]);
    }
}

void lower_spans(const km_model *model, const km_chunk *chunk, per_thread reading_rooms,
                 const void *centre, km_exact *spans) {
    km_cpu_share(model->ws, span_pass(chunk, (centre ? model->d : 0) + ROW_OVERHEAD), lower_turn,
                 &(lower_job){model, chunk, reading_rooms, centre, spans});
}

/* What is kept in the chunk's cache from one call to the next. */
typedef struct seeder {
    const km_chunk *chunk;
    mirror mirror;
    trial_set trials; /* on the chunk, or on its distinct rows */
    int64_t last;     /* the last row that `nearest` and `spans` cover, or -1 */
    int64_t rounds;   /* asked for so far */
    km_exact *spans;  /* of the trials' rows */
    km_exact *prefix;

    /* What the trial that was tried last would make of them. */
    int64_t tried;
    double *lowered; /* [n], for the rows of its list */
    km_exact *tried_spans, potential;
} seeder;

static seeder *new_seeder(const km_model *model, const km_chunk *chunk, int64_t trials,
                          int64_t steps) {
    km_workspace *ws = model->ws;
    seeder *s = km_alloc_host(ws, sizeof *s);
    if (!s)
        return NULL;
    s->prefix = alloc_spans(model, chunk);
    if (chunk->keeps_cache && steps >= LEAST_COPIED_ROUNDS)
        s->mirror = km_cpu_new_mirror(model, chunk);
    if (s->mirror.same.of)
        chunk = &s->mirror.same.distinct;
    s->trials = alloc_trials(model, chunk, trials);
    s->trials.copies = s->mirror.same.copies;
    s->last = -1;
    s->spans = alloc_spans(model, chunk);
    s->lowered = km_alloc(ws, chunk->n * (int64_t)sizeof(double));
    s->tried_spans = alloc_spans(model, chunk);
    return s;
}

/* Those of all the chunk's rows. */
static km_exact *drawn_spans(const seeder *s) {
    return s->mirror.same.of ? s->mirror.spans : s->spans;
}

/* Reads a row into the model's room for trial t's centre. */
static const void *read_centre(const seeder *s, int64_t row, int64_t t, int member) {
    const km_model *model = s->trials.model;
    reader r = reader_of(model, &s->chunk->rows, s->trials.reading_rooms, member);
    return memcpy(km_centroid(model, model->centroids, t), read_row(&r, row),
                  (size_t)(model->d * km_type_bytes(model->type)));
}

typedef struct draw_job {
    const seeder *seeder;
    const km_exact *total;
    const double *draws;
    int64_t *rows;
} draw_job;

static void draw_turn(void *state, const turn *own) {
    const draw_job *job = state;
    for (int64_t t = own->begin; t < own->end; t++) {
        km_exact target = km_exact_fraction(job->total, job->draws[t]);
        job->rows[t] = km_cpu_locate_row(job->seeder->chunk, job->seeder->prefix, &target);
        read_centre(job->seeder, job->rows[t], t, own->member);
    }
}

static void try_turn(void *state, const turn *own) {
    seeder *s = state;
    reader r = trial_reader(&s->trials, own->member);
    km_exact sum = {{0}};
    for (int64_t span = own->begin; span < own->end; span++) {
        s->tried_spans[span] = s->spans[span];
        try_span(&s->trials, &r, s->tried, span, &s->tried_spans[span], s->lowered);
        add_cells(&sum, &s->tried_spans[span]);
    }
    km_cpu_merge(own, &s->potential, &sum);
}

/* The exact total with trial t's centre added. Few of the rows are read. */
static km_exact try_centre(seeder *s, int64_t t) {
    const km_model *model = s->trials.model;
    s->tried = t;
    s->potential = (km_exact){{0}};
    km_cpu_share(model->ws, span_pass(s->trials.chunk, (model->d + ROW_OVERHEAD) / 4), try_turn, s);
    return s->potential;
}

static double gain_of(km_exact total, const km_exact *potential) {
    km_exact_subtract(&total, potential);
    return km_exact_round(&total);
}

/* Tries the most promising centre, and then only those whose bound reaches the best gain. */
static int64_t best_trial(seeder *s, const km_exact *total) {
    const double *most_gain = s->trials.most_gain;
    int64_t favourite = 0;
    for (int64_t t = 1; t < s->trials.count; t++)
        favourite = most_gain[t] > most_gain[favourite] ? t : favourite;

    int64_t best = favourite;
    km_exact least = try_centre(s, best);
    double gain = gain_of(*total, &least);
    for (int64_t t = 0; t < s->trials.count; t++) {
        if (t == favourite || most_gain[t] < gain)
            continue;
        km_exact potential = try_centre(s, t);
        int order = km_exact_compare(&potential, &least);
        if (order < 0 || (order == 0 && t < best)) {
            best = t;
            least = potential;
            gain = gain_of(*total, &least);
        }
    }
    return best;
}

static void accept_turn(void *state, const turn *own) {
    const seeder *s = state;
    for (int64_t span = own->begin; span < own->end; span++) {
        int32_t row[SPAN_ROWS];
        int count = list_rows(&s->trials, s->tried, span, row);
        for (int r = 0; r < count; r++)
            s->trials.chunk->nearest[row[r]] = s->lowered[row[r]];
        for (int r = 0; s->mirror.fell && r < count; r++)
            s->mirror.fell[row[r]] = true;
    }
}

static void accept_trial(seeder *s, km_chunk *chunk, int64_t t) {
    if (s->tried != t)
        try_centre(s, t);
    km_cpu_share(s->trials.model->ws, span_pass(s->trials.chunk, 1), accept_turn, s);
    if (s->mirror.same.of)
        km_cpu_lower_copies(s->trials.model->ws, &s->mirror, chunk);
    km_exact *old = s->spans;
    s->spans = s->tried_spans;
    s->tried_spans = old;
}

/* The row of the next centre, or -1 when the total is 0 or the call has ended. */
static int64_t next_centre(seeder *s, km_chunk *chunk, const double *draws) {
    const km_model *model = s->trials.model;
    if (!km_ok(model->ws))
        return -1;
    km_cpu_sum_prefixes(drawn_spans(s), span_count(chunk), s->prefix);
    km_exact total = carried(s->prefix[span_count(chunk)]);
    if (km_exact_length(&total) == 0)
        return -1;
    int64_t rows[KM_MAX_TRIALS];
    workload trials = {.count = s->trials.count,
                       .each = KM_MIN(chunk->n, SPAN_ROWS) * ROW_OVERHEAD / 2};
    km_cpu_share(model->ws, trials, draw_turn, &(draw_job){s, &total, draws, rows});
    sift_trials(&s->trials, model->centroids);
    int64_t best = best_trial(s, &total);
    accept_trial(s, chunk, best);
    return km_ok(model->ws) ? rows[best] : -1;
}

int64_t seed_rounds(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks) {
    seeder *s = chunk->cache ? chunk->cache : new_seeder(model, chunk, trials, steps);
    if (!km_ok(model->ws))
        return 0;
    if (chunk->keeps_cache)
        chunk->cache = s;
    s->chunk = chunk;
    s->rounds += steps;
    if (chunk->keeps_cache && !s->trials.copy.tiles && s->rounds >= LEAST_COPIED_ROUNDS &&
        model->d <= MOST_FILTERED_D)
        s->trials.copy = alloc_copy(model, s->trials.chunk);
    if (s->last != picks[0]) {
        lower_spans(model, chunk, s->trials.reading_rooms, read_centre(s, picks[0], 0, 0),
                    drawn_spans(s));
        if (s->mirror.same.of && km_ok(model->ws))
            km_cpu_reflect(&s->mirror, chunk, s->spans);
    }
    for (int64_t step = 0; step < steps; step++) {
        s->last = next_centre(s, chunk, draws + step * trials);
        if (s->last < 0)
            return step;
        picks[step + 1] = s->last;
    }
    return steps;
}
