#include "pipeline/extras/grow/run.h"

#include "pipeline/extras/breathing.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/grow/grow.h"
#include "pipeline/extras/grow/schedule.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/sparse/surplus.h"
#include "pipeline/score.h"

enum { MOST_REFILLS = 8 };

static bool grows(const km_data *data, int64_t k) {
    return !data->sparse && km_grows(&data->job->options, data->total, data->points.d, k);
}

km_needs km_needs_with_growing(const km_data *data, int64_t k, km_needs engine) {
    engine.fixed += km_surplus_bytes(data, k);
    if (!k || !grows(data, k))
        return engine;
    km_needs own = km_growing_needs(data, k);
    return (km_needs){KM_MAX(own.fixed, engine.fixed), KM_MAX(own.each_row, engine.each_row)};
}

/* Puts the centroids that have no rows onto the furthest rows. False when it moved none. */
static bool refill(km_data *data, char *centroids, int64_t k) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    int64_t *sizes = km_alloc_host(ws, 2 * k * (int64_t)sizeof *sizes), count = 0;
    km_count_rows(data, k, sizes);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        count += sizes[c] == 0;
    if (count)
        count = km_select_rows(data, &(km_ranking){.order = KM_FURTHEST_FIRST}, count, sizes + k);
    for (int64_t c = 0, row = 0; row < count && km_ok(ws); c++)
        if (sizes[c] == 0)
            km_rows_to_device(data, &sizes[k + row++], 1,
                              centroids + c * km_bytes_a_centroid(data));
    km_release(ws, mark);
    return count > 0;
}

static km_exact score_and_refill(km_data *data, void *centroids, int64_t k) {
    km_exact inertia = km_score_from(data, centroids, k, true);
    for (int left = MOST_REFILLS; left && refill(data, centroids, k); left--)
        inertia = km_score_from(data, centroids, k, true);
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
