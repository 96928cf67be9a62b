/* The kernels that score a tile against a panel, for inlining around what uses the scores. */
#ifndef KM_OPS_CPU_FILTER_SWEEP_H
#define KM_OPS_CPU_FILTER_SWEEP_H

#include "ops/cpu/filter/bounds.h"
#include "ops/cpu/filter/filter.h"

KM_FN bool takes_vnni(const panel *p) {
    return WIDTH == 16 && p->vnni;
}

KM_FN vint add_products(filter_kind kind, vint sum, vint a, vint b) {
#if WIDTH == 16
    if (kind == VNNI_FILTER)
        return v_vnni_dot(sum, a, b);
#endif
    (void)kind;
    return v_dot(sum, a, b);
}

/* What a row's integer products start from. */
KM_FN void set_errors(const panel *p, const packed_tile *tile, vint error[TILE_VECTORS]) {
    EACH_VECTOR error[v] = __builtin_convertvector(product_error(p, tile, v), vint);
}

/* Each centroid fetches its share of the next tile, so that memory is busy all the time. */
KM_FN void product_scores(filter_kind kind, const panel *p, filter_input in,
                          const vint error[TILE_VECTORS], int64_t first, int count,
                          tile_floats score[]) {
    const packed_tile *tile = in.packed;
    int64_t pairs = pair_count(p->d);
    uintptr_t ahead = (uintptr_t)in.next + first * p->share * pairs, step = count * p->share;
    const int32_t *centroids = pairs_of(p, first);
    vint dot[CENTROID_BLOCK][TILE_VECTORS];
    UNROLLED
    for (int c = 0; c < count; c++)
        EACH_VECTOR dot[c][v] = error[v];
    int64_t j = 0;
    do {
        __builtin_prefetch((const void *)(ahead += step), 0, 2);
        UNROLLED
        for (int c = 0; c < count; c++) {
            vint pair = v_all_ints(centroids[j * CENTROID_BLOCK + c]);
            EACH_VECTOR dot[c][v] = add_products(kind, dot[c][v], in.pairs->pair[j][v], pair);
        }
    } while (++j < pairs);
    UNROLLED
    for (int c = 0; c < count; c++) {
        vfloat factor = v_all(p->factor[first + c]), square = v_all(p->square[first + c]);
        EACH_VECTOR {
            vfloat scaled = __builtin_convertvector(dot[c][v], vfloat) * tile->scale[v];
            score[c][v] = v_fma(scaled, factor, square);
        }
    }
}

KM_FN void direct_scores(const panel *p, const plain_tile *tile, int64_t first, int count,
                         tile_floats score[]) {
    const float *centroid[CENTROID_BLOCK];
    UNROLLED
    for (int c = 0; c < count; c++) {
        centroid[c] = p->plain + p->labels[first + c] * p->d;
        EACH_VECTOR score[c][v] = v_all(0);
    }
    int64_t j = 0;
    do {
        UNROLLED
        for (int c = 0; c < count; c++) {
            EACH_VECTOR {
                vfloat difference = tile->column[j][v] - centroid[c][j];
                score[c][v] = v_fma(difference, difference, score[c][v]);
            }
        }
    } while (++j < p->d);
}

/* What a sweep does with the scores of centroid c, which has that place in the panel. */
typedef void score_fn(void *state, int64_t place, int32_t c, const tile_floats score);

/* Scores the centroids from the block at `first`: whole blocks, then the rest in ever smaller ones.
 * Everything is inlined, `use` too, so the scores stay in registers. */
KM_FN void sweep_from(int64_t first, filter_kind kind, const panel *p, filter_input in,
                      score_fn *use, void *state) {
    vint error[TILE_VECTORS] = {{0}};
    if (kind != DIRECT_FILTER)
        set_errors(p, in.packed, error);
    UNROLLED
    for (int halvings = 0; halvings <= __builtin_ctz(CENTROID_BLOCK); halvings++) {
        const int count = CENTROID_BLOCK >> halvings;
        for (; first + count <= p->k; first += count) {
            tile_floats score[CENTROID_BLOCK];
            if (kind != DIRECT_FILTER)
                product_scores(kind, p, in, error, first, count, score);
            else
                direct_scores(p, in.plain, first, count, score);
            UNROLLED
            for (int c = 0; c < count; c++)
                use(state, first + c, p->labels[first + c], score[c]);
        }
    }
}

KM_FN void sweep(filter_kind kind, const panel *p, filter_input in, score_fn *use, void *state) {
    if (kind == DIRECT_FILTER)
        sweep_from(0, DIRECT_FILTER, p, in, use, state);
    else if (takes_vnni(p))
        sweep_from(0, VNNI_FILTER, p, in, use, state);
    else
        sweep_from(0, PRODUCT_FILTER, p, in, use, state);
}

/* One bit a row: those for which this score is not above the threshold. */
KM_FN uint32_t candidate_rows(const tile_floats score, const tile_floats threshold) {
    uint32_t rows = 0;
    EACH_VECTOR rows |= v_not_above(score[v], threshold[v]) << v * WIDTH;
    return rows;
}

#endif
