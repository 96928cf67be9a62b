#include "pipeline/extras/grow/grow.h"

#include "pipeline/extras/exchange.h"
#include "pipeline/extras/grow/schedule.h"
#include "pipeline/extras/grow/splits.h"
#include "pipeline/extras/grow/start.h"

/* In squared steps. Rounding adds 1/12 in each column to a row's error. */
#define LEAST_ERROR_A_COLUMN 4.0
#define LEAST_ERROR 256.0

/* Shares of the error. */
#define MOST_CUT_OFF 0x1p-9
#define WIDE_MARGINS 1.5
#define MOST_EXCESS 0x1p-8
#define SAVING_TO_REPEAT 0x1p-8

enum {
    MOST_STALLS = 16, /* steps that split fewer buds than they might */
    MOST_REPEATS = 64,
    BUDS_A_MOVE = 16
};

typedef struct grower {
    km_data *data;
    const km_grow_stages *stages;
    km_model model;
    km_growth growth;
    km_planner planner;
    km_exchange sums, tallies;
    km_codes codes; /* of one chunk; where there are more, every pass makes them anew */
    km_cutoff cutoff;

    /* On the device. */
    km_cutoff *counted_cutoff;
    km_worth *worths;
    km_split *splits;

    int64_t steps;
    double fall;           /* the share of the error that the last doubling took */
    double error, margins; /* over all buds, after the last step */
} grower;

km_needs km_growing_needs(const km_data *data, int64_t k) {
    int64_t width = km_code_width(data->points.d), word = sizeof(int32_t);
    int64_t bud = 3 * width + 2 * width * (int64_t)sizeof(int64_t) + sizeof(km_bud) +
                  sizeof(km_bud_tally) + sizeof(km_worth) + sizeof(km_split) +
                  km_schedule_for(&data->job->options, data->total, k).most_buckets * word;
    km_needs engine = data->job->stages.grow->needs(data->job->ws, k, width);
    return (km_needs){k * bud + engine.fixed, width + 2 * word + engine.each_row};
}

static void *alloc_cleared(km_workspace *ws, int64_t bytes) {
    void *memory = km_alloc(ws, bytes);
    km_fill(ws, memory, 0, bytes);
    return memory;
}

static void allocate(grower *g, int64_t most_buckets) {
    km_workspace *ws = g->model.ws;
    km_growth *growth = &g->growth;
    int64_t k = g->model.k, width = growth->width;
    growth->centroids = alloc_cleared(ws, k * width);
    growth->means = alloc_cleared(ws, k * width);
    growth->axes = alloc_cleared(ws, k * width);
    growth->buds = km_alloc(ws, k * (int64_t)sizeof(km_bud));
    growth->lists = km_alloc(ws, k * most_buckets * (int64_t)sizeof(int32_t));
    growth->sums = alloc_cleared(ws, k * 2 * width * (int64_t)sizeof(int64_t));
    growth->tallies = alloc_cleared(ws, k * (int64_t)sizeof(km_bud_tally));
    g->counted_cutoff = alloc_cleared(ws, sizeof(km_cutoff));
    g->worths = km_alloc(ws, k * (int64_t)sizeof(km_worth));
    g->splits = km_alloc(ws, k * (int64_t)sizeof(km_split));
    g->planner = km_new_planner(ws, k);
    g->sums = (km_exchange){.lines = 2 * k, .entries = width};
    g->tallies = (km_exchange){.lines = k, .entries = sizeof(km_bud_tally) / sizeof(int64_t)};
}

static void allocate_codes(grower *g) {
    const km_data *data = g->data;
    g->codes.values = km_alloc(g->model.ws, data->chunk_rows * g->growth.width);
    g->codes.squares = km_alloc(g->model.ws, data->chunk_rows * (int64_t)sizeof(int32_t));
    if (data->points.weights)
        g->codes.copies = km_alloc(g->model.ws, data->chunk_rows * (int64_t)sizeof(int32_t));
}

static void pass_over_rows(grower *g) {
    km_data *data = g->data;
    bool encodes = data->chunk_count > 1 || g->steps == 1;
    int touches = (encodes ? KM_READS_ROWS : 0) | KM_READS(KM_LABELS) | KM_WRITES(KM_LABELS);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data)) {
        if (encodes)
            g->stages->encode(&g->model, &g->growth.grid, chunk, &g->codes, g->counted_cutoff);
        if (km_ok(g->model.ws))
            g->stages->step(&g->model, &g->growth, chunk, &g->codes);
    }
    if (g->steps == 1) {
        km_fetch(g->model.ws, &g->cutoff, g->counted_cutoff, sizeof g->cutoff);
        km_allreduce(data->job, (int64_t *)&g->cutoff, sizeof g->cutoff / sizeof(int64_t));
    }
}

static double copies_in_all(const km_data *data) {
    return data->points.weights ? KM_ALL_COPIES : (double)data->total;
}

/* The cap on a cluster's size, in mean sizes. */
static double cap_share(const grower *g) {
    int64_t cap = g->data->job->options.max_size;
    return cap ? (double)cap * (double)g->model.k / (double)g->data->total : INFINITY;
}

static bool is_resolved(const grower *g) {
    return g->error >= copies_in_all(g->data) *
                           fmax(LEAST_ERROR_A_COLUMN * (double)g->model.d, LEAST_ERROR) &&
           (double)g->cutoff.squares <= g->error * MOST_CUT_OFF && !g->cutoff.far_rows;
}

