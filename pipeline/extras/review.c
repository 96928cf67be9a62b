#include "pipeline/extras/review.h"

#include "core/extras/rules.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/tally.h"

#include <stdlib.h>

/* Rounded products and lengths can keep the centroids hopping among a few last bits. With weights
 * alone, a run that ends before its second check has no use for the first. */
static bool may_cycle(const km_data *data) {
    const km_options *options = &data->job->options;
    return options->metric == KM_METRIC_COSINE ||
           (data->points.weights && options->max_iter >= 2 * KM_FIRST_CYCLE_CHECK);
}

/* The summed movement that rounding alone may give centroids of length 1. */
static double noise_of(const km_data *data) {
    const km_options *options = &data->job->options;
    if (options->metric != KM_METRIC_COSINE || options->stop != KM_STOP_VARIANCE)
        return 0;
    return km_real_type(data->points.type) == KM_FLOAT32 ? 0x1p-42 : 0x1p-100;
}

double km_first_limit(const km_data *data, const km_rule *rule) {
    return data->job->options.tol == KM_TOL_AUTO ? INFINITY : fmax(rule->enough, noise_of(data));
}

static int64_t next_cycle_check(int64_t iteration) {
    int64_t power = INT64_C(1) << km_bit_length((uint64_t)iteration);
    return KM_MAX(power, KM_FIRST_CYCLE_CHECK);
}

int64_t km_next_review(const km_data *data, const km_rule *rule, const km_run *run) {
    if (isinf(rule->limit))
        return run->iterations + 1;
    return may_cycle(data) ? next_cycle_check(run->iterations) : INT64_MAX;
}

typedef struct probe {
    double error, weight;
} probe;

static int compare_probes(const void *left, const void *right) {
    const probe *a = left, *b = right;
    if (a->error != b->error)
        return a->error < b->error ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

/* The lower median, by weight, of `nearest` over evenly spaced rows, but for those at distance 0.
 */
static double median_error(km_data *data) {
    int64_t rows[KM_PROBES] = {0}, count = 0, kept = 0;
    for (int64_t row = 0; row < data->total; row += km_ceil_div(data->total, KM_PROBES))
        rows[count++] = row;
    const double *errors = km_gather_column(data, KM_NEAREST, rows, count);
    const double *weights = km_gather_column(data, KM_WEIGHTS, rows, count);
    probe probes[KM_PROBES];
    double total = 0, before = 0;
    for (int64_t i = 0; errors && i < count; i++) {
        probes[kept] = (probe){errors[i], km_weighted(weights, i, 1)};
        if (errors[i] > 0 && probes[kept].weight > 0)
            total += probes[kept++].weight;
    }
    qsort(probes, (size_t)kept, sizeof *probes, compare_probes);
    for (int64_t i = 0; i < kept; i++) {
        before += probes[i].weight;
        if (2 * before >= total)
            return probes[i].error;
    }
    return 0;
}

/* A few rows of great weight may slip between the probes, but they show in the mean. */
static double typical_error(km_data *data, int64_t k, const km_exact *inertia) {
    km_mark mark = km_take_mark(data->job->ws);
    double typical = median_error(data);
    if (data->points.weights)
        typical = fmin(typical, km_exact_round(inertia) / km_total_weight(data, k));
    km_release(data->job->ws, mark);
    return typical;
}

void km_review(km_descent *reviews, km_data *data, km_model *model, km_rule *rule, km_run *run) {
    bool is_default = data->job->options.tol == KM_TOL_AUTO;
    bool in_doubt = run->converged && rule->stop == KM_STOP_VARIANCE &&
                    run->movement > (is_default ? 0 : rule->enough);
    bool is_due = may_cycle(data) && run->iterations == next_cycle_check(run->iterations - 1);
    if (!in_doubt && (run->converged || !is_due))
        return;

    km_exact inertia = km_measure(data, model);
    if (in_doubt && is_default) {
        rule->enough = KM_STOP_SHARE * (double)model->k * typical_error(data, model->k, &inertia);
        rule->limit =
            fmax(rule->enough / 2, noise_of(data)); /* so that the next look mostly agrees */
    }
    run->converged = in_doubt && run->movement <= rule->enough;
    if (!run->converged && (is_due || run->movement <= noise_of(data)))
        run->converged = km_has_stalled(reviews, inertia);
}
