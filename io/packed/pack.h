/* An output that is packed as its name asks: gzip, xlsx, Parquet, or not at all. Write to `stream`,
 * through io/writer.h or io/labelled.h for xlsx and Parquet. Then close it, and commit `file`. */
#ifndef KM_IO_PACKED_PACK_H
#define KM_IO_PACKED_PACK_H

#include "io/output.h"
#include "io/packed/unpack.h"

typedef struct km_packer {
    FILE *stream;
    km_output file;
    const km_input *source;
} km_packer;

/* Fails, with what to install, when a library that the name needs is missing. */
bool km_can_pack(const char *path, km_io_error *error);

/* `source` is the input that io/labelled.h writes again, or NULL. When it has the output's format,
 * the stream takes only the new cells. */
bool km_packer_open(km_packer *packer, const char *path, const km_input *source,
                    km_io_error *error);

/* Both are safe on a zeroed packer. */
bool km_packer_close(km_packer *packer, km_io_error *error);
void km_packer_discard(km_packer *packer);

#endif
