/* Sparse rows as the stages read them. Such km_rows have a *span* in place of each row's values,
 * which says where its entries lie. So they are cut, picked and streamed like any others. */
#ifndef KM_CORE_EXTRAS_SPARSE_ROW_H
#define KM_CORE_EXTRAS_SPARSE_ROW_H

#include "core/digits.h"
#include "core/distance.h"

/* The first entry's number above the count. */
typedef uint64_t km_span_bits;

#define KM_COUNT_BITS 25 /* which hold KM_MAX_SPARSE_D */
#define KM_MOST_ENTRIES ((INT64_C(1) << (64 - KM_COUNT_BITS)) - 1)

KM_FN km_span_bits km_span_of(int64_t begin, int64_t count) {
    return (uint64_t)begin << KM_COUNT_BITS | (uint64_t)count;
}

KM_FN int64_t km_span_begin(km_span_bits span) {
    return (int64_t)(span >> KM_COUNT_BITS);
}

KM_FN int64_t km_span_count(km_span_bits span) {
    return (int64_t)(span & ((UINT64_C(1) << KM_COUNT_BITS) - 1));
}

/* A row's entries, of float32 or float64. No column comes twice, and for the cosine metric they
 * rise. A dense row is one with an entry in each column, so centroids can be read this way too. */
typedef struct km_sparse_row {
    const void *values;
    const int32_t *columns; /* null for a dense row */
    int64_t count;
    km_type type;
    const double *weight, *length;
} km_sparse_row;

KM_FN km_sparse_row km_sparse_row_at(const km_rows *rows, int64_t i) {
    km_point point = km_point_at(rows, i);
    km_span_bits span = *(const km_span_bits *)point.values;
    int64_t begin = km_span_begin(span) - rows->entries.first;
    km_sparse_row row = {km_row(rows->type, rows->entries.values, 1, begin),
                         rows->entries.columns + begin,
                         km_span_count(span),
                         rows->type,
                         point.weight,
                         point.length};
    return row;
}

KM_FN km_sparse_row km_any_row_at(const km_rows *rows, int64_t d, int64_t i) {
    km_point point = km_point_at(rows, i);
    km_sparse_row dense = {point.values, NULL, d, rows->type, point.weight, point.length};
    return rows->entries.columns ? km_sparse_row_at(rows, i) : dense;
}

KM_FN int64_t km_entry_column(km_sparse_row row, int64_t e) {
    return row.columns ? row.columns[e] : e;
}

KM_FN double km_entry_value(km_sparse_row row, int64_t e) {
    double value = km_load_real(row.type, row.values, e);
    return row.length ? km_rounded(row.type, value / *row.length) : value;
}

/* Writes the entries into a real array, and leaves its other columns alone. */
KM_FN void km_scatter_row(km_sparse_row row, void *out) {
    for (int64_t e = 0; e < row.count; e++)
        km_store(row.type, out, km_entry_column(row, e), km_entry_value(row, e));
}

/* The bits of km_length, since the columns that are left out add 0 to their lanes. */
KM_FN double km_sparse_length(km_sparse_row row) {
    double lane[KM_LANES] = {0};
    for (int64_t e = 0; e < row.count; e++) {
        double value = km_entry_value(row, e);
        if (fabs(value) > KM_MAX_VALUE)
            return NAN;
        lane[km_entry_column(row, e) % KM_LANES] += km_product(value, value);
    }
    double length = sqrt(km_fold_lanes(lane));
    return length > 0 ? length : (double)NAN;
}

/* Rows of any thread may meet in a sum. The terms are integers, so their order cannot matter. */
KM_FN void km_add_atomically(void *cell, uint64_t term) {
    if (!term)
        return;
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)cell, (unsigned long long)term);
#else
    __atomic_fetch_add((uint64_t *)cell, term, __ATOMIC_RELAXED);
#endif
}

KM_FN void km_add_term(const km_layout *layout, double term, int64_t sign, int64_t *column) {
    km_parts parts = km_parts_of(term);
    for (int digit = 0; digit < layout->digits; digit++)
        km_add_atomically(column + (int64_t)digit * layout->columns,
                          (uint64_t)(sign * km_digit(layout, parts, digit)));
}

/* km_add_point, from any thread. */
KM_FN void km_add_sparse_row(const km_layout *layout, km_sparse_row row, int64_t sign,
                             int64_t *sums) {
    for (int64_t e = 0; e < row.count; e++)
        km_add_term(layout, km_weighted(row.weight, 0, km_entry_value(row, e)), sign,
                    sums + km_entry_column(row, e));
    if (row.weight)
        km_add_term(layout, *row.weight, sign, sums + layout->d);
    km_add_atomically(sums + layout->entries - 1, (uint64_t)(sign * km_counts(row.weight)));
}

/* Whether every digit of a column's sum is 0, so that its mean needs no division. */
KM_FN bool km_sum_is_blank(const km_layout *layout, const int64_t *column) {
    int64_t any = 0;
    for (int digit = 0; digit < layout->digits; digit++)
        any |= column[(int64_t)digit * layout->columns];
    return !any;
}

#endif
