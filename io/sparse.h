/* Rows that keep only their stored values (CSR). */
#ifndef KM_IO_SPARSE_H
#define KM_IO_SPARSE_H

#include "core/element.h"

/* Row i has values[e] in columns[e], rising, for e from starts[i] up to starts[i + 1]. */
typedef struct km_csr {
    int64_t *starts, *columns;
    void *values;
    km_type type;
    int64_t n;
} km_csr;

/* Room for that many rows and entries, with none yet. Free it even if this fails. */
bool km_csr_open(km_csr *rows, km_type type, int64_t n, int64_t entries);
void km_csr_free(km_csr *rows);

/* Adds an empty row, and an entry to the last row. */
void km_csr_add_row(km_csr *rows);
void km_csr_add_entry(km_csr *rows, int64_t column, double value);

/* Adds a copy of one of another's rows. */
void km_csr_copy_row(km_csr *rows, const km_csr *from, int64_t row);

static inline int64_t km_csr_count(const km_csr *rows, int64_t begin, int64_t end) {
    return rows->starts[end] - rows->starts[begin];
}

double km_csr_at(const km_csr *rows, int64_t row, int64_t column);

static inline km_points km_csr_points(const km_csr *rows, int64_t d) {
    return km_points_csr(rows->type, rows->values, rows->columns, rows->starts, 8, rows->n, d);
}

#endif
