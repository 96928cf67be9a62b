/* Inputs that need a library before the table reader can have them: gzip, other encodings, xlsx,
 * Parquet and pictures. The keymeans tool alone links this folder. */
#ifndef KM_IO_PACKED_UNPACK_H
#define KM_IO_PACKED_UNPACK_H

#include "io/packed/image.h"
#include "io/table.h"

typedef struct km_input {
    const char *encoding; /* an iconv name, or NULL for UTF-8 */
    const char *sheet;    /* or NULL for the first that holds numbers */

    const char *name; /* for messages */
    km_file file;     /* after gzip and the encoding */
    km_format format; /* xlsx, Parquet, PNG, JPEG, or else 0 */
    km_file csv;      /* of the first two */
    km_image image;   /* of the other two */
    km_io_error note; /* what the user should hear, or "" */
} km_input;

/* The input is zeroed but for its first two fields. km_input_close must follow either way. */
bool km_input_open(km_input *input, const char *path, km_io_error *error);

/* The input must outlive the table. */
bool km_input_parse(km_input *input, km_table *table, km_table_options options, km_io_error *error);

void km_input_close(km_input *input);

#endif
