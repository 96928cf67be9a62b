#include "cli/keymeans/shards.h"

#include <stdlib.h>
#include <string.h>

#include "io/alike.h"
#include "io/watch.h"

/* Each file is cut into as many parts as there are ranks, and each rank takes as many of those, in
 * order, as there are files. */
static km_table_options share_of(km_table_options reading, int file, int count) {
    int64_t first = (int64_t)reading.part * count - (int64_t)file * reading.parts;
    int64_t end = KM_MAX(KM_MIN(first + count, reading.parts), 0);
    reading.part = (int)KM_MIN(KM_MAX(first, 0), end);
    reading.more_parts = (int)end - reading.part - 1;
    return reading;
}

static void join_weights(shards *files) {
    files->weights = allocate(files->ends[files->count - 1], sizeof(double));
    for (int i = 0; i < files->count; i++) {
        km_table *table = &files->tables[i];
        memcpy(files->weights + files->ends[i] - table->n, table->weights,
               (size_t)table->n * sizeof(double));
    }
}

static void join_rows_of(const km_table *table, km_csr *joined) {
    for (int64_t row = 0; row < table->n; row++) {
        if (table->sparse.starts) {
            km_csr_copy_row(joined, &table->sparse, row);
            continue;
        }
        km_csr_add_row(joined);
        for (int64_t j = 0; j < table->d; j++)
            km_csr_add_entry(joined, j, km_table_at(table, row, j));
    }
}

/* The library takes sparse rows in one piece, so with one such file all are joined. */
static bool join_sparse_rows(shards *files, km_io_error *error) {
    const km_table *first = files->tables, *end = first + files->count;
    int64_t entries = 0;
    bool any = false;
    for (const km_table *table = first; table < end; table++) {
        any = any || table->sparse.starts;
        entries +=
            table->sparse.starts ? km_csr_count(&table->sparse, 0, table->n) : table->n * table->d;
    }
    if (files->count == 1 || !any)
        return true;
    if (!km_csr_open(&files->joined, first->type, files->ends[files->count - 1], entries))
        return KM_IO_FAIL(error, "out of memory");
    for (const km_table *table = first; table < end; table++)
        join_rows_of(table, &files->joined);
    return true;
}

bool read_shards(shards *files, const settings *given, km_table_options reading,
                 km_io_error *error) {
    int count = given->file_count;
    *files = (shards){.count = count,
                      .inputs = allocate(count, sizeof(km_input)),
                      .tables = allocate(count, sizeof(km_table)),
                      .parts = allocate(count, sizeof(km_part)),
                      .ends = allocate(count, sizeof(int64_t))};
    for (int i = 0; i < count; i++) {
        km_input *input = &files->inputs[i];
        km_watch_input(given->files[i]);
        *input = (km_input){.encoding = given->encoding, .sheet = given->sheet};
        if (!km_input_open(input, given->files[i], error))
            return false;
        if (count > 1 && !input->format)
            km_table_cover_features(input->name, &input->file, &reading);
    }
    for (int i = 0; i < count; i++) {
        km_table *table = &files->tables[i];
        if (!km_input_parse(&files->inputs[i], table, share_of(reading, i, count), error) ||
            !km_tables_alike(files->tables, table, error))
            return false;
        files->parts[i] = (km_part){table->data, table->n, table->stride};
        files->ends[i] = (i ? files->ends[i - 1] : 0) + table->n;
        files->rows += table->total_rows;
    }
    if (count > 1 && reading.weights)
        join_weights(files);
    return join_sparse_rows(files, error);
}

void close_shards(shards *files) {
    for (int i = 0; i < files->count; i++) {
        km_table_free(&files->tables[i]);
        km_input_close(&files->inputs[i]);
    }
    free(files->inputs);
    free(files->tables);
    free(files->parts);
    free(files->ends);
    free(files->weights);
    km_csr_free(&files->joined);
}

km_points shards_points(const shards *files) {
    const km_table *first = files->tables;
    if (files->count == 1)
        return km_table_points(first);
    km_points points = km_points_of(first->type, NULL, files->ends[files->count - 1], first->d);
    points.parts = files->parts;
    points.part_count = files->count;
    points = files->joined.starts ? km_csr_points(&files->joined, first->d) : points;
    points.weights = files->weights;
    return points;
}

const km_table *shard_of(const shards *files, int64_t *point) {
    int file = 0;
    while (*point >= files->ends[file])
        file++;
    *point -= files->ends[file] - files->tables[file].n;
    return &files->tables[file];
}

int64_t next_point(const shards *files, row_walk *walk) {
    while (walk->row == files->tables[walk->file].total_rows)
        *walk = (row_walk){.file = walk->file + 1, .point = walk->point};
    const km_table *table = &files->tables[walk->file];
    int64_t row = walk->row++ - table->first_row;
    if (row < 0 || row >= table->n + table->dropped_count)
        return ELSEWHERE;
    bool is_dropped = walk->dropped < table->dropped_count && table->dropped[walk->dropped] == row;
    walk->dropped += is_dropped;
    return is_dropped ? DROPPED : walk->point++;
}
