/* Lloyd's loop on a desk, by rules 2 to 7 of docs/numerics.md. */
#ifndef KM_CORE_EXTRAS_SMALL_LLOYD_H
#define KM_CORE_EXTRAS_SMALL_LLOYD_H

#include "core/extras/small/desk.h"

KM_FN int64_t km_desk_members(const km_desk *desk, int c) {
    return km_members(&desk->layout, desk->sums + (int64_t)c * desk->layout.entries);
}

/* Takes row i out of one cluster's sums, unless that is -1, and adds it to another's. Each member
 * calls it by itself, and rows begin at different columns so that they seldom wait for a cell. */
KM_COLD_FN void km_desk_move(const km_desk *desk, int i, int from, int to) {
    const km_layout layout = desk->layout;
    km_point point = km_point_of(KM_FLOAT64, km_desk_row(desk, i));
    point.weight = desk->weights ? desk->weights + i : NULL;
    for (int sign = from < 0 ? 1 : -1; sign <= 1; sign += 2) {
        int64_t *sums = desk->sums + (int64_t)(sign < 0 ? from : to) * layout.entries;
        for (int left = layout.columns, column = i % layout.columns; left; left--) {
            km_parts term = km_parts_of(km_term(&layout, point, column));
            for (int digit = 0; digit < layout.digits; digit++)
                km_add_to(&sums[digit * layout.columns + column],
                          sign * km_digit(&layout, term, digit));
            column = column + 1 < layout.columns ? column + 1 : 0;
        }
        km_add_to(&sums[layout.entries - 1], sign * km_counts(point.weight));
    }
}

/* Labels the rows and brings the sums up to date. Returns whether a cluster is empty. */
KM_COLD_FN bool km_desk_assign(const km_desk *desk, int k, bool fresh) {
    KM_SHARED_OUT(entry, fresh ? k * desk->layout.entries : 0) {
        desk->sums[entry] = 0;
    }
    km_meet();
    KM_SHARED_OUT(i, desk->n) {
        km_match match = km_desk_nearest(desk, km_desk_row(desk, i), k, -1);
        int before = fresh ? -1 : desk->labels[i];
        if (match.label != before)
            km_desk_move(desk, i, before, match.label);
        desk->labels[i] = match.label;
        desk->nearest[i] = match.distance;
    }
    km_meet();
    uint64_t empty = 0;
    KM_SHARED_OUT(c, k) {
        empty += km_desk_members(desk, c) == 0;
    }
    return km_pool_sum(empty) > 0;
}

/* Moves rows into the empty clusters' sums. marks[c] is the row that cluster c got, or -1. */
KM_COLD_FN void km_desk_refill(const km_desk *desk, int k) {
    bool any_left = true;
    for (int c = 0, row = -1; c < k; c++) {
        bool wants = any_left && km_desk_members(desk, c) == 0;
        while (wants) {
            row = km_desk_next_row(desk, desk->nearest, UINT64_MAX, row);
            wants = any_left = row >= 0;
            if (wants && km_desk_members(desk, desk->labels[row]) > 1)
                break;
        }
        km_meet();
        if (KM_MEMBER == 0) {
            desk->marks[c] = wants ? row : -1;
            if (wants)
                km_desk_move(desk, row, desk->labels[row], c);
        }
        km_meet();
    }
}

/* The next pass expects the sums to agree with the labels. */
KM_COLD_FN void km_desk_undo_refill(const km_desk *desk, int k) {
    KM_SHARED_OUT(c, k) {
        if (desk->marks[c] >= 0)
            km_desk_move(desk, desk->marks[c], c, desk->labels[desk->marks[c]]);
    }
    km_meet();
}

/* Moves the centroids to their means, and returns the movement as km_step has it. */
KM_COLD_FN double km_desk_update(const km_desk *desk, int k, const km_rule *rule) {
    const km_layout layout = desk->layout;
    int d = layout.d;
    KM_SHARED_OUT(cell, k * d) {
        const int64_t *sums = desk->sums + (int64_t)(cell / d) * layout.entries;
        desk->next[cell] = km_members(&layout, sums) ? km_mean(&layout, desk->type, sums, cell % d)
                                                     : desk->centroids[cell];
    }
    km_meet();
    uint64_t own = 0;
    KM_SHARED_OUT(c, k) {
        int first = c * d;
        desk->scores[c] = km_desk_distance(desk->centroids + first, desk->next + first, d);
        own = KM_MAX(own, km_bits_of(desk->scores[c]));
    }
    double movement = km_double_of(~km_pool_least(~own));
    if (rule->stop == KM_STOP_VARIANCE && movement > 0 && movement <= rule->limit) {
        km_add_up(desk->scores, NULL, k, &desk->exact[KM_NOW]);
        movement = km_exact_round(&desk->exact[KM_NOW]);
    }
    km_copy_values(desk->centroids, desk->next, k * d);
    return movement;
}

