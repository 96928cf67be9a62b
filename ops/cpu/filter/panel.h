/* A panel is the centroids as the filters read them: rounded like a tile's rows, about the same
 * origin, but row after row, since each coordinate is broadcast to all lanes. */
#ifndef KM_OPS_CPU_FILTER_PANEL_H
#define KM_OPS_CPU_FILTER_PANEL_H

#include "ops/cpu/reader/reader.h"
#include "ops/cpu/tile.h"

typedef struct panel {
    int64_t k, d;
    origin origin;
    int32_t *labels; /* [k] where each centroid is in the arrays below; whole vectors */
    float *plain;    /* [k][d] */
    int32_t *pairs;  /* [blocks][pair_count(d)][CENTROID_BLOCK] */
    float *square;   /* [k] a little under the squared length; -infinity for a wild centroid */
    float *factor;   /* [k] -2 times the scale */
    float error_rate, least_error; /* see product_error */
    int64_t share;                 /* the bytes of a tile's pair that each centroid prefetches */
    bool vnni;

    per_thread plain_tiles, packed_tiles; /* room for each thread's tile at work */
} panel;

/* Centroid c's first pair. Its others follow CENTROID_BLOCK apart. */
KM_FN int32_t *pairs_of(const panel *p, int64_t c) {
    int64_t place = c & (CENTROID_BLOCK - 1);
    return p->pairs + (c - place) * pair_count(p->d) + place;
}

/* The listed centroids alone. Only the direct filter reads such a panel. */
KM_FN panel part_of_panel(const panel *p, int32_t *labels, int64_t count) {
    return (panel){.k = count, .d = p->d, .labels = labels, .plain = p->plain};
}

int64_t panel_bytes(const km_model *model, int64_t k) IN_BUILD(panel_bytes);

/* The reader's first n rows only suggest the origin. */
panel alloc_panel(const km_model *model, int64_t k, const reader *r, int64_t n)
    IN_BUILD(alloc_panel);

void set_panel(panel *p, const km_model *model, const void *centroids) IN_BUILD(set_panel);

#endif
