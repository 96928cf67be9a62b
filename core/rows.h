/* Points as they are stored, and the plain way to read one. A coordinate is read as a number of the
 * centroids' type, as if from a converted, standardised and normalised copy. */
#ifndef KM_CORE_ROWS_H
#define KM_CORE_ROWS_H

#include "core/element.h"

/* What sparse rows store (core/extras/sparse/row.h). Null for dense ones. */
typedef struct km_entries {
    const void *values;
    const int32_t *columns;
    int64_t first, width; /* the number of the first, and how many an average row has */
} km_entries;

typedef struct km_rows {
    const void *values; /* the stored rows, `stride` elements apart */
    km_type type;
    int64_t stride;
    const int32_t *picks;         /* row i is stored row picks[i]; null means stored row i */
    const double *weights;        /* of row i, or null */
    const double *center, *scale; /* [d] for standardising, or null */
    const double *lengths;        /* of each stored row, for the cosine metric, or null */
    km_entries entries;
} km_rows;

/* One of those rows. */
typedef struct km_point {
    const void *values;
    km_type type;
    const double *weight, *center, *scale, *length;
} km_point;

KM_FN km_rows km_dense_rows(km_type type, const void *values, int64_t stride) {
    km_rows rows = {values, type, stride, NULL, NULL, NULL, NULL, NULL, {NULL, NULL, 0, 0}};
    return rows;
}

/* Whether a coordinate is anything but its stored value. */
KM_FN bool km_is_scaled(const km_rows *rows) {
    return rows->center || rows->lengths;
}

KM_FN int64_t km_stored_row(const km_rows *rows, int64_t i) {
    return rows->picks ? rows->picks[i] : i;
}

KM_FN km_point km_point_at(const km_rows *rows, int64_t i) {
    int64_t stored = km_stored_row(rows, i);
    km_point point = {km_row(rows->type, rows->values, rows->stride, stored),
                      rows->type,
                      rows->weights ? rows->weights + i : NULL,
                      rows->center,
                      rows->scale,
                      rows->lengths ? rows->lengths + stored : NULL};
    return point;
}

KM_FN km_point km_point_of(km_type type, const void *values) {
    km_point point = {values, type, NULL, NULL, NULL, NULL};
    return point;
}

/* Whether the point's values can be used as they lie, as a real array. */
KM_FN bool km_is_plain(km_point point) {
    return point.type == km_real_type(point.type) && !point.center && !point.length;
}

/* What the stored value in column j is read as (rule 9 of docs/numerics.md). */
KM_FN double km_scaled(km_point point, int64_t j, double value) {
    if (point.center)
        value = km_rounded(km_real_type(point.type), (value - point.center[j]) / point.scale[j]);
    return point.length ? km_rounded(km_real_type(point.type), value / *point.length) : value;
}

KM_FN double km_coordinate(km_point point, int64_t j) {
    return km_is_plain(point) ? km_load_real(point.type, point.values, j)
                              : km_scaled(point, j, km_load(point.type, point.values, j));
}

/* Writes the point's d coordinates to a real array. */
KM_FN void km_read_point(km_point point, int64_t d, void *out) {
    for (int64_t j = 0; j < d; j++)
        km_store(km_real_type(point.type), out, j, km_coordinate(point, j));
}

/* The same rows from row `begin` on. */
KM_FN km_rows km_rows_from(km_rows rows, int64_t begin) {
    int64_t stored = rows.picks ? 0 : begin;
    rows.values = km_row(rows.type, rows.values, rows.stride, stored);
    rows.picks = rows.picks ? rows.picks + begin : NULL;
    rows.weights = rows.weights ? rows.weights + begin : NULL;
    rows.lengths = rows.lengths ? rows.lengths + stored : NULL;
    return rows;
}

#endif
