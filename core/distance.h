/* The one distance that decides every label (rules 1, 2 and 9 of docs/numerics.md). */
#ifndef KM_CORE_DISTANCE_H
#define KM_CORE_DISTANCE_H

#include "core/rows.h"

/* Coordinate j is added to lane j mod 8, in order of j, and then the lanes are folded in halves.
 * A vector register or eight threads of a warp can follow that order. */
#define KM_LANES 8

#ifdef __CUDA_ARCH__
#define KM_EACH_LANE _Pragma("unroll")
#elif defined(__CUDACC__)
#define KM_EACH_LANE
#else
#define KM_EACH_LANE _Pragma("GCC unroll 8")
#endif

KM_FN double km_squared_difference(double a, double b) {
    return km_product(a - b, a - b);
}

KM_FN double km_fold_lanes(const double lane[KM_LANES]) {
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) +
           ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

KM_FN double km_distance_as(km_type type, const void *a, const void *b, int64_t d) {
    double lane[KM_LANES] = {0};
    int64_t j = 0;
    for (; j + KM_LANES <= d; j += KM_LANES) {
        KM_EACH_LANE
        for (int l = 0; l < KM_LANES; l++)
            lane[l] +=
                km_squared_difference(km_load_real(type, a, j + l), km_load_real(type, b, j + l));
    }
    KM_EACH_LANE
    for (int l = 0; l < KM_LANES; l++)
        if (j + l < d)
            lane[l] +=
                km_squared_difference(km_load_real(type, a, j + l), km_load_real(type, b, j + l));
    return km_fold_lanes(lane);
}

/* The squared distance between two real arrays. The branch gives each type a loop of its own. */
KM_FN double km_distance(km_type type, const void *a, const void *b, int64_t d) {
    return type == KM_FLOAT32 ? km_distance_as(KM_FLOAT32, a, b, d)
                              : km_distance_as(KM_FLOAT64, a, b, d);
}

/* The same from any point, to a centroid or, for null, to the origin. */
KM_COLD_FN double km_read_distance(km_point point, const void *centroid, int64_t d) {
    double lane[KM_LANES] = {0};
    for (int64_t j = 0; j < d; j++) {
        double other = centroid ? km_load_real(km_real_type(point.type), centroid, j) : 0;
        lane[j % KM_LANES] += km_squared_difference(km_coordinate(point, j), other);
    }
    return km_fold_lanes(lane);
}

KM_FN double km_distance_to(km_point point, const void *centroid, int64_t d) {
    return km_is_plain(point) ? km_distance(point.type, point.values, centroid, d)
                              : km_read_distance(point, centroid, d);
}

typedef struct km_match {
    double distance;
    int32_t label;
} km_match;

KM_FN km_match km_nearest_as(km_point point, const void *centroids, int64_t k, int64_t d) {
    km_match best = {DBL_MAX, 0};
    for (int32_t c = 0; c < k; c++) {
        const void *centroid = km_row(km_real_type(point.type), centroids, d, c);
        double distance = km_distance_to(point, centroid, d);
        if (distance < best.distance) {
            best.distance = distance;
            best.label = c;
        }
    }
    return best;
}

/* The nearest of centroids[k][d] to a point, the lowest index on a tie. The branches give each
 * plain type a loop of its own. */
KM_FN km_match km_nearest(km_point point, const void *centroids, int64_t k, int64_t d) {
    if (km_is_plain(point) && point.type == KM_FLOAT32)
        return km_nearest_as(km_point_of(KM_FLOAT32, point.values), centroids, k, d);
    if (km_is_plain(point))
        return km_nearest_as(km_point_of(KM_FLOAT64, point.values), centroids, k, d);
    return km_nearest_as(point, centroids, k, d);
}

/* A point's length. It is NaN when that is 0, or when the library refuses one of the values. */
KM_COLD_FN double km_length(km_point point, int64_t d) {
    double length = sqrt(km_read_distance(point, NULL, d));
    for (int64_t j = 0; j < d && length > KM_MAX_VALUE / 2; j++)
        if (fabs(km_coordinate(point, j)) > KM_MAX_VALUE)
            return NAN;
    return length > 0 ? length : (double)NAN;
}

/* Scales a real array to length 1. With no length it becomes `fallback`, or NaN if that is null. */
KM_COLD_FN void km_normalize(km_type type, void *row, int64_t d, const void *fallback) {
    km_point point = km_point_of(type, row);
    double length = km_length(point, d);
    point.length = &length;
    km_read_point(length > 0 || !fallback ? point : km_point_of(type, fallback), d, row);
}

#endif
