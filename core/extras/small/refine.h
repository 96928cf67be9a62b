/* Breaths and jolts on a desk, by rule 8 of docs/numerics.md and as in pipeline/extras/breathing.c.
 */
#ifndef KM_CORE_EXTRAS_SMALL_REFINE_H
#define KM_CORE_EXTRAS_SMALL_REFINE_H

#include "core/extras/small/lloyd.h"
#include "core/random.h"

enum { KM_UNMARKED, KM_MARKED, KM_REMOVED };

/* Whether a problem of at most that work, n (k + 16) (d + 8), may be refined or jolted unasked. */
KM_FN bool km_desk_is_within(const km_desk *desk, double work) {
    const km_small_batch *batch = &desk->batch;
    return batch->k > 1 && batch->options.init != KM_INIT_GIVEN &&
           (double)desk->n * (batch->k + 16) * (batch->d + 8) <= work;
}

/* Sets `count` coordinates to those of `from`, each moved at random within `span`. */
KM_COLD_FN void km_desk_scatter(const km_desk *desk, double *to, const double *from, int count,
                                double span, uint64_t key, int first_draw) {
    double limit = desk->type == KM_FLOAT32 ? FLT_MAX : KM_MAX_VALUE;
    KM_SHARED_OUT(j, count) {
        double value = from[j] + km_product(span, km_draw(key, first_draw + j) - 0.5);
        to[j] = km_rounded(desk->type, fmax(-limit, fmin(value, limit)));
    }
    km_meet();
}

/* Gives the unmarked centroid with the least score that mark, and returns it. */
KM_COLD_FN int km_desk_take_least(const km_desk *desk, int count, int mark) {
    int least = -1;
    km_meet();
    for (int c = 0; c < count; c++)
        if (!desk->marks[c] && (least < 0 || desk->scores[c] < desk->scores[least]))
            least = c;
    km_meet();
    if (KM_MEMBER == 0)
        desk->marks[least] = mark;
    return least;
}

KM_COLD_FN void km_desk_breathe_in(const km_desk *desk, int depth, double spread, uint64_t key) {
    int k = desk->batch.k, d = desk->batch.d;
    km_desk_tally(desk, desk->nearest, k, desk->errors);
    KM_SHARED_OUT(c, k) {
        desk->scores[c] = -desk->errors[c];
        desk->marks[c] = KM_UNMARKED;
    }
    for (int added = 0; added < depth; added++) {
        int64_t parent = km_desk_take_least(desk, k, KM_MARKED), child = k + added;
        km_desk_scatter(desk, desk->centroids + child * d, desk->centroids + parent * d, d,
                        km_product(KM_BREATH_OFFSET, spread), key, added * d);
    }
}

KM_COLD_FN void km_desk_breathe_out(const km_desk *desk, int depth) {
    int count = desk->batch.k + depth, d = desk->batch.d;
    KM_SHARED_OUT(i, desk->n) {
        desk->terms[i] =
            km_desk_nearest(desk, km_desk_row(desk, i), count, desk->labels[i]).distance;
    }
    km_desk_tally(desk, desk->nearest, count, desk->errors);
    km_desk_tally(desk, desk->terms, count, desk->scores);
    KM_SHARED_OUT(c, count) {
        desk->scores[c] -= desk->errors[c];
        desk->marks[c] = KM_UNMARKED;
    }
    for (int gone = 0; gone < depth; gone++) {
        int c = km_desk_take_least(desk, count, KM_REMOVED);
        if (KM_MEMBER == 0) {
            int spared = km_desk_nearest(desk, desk->centroids + (int64_t)c * d, count, c).label;
            if (desk->marks[spared] == KM_UNMARKED)
                desk->marks[spared] = KM_MARKED;
        }
    }
    km_meet();
    KM_SHARED_OUT(j, d) {
        for (int c = 0, kept = 0; c < count; c++)
            if (desk->marks[c] != KM_REMOVED)
                desk->centroids[kept++ * d + j] = desk->centroids[c * d + j];
    }
    km_meet();
}

KM_FN void km_desk_keep_refined(const km_desk *desk, bool first) {
    if (km_keep_least(&desk->exact[KM_REFINED], &desk->exact[KM_NOW], first))
        km_copy_values(desk->refined, desk->centroids, desk->batch.k * desk->batch.d);
}

/* From scored centroids that are also in `refined` and KM_REFINED, where the best end up. */
KM_COLD_FN void km_desk_refine(const km_desk *desk, int64_t restart, km_rule *rule) {
    int k = desk->batch.k, d = desk->batch.d, breaths = 0;
    const km_exact *now = &desk->exact[KM_NOW], *least = &desk->exact[KM_REFINED];
    double spread = sqrt(km_desk_mean_error(desk, k));
    int depth = KM_MIN(KM_MIN(KM_BREATH_DEPTH, k), desk->positive - k);
    while (depth > 0 && km_exact_length(least)) {
        uint64_t key = km_draw_key(desk->seed, KM_DRAW_BREATH, restart, breaths++);
        km_desk_breathe_in(desk, depth, spread, key);
        km_desk_lloyd(desk, k + depth, rule);
        km_desk_breathe_out(desk, depth);
        km_desk_lloyd(desk, k, rule);
        depth -= !(km_exact_round(now) < km_product(km_exact_round(least), 1 - KM_LEAST_GAIN));
        km_desk_keep_refined(desk, false);
    }
    bool is_jolted =
        k <= KM_MOST_JOLTED_K && k < desk->positive && km_desk_is_within(desk, KM_MOST_JOLTED_WORK);
    for (int left = is_jolted ? KM_JOLTS : 0; left; left--) {
        uint64_t key = km_draw_key(desk->seed, KM_DRAW_BREATH, restart, breaths++);
        km_desk_scatter(desk, desk->centroids, desk->refined, k * d,
                        KM_JOLT * spread / sqrt((double)d), key, 0);
        km_desk_lloyd(desk, k, rule);
        km_desk_keep_refined(desk, false);
    }
}

#endif
