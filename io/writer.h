/* Writes a table of numbers, row by row, as text, .npy or .fvecs. For xlsx and Parquet it writes
 * a JSON array a line, which io/packed/ converts. The stream keeps any failure for km_output_commit
 * to find. */
#ifndef KM_IO_WRITER_H
#define KM_IO_WRITER_H

#include <stdio.h>

#include "io/error.h"
#include "io/table_data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct km_writer {
    FILE *out;
    km_format format;
    char delimiter; /* for text; 0 is a comma */
    km_type type;   /* float32 or float64, to which values are rounded; .fvecs is always float32 */
    int64_t n, d;
    const char *const *names; /* [d] a header for text, or NULL for none */
    int64_t rows_written;
} km_writer;

/* The format and delimiter that a name's ending asks for, or else commas. */
km_writer km_writer_for(FILE *out, const char *path, km_type type, int64_t n, int64_t d);

void km_writer_begin(km_writer *writer);

/* For a writer without `names`, in the formats that have a header: column j's name, or the whole
 * header x1, x2 and so on. */
void km_write_numbered_name(const km_writer *writer, int64_t j, const char *stem, int64_t number);
void km_write_numbered_names(const km_writer *writer);

void km_writer_row(km_writer *writer, const double *values);

/* The header of a .npy file in C order. `descr` is NumPy's, such as "<i4". d = 0 is one axis. */
void km_write_npy_header(FILE *out, const char *descr, int64_t n, int64_t d);

/* Fails when a file of that format, at that path, cannot hold so many rows and columns. */
bool km_format_holds(km_format format, int64_t n, int64_t d, const char *path, km_io_error *error);

#ifdef __cplusplus
}
#endif
#endif
