/* Greedy k-means++ on sparse rows. One pass estimates every trial's potential from float64
 * products, and notes the rows that each may lower. Only a trial whose estimate is too close to
 * the best gets an exact potential, and only the winner's rows get exact distances. */
#include "core/extras/sparse/distance.h"
#include "ops/cpu/seeding/spans.h"
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"
#include "ops/cpu/vector/vector.h"

enum { TRIAL_VECTORS = KM_MAX_TRIALS / HALF_WIDTH, HELD_TRIAL_VECTORS = 4 };

typedef struct estimates {
    double potentials[KM_MAX_TRIALS], slack;
} estimates;

/* What is kept in the chunk's cache from one call to the next. */
typedef struct sparse_seeder {
    const km_model *model;
    const km_chunk *chunk;
    km_exact *spans, *prefix;
    uint64_t *lowers; /* [n] a bit for each trial that may lower the row */
    int winner;       /* the trial that became the last centre */
    bool has_spans;   /* false until the first centre has lowered every row */

    /* The trials: line 0 of the table is zeros, and the others are the columns that they use. */
    int32_t *line_of; /* [d] */
    vdouble *table;   /* [lines][vectors] */
    int64_t vectors;
    vdouble own[TRIAL_VECTORS]; /* their squares */
    double most_own;
    estimates found;

    /* One trial, whose dense copy is the model's first centroid. */
    int tried;
    km_squares squares;
    km_exact *potential; /* or null, to lower the rows */
} sparse_seeder;

KM_FN km_sparse_row trial_row(const sparse_seeder *s, int64_t row) {
    return km_sparse_row_at(&s->chunk->rows, row);
}

static workload seeding_pass(const sparse_seeder *s, int64_t each_entry) {
    return (workload){.count = span_count(s->chunk),
                      .each =
                          SPAN_ROWS * (s->chunk->rows.entries.width * each_entry + ROW_OVERHEAD)};
}

static void try_exactly_turn(void *state, const turn *own) {
    const sparse_seeder *s = state;
    const km_chunk chunk = *s->chunk;
    for (int64_t span = own->begin; span < own->end; span++) {
        km_exact sum = s->spans[span], before = {{0}};
        for (int64_t i = span * SPAN_ROWS; i < span_end(&chunk, span); i++) {
            if (!(s->lowers[i] >> s->tried & 1))
                continue;
            double distance = km_sparse_distance(trial_row(s, i), s->model->centroids, &s->squares);
            if (distance >= chunk.nearest[i])
                continue;
            km_exact_add(&sum, km_weighted(chunk.rows.weights, i, distance));
            if (s->has_spans)
                km_exact_add(&before, km_weighted(chunk.rows.weights, i, chunk.nearest[i]));
            if (!s->potential)
                chunk.nearest[i] = distance;
        }
        take_cells(&sum, &before);
        if (s->potential)
            km_cpu_merge(own, s->potential, &sum);
        else if (s->has_spans)
            s->spans[span] = sum;
        else
            sum_span(&chunk, span, &s->spans[span]);
    }
}

static void try_exactly(sparse_seeder *s, int trial, int64_t row, km_exact *potential) {
    km_sparse_row centre = trial_row(s, row);
    km_scatter_row(centre, s->model->centroids);
    s->squares = (km_squares){.high = 0};
    for (int64_t e = 0; e < centre.count; e++)
        km_exact_add(&s->squares.exact, km_entry_value(centre, e) * km_entry_value(centre, e));
    km_finish_squares(&s->squares);
    s->tried = trial;
    s->potential = potential;
    km_cpu_share(s->model->ws, seeding_pass(s, 1), try_exactly_turn, s);
    for (int64_t e = 0; e < centre.count; e++)
        km_store(centre.type, s->model->centroids, centre.columns[e], 0);
}

/* Adds a row's estimates for `count` vectors of trials. Returns the bits of those it may lower. */
KM_FN uint64_t estimate_held(const int count, const sparse_seeder *s, km_sparse_row row,
                             int64_t first, double nearest, vdouble *potentials, double *slack) {
    vdouble products[HELD_TRIAL_VECTORS] = {0};
    double own = 0, weight = km_weighted(row.weight, 0, 1);
    for (int64_t e = 0; e < row.count; e++) {
        double value = km_entry_value(row, e);
        const vdouble *line = s->table + s->line_of[row.columns[e]] * s->vectors + first;
        own += value * value;
        UNROLLED
        for (int v = 0; v < count; v++)
            products[v] = v_fma_doubles(value - (vdouble){0}, line[v], products[v]);
    }
    *slack = km_product_slack(row.count, own + s->most_own);
    uint64_t lowers = 0;
    UNROLLED
    for (int v = 0; v < count; v++) {
        vdouble distance = own + s->own[first + v] - 2 * products[v], old = nearest - (vdouble){0};
        vulong is_less = (vulong)(distance < old), bits = {0};
        potentials[first + v] +=
            weight * (vdouble)((is_less & (vulong)distance) | (~is_less & (vulong)old));
        for (int l = 0; l < HALF_WIDTH; l++)
            bits[l] = UINT64_C(1) << (v * HALF_WIDTH + l);
        bits &= (vulong)(distance - *slack <= old);
        for (int l = 0; l < HALF_WIDTH; l++)
            lowers |= bits[l];
    }
    return lowers << first * HALF_WIDTH;
}

