/* km_add_point by floating-point additions, which vectors have.
 *
 * Digit t counts units of U = 2^(low + t*width). Adding 1.5 * 2^52 * U to a term of at most 2^50
 * units rounds it to a whole number of them, and leaves that number in the low bits of the sum.
 * What was rounded away is exact, and goes on to the next digit down. The digits differ from
 * km_digit's, as they round where those truncate, but they have the same bound and the same sum. */
#ifndef KM_OPS_CPU_ASSIGN_SUMS_H
#define KM_OPS_CPU_ASSIGN_SUMS_H

#include "core/digits.h"
#include "ops/cpu/vector/vector.h"

KM_FN double digit_rounder(const km_layout *layout, int digit) {
    int exponent = layout->low + digit * layout->width + 52;
    return km_double_of((uint64_t)(exponent + 1023) << 52 | UINT64_C(1) << 51);
}

typedef uint64_t all_sums __attribute__((vector_size(4 * WIDTH), may_alias, aligned(8)));
typedef uint64_t two_sums __attribute__((vector_size(16), may_alias, aligned(8)));

/* Adds the first `count` lanes. A masked store would hold up the next digit's load, which it
 * overlaps. */
KM_FN void add_lanes(vulong units, int count, int64_t *sums) {
    if (count == HALF_WIDTH) {
        *(all_sums *)sums += units;
        return;
    }
    UNROLLED
    for (int l = 0; l < HALF_WIDTH; l += 2) {
        if (l + 2 > count) {
            if (l < count)
                sums[l] += (int64_t)units[l];
            return;
        }
        *(two_sums *)(sums + l) += (two_sums){units[l], units[l + 1]};
    }
}

KM_FN void move_terms(const km_layout *layout, int digits, vdouble terms, int j, int count,
                      int64_t *from, int64_t *to) {
    for (int digit = digits - 1; digit >= 0; digit--) {
        double rounder = digit_rounder(layout, digit);
        vdouble rounded = terms + rounder;
        vulong units = (vulong)rounded - km_bits_of(rounder);
        if (from)
            add_lanes(-units, count, from + digit * layout->columns + j);
        add_lanes(units, count, to + digit * layout->columns + j);
        terms -= rounded - rounder;
    }
}

/* The weight's column is a coordinate of 1. */
KM_FN void move_columns(km_layout layout, int digits, km_type type, const void *point,
                        double weight, int64_t *from, int64_t *to) {
    int j = 0;
    for (; j + HALF_WIDTH <= layout.d; j += HALF_WIDTH)
        move_terms(&layout, digits, weight * v_load_wide(type, point, j, HALF_WIDTH), j, HALF_WIDTH,
                   from, to);
    if (j == layout.columns)
        return;
    static const double one_in_lane[2 * HALF_WIDTH] = {[HALF_WIDTH] = 1};
    vdouble last = v_load_wide(type, point, j, layout.d - j) +
                   v_load_doubles(one_in_lane + HALF_WIDTH - (layout.d - j), HALF_WIDTH);
    move_terms(&layout, digits, weight * last, j, layout.columns - j, from, to);
}

KM_FN void move_point_as(const km_layout *layout, km_type type, const void *point, double weight,
                         int64_t *from, int64_t *to) {
    /* Ordinary data has three digits at most, and their loops are unrolled. */
    if (layout->digits == 1)
        move_columns(*layout, 1, type, point, weight, from, to);
    else if (layout->digits == 2)
        move_columns(*layout, 2, type, point, weight, from, to);
    else if (layout->digits == 3)
        move_columns(*layout, 3, type, point, weight, from, to);
    else
        move_columns(*layout, layout->digits, type, point, weight, from, to);
}

/* Takes a point out of one cluster's sums, unless those are null, and adds it to another's. */
static inline void move_point(const km_layout *layout, km_type type, const void *point,
                              const double *weight, int64_t *from, int64_t *to) {
    if (type == KM_FLOAT32)
        move_point_as(layout, KM_FLOAT32, point, weight ? *weight : 1, from, to);
    else
        move_point_as(layout, KM_FLOAT64, point, weight ? *weight : 1, from, to);
    if (from)
        from[layout->entries - 1] -= km_counts(weight);
    to[layout->entries - 1] += km_counts(weight);
}

#endif
