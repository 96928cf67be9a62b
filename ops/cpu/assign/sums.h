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

KM_FN void add_term(const km_layout *layout, int digits, double term, int64_t *sums) {
    for (int digit = digits - 1; digit >= 0; digit--) {
        double rounder = digit_rounder(layout, digit), rounded = term + rounder;
        sums[digit * layout->columns] += (int64_t)(km_bits_of(rounded) - km_bits_of(rounder));
        term -= rounded - rounder;
    }
}

KM_FN void add_terms(const km_layout *layout, int digits, vdouble terms, int64_t *sums) {
    for (int digit = digits - 1; digit >= 0; digit--) {
        double rounder = digit_rounder(layout, digit);
        vdouble rounded = terms + rounder;
        vulong sum;
        memcpy(&sum, sums + digit * layout->columns, sizeof sum);
        sum += (vulong)rounded - km_bits_of(rounder);
        memcpy(sums + digit * layout->columns, &sum, sizeof sum);
        terms -= rounded - rounder;
    }
}

KM_FN void add_coordinates(km_layout layout, int digits, km_type type, const void *point,
                           double factor, int64_t *sums) {
    int j = 0;
    for (; j + HALF_WIDTH <= layout.d; j += HALF_WIDTH)
        add_terms(&layout, digits, factor * v_load_wide(type, point, j, HALF_WIDTH), sums + j);
    for (; j < layout.d; j++)
        add_term(&layout, digits, factor * km_load_real(type, point, j), sums + j);
}

KM_FN void add_point_as(const km_layout *layout, km_type type, const void *point, double factor,
                        int64_t *sums) {
    /* Ordinary data has three digits at most, and their loops are unrolled. */
    if (layout->digits == 1)
        add_coordinates(*layout, 1, type, point, factor, sums);
    else if (layout->digits == 2)
        add_coordinates(*layout, 2, type, point, factor, sums);
    else if (layout->digits == 3)
        add_coordinates(*layout, 3, type, point, factor, sums);
    else
        add_coordinates(*layout, layout->digits, type, point, factor, sums);
}

/* Adds a point to one cluster's sums when `sign` is 1, and takes it out when it is -1. Rounding to
 * nearest is symmetric, so the second undoes the first digit by digit. */
static inline void add_point(const km_layout *layout, km_type type, const void *point,
                             const double *weight, int sign, int64_t *sums) {
    double factor = weight ? sign * *weight : sign;
    if (type == KM_FLOAT32)
        add_point_as(layout, KM_FLOAT32, point, factor, sums);
    else
        add_point_as(layout, KM_FLOAT64, point, factor, sums);
    if (weight)
        add_term(layout, layout->digits, factor, sums + layout->d);
    sums[layout->entries - 1] += sign * km_counts(weight);
}

#endif
