/* Skipping by bounds. A row's margin is at most how much further its second centroid is than its
 * own: Hamerly's two bounds as one number. When the centroids move it shrinks, by the triangle
 * inequality, and while it stays above 0 the label stands. */
#ifndef KM_OPS_CPU_ASSIGN_MARGINS_H
#define KM_OPS_CPU_ASSIGN_MARGINS_H

#include "core/seam.h"
#include "ops/cpu/tile.h"
#include "ops/cpu/vector/distance.h"

/* decay[c] = more than the way that centroid c came from `before`, plus the longest of the rest. */
static inline void set_decay(const km_model *model, const void *before, float *decay) {
    float longest = 0, second = 0;
    for (int64_t c = 0; c < model->k; c++) {
        double square = exact_distance(model->type, km_centroid(model, before, c),
                                       km_centroid(model, model->centroids, c), model->d);
        decay[c] = (float)(sqrt(square) * (1 + 0x1p-20) + 0x1p-70);
        second = KM_MAX(second, KM_MIN(decay[c], longest));
        longest = KM_MAX(longest, decay[c]);
    }
    for (int64_t c = 0; c < model->k; c++)
        decay[c] += decay[c] == longest ? second : longest;
}

/* Shrinks the margins of a whole tile, and gives the rows whose label is now in doubt. */
KM_FN uint32_t shrink_margins(vfloat margin[TILE_VECTORS], const int32_t labels[TILE_ROWS],
                              const float *decay) {
    uint32_t rows = 0;
    EACH_VECTOR {
        vint label = v_load_ints(labels + v * WIDTH);
        margin[v] = v_max((margin[v] - v_gather(decay, label)) * (1 - 0x1p-22F), v_all(0));
        rows |= v_not_above(margin[v], v_all(0)) << v * WIDTH;
    }
    return rows;
}

#endif
