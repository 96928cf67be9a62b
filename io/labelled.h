/* Writes a table's file again with a column of labels at the end of each row, in the format that
 * the output's name asks for. Cells stay as they were. `in_place` says that the output replaces the
 * table's own file, and so must keep all that it held: titles, comments, an array's type. */
#ifndef KM_IO_LABELLED_H
#define KM_IO_LABELLED_H

#include <stdio.h>

#include "io/error.h"
#include "io/table_data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct km_labelled km_labelled;

/* Fails when something would be lost. */
bool km_labelled_check(const km_table *table, const char *path, bool in_place, km_io_error *error);

/* Writes the header, where `measured` adds a column of distances after the labels. NULL when out of
 * memory. For xlsx and Parquet, `out` is io/packed/'s stream. */
km_labelled *km_labelled_begin(const km_table *table, FILE *out, const char *path, bool in_place,
                               bool measured);

/* The same two for tables[count], which are alike and become one table under one header. */
bool km_labelled_check_joined(const km_table *tables, int count, const char *path,
                              km_io_error *error);
km_labelled *km_labelled_begin_joined(const km_table *tables, int count, FILE *out,
                                      const char *path, bool measured);

/* The next rows of the whole file, whatever part the table holds, the dropped ones included. False
 * when they can no longer be read. `distances` is NULL unless they are `measured`. */
bool km_labelled_rows(km_labelled *labelled, const int32_t *labels, const double *distances,
                      int64_t count);

void km_labelled_free(km_labelled *labelled);

#ifdef __cplusplus
}
#endif
#endif
