#include "ops/cpu/seeding/trials.h"

#include "ops/cpu/filter/sweep.h"
#include "ops/cpu/vector/distance.h"

km_needs trials_needs(const km_model *model, int64_t count) {
    int64_t fixed = per_thread_bytes(model->ws, reading_room_bytes(model)) + count * 4;
    return (km_needs){fixed + (model->d <= MOST_FILTERED_D ? panel_bytes(model, count) : 0),
                      km_ceil_div(count * 4, TILE_ROWS)};
}

trial_set alloc_trials(const km_model *model, const km_chunk *chunk, int64_t count) {
    trial_set set = {model, chunk, count, .tiles = km_ceil_div(chunk->n, TILE_ROWS)};
    set.reading_rooms = alloc_reading_rooms(model);
    reader r = trial_reader(&set, 0);
    if (model->d <= MOST_FILTERED_D)
        set.panel = alloc_panel(model, count, &r, chunk->n);
    set.rows = km_alloc(model->ws, count * set.tiles * 4);
    return set;
}

/* Heavy tails make the trials wild. Rows within the first bound are so much shorter that a wild
 * trial's score is at least the second. Longer rows are always listed. */
#define MOST_SIFTED_SQUARE (MOST_SQUARE / 16)
#define LEAST_WILD_SCORE (MOST_SQUARE / 4)

/* One span on its way through the filter. */
typedef struct trial_sieve {
    tile_floats threshold, weight;
    uint32_t listed, *rows; /* the tile's own rows, and its place in the first trial's list */
    int64_t tiles;
    vfloat *gain; /* [count] */
} trial_sieve;

KM_FN void sift_trial(void *state, int64_t t, int32_t label, const tile_floats score) {
    (void)label;
    trial_sieve *s = state;
    s->rows[t * s->tiles] = candidate_rows(score, s->threshold) & s->listed;
    vfloat gain = s->gain[t];
    EACH_VECTOR gain = v_fma(v_max(v_all(0), s->threshold[v] - score[v]), s->weight[v], gain);
    s->gain[t] = gain;
}

/* A row gains at most its weight times what its score falls short of its threshold. The lanes past
 * the chunk's end have a D(x)^2 of 0, and can only raise that bound. */
KM_FN void set_thresholds(trial_sieve *s, const km_chunk *chunk, const packed_tile *tile, int64_t d,
                          int64_t first, int64_t count) {
    s->listed = first_lanes(count);
    EACH_VECTOR {
        int64_t at = first + v * WIDTH, left = count - v * WIDTH;
        vfloat nearest = v_load_narrowed(chunk->nearest, at, left) * (1 + 0x1p-21F);
        vfloat threshold = nearest - tile->square[v] * (1 - sum_error(d)) + 4 * LEAST_SQUARE;
        s->threshold[v] =
            v_select(tile->square[v] <= MOST_SIFTED_SQUARE, threshold, v_all(INFINITY));
        if (chunk->rows.weights)
            s->weight[v] = v_load_narrowed(chunk->rows.weights, at, left) + FLT_MIN;
    }
}

static void sift_span(const trial_set *set, const reader *r, int64_t span, double *most_gain) {
    const km_chunk *chunk = set->chunk;
    const panel p = set->panel;
    const packed_copy copy = set->copy;
    vfloat gain[KM_MAX_TRIALS];
    memset(gain, 0, (size_t)set->count * sizeof(vfloat));
    trial_sieve s = {.tiles = set->tiles, .gain = gain};
    EACH_VECTOR s.weight[v] = v_all(1);
    for (int64_t first = span * SPAN_ROWS; first < span_end(chunk, span); first += TILE_ROWS) {
        filter_input in = copied_input(&copy, &set->panel, r, first, chunk->n);
        if (first + TILE_ROWS <= chunk->n)
            set_thresholds(&s, chunk, in.packed, p.d, first, TILE_ROWS);
        else
            set_thresholds(&s, chunk, in.packed, p.d, first, chunk->n - first);
        s.rows = set->rows + first / TILE_ROWS;
        sweep(PRODUCT_FILTER, &p, in, sift_trial, &s);
    }
    /* The two constants cover the rounding and the underflow of these sums. */
    for (int64_t t = 0; t < set->count; t++) {
        double sum = 0x1p-130;
        for (int l = 0; l < WIDTH; l++)
            sum += gain[t][l];
        most_gain[t] += sum * (1 + 0x1p-14);
    }
}

