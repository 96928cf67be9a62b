/* Column means and variances from exact sums, on the host. */
#include "pipeline/extras/tasks.h"

#include "core/mean.h"
#include "core/team.h"
#include "pipeline/open.h"

enum { BAND = 64 }; /* columns at a time, so that a thread's sums stay small */

/* A chunk's rows, in one part for each thread. */
typedef struct pass {
    km_rows rows;
    int64_t n, parts;
    km_layout layout;
    int64_t *sums, room; /* [parts][room] */
    const double *means;
    int64_t column, width;
    km_exact *squares; /* [parts][BAND] */
} pass;

static void run_pass(km_data *data, pass *p, km_piece_fn *add) {
    for (km_chunk *c = km_first_chunk(data, KM_READS_ROWS); c; c = km_next_chunk(data)) {
        p->rows = c->rows;
        p->n = c->n;
        km_team_run(data->job->ws->threads, p->parts, add, p);
    }
}

static void add_points(void *state, int64_t part, int member) {
    const pass *p = state;
    (void)member;
    for (int64_t i = p->n * part / p->parts; i < p->n * (part + 1) / p->parts; i++)
        km_add_point(&p->layout, km_point_at(&p->rows, i), 1, p->sums + part * p->room);
}

static void find_means(km_data *data, pass *p, double *means) {
    km_workspace *ws = data->job->ws;
    p->layout = km_data_layout(data);
    p->room = km_ceil_div(p->layout.entries, 16) * 16; /* no two threads on one cache line */
    p->sums = km_alloc_host(ws, p->parts * p->room * (int64_t)sizeof(int64_t));
    if (!p->sums)
        return;
    run_pass(data, p, add_points);
    for (int64_t e = p->room; e < p->parts * p->room; e++)
        p->sums[e % p->room] += p->sums[e];
    km_allreduce(data->job, p->sums, p->layout.entries);
    for (int j = 0; j < p->layout.d && km_ok(ws); j++)
        means[j] = km_mean(&p->layout, KM_FLOAT64, p->sums, j);
}

static void add_squares(void *state, int64_t part, int member) {
    const pass *p = state;
    km_exact *sums = p->squares + part * BAND;
    (void)member;
    int64_t first = p->n * part / p->parts;
    for (int64_t i = first; i < p->n * (part + 1) / p->parts; i++) {
        km_point point = km_point_at(&p->rows, i);
        for (int64_t j = 0; j < p->width; j++) {
            double value = km_coordinate(point, p->column + j);
            km_exact_add(&sums[j], km_squared_difference(value, p->means[p->column + j]));
            if (i == first) /* a chunk is short enough for one carry */
                km_exact_carry(&sums[j]);
        }
    }
}

static void find_variances(km_data *data, pass *p, double *variances) {
    km_workspace *ws = data->job->ws;
    int64_t bytes = (p->parts + 1) * BAND * (int64_t)sizeof(km_exact);
    km_exact *totals = km_alloc_host(ws, bytes);
    for (p->column = 0; p->column < data->points.d && !km_interrupted(ws); p->column += BAND) {
        p->width = KM_MIN(BAND, data->points.d - p->column);
        p->squares = (km_exact *)memset(totals, 0, (size_t)bytes) + BAND;
        run_pass(data, p, add_squares);
        for (int64_t e = 0; e < p->parts * BAND; e++)
            km_exact_merge(&totals[e % BAND], &p->squares[e]);
        km_allreduce_exact(data->job, totals, p->width);
        for (int64_t j = 0; j < p->width; j++)
            variances[p->column + j] = km_exact_round(&totals[j]) / (double)data->total;
    }
}

void km_task_moments(km_job *job, const km_request *request) {
    km_points points = request->points;
    points.weights = NULL;
    km_data data;
    if (!km_data_open(&data, job, &points, (km_demand){0}))
        return;
    if (data.total == 0)
        km_fail(job->ws, KM_ERROR_TOO_FEW, "there are no points to take the mean of");
    pass p = {.parts = job->ws->threads, .means = request->means};
    find_means(&data, &p, request->means);
    find_variances(&data, &p, request->variances);
    km_lap(job, &job->report->prepare_ms);
}