static void estimate_turn(void *state, const turn *own) {
    sparse_seeder *s = state;
    vdouble potentials[TRIAL_VECTORS] = {0};
    double all_slack = 0;
    for (int64_t i = own->begin * SPAN_ROWS; i < span_end(s->chunk, own->end - 1); i++) {
        km_sparse_row row = trial_row(s, i);
        uint64_t lowers = 0;
        double slack = 0;
        for (int64_t first = 0; first < s->vectors; first += HELD_TRIAL_VECTORS) {
            UNROLLED
            for (int count = 1; count <= HELD_TRIAL_VECTORS; count++)
                if (count == KM_MIN(s->vectors - first, HELD_TRIAL_VECTORS))
                    lowers |= estimate_held(count, s, row, first, s->chunk->nearest[i], potentials,
                                            &slack);
        }
        s->lowers[i] = lowers;
        all_slack += km_weighted(row.weight, 0, slack) + 0x1p-1000;
    }
    km_cpu_lock(own);
    for (int t = 0; t < s->vectors * HALF_WIDTH; t++)
        s->found.potentials[t] += potentials[t / HALF_WIDTH][t % HALF_WIDTH];
    s->found.slack += all_slack;
    km_cpu_unlock(own);
}

static void estimate_trials(sparse_seeder *s, const int64_t *rows, int64_t trials) {
    km_workspace *ws = s->model->ws;
    km_mark mark = km_take_mark(ws);
    int32_t lines = 1;
    for (int64_t t = 0; t < trials; t++) {
        km_sparse_row row = trial_row(s, rows[t]);
        for (int64_t e = 0; e < row.count; e++)
            if (!s->line_of[row.columns[e]])
                s->line_of[row.columns[e]] = lines++;
    }
    s->table = km_alloc(ws, lines * s->vectors * (int64_t)sizeof(vdouble));
    km_fill(ws, s->table, 0, lines * s->vectors * (int64_t)sizeof(vdouble));
    s->most_own = 0;
    for (int64_t t = 0; t < trials && km_ok(ws); t++) {
        km_sparse_row row = trial_row(s, rows[t]);
        double own = 0;
        for (int64_t e = 0; e < row.count; e++) {
            double value = km_entry_value(row, e);
            ((double *)(s->table + s->line_of[row.columns[e]] * s->vectors))[t] = value;
            own += value * value;
        }
        s->own[t / HALF_WIDTH][t % HALF_WIDTH] = own;
        s->most_own = KM_MAX(s->most_own, own);
    }
    s->found = (estimates){.slack = 0};
    km_cpu_share(ws, seeding_pass(s, s->vectors), estimate_turn, s);
    for (int64_t t = 0; t < trials; t++) {
        km_sparse_row row = trial_row(s, rows[t]);
        for (int64_t e = 0; e < row.count; e++)
            s->line_of[row.columns[e]] = 0;
    }
    km_release(ws, mark);
}

/* Beside the rows' slack, an estimate has the rounding of n terms, whose sum is within `total`. */
static int winner_of(sparse_seeder *s, const int64_t *rows, int64_t trials, double total) {
    const double *estimated = s->found.potentials;
    double doubt = 2 * s->found.slack + (double)(s->chunk->n + 8) * 0x1p-51 * total;
    int best = 0, contenders = 0;
    for (int t = 1; t < trials; t++)
        best = estimated[t] < estimated[best] ? t : best;
    double bar = estimated[best] + 2 * doubt;
    for (int t = 0; t < trials; t++)
        contenders += estimated[t] <= bar;

    km_exact least = {{0}};
    for (int t = 0, tried = 0; t < trials && contenders > 1; t++) {
        km_exact potential = {{0}};
        if (estimated[t] > bar)
            continue;
        try_exactly(s, t, rows[t], &potential);
        if (!tried++ || km_exact_compare(&potential, &least) < 0) {
            least = potential;
            best = t;
        }
    }
    return best;
}

static sparse_seeder *new_sparse_seeder(const km_model *model, const km_chunk *chunk,
                                        int64_t trials) {
    km_workspace *ws = model->ws;
    int64_t span_bytes = (span_count(chunk) + 1) * (int64_t)sizeof(km_exact);
    sparse_seeder *s = km_alloc(ws, sizeof *s);
    if (!s)
        return NULL;
    *s = (sparse_seeder){model,
                         chunk,
                         km_alloc_host(ws, span_bytes),
                         km_alloc_host(ws, span_bytes),
                         km_alloc(ws, chunk->n * (int64_t)sizeof *s->lowers),
                         .line_of = km_alloc_host(ws, model->d * (int64_t)sizeof *s->line_of),
                         .vectors = km_ceil_div(trials, HALF_WIDTH)};
    km_fill(ws, s->lowers, 0xff, chunk->n * (int64_t)sizeof *s->lowers);
    km_fill(ws, model->centroids, 0, model->d * km_type_bytes(model->type));
    return km_ok(ws) ? s : NULL;
}

static int64_t seed_sparse(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                           int64_t steps, int64_t *picks) {
    if (!chunk->cache)
        chunk->cache = new_sparse_seeder(model, chunk, trials);
    sparse_seeder *s = chunk->cache;
    int64_t step = 0, spans = span_count(chunk), rows[KM_MAX_TRIALS] = {0};
    for (; s && step < steps; step++) {
        try_exactly(s, s->winner, picks[step], NULL);
        km_cpu_sum_prefixes(s->spans, spans, s->prefix);
        km_exact total = carried(s->prefix[spans]);
        if (!km_ok(model->ws) || km_exact_length(&total) == 0)
            break;
        for (int64_t t = 0; t < trials; t++) {
            km_exact target = km_exact_fraction(&total, draws[step * trials + t]);
            rows[t] = km_cpu_locate_row(chunk, s->prefix, &target);
        }
        estimate_trials(s, rows, trials);
        s->has_spans = true;
        s->winner = winner_of(s, rows, trials, km_exact_round(&total));
        picks[step + 1] = rows[s->winner];
    }
    return step;
}

void sparse_seeding_stages(km_stages *stages) {
    stages->seed = seed_sparse;
}
