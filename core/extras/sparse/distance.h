/* The distance from a sparse row to a centroid (rule 14 of docs/numerics.md), at a cost that
 * follows the row's entries. */
#ifndef KM_CORE_EXTRAS_SPARSE_DISTANCE_H
#define KM_CORE_EXTRAS_SPARSE_DISTANCE_H

#include "core/exact.h"
#include "core/extras/sparse/row.h"

/* The sum of a centroid's rounded squares. */
typedef struct km_squares {
    km_exact exact;
    double high, low; /* its first 53 bits, and the next 53 */
} km_squares;

/* Completes one whose terms have been added to `exact`. */
KM_COLD_FN void km_finish_squares(km_squares *squares) {
    km_exact_carry(&squares->exact);
    int first = KM_MAX(km_exact_length(&squares->exact) - 53, 0), second = KM_MAX(first - 53, 0);
    uint64_t rest = km_exact_shifted(&squares->exact, second);
    squares->high =
        ldexp((double)km_exact_shifted(&squares->exact, first), KM_LEAST_EXPONENT + first);
    squares->low =
        ldexp((double)(rest & ((UINT64_C(1) << (first - second)) - 1)), KM_LEAST_EXPONENT + second);
}

/* The rule, to the letter. */
KM_COLD_FN double km_literal_distance(km_sparse_row row, const void *centroid,
                                      const km_squares *squares) {
    km_exact sum = squares->exact, replaced = {{0}};
    for (int64_t e = 0; e < row.count; e++) {
        double other = km_load_real(row.type, centroid, km_entry_column(row, e));
        km_exact_add(&sum, km_squared_difference(km_entry_value(row, e), other));
        km_exact_add(&replaced, km_product(other, other));
    }
    km_exact_carry(&sum);
    km_exact_carry(&replaced);
    km_exact_subtract(&sum, &replaced);
    return km_exact_round(&sum);
}

/* Adds a term to *sum, and returns what the rounding lost. */
KM_FN double km_add_with_error(double *sum, double term) {
    double before = *sum;
    *sum = before + term;
    double taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

/* The same bits. Two float64 numbers hold the sum to within `doubt`, and nearly always both ends of
 * that round alike. `size` bounds every partial sum, so each of the 2m + 1 parts of `lost` is under
 * 2^-52 of it, and adding them up loses under (2m + 2)^2 2^-106 of it. */
KM_FN double km_sparse_distance(km_sparse_row row, const void *centroid,
                                const km_squares *squares) {
    double sum = squares->high, lost = squares->low, size = sum;
    for (int64_t e = 0; e < row.count; e++) {
        double other = km_load_real(row.type, centroid, km_entry_column(row, e));
        double term = km_squared_difference(km_entry_value(row, e), other);
        size += term;
        lost += km_add_with_error(&sum, term);
        lost += km_add_with_error(&sum, -km_product(other, other));
    }
    double terms = (double)(row.count + 2), doubt = terms * terms * 0x1p-102 * size;
    double least = sum + (lost - doubt);
    if (size > 0x1p-900 && least == sum + (lost + doubt))
        return least;
    return km_literal_distance(row, centroid, squares);
}

/* How far x.x + c.c - 2 x.c, in float64 and in any order, may be from the distance. `squares` is
 * x.x + c.c. */
KM_FN double km_product_slack(int64_t count, double squares) {
    return (double)(count + 8) * 0x1p-50 * squares + 0x1p-1000;
}

/* The filter: true only if the distance exceeds `bar`. */
KM_FN bool km_is_beyond(km_sparse_row row, const void *centroid, const km_squares *squares,
                        double bar) {
    double both = squares->high, product = 0;
    for (int64_t e = 0; e < row.count; e++) {
        double value = km_entry_value(row, e);
        both += value * value;
        product += value * km_load_real(row.type, centroid, km_entry_column(row, e));
    }
    return both - 2 * product - km_product_slack(row.count, both) > bar;
}

#endif