static void list_every_row(trial_set *set) {
    for (int64_t t = 0; t < set->count; t++) {
        for (int64_t tile = 0; tile < set->tiles; tile++)
            set->rows[t * set->tiles + tile] =
                first_lanes(KM_MIN(set->chunk->n - tile * TILE_ROWS, TILE_ROWS));
        set->most_gain[t] = INFINITY;
    }
}

static void sift_turn(void *state, const turn *own) {
    trial_set *set = state;
    reader r = trial_reader(set, own->member);
    double most_gain[KM_MAX_TRIALS] = {0};
    for (int64_t span = own->begin; span < own->end; span++)
        sift_span(set, &r, span, most_gain);
    km_cpu_lock(own);
    for (int64_t t = 0; t < set->count; t++)
        set->most_gain[t] += most_gain[t];
    km_cpu_unlock(own);
}

void sift_trials(trial_set *set, const void *centres) {
    set->centres = centres;
    if (set->model->d > MOST_FILTERED_D) {
        list_every_row(set);
        return;
    }
    set_panel(&set->panel, set->model, centres);
    for (int64_t t = 0; t < set->count && km_ok(set->model->ws); t++)
        if (set->panel.square[t] == -INFINITY)
            set->panel.square[t] = LEAST_WILD_SCORE;
    memset(set->most_gain, 0, sizeof set->most_gain);
    km_cpu_share(set->model->ws, span_pass(set->chunk, set->model->d + ROW_OVERHEAD), sift_turn,
                 set);
    set->copy.filled = true;
}

int list_rows(const trial_set *set, int64_t t, int64_t span, int32_t row[SPAN_ROWS]) {
    int count = 0;
    int64_t end = span_end(set->chunk, span);
    for (int64_t first = span * SPAN_ROWS; first < end; first += TILE_ROWS)
        for (uint32_t rows = set->rows[t * set->tiles + first / TILE_ROWS]; rows;)
            row[count++] = (int32_t)first + take_lane(&rows);
    return count;
}

KM_FN void try_rows(const trial_set *set, const reader *r, int64_t t, int64_t span, km_exact *sum,
                    double *lowered) {
    const km_chunk chunk = *set->chunk;
    const void *centre = km_centroid(set->model, set->centres, t);
    int32_t row[SPAN_ROWS];
    int count = list_rows(set, t, span, row);
    int ahead = ROWS_AHEAD + (reads_in_batches(r) ? BATCH_ROWS : 0);
    km_exact before = {{0}};
    for (int at = 0, fetched = 0; at < count; at++) {
        for (; fetched < KM_MIN(at + ahead, count); fetched++) {
            prefetch_row(r, row[fetched]);
            prefetch_weight(r, row[fetched]);
            __builtin_prefetch(&chunk.nearest[row[fetched]]);
        }
        int64_t i = row[at];
        double distance = exact_distance(r->type, read_listed(r, row, count, at), centre, r->d);
        double nearest = KM_MIN(distance, chunk.nearest[i]);
        if (set->copies) {
            add_times(&before, chunk.nearest[i], set->copies[i]);
            add_times(sum, nearest, set->copies[i]);
        } else {
            km_exact_add(&before, km_weighted(chunk.rows.weights, i, chunk.nearest[i]));
            km_exact_add(sum, km_weighted(chunk.rows.weights, i, nearest));
        }
        if (lowered)
            lowered[i] = nearest;
    }
    take_cells(sum, &before);
}

void try_span(const trial_set *set, const reader *r, int64_t t, int64_t span, km_exact *sum,
              double *lowered) {
    const reader dense = as_dense(*r);
    if (is_dense(r))
        try_rows(set, &dense, t, span, sum, lowered);
    else
        try_rows(set, r, t, span, sum, lowered);
}
