#include "ops/cpu/filter/filter.h"

#include "ops/cpu/filter/ranking.h"
#include "ops/cpu/filter/sweep.h"

/* ---- Ranking ---- */

/* rank_scores for the direct filter, whose scores are not negative. A NaN among them may come out
 * as the least, but only in a row that has no finite slack anyway. */
KM_FN void rank_squares(void *state, int64_t place, int32_t c, const tile_floats score) {
    (void)place;
    ranking *r = state;
    EACH_VECTOR {
        r->label[v] = v_where_less(score[v], r->best[v], v_all_ints(c), r->label[v]);
        r->second[v] = v_min_positive(v_max_positive(score[v], r->best[v]), r->second[v]);
        r->best[v] = v_min_positive(score[v], r->best[v]);
    }
}

/* Ranks the whole blocks in half the steps, from the minimum of each block and of each place in a
 * block: the second-best centroid differs from the best in one or the other. A tie leaves the label
 * open, and then it ranks nothing. Gives the number of centroids that it ranked. */
KM_FN int64_t rank_blocks(filter_kind kind, const panel *p, filter_input in, ranking *out) {
    ranking by_block = empty_ranking(), by_place = empty_ranking();
    tile_floats least_at[CENTROID_BLOCK], score[CENTROID_BLOCK];
    UNROLLED
    for (int c = 0; c < CENTROID_BLOCK; c++)
        EACH_VECTOR least_at[c][v] = v_all(FLT_MAX);
    vint error[TILE_VECTORS];
    set_errors(p, in.packed, error);
    int64_t first = 0;
    for (; first + CENTROID_BLOCK <= p->k; first += CENTROID_BLOCK) {
        product_scores(kind, p, in, error, first, CENTROID_BLOCK, score);
        UNROLLED
        for (int c = 0; c < CENTROID_BLOCK; c++) {
            EACH_VECTOR {
                least_at[c][v] = v_min(score[c][v], least_at[c][v]);
                score[0][v] = c ? v_min(score[c][v], score[0][v]) : score[0][v];
            }
        }
        rank_scores(&by_block, first, (int32_t)first, score[0]);
    }
    UNROLLED
    for (int c = 0; c < CENTROID_BLOCK; c++)
        rank_scores(&by_place, c, c, least_at[c]);
    EACH_VECTOR {
        by_block.label[v] += by_place.label[v];
        by_block.second[v] = v_min(by_block.second[v], by_place.second[v]);
        if (v_not_above(by_block.second[v], by_block.best[v]))
            return 0;
    }
    *out = by_block;
    return first;
}

KM_FN ranking rank_products(filter_kind kind, const panel *p, filter_input in) {
    ranking r = empty_ranking();
    int64_t ranked = p->k >= LEAST_BLOCKED_K ? rank_blocks(kind, p, in, &r) : 0;
    sweep_from(ranked, kind, p, in, rank_scores, &r);
    return r;
}

void product_verdict(const panel *p, filter_input in, verdict *out) {
    const packed_tile *tile = in.packed;
    ranking r =
        takes_vnni(p) ? rank_products(VNNI_FILTER, p, in) : rank_products(PRODUCT_FILTER, p, in);
    EACH_VECTOR judge_products(p, tile, &r, v, product_error(p, tile, v), out);
}

void direct_verdict(const panel *p, filter_input in, verdict *out) {
    ranking r = empty_ranking();
    sweep(DIRECT_FILTER, p, in, rank_squares, &r);
    EACH_VECTOR {
        vfloat slack = direct_slack(in.plain, v), reach = direct_reach(p, r.best[v], slack);
        out->label[v] = r.label[v];
        out->margin[v] = v_sqrt(r.second[v]) * (1 - sum_error(p->d)) - slack - reach;
        out->threshold[v] = direct_threshold(p, reach, slack);
    }
}

/* ---- Sifting ---- */

typedef struct sieve {
    tile_floats threshold;
    uint32_t *candidates;
} sieve;

KM_FN void sift_scores(void *state, int64_t place, int32_t c, const tile_floats score) {
    (void)place;
    sieve *s = state;
    s->candidates[c] = candidate_rows(score, s->threshold);
}

void sift(filter_kind kind, const panel *p, filter_input in, const tile_floats threshold,
          uint32_t *candidates) {
    sieve s = {.candidates = candidates};
    EACH_VECTOR s.threshold[v] = threshold[v];
    sweep(kind, p, in, sift_scores, &s);
}

KM_FN void keep_scores(void *scores, int64_t place, int32_t c, const tile_floats score) {
    (void)c;
    EACH_VECTOR((tile_floats *)scores)[place][v] = score[v];
}

void store_scores(filter_kind kind, const panel *p, filter_input in, tile_floats *scores) {
    sweep(kind, p, in, keep_scores, scores);
}
