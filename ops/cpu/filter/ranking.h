/* The two least scores of each row of a tile, and what they prove. */
#ifndef KM_OPS_CPU_FILTER_RANKING_H
#define KM_OPS_CPU_FILTER_RANKING_H

#include "ops/cpu/filter/bounds.h"
#include "ops/cpu/filter/filter.h"

typedef struct ranking {
    tile_floats best, second;
    vint label[TILE_VECTORS];
} ranking;

/* A score that overflows counts as FLT_MAX, which it is at least. */
KM_FN ranking empty_ranking(void) {
    ranking r = {.label = {{0}}};
    EACH_VECTOR r.best[v] = r.second[v] = v_all(FLT_MAX);
    return r;
}

KM_FN void rank_scores(void *state, int64_t place, int32_t c, const tile_floats score) {
    (void)place;
    ranking *r = state;
    EACH_VECTOR {
        r->label[v] = v_where_less(score[v], r->best[v], v_all_ints(c), r->label[v]);
        r->second[v] = v_min(v_max(score[v], r->best[v]), r->second[v]);
        r->best[v] = v_min(score[v], r->best[v]);
    }
}

/* For vector v, from scores whose products have that error, in units. */
KM_FN void judge_products(const panel *p, const packed_tile *tile, const ranking *r, int v,
                          vfloat error, verdict *out) {
    vfloat slack = product_slack(tile->scale[v] * error, v_gather(p->factor, r->label[v]),
                                 v_gather(p->square, r->label[v]));
    vfloat threshold = product_threshold(tile, v, r->best[v] + slack);
    vfloat square = tile->square[v] * (1 + sum_error(p->d));
    vfloat both = v_sqrt(square + r->second[v]) + v_sqrt(square + threshold);
    out->label[v] = r->label[v];
    out->margin[v] = (r->second[v] - threshold) / both * (1 - 0x1p-20F);
    out->threshold[v] = threshold;
}

#endif
