#include "pipeline/extras/review.h"

#include "pipeline/extras/gather.h"
#include "pipeline/score.h"

#include <stdlib.h>

#define SHARE                                                                                      \
    2e-5 /* of the typical error, which a centroid's squared movement may be on average            \
          */

enum { PROBES = 255, FIRST_CYCLE_CHECK = 16 };

/* Rounded products and lengths can keep the centroids hopping among a few last bits. */
static bool may_cycle(const km_data *data) {
    return data->points.weights || data->job->options.metric == KM_METRIC_COSINE;
}

static int64_t next_cycle_check(int64_t iteration) {
    int64_t power = INT64_C(1) << km_bit_length((uint64_t)iteration);
    return KM_MAX(power, FIRST_CYCLE_CHECK);
}

int64_t km_next_review(const km_data *data, const km_rule *rule, const km_run *run) {
    if (isinf(rule->limit))
        return run->iterations + 1;
    return may_cycle(data) ? next_cycle_check(run->iterations) : INT64_MAX;
}

static int compare_numbers(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The lower median of `nearest` over evenly spaced rows, but for those of distance or weight 0. */
static double typical_error(km_data *data) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    int64_t rows[PROBES], count = 0, kept = 0;
    for (int64_t row = 0; row < data->total; row += km_ceil_div(data->total, PROBES))
        rows[count++] = row;
    double *errors = km_gather_column(data, KM_NEAREST, rows, count), typical = 0;
    const double *weights = km_gather_column(data, KM_WEIGHTS, rows, count);
    for (int64_t i = 0; errors && i < count; i++)
        if (errors[i] > 0 && km_counts(weights ? weights + i : NULL))
            errors[kept++] = errors[i];
    if (kept) {
        qsort(errors, (size_t)kept, sizeof *errors, compare_numbers);
        typical = errors[(kept - 1) / 2];
    }
    km_release(ws, mark);
    return typical;
}

void km_review(km_reviewer *reviewer, km_data *data, km_model *model, km_rule *rule, km_run *run) {
    bool is_default = data->job->options.tol == KM_TOL_AUTO && rule->stop == KM_STOP_VARIANCE;
    double noise = model->spherical ? km_unit_noise(model->type, rule->stop) : 0;
    if (is_default && run->converged && run->movement > noise) {
        km_measure(data, model);
        double limit = SHARE * (double)model->k * typical_error(data);
        run->converged = run->movement <= limit;
        rule->limit = fmax(limit / 2, noise); /* so that the next measurement mostly agrees */
    }
    if (may_cycle(data) && !run->converged &&
        run->iterations == next_cycle_check(run->iterations - 1)) {
        km_exact inertia = km_measure(data, model);
        run->converged =
            reviewer->has_inertia && km_exact_compare(&inertia, &reviewer->inertia) >= 0;
        *reviewer = (km_reviewer){true, inertia};
    }
}
