/* PNG and JPEG pictures, through libpng and libjpeg. */
#ifndef KM_IO_PACKED_IMAGE_H
#define KM_IO_PACKED_IMAGE_H

#include <stdio.h>

#include "io/file.h"
#include "io/format.h"

#define KM_MAX_PIXELS (INT64_C(1) << 28)

typedef struct km_pixel {
    uint8_t red, green, blue, alpha;
} km_pixel;

typedef struct km_image {
    int64_t width, height;
    km_pixel *pixels; /* [height][width], to be freed */
} km_image;

/* A picture in a few colours. Each pixel keeps the original's alpha. */
typedef struct km_painting {
    const km_image *original;
    const int32_t *labels;   /* [height][width], and -1 where nothing can be seen */
    const km_pixel *palette; /* [k] */
    int64_t k;
} km_painting;

/* Fails, with what to install, when this build lacks the format. */
bool km_image_built(km_format format, const char *name, km_io_error *error);

/* Gives any kind of PNG or JPEG in 8 bits, the right way up. The pixels are to be freed either way.
 */
bool km_read_image(km_image *image, km_format format, const km_file *file, const char *name,
                   km_io_error *error);

bool km_write_painting(const km_painting *painting, km_format format, FILE *out, const char *name,
                       km_io_error *error);

#endif
