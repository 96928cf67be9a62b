/* One problem of a small batch, from the caller's rows to its results. */
#ifndef KM_CORE_EXTRAS_SMALL_SOLVE_H
#define KM_CORE_EXTRAS_SMALL_SOLVE_H

#include "core/extras/small/refine.h"
#include "core/extras/small/start.h"

/* Puts problem b on the desk. False when a value or a weight is refused. */
KM_COLD_FN bool km_desk_read(km_desk *desk, int64_t b) {
    const km_batch *problems = &desk->batch.problems;
    int n = problems->lengths ? (int)problems->lengths[b] : desk->batch.n, d = desk->batch.d;
    km_rows rows = desk->batch.rows;
    rows.values = km_row(rows.type, rows.values, problems->stride, b);
    rows.weights = rows.weights ? rows.weights + b * problems->weight_stride : NULL;
    km_range values = km_range_empty();
    km_census census = km_census_of(0);
    km_meet();
    KM_SHARED_OUT(cell, n * d) {
        double value = km_coordinate(km_point_at(&rows, cell / d), cell % d);
        desk->rows[cell / d * desk->pitch + cell % d] = value;
        values = km_range_union(values, km_range_of(value));
    }
    KM_SHARED_OUT(i, n) {
        census = km_census_union(census, km_census_of(km_weighted(rows.weights, i, 1)));
    }
    values = km_pool_range(values);
    census.range = km_pool_range(census.range);
    census.positive = (int64_t)km_pool_sum((uint64_t)census.positive);
    if (KM_MEMBER == 0) {
        desk->n = n;
        desk->positive = (int)census.positive;
        desk->seed = problems->seeds ? problems->seeds[b] : desk->batch.options.seed + (uint64_t)b;
        desk->weights = rows.weights;
        desk->value_range = values;
        desk->weight_range = census.range;
    }
    km_meet();
    return values.greatest <= km_bits_of(KM_MAX_VALUE) &&
           census.range.greatest <= km_bits_of(KM_MAX_WEIGHT);
}

/* False when one of the given centroids is refused. */
KM_COLD_FN bool km_desk_take_given(const km_desk *desk, int64_t b) {
    int cells = desk->batch.k * desk->batch.d;
    uint64_t refused = 0;
    KM_SHARED_OUT(cell, cells) {
        desk->centroids[cell] = km_load_real(desk->type, desk->batch.centroids, b * cells + cell);
        refused += !(fabs(desk->centroids[cell]) <= KM_MAX_VALUE);
    }
    return km_pool_sum(refused) == 0;
}

/* Leaves the best restart's centroids on the desk, scored. False when it gives up. */
KM_COLD_FN bool km_desk_train(km_desk *desk, int64_t b, km_small_outcome *outcome) {
    const km_options *options = &desk->batch.options;
    int k = desk->batch.k, cells = k * desk->batch.d;
    km_exact *exact = desk->exact;
    km_rule first_rule;
    if (!km_desk_rule(desk, &first_rule))
        return false;
    bool scored = false;
    for (int64_t restart = 0; restart < options->n_init; restart++) {
        if (options->init == KM_INIT_RANDOM)
            km_desk_random_rows(desk, restart);
        else if (!(options->init == KM_INIT_GIVEN ? km_desk_take_given(desk, b)
                                                  : km_desk_kmeanspp(desk, restart)))
            return false;
        km_rule rule = first_rule;
        km_run run = km_desk_lloyd(desk, k, &rule);
        bool leads = km_keep_least(&exact[KM_UNREFINED], &exact[KM_NOW], restart == 0);
        bool refines = options->refine == KM_REFINE_AUTO
                           ? leads && run.converged && km_desk_is_within(desk, KM_MOST_REFINED_WORK)
                           : options->refine != 0;
        km_desk_keep_refined(desk, true);
        if (refines)
            km_desk_refine(desk, restart, &rule);
        bool wins = km_keep_least(&exact[KM_WINNING], &exact[KM_REFINED], restart == 0);
        scored = wins && !refines;
        if (wins) {
            km_copy_values(desk->winning, desk->refined, cells);
            outcome->iterations = run.iterations;
            outcome->converged = run.converged;
            outcome->refined = refines;
        }
    }
    if (!scored) {
        km_copy_values(desk->centroids, desk->winning, cells);
        km_desk_score(desk, k);
    }
    return true;
}

KM_COLD_FN void km_desk_optimum(const km_desk *desk) {
    const km_line *line = &desk->line;
    KM_SHARED_OUT(i, desk->n) {
        line->points[i] = km_line_point(desk->rows[i], km_weighted(desk->weights, i, 1));
    }
    km_sort_pairs(line->points, desk->n);
    int m = km_survey_line(line, desk->positive);
    for (int c = 0; c < KM_MIN(line->k, m); c++) {
        for (km_sweep sweep = km_first_sweep(line, m, c); sweep.step;
             sweep = km_next_sweep(sweep)) {
            KM_SHARED_OUT(at, sweep.prefixes) {
                km_solve_prefix(line, sweep, at);
            }
            km_meet();
        }
    }
    km_line_centres(line, m, desk->centroids);
}

/* Hands over scored centroids. */
KM_COLD_FN void km_desk_write(const km_desk *desk, int64_t b, km_small_outcome outcome) {
    const km_small_batch *batch = &desk->batch;
    int cells = batch->k * batch->d;
    int64_t *sizes = desk->sums;
    KM_SHARED_OUT(cell, cells) {
        km_store(desk->type, batch->centroids, b * cells + cell, desk->centroids[cell]);
    }
    KM_SHARED_OUT(c, batch->k) {
        sizes[c] = 0;
    }
    km_meet();
    KM_SHARED_OUT(i, desk->n) {
        km_add_to(&sizes[desk->labels[i]], 1);
        if (batch->labels)
            batch->labels[b * batch->n + i] = desk->labels[i];
        if (batch->nearest)
            batch->nearest[b * batch->n + i] = desk->nearest[i];
    }
    km_meet();
    uint64_t used = 0;
    KM_SHARED_OUT(c, batch->k) {
        batch->sizes[b * batch->k + c] = sizes[c];
        used += sizes[c] > 0;
    }
    outcome.clusters_used = (int32_t)km_pool_sum(used);
    if (KM_MEMBER == 0) {
        outcome.inertia = km_exact_round(&desk->exact[KM_NOW]);
        batch->outcomes[b] = outcome;
    }
}

/* `task` is the batch's. Where it is a constant, the other tasks' code falls away. */
KM_FN void km_solve_small(km_desk *desk, km_small_task task, int64_t b) {
    km_small_outcome outcome = {0,    task == KM_SMALL_OPTIMUM, 0,
                                true, task == KM_SMALL_OPTIMUM, false};
    if (!km_desk_read(desk, b) || (task != KM_SMALL_PREDICT && desk->positive < desk->batch.k))
        return;
    if (task == KM_SMALL_OPTIMUM)
        km_desk_optimum(desk);
    else if (!(task == KM_SMALL_LLOYD ? km_desk_train(desk, b, &outcome)
                                      : km_desk_take_given(desk, b)))
        return;
    if (task != KM_SMALL_LLOYD)
        km_desk_score(desk, desk->batch.k);
    km_desk_write(desk, b, outcome);
}

#endif
