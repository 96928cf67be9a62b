/* Every rank gathers all the points on its host, and solves the same problem. */
#include "pipeline/extras/optimum.h"

#include "core/extras/line.h"
#include "core/extras/rules.h"
#include "core/team.h"
#include "pipeline/extras/gather.h"

#define MOST_UNASKED_WORK 0x1p24 /* n k: 64 MB of cuts */

enum { SLAB_ROWS = 1 << 16, PIECE_VALUES = 1 << 10 };

/* Why there is no optimum to find, or null. */
static const char *obstacle(const km_options *options, int64_t n, int64_t d) {
    if (d != 1)
        return "points with one coordinate";
    if (options->metric != KM_METRIC_EUCLIDEAN)
        return "the Euclidean metric";
    if (options->init == KM_INIT_GIVEN || !options->max_iter)
        return "a fit with no given start, and a max_iter over 0";
    return n > KM_MOST_LINE_POINTS ? "at most 2^30 points" : NULL;
}

bool km_finds_optimum(const km_options *o, int64_t n, int64_t d, int64_t k) {
    bool by_default = o->algorithm == KM_ALGORITHM_AUTO && !km_asks_for_lloyd(o) &&
                      (double)n * (double)k <= MOST_UNASKED_WORK;
    return (by_default || o->algorithm == KM_ALGORITHM_OPTIMAL) && !obstacle(o, n, d);
}

static void gather_points(km_data *data, km_pair *points) {
    km_workspace *ws = data->job->ws;
    for (int64_t first = 0; first < data->total && !km_interrupted(ws); first += SLAB_ROWS) {
        km_mark mark = km_take_mark(ws);
        int64_t count = KM_MIN(SLAB_ROWS, data->total - first);
        int64_t *rows = km_alloc_host(ws, count * (int64_t)sizeof *rows);
        for (int64_t i = 0; rows && i < count; i++)
            rows[i] = first + i;
        km_rows slab = km_gather_rows(data, rows, count);
        for (int64_t i = 0; i < count && km_ok(ws); i++)
            points[first + i] = km_line_point(km_coordinate(km_point_at(&slab, i), 0),
                                              km_weighted(slab.weights, i, 1));
        km_release(ws, mark);
    }
}

typedef struct merging {
    km_pair *from, *to;
    int64_t n, run, piece_size;
} merging;

static void merge_runs(void *state, int64_t piece, int member) {
    const merging *all = state;
    const km_pair *from = all->from;
    int64_t stop = KM_MIN((piece + 1) * all->piece_size, all->n);
    (void)member;
    for (int64_t at = piece * all->piece_size; at < stop;) {
        int64_t middle = KM_MIN(at + all->run, stop), end = KM_MIN(middle + all->run, stop);
        for (int64_t a = at, b = middle; at < end; at++) {
            bool takes_b = a == middle || (b < end && km_precedes(from[b], from[a]));
            all->to[at] = from[takes_b ? b++ : a++];
        }
    }
}

/* A merge sort, which may leave `points` and `distinct` swapped. */
static void sort_points(km_workspace *ws, km_line *line, int64_t n) {
    for (int64_t run = 1; run < n && !km_interrupted(ws); run *= 2) {
        merging all = {line->points, line->distinct, n, run, KM_MAX(2 * run, PIECE_VALUES)};
        km_team_run(ws->threads, km_ceil_div(n, all.piece_size), merge_runs, &all);
        line->points = all.to;
        line->distinct = all.from;
    }
}

typedef struct sweeping {
    const km_line *line;
    km_sweep sweep;
    int64_t each; /* prefixes in a piece */
} sweeping;

static void solve_prefixes(void *state, int64_t piece, int member) {
    const sweeping *all = state;
    int64_t stop = KM_MIN((piece + 1) * all->each, all->sweep.prefixes);
    (void)member;
    for (int64_t at = piece * all->each; at < stop; at++)
        km_solve_prefix(all->line, all->sweep, (int)at);
}

static void add_cluster(km_workspace *ws, const km_line *line, int m, int c) {
    sweeping all = {line, km_first_sweep(line, m, c), 0};
    for (; all.sweep.step && !km_interrupted(ws); all.sweep = km_next_sweep(all.sweep)) {
        all.each = km_ceil_div(PIECE_VALUES, all.sweep.step);
        km_team_run(ws->threads, km_ceil_div(all.sweep.prefixes, all.each), solve_prefixes, &all);
    }
}

static void solve(km_data *data, km_line *line, double *centres) {
    km_job *job = data->job;
    gather_points(data, line->points);
    sort_points(job->ws, line, data->total);
    if (!km_ok(job->ws))
        return;
    int m = km_survey_line(line, (int)data->weights.positive), clusters = KM_MIN(line->k, m);
    for (int c = 0; c < clusters && km_ok(job->ws); c++) {
        add_cluster(job->ws, line, m, c);
        km_report_progress(job, KM_PHASE_SEED, c + 1, clusters);
    }
    if (km_ok(job->ws))
        km_line_centres(line, m, centres);
}

bool km_try_optimum(km_data *data, int64_t k, void *centroids) {
    km_job *job = data->job;
    km_workspace *ws = job->ws;
    if (!km_finds_optimum(&job->options, data->total, data->points.d, k)) {
        if (job->options.algorithm == KM_ALGORITHM_OPTIMAL)
            km_fail(ws, KM_ERROR_ARGUMENT, "the optimal algorithm is only for %s",
                    obstacle(&job->options, data->total, data->points.d));
        return !km_ok(ws);
    }
    km_mark mark = km_take_mark(ws);
    km_line line = {.type = km_real_type(data->points.type), .weighted = data->points.weights};
    km_room counted = {0};
    km_lay_out_line(&line, &counted, data->total, (int)k);
    km_room room = {.far = km_alloc_host(ws, counted.far_bytes)};
    km_lay_out_line(&line, &room, data->total, (int)k);
    double *centres = km_alloc_host(ws, k * (int64_t)sizeof *centres);
    void *stored = km_alloc_host(ws, k * km_bytes_a_centroid(data));
    if (km_ok(ws))
        solve(data, &line, centres);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        km_store(line.type, stored, c, centres[c]);
    km_copy(ws, centroids, stored, k * km_bytes_a_centroid(data));
    km_release(ws, mark);

    km_lap(job, &job->report->loop_ms);
    job->report->algorithm = KM_ALGORITHM_OPTIMAL;
    job->report->iterations = job->report->converged = 1;
    return true;
}
