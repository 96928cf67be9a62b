/* What image.c asks of each format. Private to io/packed/. */
#ifndef KM_IO_PACKED_CODECS_H
#define KM_IO_PACKED_CODECS_H

#include "io/packed/image.h"

/* A reader also gives the EXIF orientation, if the file has one. */
bool km_read_png(km_image *image, int *orientation, const km_file *file, const char *name,
                 km_io_error *error);
bool km_read_jpeg(km_image *image, int *orientation, const km_file *file, const char *name,
                  km_io_error *error);

bool km_write_png(const km_painting *painting, FILE *out, const char *name, km_io_error *error);
bool km_write_jpeg(const km_painting *painting, FILE *out, const char *name, km_io_error *error);

/* Room for the pixels, unless there are too many. */
bool km_size_image(km_image *image, int64_t width, int64_t height, const char *name,
                   km_io_error *error);

static inline km_pixel km_painted(const km_painting *painting, int64_t i) {
    km_pixel pixel =
        painting->labels[i] < 0 ? (km_pixel){0} : painting->palette[painting->labels[i]];
    pixel.alpha = painting->original->pixels[i].alpha;
    return pixel;
}

/* exif.c: from 1, which is upright or not said, to 8. The bytes start with a TIFF header. */
int km_exif_orientation(const uint8_t *bytes, size_t size);

/* False when out of memory. */
bool km_turn_upright(km_image *image, int orientation);

#endif