/* Sets `nearest` from the labels, and the inertia in KM_NOW. */
KM_COLD_FN void km_desk_measure(const km_desk *desk) {
    int d = desk->batch.d;
    KM_SHARED_OUT(i, desk->n) {
        const double *own = desk->centroids + (int64_t)desk->labels[i] * d;
        desk->nearest[i] = km_desk_distance(km_desk_row(desk, i), own, d);
    }
    km_add_up(desk->nearest, desk->weights, desk->n, &desk->exact[KM_NOW]);
}

/* After km_desk_measure. */
KM_COLD_FN double km_desk_typical_error(const km_desk *desk, int k) {
    int step = (int)km_ceil_div(desk->n, KM_PROBES), count = (int)km_ceil_div(desk->n, step);
    km_pair *probes = desk->probes;
    KM_SHARED_OUT(p, count) {
        int i = p * step;
        probes[p].value = desk->nearest[i];
        probes[p].weight = desk->nearest[i] > 0 ? km_weighted(desk->weights, i, 1) : 0;
    }
    km_meet();
    double total = 0, before = 0, median = 0;
    for (int p = 0; p < count; p++)
        total += probes[p].weight;
    km_sort_pairs(probes, count);
    for (int p = 0; p < count && 2 * before < total; p++) {
        before += probes[p].weight;
        median = probes[p].value;
    }
    km_meet();
    return desk->weights ? fmin(median, km_desk_mean_error(desk, k)) : median;
}

/* Iterates from the first k centroids, and then scores them. It leaves the limit that it last
 * measured in the rule. */
KM_COLD_FN km_run km_desk_lloyd(const km_desk *desk, int k, km_rule *rule) {
    const km_options *options = &desk->batch.options;
    km_exact *exact = desk->exact;
    km_run run = {0, 0, false, false};
    for (int refills = 0, reviews = 0; km_goes_on(&run, options->max_iter);) {
        bool refilled = km_desk_assign(desk, k, run.iterations == 0) && rule->refill,
             cycles = false;
        if (refilled) {
            km_add_up(desk->nearest, desk->weights, desk->n, &exact[KM_NOW]);
            cycles = !km_keep_least(&exact[KM_AT_REFILL], &exact[KM_NOW], refills++ == 0);
            km_desk_refill(desk, k);
        }
        km_step step = {km_desk_update(desk, k, rule), 0};
        km_take_step(&run, rule, step);
        if (refilled)
            km_desk_undo_refill(desk, k);

        bool in_doubt = run.converged && options->tol == KM_TOL_AUTO && run.movement > 0;
        bool is_due = desk->weights && run.iterations >= KM_FIRST_CYCLE_CHECK &&
                      !(run.iterations & (run.iterations - 1));
        run.converged = run.converged || cycles;
        if (cycles || (!in_doubt && (run.converged || !is_due)))
            continue;
        km_desk_measure(desk);
        if (in_doubt) {
            rule->enough = km_product(km_product(KM_STOP_SHARE, k), km_desk_typical_error(desk, k));
            rule->limit = rule->enough / 2;
        }
        run.converged = in_doubt && run.movement <= rule->enough;
        if (!run.converged && is_due)
            run.converged = !km_keep_least(&exact[KM_AT_REVIEW], &exact[KM_NOW], reviews++ == 0);
    }
    km_desk_score(desk, k);
    return run;
}

/* Has the desk use those weights, or none. False when their sums do not fit on it. */
KM_COLD_FN bool km_desk_weigh(km_desk *desk, const double *weights) {
    const km_rows *rows = &desk->batch.rows;
    km_meet();
    if (KM_MEMBER == 0) {
        desk->weights = weights;
        desk->layout =
            km_layout_for(km_precision(rows->center ? desk->type : rows->type), desk->n,
                          desk->batch.d, desk->value_range, weights ? &desk->weight_range : NULL);
    }
    km_meet();
    return desk->layout.digits <= KM_DESK_DIGITS;
}

/* The rule with which a restart begins. It overwrites the first centroid. False as above. */
KM_COLD_FN bool km_desk_rule(km_desk *desk, km_rule *rule) {
    const km_options *options = &desk->batch.options;
    const double *weights = desk->weights;
    km_rule first = {options->stop, options->tol == KM_TOL_AUTO ? (double)INFINITY : options->tol,
                     options->empty == KM_EMPTY_REFILL, 0};
    if (options->stop == KM_STOP_VARIANCE && options->tol > 0) {
        KM_SHARED_OUT(j, desk->batch.d) {
            desk->centroids[j] = 0;
        }
        if (!km_desk_weigh(desk, NULL))
            return false;
        km_desk_assign(desk, 1, true);
        km_desk_update(desk, 1, &first);
        km_desk_measure(desk);
        first.limit *= km_exact_round(&desk->exact[KM_NOW]) / ((double)desk->n * desk->batch.d);
    }
    *rule = first;
    return km_desk_weigh(desk, weights);
}

#endif
