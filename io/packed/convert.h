/* Runs convert.py, which is built into the program. It reads and writes xlsx through openpyxl, and
 * Parquet through pyarrow, in a process of its own. */
#ifndef KM_IO_PACKED_CONVERT_H
#define KM_IO_PACKED_CONVERT_H

#include "io/file.h"
#include "io/format.h"

typedef struct km_conversion {
    const char *task; /* "probe", "read", "write" or "extend" */
    km_format format;
    const char *name;        /* of the file, for messages */
    const km_file *original; /* the xlsx or Parquet to read or extend, or NULL */
    const char *sheet;       /* or NULL */
    char decimal;            /* the mark that numbers are read with, or 0 */
    int rows;                /* a descriptor of the rows to write, or -1 */
} km_conversion;

/* On success, `note` holds what the user should hear, or "". A failure leaves nothing to close. */
bool km_convert(const km_conversion *asked, km_file *result, km_io_error *note);

/* A file in memory, or -1. */
int km_scratch_file(void);

#endif
