/* Roughly the cycles that one row costs in each step. The stages weigh their choices by them, so
 * none changes a result. */
#ifndef KM_OPS_CPU_FILTER_COSTS_H
#define KM_OPS_CPU_FILTER_COSTS_H

#include "ops/cpu/tuning.h"
#include "ops/cpu/vector/vector.h"

KM_FN int64_t product_cost(int64_t k, int64_t d) {
    return k * (d + 9) / (4 * WIDTH) + d / 4;
}

KM_FN int64_t coarse_cost(int64_t k, int64_t d) {
    int64_t steps = km_ceil_div(d, 32);
    return km_ceil_div(k, 32) * (4 * steps + 8) + d / 2 + 40;
}

KM_FN int64_t direct_cost(int64_t k, int64_t d) {
    return 2 * k * (d + 4) / (3 * WIDTH) + d;
}

KM_FN int64_t packing_cost(int64_t d) {
    return d + 16;
}

KM_FN int64_t box_cost(int64_t k, int64_t d) {
    return direct_cost(LEAST_BOXED_K(d), d) + k * d / 48;
}

/* In a leaf of the tree that keeps k centroids. */
KM_FN int64_t leaf_cost(int64_t k, int64_t d) {
    return direct_cost(k, d) + 8;
}

/* Not of a row: of pruning k centroids for one box of the tree. */
KM_FN int64_t bisector_cost(int64_t k, int64_t d) {
    return k * (2 * d + 6) / WIDTH + 60;
}

KM_FN int64_t sorting_cost(int64_t d) {
    return d + 90;
}

/* Of one centroid's list. */
KM_FN int64_t neighbour_list_cost(int64_t k, int64_t d) {
    return direct_cost(k, d) + 12 * k + 1000;
}

KM_FN int64_t exact_cost(int64_t d) {
    return d / 2 + 24;
}

/* The product filter's error grows with the distance from the origin, so it cannot tell apart
 * centroids that are close together and far out. The direct filter then takes over. */
KM_FN bool products_waste(int64_t k, int64_t d, int64_t rows, int64_t wasted_cycles) {
    return rows >= PROBATION_ROWS &&
           wasted_cycles > rows * (direct_cost(k, d) - product_cost(k, d));
}

/* The same holds sooner for the coarse filter, and then the product filter takes over. */
KM_FN bool coarse_wastes(int64_t k, int64_t d, int64_t rows, int64_t wasted_cycles) {
    return rows >= COARSE_PROBATION_ROWS &&
           wasted_cycles > rows * (product_cost(k, d) - coarse_cost(k, d));
}

#endif
