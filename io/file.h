/* The bytes of an input: mapped when it is a file, and read into memory when it is a pipe. */
#ifndef KM_IO_FILE_H
#define KM_IO_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "io/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KM_MAX_LINE (INT64_C(64) << 20) /* bytes in one row of text */

typedef struct km_file {
    const char *bytes;
    size_t size;
    void *mapping, *buffer; /* whichever of them km_file_close must release */
} km_file;

/* "-" is standard input. A failure leaves nothing to close. */
bool km_file_open(km_file *file, const char *path, km_io_error *error);
void km_file_close(km_file *file);

/* The bytes of a UTF-8 byte-order mark at the file's start: 3 or 0. */
size_t km_file_mark(const km_file *file);

/* What messages call the path. */
const char *km_file_name(const char *path);

#ifdef __cplusplus
}
#endif
#endif
