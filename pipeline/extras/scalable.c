/* Each round takes every row with a probability in proportion to weight * D(x)^2, about
 * 2k rows in all. Then k-means++ picks k of these candidates, each weighted by the points that are
 * nearest to it. */
#include "pipeline/extras/scalable.h"

#include "pipeline/extras/gather.h"
#include "pipeline/extras/kmeanspp.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/subset.h"
#include "pipeline/extras/tally.h"
#include "pipeline/score.h"

enum { ROUNDS = 5, OVERSAMPLING = 2 };

/* A round keeps at most this many, which is far more than chance brings. */
static int64_t most_in_a_round(int64_t k) {
    return OVERSAMPLING * k + k / 2 + 64;
}

int64_t km_scalable_candidates(int64_t k) {
    return 1 + ROUNDS * most_in_a_round(k);
}

/* Labels every point by the candidates, and returns the potential. */
static double score(km_data *data, const int64_t *candidates, int64_t count) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    void *centres = km_alloc(ws, count * km_bytes_a_centroid(data));
    km_rows_to_device(data, candidates, count, centres);
    km_exact potential = km_score(data, centres, count);
    km_release(ws, mark);
    return km_exact_round(&potential);
}

static int64_t collect(km_data *data, int64_t k, int64_t *candidates) {
    km_job *job = data->job;
    km_kmeanspp(data, 1, candidates);
    int64_t count = 1;
    double potential = score(data, candidates, count);
    for (int round = 0; round < ROUNDS && potential > 0 && km_ok(job->ws); round++) {
        km_ranking lottery = {KM_BY_WINNING_DRAW,
                              km_draw_key(job->options.seed, KM_DRAW_SCALABLE, job->restart, round),
                              potential / (double)(OVERSAMPLING * k)};
        count += km_select_rows(data, &lottery, most_in_a_round(k), candidates + count);
        potential = score(data, candidates, count);
        km_report_progress(job, KM_PHASE_SEED, round + 1, ROUNDS);
    }
    return count;
}

/* False when the candidates hold fewer than k distinct points. */
static bool reduce(km_data *data, const int64_t *candidates, int64_t count, int64_t k,
                   int64_t *rows) {
    km_workspace *ws = data->job->ws;
    double *weights = km_alloc_host(ws, count * (int64_t)sizeof(double));
    km_tally(data, KM_TALLY_WEIGHT, NULL, count, weights);
    for (int64_t c = 0; c < count && km_ok(ws); c++)
        weights[c] = fmin(weights[c], KM_MAX_WEIGHT);

    km_job alone = km_job_alone(data->job);
    alone.options.progress = NULL;
    km_data few;
    if (!km_open_subset(&few, &alone, data, candidates, count, weights, (km_demand){0}) ||
        few.weights.positive < k)
        return false;
    km_kmeanspp(&few, k, rows);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        rows[c] = candidates[rows[c]];
    return true;
}

void km_scalable(km_data *data, int64_t k, int64_t *rows) {
    km_job *job = data->job;
    km_mark mark = km_take_mark(job->ws);

    job->charged_phase = &job->report->seed_ms;
    int64_t *candidates =
        km_alloc_host(job->ws, km_scalable_candidates(k) * (int64_t)sizeof(int64_t));
    bool seeded = candidates && reduce(data, candidates, collect(data, k, candidates), k, rows);
    job->charged_phase = NULL;

    km_release(job->ws, mark);
    if (!seeded)
        km_kmeanspp(data, k, rows);
}
