/* Exact cluster sums (rule 3 of docs/numerics.md). Each term is split into fixed-point digits, and
 * digits are added as integers with no carry, so the order of the additions cannot matter. */
#ifndef KM_CORE_DIGITS_H
#define KM_CORE_DIGITS_H

#include "core/rows.h"

/* The least magnitude other than 0 and the greatest, as the bits of float64 numbers. Those order
 * as the numbers do, with infinity and NaN on top. */
typedef struct km_range {
    uint64_t least, greatest;
} km_range;

KM_FN km_range km_range_empty(void) {
    km_range range = {UINT64_MAX, 0};
    return range;
}

KM_FN km_range km_range_of(double value) {
    uint64_t magnitude = km_bits_of(value) << 1 >> 1;
    km_range range = {magnitude ? magnitude : UINT64_MAX, magnitude};
    return range;
}

KM_FN km_range km_range_union(km_range a, km_range b) {
    km_range range = {KM_MIN(a.least, b.least), KM_MAX(a.greatest, b.greatest)};
    return range;
}

KM_FN km_range km_range_of_point(km_point point, int64_t d) {
    km_range range = km_range_empty();
    for (int64_t j = 0; j < d; j++)
        range = km_range_union(range, km_range_of(km_coordinate(point, j)));
    return range;
}

/* What is known of some weights. One that is below 0 counts as NaN. */
typedef struct km_census {
    km_range range;
    int64_t positive;
} km_census;

KM_FN km_census km_census_of(double weight) {
    km_census one = {km_range_of(weight < 0 ? (double)NAN : weight), weight > 0};
    return one;
}

KM_FN km_census km_census_union(km_census a, km_census b) {
    km_census both = {km_range_union(a.range, b.range), a.positive + b.positive};
    return both;
}

/* One cluster's sums are `entries` integers: sum[digit][column], then the number of its points of
 * positive weight. The columns are the d coordinates and, for weighted points, the weight. */
typedef struct km_layout {
    int32_t low, high; /* every term is a multiple of 2^low, and under 2^high in magnitude */
    int32_t width;     /* bits of a digit, at most 50; digit t counts units of 2^(low + t*width) */
    int32_t digits;
    int32_t d, columns, entries;
} km_layout;

/* The layout for n points whose coordinates and weights lie in those ranges, and whose coordinates
 * have `precision` significant bits. Any n digits of magnitude up to 2^width add up without
 * overflow. `weights` is null for unweighted points. */
KM_FN km_layout km_layout_for(int precision, int64_t n, int64_t d, km_range values,
                              const km_range *weights) {
    double least = values.greatest ? km_double_of(values.least) : 1;
    double greatest = values.greatest ? km_double_of(values.greatest) : 1;
    int unused_bits = 53 - precision;
    if (weights && weights->greatest) {
        least = km_double_of(weights->least) * KM_MIN(least, 1);
        greatest = km_double_of(weights->greatest) * KM_MAX(greatest, 1);
        unused_bits = 0;
    }
    km_layout layout;
    layout.low = km_parts_of(least).exponent + unused_bits;
    layout.high = km_parts_of(greatest).exponent + 53;
    layout.width = KM_MIN(50, 62 - km_bit_length((uint64_t)n));
    layout.digits = (int32_t)km_ceil_div(layout.high - layout.low, layout.width);
    /* With the spare bits at the bottom, the lowest digit is 0 in all but tiny terms. Three
     * unweighted digits would then be too long for km_short_mean. */
    if (layout.digits == 2 || (weights && layout.digits > 2))
        layout.low = KM_MAX(layout.high - layout.digits * layout.width, DBL_MIN_EXP - DBL_MANT_DIG);
    layout.d = (int32_t)d;
    layout.columns = layout.d + (weights ? 1 : 0);
    layout.entries = layout.digits * layout.columns + 1;
    return layout;
}

KM_FN int64_t km_digit(const km_layout *layout, km_parts term, int digit) {
    int64_t bits = (int64_t)km_bits_at(term, layout->low + digit * layout->width, layout->width);
    return term.negative ? -bits : bits;
}

/* What a point adds to one column. */
KM_FN double km_term(const km_layout *layout, km_point point, int column) {
    if (point.weight && column == layout->d)
        return *point.weight;
    return km_weighted(point.weight, 0, km_coordinate(point, column));
}

KM_FN int64_t km_counts(const double *weight) {
    return !weight || *weight > 0;
}

/* What a point adds to one entry of its cluster's sums. */
KM_FN int64_t km_entry(const km_layout *layout, km_point point, int entry) {
    if (entry == layout->entries - 1)
        return km_counts(point.weight);
    double term = km_term(layout, point, entry % layout->columns);
    return km_digit(layout, km_parts_of(term), entry / layout->columns);
}

/* Adds a point to one cluster's sums when `sign` is 1, and takes it out when it is -1. */
KM_FN void km_add_point(const km_layout *layout, km_point point, int64_t sign, int64_t *sums) {
    const km_layout at = *layout;
    for (int column = 0; column < at.columns; column++) {
        km_parts term = km_parts_of(km_term(&at, point, column));
        for (int digit = 0; digit < at.digits; digit++)
            sums[digit * at.columns + column] += sign * km_digit(&at, term, digit);
    }
    sums[at.entries - 1] += sign * km_counts(point.weight);
}

KM_FN int64_t km_members(const km_layout *layout, const int64_t *sums) {
    return sums[layout->entries - 1];
}

#endif
