#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "io/packed/codecs.h"

static const struct {
    const char *name, *package;
    bool (*read)(km_image *, int *, const km_file *, const char *, km_io_error *);
    bool (*write)(const km_painting *, FILE *, const char *, km_io_error *);
} codecs[] = {
#ifdef KM_HAVE_PNG
    {.read = km_read_png, .write = km_write_png},
#else
    {.name = "PNG", .package = "libpng-dev"},
#endif
#ifdef KM_HAVE_JPEG
    {.read = km_read_jpeg, .write = km_write_jpeg},
#else
    {.name = "JPEG", .package = "libjpeg-dev"},
#endif
};

bool km_image_built(km_format format, const char *name, km_io_error *error) {
    int codec = format == KM_FORMAT_JPEG;
    return codecs[codec].read ||
           KM_IO_FAIL(error,
                      "%s: this keymeans was built without %s; install %s and build it again", name,
                      codecs[codec].name, codecs[codec].package);
}

bool km_size_image(km_image *image, int64_t width, int64_t height, const char *name,
                   km_io_error *error) {
    if (width * height > KM_MAX_PIXELS)
        return KM_IO_FAIL(error, "%s has %" PRId64 " by %" PRId64 " pixels; the limit is %" PRId64,
                          name, width, height, KM_MAX_PIXELS);
    *image = (km_image){width, height, malloc((size_t)(width * height) * sizeof(km_pixel))};
    return image->pixels || KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot read %s", name);
}

bool km_read_image(km_image *image, km_format format, const km_file *file, const char *name,
                   km_io_error *error) {
    int orientation = 1;
    return km_image_built(format, name, error) &&
           codecs[format == KM_FORMAT_JPEG].read(image, &orientation, file, name, error) &&
           (km_turn_upright(image, orientation) ||
            KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot read %s", name));
}

bool km_write_painting(const km_painting *painting, km_format format, FILE *out, const char *name,
                       km_io_error *error) {
    return km_image_built(format, name, error) &&
           codecs[format == KM_FORMAT_JPEG].write(painting, out, name, error);
}
