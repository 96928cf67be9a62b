/* The one table reader: text of many kinds, .npy and the .fvecs family. docs/formats.md has the
 * rules, and io/packed/ the formats that need a library.
 *
 *     km_table_options options = {.drop_missing = true};
 *     km_table table;
 *     km_io_error error;
 *     if (!km_table_read(&table, path, &options, &error))
 *         return fprintf(stderr, "%s\n", error.message);
 *     km_table_print_notes(&table, "program", stderr);
 *     km_points points = km_table_points(&table);
 *     ...
 *     km_table_free(&table);
 */
#ifndef KM_IO_TABLE_H
#define KM_IO_TABLE_H

#include <stdio.h>

#include "io/file.h"
#include "io/table_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the file, or standard input for "-". `options` may be NULL. Values from text are finite.
 * Those of an array are not checked, so that it can stay mapped and unread. A failure leaves
 * nothing to free. */
bool km_table_read(km_table *table, const char *path, const km_table_options *options,
                   km_io_error *error);

/* The same from memory, which must outlive the table. `name` stands for the path. */
bool km_table_parse(km_table *table, const char *name, const void *bytes, size_t size,
                    const km_table_options *options, km_io_error *error);

/* If that is a libsvm file, widens options->features to hold its own, since each shard of a table
 * holds only some. Its faults are left for the reading. */
void km_table_cover_features(const char *name, const km_file *file, km_table_options *options);

/* Safe on a zeroed or freed table. */
void km_table_free(km_table *table);

/* One line for each note: "program: note". */
void km_table_print_notes(const km_table *table, const char *program, FILE *out);

/* Where a value came from, as in `iris.csv, line 58, column 3 ("petal_length")`. Column -1 is the
 * whole row, and column d its weight. Returns `text`. */
const char *km_table_place(const km_table *table, int64_t row, int64_t column, char *text,
                           size_t size);

#ifdef __cplusplus
}
#endif
#endif
