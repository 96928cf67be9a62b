#include "io/sparse.h"

#include <stdlib.h>

bool km_csr_open(km_csr *rows, km_type type, int64_t n, int64_t entries) {
    *rows = (km_csr){calloc((size_t)n + 1, sizeof *rows->starts),
                     calloc((size_t)entries + 1, sizeof *rows->columns),
                     calloc((size_t)entries + 1, (size_t)km_type_bytes(type)), type, 0};
    return rows->starts && rows->columns && rows->values;
}

void km_csr_free(km_csr *rows) {
    free(rows->starts);
    free(rows->columns);
    free(rows->values);
    *rows = (km_csr){0};
}

void km_csr_add_row(km_csr *rows) {
    rows->starts[rows->n + 1] = rows->starts[rows->n];
    rows->n++;
}

void km_csr_add_entry(km_csr *rows, int64_t column, double value) {
    int64_t e = rows->starts[rows->n]++;
    rows->columns[e] = column;
    km_store(rows->type, rows->values, e, value);
}

void km_csr_copy_row(km_csr *rows, const km_csr *from, int64_t row) {
    km_csr_add_row(rows);
    for (int64_t e = from->starts[row]; e < from->starts[row + 1]; e++)
        km_csr_add_entry(rows, from->columns[e], km_load_real(from->type, from->values, e));
}

double km_csr_at(const km_csr *rows, int64_t row, int64_t column) {
    for (int64_t begin = rows->starts[row], end = rows->starts[row + 1]; begin < end;) {
        int64_t middle = (begin + end) / 2;
        if (rows->columns[middle] == column)
            return km_load_real(rows->type, rows->values, middle);
        if (rows->columns[middle] < column)
            begin = middle + 1;
        else
            end = middle;
    }
    return 0;
}
