/* The distance of core/distance.h, with its eight lanes in vector registers: the same bits. */
#ifndef KM_OPS_CPU_VECTOR_DISTANCE_H
#define KM_OPS_CPU_VECTOR_DISTANCE_H

#include "core/distance.h"
#include "ops/cpu/vector/vector.h"

#define LANE_VECTORS (KM_LANES / HALF_WIDTH)

/* Adds `count` coordinates from j, eight at most. The lanes past them gain an exact 0. */
KM_FN void add_squares(km_type type, const void *a, const void *b, int64_t j, int64_t count,
                       vdouble sum[LANE_VECTORS]) {
    UNROLLED
    for (int v = 0; v < LANE_VECTORS; v++) {
        int64_t at = j + v * HALF_WIDTH, left = count - v * HALF_WIDTH;
        vdouble difference = v_load_wide(type, a, at, left) - v_load_wide(type, b, at, left);
        sum[v] += difference * difference;
    }
}

KM_FN double exact_distance_as(km_type type, const void *a, const void *b, int64_t d) {
    vdouble sum[LANE_VECTORS] = {{0}};
    int64_t j = 0;
    for (; j + KM_LANES <= d; j += KM_LANES)
        add_squares(type, a, b, j, KM_LANES, sum);
    if (j < d)
        add_squares(type, a, b, j, d - j, sum);
    double lane[KM_LANES];
    UNROLLED
    for (int l = 0; l < KM_LANES; l++)
        lane[l] = sum[l / HALF_WIDTH][l % HALF_WIDTH];
    return km_fold_lanes(lane);
}

static inline double exact_distance(km_type type, const void *a, const void *b, int64_t d) {
    return type == KM_FLOAT32 ? exact_distance_as(KM_FLOAT32, a, b, d)
                              : exact_distance_as(KM_FLOAT64, a, b, d);
}

#endif
