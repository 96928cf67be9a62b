#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "io/packed/codecs.h"

enum { SIGNATURE_BYTES = 8, CHUNK_FRAME = 12, MOST_INDEXED = 256 };

/* libpng's simplified calls do not hand over this chunk. */
static int orientation_of(const km_file *file) {
    const uint8_t *bytes = (const uint8_t *)file->bytes;
    for (size_t at = SIGNATURE_BYTES, length = 0; at + CHUNK_FRAME <= file->size;
         at += CHUNK_FRAME + length) {
        length = png_get_uint_32(bytes + at);
        if (memcmp(bytes + at + 4, "eXIf", 4) == 0 && at + CHUNK_FRAME + length <= file->size)
            return km_exif_orientation(bytes + at + 8, length);
    }
    return 1;
}

bool km_read_png(km_image *image, int *orientation, const km_file *file, const char *name,
                 km_io_error *error) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_memory(&png, file->bytes, file->size)) {
        if (!km_size_image(image, png.width, png.height, name, error)) {
            png_image_free(&png);
            return false;
        }
        png.format = PNG_FORMAT_RGBA;
        png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB; /* as viewers take them, and not as linear light */
        *orientation = orientation_of(file);
        if (png_image_finish_read(&png, NULL, image->pixels, 0, NULL))
            return true;
    }
    return KM_IO_FAIL(error, "%s is a damaged or truncated PNG: %s", name, png.message);
}

/* With a palette where one can hold it all: the colours, and perhaps one for unseen pixels. */
bool km_write_png(const km_painting *painting, FILE *out, const char *name, km_io_error *error) {
    const km_image *original = painting->original;
    int64_t n = original->width * original->height, k = painting->k;
    bool unseen = false, translucent = false;
    for (const km_pixel *pixel = original->pixels; pixel < original->pixels + n; pixel++) {
        unseen |= pixel->alpha == 0;
        translucent |= pixel->alpha > 0 && pixel->alpha < UINT8_MAX;
    }
    bool indexed = !translucent && k + unseen <= MOST_INDEXED;
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)original->width,
                     .height = (png_uint_32)original->height,
                     .format = indexed ? PNG_FORMAT_RGBA_COLORMAP : PNG_FORMAT_RGBA,
                     .colormap_entries = indexed ? (png_uint_32)(k + unseen) : 0};
    km_pixel colours[MOST_INDEXED] = {0};
    if (indexed)
        memcpy(colours, painting->palette, (size_t)k * sizeof *colours);
    void *pixels = malloc((size_t)n * (indexed ? 1 : sizeof(km_pixel)));
    if (!pixels)
        return KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot write %s", name);
    for (int64_t i = 0; i < n; i++) {
        if (indexed)
            ((uint8_t *)pixels)[i] = (uint8_t)(painting->labels[i] < 0 ? k : painting->labels[i]);
        else
            ((km_pixel *)pixels)[i] = km_painted(painting, i);
    }
    bool done = png_image_write_to_stdio(&png, out, 0, pixels, 0, colours);
    free(pixels);
    return done || KM_IO_FAIL_SYSTEM(error, ferror(out) ? errno : 0, "cannot write %s: %s", name,
                                     png.message);
}
