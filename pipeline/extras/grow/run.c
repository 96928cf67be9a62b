#include "pipeline/extras/grow/run.h"

#include "pipeline/extras/breathing.h"
#include "pipeline/extras/grow/grow.h"
#include "pipeline/extras/grow/schedule.h"
#include "pipeline/score.h"

enum { MOST_REFILLS = 8 };

static bool grows(const km_data *data, int64_t k) {
    return km_grows(&data->job->options, data->total, data->points.d, k);
}

km_needs km_needs_with_growing(const km_data *data, int64_t k, km_needs engine) {
    if (!k || !grows(data, k))
        return engine;
    km_needs own = km_growing_needs(data, k);
    return (km_needs){KM_MAX(own.fixed, engine.fixed), KM_MAX(own.each_row, engine.each_row)};
}

static bool has_empty_cluster(km_data *data, int64_t k) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    int64_t *sizes = km_alloc_host(ws, k * (int64_t)sizeof *sizes), c = 0;
    km_count_rows(data, k, sizes);
    while (km_ok(ws) && c < k && sizes[c])
        c++;
    km_release(ws, mark);
    return km_ok(ws) && c < k;
}

/* Exact labels may leave a cluster empty, which an iteration of Lloyd's refills. */
static km_exact score_and_refill(km_data *data, void *centroids, int64_t k) {
    km_options *options = &data->job->options;
    km_exact inertia = km_score(data, centroids, k);
    int64_t max_iter = options->max_iter;
    options->max_iter = 1;
    for (int left = MOST_REFILLS; left && has_empty_cluster(data, k); left--)
        inertia = km_lloyd(data, centroids, k, &(km_rule){KM_STOP_DISTANCE, 0, true, 0}).inertia;
    options->max_iter = max_iter;
    return inertia;
}

km_outcome km_try_growing(km_data *data, void *centroids, int64_t k) {
    const km_job *job = data->job;
    km_outcome outcome = {.run.converged = true};
    if (!grows(data, k) || !(outcome.run.iterations = km_grow(data, k, centroids)))
        return outcome;
    if (km_needs_labels(&job->options) || job->options.n_init > 1 || km_refines(data, k, false))
        outcome.inertia = score_and_refill(data, centroids, k);
    return outcome;
}
