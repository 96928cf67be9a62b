#include "io/sparse_table.h"

#include <stdlib.h>

typedef struct entry {
    int64_t column;
    double value;
} entry;

static int by_column(const void *one, const void *other) {
    const entry *a = one, *b = other;
    return (a->column > b->column) - (a->column < b->column);
}

static bool is_as_in_the_file(const km_reader *reader) {
    const km_table *table = reader->table;
    bool same = table->type == KM_FLOAT64 && table->d == table->width;
    for (int64_t j = 0; same && j < table->d; j++)
        same = table->source->picks[j] == j;
    return same && !reader->options->drop_missing;
}

/* `places` has the table's column for each of the file's, counted from 1, or 0. */
static bool take_row(const km_reader *reader, const km_csr *file, int64_t row,
                     const int64_t *places, entry *picked) {
    km_table *table = reader->table;
    int64_t count = 0, own = row - table->first_row;
    bool is_missing = table->weights && isnan(table->weights[own]);
    for (int64_t e = file->starts[row]; e < file->starts[row + 1]; e++) {
        entry next = {places[file->columns[e]] - 1, km_load_real(file->type, file->values, e)};
        char label[KM_LABEL_CHARS];
        if (next.column < 0)
            continue;
        if (isinf(km_rounded(table->type, next.value)))
            return KM_REFUSE(reader, ", row %" PRId64 ", %s: %g is too large for float32", row + 1,
                             km_column_label(table, file->columns[e], label), next.value);
        is_missing |= isnan(next.value);
        picked[count++] = next;
    }
    if (is_missing && reader->options->drop_missing) {
        table->dropped[table->dropped_count++] = own;
        return true;
    }
    km_csr *rows = &table->source->picked_rows;
    if (table->weights)
        table->weights[rows->n] = table->weights[own];
    qsort(picked, (size_t)count, sizeof *picked, by_column);
    km_csr_add_row(rows);
    for (int64_t e = 0; e < count; e++)
        km_csr_add_entry(rows, picked[e].column, picked[e].value);
    return true;
}

bool km_take_sparse_rows(const km_reader *reader, const km_csr *file) {
    km_table *table = reader->table;
    int64_t first = table->first_row, end = first + table->n;
    if (is_as_in_the_file(reader)) {
        table->sparse = *file;
        table->sparse.starts += first;
        table->sparse.n = table->n;
        return true;
    }
    km_csr *rows = &table->source->picked_rows;
    int64_t *places = calloc((size_t)table->width, sizeof *places);
    entry *picked = calloc((size_t)table->d, sizeof *picked);
    table->dropped = malloc((size_t)(table->n + 1) * sizeof *table->dropped);
    bool done = km_csr_open(rows, table->type, table->n, km_csr_count(file, first, end)) &&
                places && picked && table->dropped;
    if (!done)
        km_out_of_memory(reader);
    for (int64_t j = 0; done && j < table->d; j++)
        places[table->source->picks[j]] = j + 1;
    for (int64_t row = first; done && row < end; row++)
        done = take_row(reader, file, row, places, picked);
    free(places);
    free(picked);
    table->sparse = *rows;
    table->n = rows->n;
    return done;
}
