/* What the seam's queries ask: a row's nearest few within a scope, and the rows with least keys. */
#ifndef KM_CORE_QUERIES_H
#define KM_CORE_QUERIES_H

#include "core/random.h"
#include "core/seam.h"

/* Which centroids each run of rows may meet. Segment s has the rows from row_starts[s] up to
 * row_starts[s + 1], numbered over all ranks, and the centroids from centroids[list_starts[s]] up
 * to centroids[list_starts[s + 1]]. With no segments, every row meets every centroid. */
typedef struct km_scope {
    int64_t segments;
    const int64_t *row_starts, *list_starts; /* [segments + 1] */
    const int32_t *centroids;                /* in any order, and none twice in a list */
} km_scope;

/* The centroids that one row may meet. */
typedef struct km_choices {
    const int32_t *list; /* or null for the first `count` */
    int64_t count;
} km_choices;

KM_FN km_choices km_choices_of(const km_scope *scope, int64_t k, int64_t row) {
    km_choices choices = {NULL, k};
    int64_t s = 0;
    for (int64_t past = scope->segments; past - s > 1;) {
        int64_t middle = (s + past) / 2;
        *(row < scope->row_starts[middle] ? &past : &s) = middle;
    }
    if (scope->segments) {
        choices.list = scope->centroids + scope->list_starts[s];
        choices.count = scope->list_starts[s + 1] - scope->list_starts[s];
    }
    return choices;
}

KM_FN int32_t km_choice(km_choices choices, int64_t at) {
    return choices.list ? choices.list[at] : (int32_t)at;
}

KM_FN bool km_is_nearer(double distance, int32_t label, double other, int32_t other_label) {
    return distance < other || (distance == other && label < other_label);
}

/* Row i's m nearest centroids within the scope: the nearest first, and the lowest index on a tie.
 * A place for which there is no centroid gets the label -1 and an infinite distance. */
KM_FN void km_nearest_few(const km_model *model, const km_chunk *chunk, const km_scope *scope,
                          int64_t i, int64_t m, int32_t *labels, double *distances) {
    km_point point = km_point_at(&chunk->rows, i);
    km_choices choices = km_choices_of(scope, model->k, chunk->first + i);
    for (int64_t place = 0; place < m; place++) {
        labels[place] = -1;
        distances[place] = INFINITY;
    }
    for (int64_t at = 0; at < choices.count; at++) {
        int32_t c = km_choice(choices, at);
        double distance = km_distance_to(point, km_centroid(model, model->centroids, c), model->d);
        for (int64_t place = m - 1;
             place >= 0 && km_is_nearer(distance, c, distances[place], labels[place]); place--) {
            if (place + 1 < m) {
                labels[place + 1] = labels[place];
                distances[place + 1] = distances[place];
            }
            labels[place] = c;
            distances[place] = distance;
        }
    }
}

typedef enum km_order {
    KM_FURTHEST_FIRST, /* by `nearest`, leaving out a distance of 0 */
    KM_BY_DRAW,
    KM_BY_WEIGHTED_DRAW, /* a heavier row tends to come sooner */
    KM_BY_WINNING_DRAW   /* leaving out a draw over weight * nearest / share */
} km_order;

typedef struct km_ranking {
    km_order order;
    uint64_t draw_key;
    double share;
} km_ranking;

typedef struct km_ranked {
    uint64_t key;
    int64_t row; /* over all ranks */
} km_ranked;

#define KM_LEFT_OUT UINT64_MAX

/* Row i's key, or KM_LEFT_OUT, which a row of weight 0 always gets. */
KM_FN uint64_t km_key(const km_ranking *ranking, const km_chunk *chunk, int64_t i) {
    double weight = km_weighted(chunk->rows.weights, i, 1);
    if (weight == 0)
        return KM_LEFT_OUT;
    if (ranking->order == KM_FURTHEST_FIRST)
        return ~km_bits_of(chunk->nearest[i]);
    double draw = km_draw(ranking->draw_key, chunk->first + i);
    if (ranking->order == KM_BY_WINNING_DRAW &&
        !(km_product(draw, ranking->share) < km_product(weight, chunk->nearest[i])))
        return KM_LEFT_OUT;
    /* Priority sampling takes one division, where exact proportions would take a logarithm, whose
     * last bit differs between C libraries. */
    return km_bits_of(ranking->order == KM_BY_WEIGHTED_DRAW ? draw / weight : draw);
}

/* For qsort. */
static inline int km_compare_ranked(const void *left, const void *right) {
    const km_ranked *a = (const km_ranked *)left, *b = (const km_ranked *)right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

#endif
