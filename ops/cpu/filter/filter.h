/* The two filters of every processor. Each gives every pair of a tile's row and a centroid a
 * float32 score, with a proven error. docs/numerics.md derives the bounds.
 *
 *   product  int16 dot products. The score is at most |x - c|^2 - |x|^2, about the origin.
 *   direct   float32 differences. The score is |x - c|^2 with a small relative error.
 *
 * A verdict rests on each row's two least scores, which mostly settle its label. A sift lists the
 * centroids whose score is not above a row's threshold, for the exact distance to decide. */
#ifndef KM_OPS_CPU_FILTER_FILTER_H
#define KM_OPS_CPU_FILTER_FILTER_H

#include "ops/cpu/filter/panel.h"
#include "ops/cpu/reader/tiles.h"

/* The last is the product filter on a processor with VNNI. Only a sweep is ever told of it. */
typedef enum filter_kind { PRODUCT_FILTER, DIRECT_FILTER, VNNI_FILTER } filter_kind;

KM_FN filter_kind first_filter(int64_t d) {
    return d <= MOST_DIRECT_D ? DIRECT_FILTER : PRODUCT_FILTER;
}

/* A tile in the form that one filter reads. */
typedef struct filter_input {
    const plain_tile *plain;
    const packed_tile *packed;
    const packed_tile *pairs; /* the same, unless that one is squeezed */
    const char *next;         /* a packed tile to fetch from memory meanwhile, or this one again */
} filter_input;

/* The listed rows as that filter reads them, in the room of the reader's thread. */
KM_FN filter_input load_input(filter_kind kind, const panel *p, const reader *r,
                              const row_list *list) {
    plain_tile *plain = part_of(p->plain_tiles, r->member);
    packed_tile *packed = part_of(p->packed_tiles, r->member);
    if (kind == DIRECT_FILTER)
        read_tile(r, list, &p->origin, plain);
    else
        read_packed_tile(r, list, &p->origin, plain, packed);
    return (filter_input){plain, packed, packed, (const char *)packed};
}

/* What a filter found for each row. With a margin above 0 the label is certain: every other
 * centroid is at least that much further away. Otherwise, or with NaN, it belongs to a centroid
 * whose score is not above the threshold. */
typedef struct verdict {
    vint label[TILE_VECTORS];
    tile_floats margin, threshold;
} verdict;

void product_verdict(const panel *p, filter_input in, verdict *out) IN_BUILD(product_verdict);
void direct_verdict(const panel *p, filter_input in, verdict *out) IN_BUILD(direct_verdict);

/* candidates[c] = the rows whose score for centroid c is not above their threshold. */
void sift(filter_kind kind, const panel *p, filter_input in, const tile_floats threshold,
          uint32_t *candidates) IN_BUILD(sift);

/* scores[place] = those of the panel's centroid at that place. */
void store_scores(filter_kind kind, const panel *p, filter_input in, tile_floats *scores)
    IN_BUILD(store_scores);

#endif
