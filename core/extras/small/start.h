/* Starts on a desk, by rule 8 of docs/numerics.md. */
#ifndef KM_CORE_EXTRAS_SMALL_START_H
#define KM_CORE_EXTRAS_SMALL_START_H

#include "core/extras/small/desk.h"
#include "core/random.h"

KM_FN void km_desk_take_row(const km_desk *desk, int c, int row) {
    int d = desk->batch.d;
    km_copy_values(desk->centroids + (int64_t)c * d, km_desk_row(desk, row), d);
}

KM_COLD_FN void km_desk_random_rows(const km_desk *desk, int64_t restart) {
    uint64_t key = km_draw_key(desk->seed, KM_DRAW_START, restart, 0);
    KM_SHARED_OUT(i, desk->n) {
        desk->terms[i] = km_draw(key, i) / km_weighted(desk->weights, i, 1);
    }
    km_meet();
    for (int c = 0, row = -1; c < desk->batch.k; c++) {
        row = km_desk_next_row(desk, desk->terms, 0, row);
        km_desk_take_row(desk, c, row);
    }
}

/* marks[t] = the row that draw t picks by weight * nearest. Prefix sums in float64 stand in for the
 * exact ones, so it is false when a target is within their error of a row's edge, or the total is
 * 0.
 */
KM_COLD_FN bool km_desk_draw_rows(const km_desk *desk, uint64_t key, int draws) {
    int n = desk->n, length = (int)km_ceil_div(n, KM_DESK_STRETCHES);
    KM_SHARED_OUT(s, KM_DESK_STRETCHES) {
        double sum = 0;
        for (int i = s * length; i < KM_MIN((s + 1) * length, n); i++)
            sum += km_weighted(desk->weights, i, desk->nearest[i]);
        desk->scores[s] = sum;
    }
    km_meet();
    uint64_t doubts = 0;
    KM_SHARED_OUT(t, draws) {
        double total = 0, before = 0, after = 0;
        for (int s = 0; s < KM_DESK_STRETCHES; s++)
            total += desk->scores[s];
        double target = km_product(km_draw(key, t), total);
        double error = km_product(total, (length + KM_DESK_STRETCHES) * 0x1p-50) + DBL_MIN;
        int row = 0;
        for (int s = 0; s < KM_DESK_STRETCHES && after + desk->scores[s] <= target; row += length)
            after += desk->scores[s++];
        for (; row < n && after <= target; row++) {
            before = after;
            after += km_weighted(desk->weights, row, desk->nearest[row]);
        }
        desk->marks[t] = row - 1;
        doubts += !(before + error < target && target + error < after);
    }
    return km_pool_sum(doubts) == 0;
}

/* out[i] = D(x)^2 with that row as one more centre, or as the first. */
KM_COLD_FN void km_desk_lower(const km_desk *desk, int row, bool first, double *out) {
    KM_SHARED_OUT(i, desk->n) {
        double to = km_desk_distance(km_desk_row(desk, i), km_desk_row(desk, row), desk->batch.d);
        out[i] = first ? to : KM_MIN(to, desk->nearest[i]);
    }
    km_meet();
}

/* False as km_desk_draw_rows is. */
KM_COLD_FN bool km_desk_kmeanspp(const km_desk *desk, int64_t restart) {
    KM_SHARED_OUT(i, desk->n) {
        desk->nearest[i] = 1;
    }
    km_meet();
    for (int c = 0; c < desk->batch.k; c++) {
        int trials = c ? (int)desk->batch.options.trials : 1;
        if (!km_desk_draw_rows(desk, km_draw_key(desk->seed, KM_DRAW_KMEANSPP, restart, c), trials))
            return false;
        int best = desk->marks[0];
        for (int t = 0; t < trials && trials > 1; t++) {
            km_desk_lower(desk, desk->marks[t], false, desk->terms);
            km_add_up(desk->terms, desk->weights, desk->n, &desk->exact[KM_NOW]);
            if (km_keep_least(&desk->exact[KM_REFINED], &desk->exact[KM_NOW], t == 0))
                best = desk->marks[t];
        }
        km_desk_take_row(desk, c, best);
        km_desk_lower(desk, best, c == 0, desk->nearest);
    }
    return true;
}

#endif
