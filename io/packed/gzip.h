/* gzip, through zlib. A build without zlib says what to install. */
#ifndef KM_IO_PACKED_GZIP_H
#define KM_IO_PACKED_GZIP_H

#include <stdio.h>

#include "io/file.h"

/* Fails, about that file, in a build without zlib. */
bool km_gzip_built(const char *name, km_io_error *error);

/* Replaces the file by its contents. It must be closed either way. */
bool km_gunzip(km_file *file, const char *name, km_io_error *error);

/* A stream that compresses into `out`, and leaves it open when it closes. NULL sets errno. */
FILE *km_gzip_into(FILE *out);

#endif
