/* Tables that lie in memory as binary arrays. Private to io/. */
#ifndef KM_IO_ARRAY_H
#define KM_IO_ARRAY_H

#include "io/reader.h"

/* A matrix as it lies in the file. */
typedef struct km_array {
    const char *bytes;
    int64_t rows, columns;
    int64_t row_step, column_step; /* in bytes */
    char kind;                     /* NumPy's: 'f', 'i', 'u' or 'b' */
    int size;                      /* bytes of an element */
    bool big_endian;
    const km_csr *sparse; /* in place of `bytes` and the steps, or NULL */
} km_array;

/* The library's type for the elements: their own, or else float64. */
km_type km_array_type(const km_array *array);

double km_array_at(const km_array *array, int64_t row, int64_t column);

/* Fills the table, which has its columns already, from the array. */
bool km_read_array(const km_reader *reader, const km_array *array);

#endif