/* False once the codes prove too coarse for the rows, and on failure. */
static bool take_step(grower *g, km_pace pace) {
    km_job *job = g->data->job;
    km_workspace *ws = job->ws;
    km_growth *growth = &g->growth;
    growth->buckets = pace.buckets;
    growth->overshoot = pace.overshoot;
    growth->restlessness = pace.restlessness;
    growth->heat = pace.heat * fmin(g->margins, g->error / 3) / copies_in_all(g->data);
    growth->key = km_draw_key(job->options.seed, KM_DRAW_GROW, job->restart, ++g->steps);
    km_fill(ws, growth->sums, 0, growth->k * 2 * growth->width * (int64_t)sizeof(int64_t));
    km_fill(ws, growth->tallies, 0, growth->k * (int64_t)sizeof(km_bud_tally));
    if (km_ok(ws))
        g->stages->link(&g->model, growth);
    pass_over_rows(g);
    if (job->options.ranks > 1) {
        km_exchange_sums(job, &g->sums, growth->sums, growth->sums);
        km_exchange_sums(job, &g->tallies, (int64_t *)growth->tallies, (int64_t *)growth->tallies);
    }
    if (km_ok(ws))
        g->stages->update(&g->model, growth, g->worths);
    km_fetch(ws, g->planner.worths, g->worths, growth->k * (int64_t)sizeof(km_worth));
    growth->labels = growth->k;
    g->error = g->margins = 0;
    for (int64_t c = 0; c < growth->k && km_ok(ws); c++) {
        g->error += g->planner.worths[c].error;
        g->margins += g->planner.worths[c].cost;
    }
    return km_ok(ws) && is_resolved(g);
}

static void split_buds(grower *g, int64_t room, int64_t moves) {
    km_planner *planner = &g->planner;
    planner->roomy = copies_in_all(g->data) * cap_share(g) / (double)(g->growth.k + room);
    km_plan_splits(planner, g->growth.k, g->steps, room, moves);
    km_copy(g->model.ws, g->splits, planner->splits, planner->count * (int64_t)sizeof(km_split));
    if (planner->count && km_ok(g->model.ws))
        g->stages->split(&g->model, &g->growth, g->splits, planner->count);
    g->growth.k += planner->added;
}

static bool reach_k(grower *g, const km_schedule *schedule) {
    int64_t k = g->model.k, stalls = 0;
    for (double before = INFINITY; g->growth.k < k; before = g->error) {
        if (stalls == MOST_STALLS || !take_step(g, km_growing_pace(schedule, g->growth.k)))
            return false;
        g->fall = 1 - g->error / before;
        int64_t room = KM_MIN(k - g->growth.k, g->growth.k);
        split_buds(g, room, 0);
        stalls += g->planner.added < room;
        km_report_progress(g->data->job, KM_PHASE_SEED, g->growth.k, k);
    }
    return true;
}

/* A step is taken again while moves save much, as they do where clusters lie far apart, and the
 * last one while any bud moves. */
static int64_t settle(grower *g, const km_schedule *schedule) {
    km_job *job = g->data->job;
    int64_t most = KM_MIN(job->options.max_iter, schedule->steps + MOST_REPEATS), taken = 0;
    for (int64_t step = 0; step < schedule->steps;) {
        km_pace pace = km_settling_pace(schedule, step, g->fall);
        double before = g->error;
        if (!take_step(g, pace))
            return 0;
        bool is_last = step + 1 == schedule->steps,
             may_repeat = ++taken + schedule->steps - step <= most;
        g->planner.least_saving = pace.least_saving * g->error / (double)g->model.k;
        if (!is_last || may_repeat)
            split_buds(g, 0, km_ceil_div(g->model.k, BUDS_A_MOVE));
        bool repeats =
            is_last ? g->planner.count > 0
                    : fmin(g->planner.saved, before - g->error) > g->error * SAVING_TO_REPEAT;
        step += !(repeats && may_repeat);
        km_report_progress(job, KM_PHASE_LLOYD, taken, most);
    }
    return taken;
}

/* Whether the rows lie in groups far apart, of which some buds are left with several. No split or
 * move of one bud sorts those out as well as k-means++ does. */
static bool is_lumpy(const grower *g) {
    double mean = g->error / copies_in_all(g->data), excess = 0;
    for (const km_worth *bud = g->planner.worths; bud < g->planner.worths + g->model.k; bud++)
        excess += fmax(bud->error - 2 * mean * bud->copies, 0);
    return g->margins > g->error * WIDE_MARGINS && excess > g->error * MOST_EXCESS;
}

int64_t km_grow(km_data *data, int64_t k, void *centroids) {
    km_job *job = data->job;
    km_mark mark = km_take_mark(job->ws);
    km_schedule schedule = km_schedule_for(&job->options, data->total, k);
    grower g = {.data = data, .stages = job->stages.grow, .model = km_new_model(data, k)};
    g.model.spherical = job->options.metric == KM_METRIC_COSINE;
    g.growth = (km_growth){.width = km_code_width(g.model.d), .k = schedule.first_buds};
    g.growth.row_copies = copies_in_all(data) / (double)data->weights.positive;
    allocate(&g, schedule.most_buckets);
    km_start_growth(data, &g.growth);
    allocate_codes(&g);
    bool has_k = reach_k(&g, &schedule);
    km_lap(job, &job->report->seed_ms);

    int64_t steps = has_k ? settle(&g, &schedule) : 0;
    steps = steps && km_ok(job->ws) && !is_lumpy(&g) ? steps : 0;
    if (steps)
        g.stages->decode(&g.model, &g.growth, centroids);
    km_release(job->ws, mark);
    km_lap(job, &job->report->loop_ms);
    return km_ok(job->ws) ? steps : 0;
}
