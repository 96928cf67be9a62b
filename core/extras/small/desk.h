/* Where a crew keeps one small problem. Rows and centroids are float64 copies of their values. */
#ifndef KM_CORE_EXTRAS_SMALL_DESK_H
#define KM_CORE_EXTRAS_SMALL_DESK_H

#include "core/extras/line.h"
#include "core/extras/rules.h"
#include "core/extras/small/batch.h"

#define KM_DESK_DIGITS 4     /* a problem whose sums need more is left alone */
#define KM_DESK_STRETCHES 32 /* of rows, whose totals shorten the search for a draw */

/* The exact sums that a fit keeps. */
enum { KM_NOW, KM_AT_REFILL, KM_AT_REVIEW, KM_REFINED, KM_UNREFINED, KM_WINNING, KM_DESK_SUMS };

/* Member 0 alone writes these fields. */
typedef struct km_desk {
    km_small_batch batch;
    km_type type; /* of the centroids */
    int pitch;    /* of the rows: odd, so that a warp's reads meet no bank twice */

    int n, positive;
    uint64_t seed;
    const double *weights;
    km_range value_range, weight_range;
    km_layout layout;

    double *rows, *nearest, *terms; /* [n]; the last is scratch */
    int32_t *labels;
    double *centroids, *next, *refined, *winning;
    int64_t *sums;
    km_exact *exact;
    double *scores, *errors; /* scratch for each centroid, as `marks` is */
    int32_t *marks;
    km_pair *probes;
    km_line line;
} km_desk;

/* The busiest arrays come first. */
KM_FN void km_lay_out_desk(km_desk *desk, const km_small_batch *batch, km_room *room) {
    bool iterates = batch->task == KM_SMALL_LLOYD;
    int64_t n = batch->n, d = batch->d, k = batch->k + (iterates ? KM_BREATH_DEPTH : 0);
    int64_t moving = iterates ? k : 0;
    desk->batch = *batch;
    desk->type = km_real_type(batch->rows.type);
    desk->pitch = batch->d | 1;
    desk->centroids = KM_TAKE(room, double, (k * d));
    desk->exact = KM_TAKE(room, km_exact, iterates ? KM_DESK_SUMS : 1);
    if (batch->task == KM_SMALL_OPTIMUM) {
        desk->line.type = desk->type;
        desk->line.weighted = batch->rows.weights != NULL;
        km_lay_out_line(&desk->line, room, n, batch->k);
    }
    desk->scores = KM_TAKE(room, double, KM_MAX(moving, KM_DESK_STRETCHES));
    desk->errors = KM_TAKE(room, double, moving);
    desk->marks = KM_TAKE(room, int32_t, KM_MAX(moving, KM_MAX_TRIALS));
    desk->next = KM_TAKE(room, double, (moving * d));
    desk->sums = KM_TAKE(room, int64_t, iterates ? k * (KM_DESK_DIGITS * (d + 1) + 1) : k);
    desk->rows = KM_TAKE(room, double, (n * desk->pitch));
    desk->labels = KM_TAKE(room, int32_t, n);
    desk->nearest = KM_TAKE(room, double, n);
    desk->probes = KM_TAKE(room, km_pair, iterates ? KM_MIN(n, KM_PROBES) : 0);
    desk->terms = KM_TAKE(room, double, iterates ? n : 0);
    desk->refined = KM_TAKE(room, double, (moving * d));
    desk->winning = KM_TAKE(room, double, (moving * d));
}

KM_FN const double *km_desk_row(const km_desk *desk, int i) {
    return desk->rows + (int64_t)i * desk->pitch;
}

KM_FN double km_desk_distance(const double *a, const double *b, int d) {
    return d == 1 ? km_squared_difference(*a, *b) : km_distance_as(KM_FLOAT64, a, b, d);
}

KM_FN km_match km_desk_search(const double *row, const double *centroids, int k, int d, int but) {
    km_match best = {DBL_MAX, 0};
    for (int c = 0; c < k; c++, centroids += d) {
        double distance = km_desk_distance(row, centroids, d);
        if (distance < best.distance && c != but) {
            best.distance = distance;
            best.label = c;
        }
    }
    return best;
}

/* The nearest of the first k centroids, but for that one. Each member calls it by itself. */
KM_COLD_FN km_match km_desk_nearest(const km_desk *desk, const double *row, int k, int but) {
    return desk->batch.d == 1 ? km_desk_search(row, desk->centroids, k, 1, but)
                              : km_desk_search(row, desk->centroids, k, desk->batch.d, but);
}

/* Sets the labels and `nearest`, and the inertia in KM_NOW. */
KM_COLD_FN void km_desk_score(const km_desk *desk, int k) {
    KM_SHARED_OUT(i, desk->n) {
        km_match match = km_desk_nearest(desk, km_desk_row(desk, i), k, -1);
        desk->labels[i] = match.label;
        desk->nearest[i] = match.distance;
    }
    km_add_up(desk->nearest, desk->weights, desk->n, &desk->exact[KM_NOW]);
}

/* totals[c] = the weighted sum of cluster c's values, or for null of ones, rounded once. */
KM_COLD_FN void km_desk_tally(const km_desk *desk, const double *values, int k, double *totals) {
    km_meet();
    KM_SHARED_OUT(c, k) {
        km_exact sum = {{0}};
        for (int i = 0; i < desk->n; i++)
            if (desk->labels[i] == c)
                km_exact_add(&sum, km_weighted(desk->weights, i, values ? values[i] : 1));
        km_exact_carry(&sum);
        totals[c] = km_exact_round(&sum);
    }
    km_meet();
}

/* The inertia in KM_NOW over the total weight. */
KM_COLD_FN double km_desk_mean_error(const km_desk *desk, int k) {
    double weight = desk->weights ? 0 : desk->n;
    if (desk->weights)
        km_desk_tally(desk, NULL, k, desk->errors);
    for (int c = 0; desk->weights && c < k; c++)
        weight += desk->errors[c];
    double error = km_exact_round(&desk->exact[KM_NOW]) / weight;
    km_meet();
    return error;
}

/* Of the rows after `last` by key and then by row, the first. Keys are the bits of `keys`, flipped
 * where `flip` has ones. Rows of weight 0, and keys of all ones, are left out: the row is then -1.
 */
KM_COLD_FN int km_desk_next_row(const km_desk *desk, const double *keys, uint64_t flip, int last) {
    uint64_t after = last < 0 ? 0 : km_bits_of(keys[last]) ^ flip, least = UINT64_MAX, row = least;
    KM_SHARED_OUT(i, desk->n) {
        uint64_t key = km_bits_of(keys[i]) ^ flip;
        bool follows = key > after || (key == after && i > last);
        if (follows && key < least && km_weighted(desk->weights, i, 1) > 0) {
            least = key;
            row = (uint64_t)i;
        }
    }
    return (int)km_pool_least(km_pool_least(least) == least ? row : UINT64_MAX);
}

#endif
