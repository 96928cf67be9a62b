/* What the filters' scores prove about distances. docs/numerics.md derives each bound. */
#ifndef KM_OPS_CPU_FILTER_BOUNDS_H
#define KM_OPS_CPU_FILTER_BOUNDS_H

#include "ops/cpu/filter/panel.h"

/* More than the relative error of a float32 sum of d squares, and of a few more steps. */
KM_FN float sum_error(int64_t d) {
    return (float)(d + 16) * 0x1p-24F;
}

/* More than the error of an integer product, with the roundings that make it a score. */
KM_FN vfloat product_error(const panel *p, const packed_tile *tile, int v) {
    return tile->residual[v] * p->error_rate + p->least_error;
}

/* How far a product score may fall short of its true value, for a centroid with that factor and
 * square. `error` is the row's scale times its product_error. */
KM_FN vfloat product_slack(vfloat error, vfloat factor, vfloat square) {
    return -2 * error * factor + 0x1p-20F * v_abs(square);
}

/* At least the score of any centroid that is no further away than one whose score and slack add up
 * to `most`. */
KM_FN vfloat product_threshold(const packed_tile *tile, int v, vfloat most) {
    return most + 0x1p-33F * tile->square[v];
}

/* More than rounding to float32 can add to a distance, beyond its relative error. */
KM_FN vfloat direct_slack(const plain_tile *tile, int v) {
    return v_sqrt(tile->square[v]) * 0x1p-22F;
}

/* At least the distance of a centroid with that score. */
KM_FN vfloat direct_reach(const panel *p, vfloat score, vfloat slack) {
    return v_sqrt(score) * (1 + sum_error(p->d)) + slack;
}

/* At least the score of any centroid within that distance. */
KM_FN vfloat direct_threshold(const panel *p, vfloat reach, vfloat slack) {
    vfloat root = (reach + slack) * (1 + sum_error(p->d));
    return root * root;
}

#endif
