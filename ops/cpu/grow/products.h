/* The closest of some buds to each code of a tile. The tile has a code in each lane, and a word of
 * a centroid is broadcast to meet it. With VNNI a word is four bytes. Otherwise it is two int16,
 * and the words of both sides are widened first. */
#ifndef KM_OPS_CPU_GROW_PRODUCTS_H
#define KM_OPS_CPU_GROW_PRODUCTS_H

#include "ops/cpu/grow/grow.h"
#include "ops/cpu/share.h"
#include "ops/cpu/tuning.h"
#include "ops/cpu/vector/vector.h"

enum { CODE_VECTORS = 2, CODE_TILE = CODE_VECTORS * WIDTH, BUD_BLOCK = CENTROID_BLOCK };

/* The centroids as the products take them. */
typedef struct bud_panel {
    bool vnni, amx;
    int64_t words;        /* of a code */
    const int32_t *table; /* [k][words] */
    int32_t *starts;      /* [k] what a product starts from, so that it ends as the closeness */
    per_thread tiles;
} bud_panel;

typedef struct closest_lanes {
    vint closeness[CODE_VECTORS], bud[CODE_VECTORS];
} closest_lanes;

/* In new memory of the workspace. */
bud_panel new_bud_panel(km_workspace *ws, const km_growth *growth) IN_BUILD(new_bud_panel);

/* Lays out from 1 to CODE_TILE codes in that thread's tile. */
const vint *fill_code_tile(const bud_panel *p, int member, const int8_t *const *codes, int count)
    IN_BUILD(fill_code_tile);

/* Of buds[count], none of them -1. The earliest wins a tie. */
void find_closest(const bud_panel *p, const vint *tile, int rows, const int32_t *buds,
                  int64_t count, closest_lanes *best) IN_BUILD(find_closest);

KM_FN km_closest closest_in_lane(const closest_lanes *best, int row) {
    return (km_closest){best->closeness[row / WIDTH][row % WIDTH],
                        best->bud[row / WIDTH][row % WIDTH]};
}

KM_FN void prefetch_code(const int8_t *code, int64_t width) {
    for (int64_t at = 0; at < width; at += 64)
        __builtin_prefetch(code + at, 0, 2);
}

#endif
