#include "io/packed/codecs.h"

#include <jpeglib.h>

#include <jerror.h> /* after jpeglib.h, which it needs */
#include <setjmp.h>
#include <string.h>

enum { QUALITY = 92, EXIF_MARKER = JPEG_APP0 + 1, LONGEST_MARKER = 0xFFFF };

/* libjpeg's failures come back through a jump. */
typedef struct trap {
    struct jpeg_error_mgr manager;
    jmp_buf way_out;
    char message[JMSG_LENGTH_MAX];
} trap;

static void leave(j_common_ptr jpeg) {
    trap *failure = (trap *)jpeg->err;
    jpeg->err->format_message(jpeg, failure->message);
    longjmp(failure->way_out, 1);
}

/* Of missing or broken pixels libjpeg only warns, and then makes them grey. */
static void judge_warning(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        leave(jpeg);
}

static struct jpeg_error_mgr *set_trap(trap *failure) {
    jpeg_std_error(&failure->manager);
    failure->manager.error_exit = leave;
    failure->manager.emit_message = judge_warning;
    return &failure->manager;
}

static JSAMPROW new_row(j_common_ptr jpeg, int64_t samples) {
    return *jpeg->mem->alloc_sarray(jpeg, JPOOL_IMAGE, (JDIMENSION)samples, 1);
}

/* Inks are stored as Photoshop does it, with 255 for none. */
static km_pixel pixel_of(const JSAMPLE *samples, bool inks) {
    int light = inks ? samples[3] : UINT8_MAX;
    return (km_pixel){(uint8_t)(samples[0] * light / UINT8_MAX),
                      (uint8_t)(samples[1] * light / UINT8_MAX),
                      (uint8_t)(samples[2] * light / UINT8_MAX), UINT8_MAX};
}

static bool decode(j_decompress_ptr jpeg, km_image *image, int *orientation, const char *name,
                   km_io_error *error) {
    jpeg_save_markers(jpeg, EXIF_MARKER, LONGEST_MARKER);
    jpeg_read_header(jpeg, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > 6 && memcmp(marker->data, "Exif", 5) == 0)
            *orientation = km_exif_orientation(marker->data + 6, marker->data_length - 6);
    if (!km_size_image(image, jpeg->image_width, jpeg->image_height, name, error))
        return false;
    bool inks = jpeg->num_components == 4;
    jpeg->out_color_space = inks ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    JSAMPROW row = new_row((j_common_ptr)jpeg, image->width * jpeg->output_components);
    for (km_pixel *pixel = image->pixels; jpeg->output_scanline < jpeg->output_height;) {
        jpeg_read_scanlines(jpeg, &row, 1);
        for (int64_t x = 0; x < image->width; x++)
            *pixel++ = pixel_of(row + x * jpeg->output_components, inks);
    }
    return true;
}

bool km_read_jpeg(km_image *image, int *orientation, const km_file *file, const char *name,
                  km_io_error *error) {
    trap failure;
    struct jpeg_decompress_struct jpeg = {.err = set_trap(&failure)};
    if (setjmp(failure.way_out)) {
        jpeg_destroy_decompress(&jpeg);
        return KM_IO_FAIL(error, "%s is a damaged, truncated or unusual JPEG: %s", name,
                          failure.message);
    }
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, (const unsigned char *)file->bytes, file->size);
    bool done = decode(&jpeg, image, orientation, name, error);
    jpeg_destroy_decompress(&jpeg);
    return done;
}

static JSAMPLE over_white(int value, int alpha) {
    return (JSAMPLE)(UINT8_MAX - (UINT8_MAX - value) * alpha / UINT8_MAX);
}

static void encode(j_compress_ptr jpeg, const km_painting *painting) {
    int64_t width = painting->original->width;
    jpeg->image_width = (JDIMENSION)width;
    jpeg->image_height = (JDIMENSION)painting->original->height;
    jpeg->input_components = 3;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    jpeg->comp_info->h_samp_factor = jpeg->comp_info->v_samp_factor = 1; /* keeps edges sharp */
    jpeg_start_compress(jpeg, TRUE);
    JSAMPROW row = new_row((j_common_ptr)jpeg, 3 * width);
    while (jpeg->next_scanline < jpeg->image_height) {
        for (int64_t x = 0; x < width; x++) {
            km_pixel pixel = km_painted(painting, jpeg->next_scanline * width + x);
            row[3 * x] = over_white(pixel.red, pixel.alpha);
            row[3 * x + 1] = over_white(pixel.green, pixel.alpha);
            row[3 * x + 2] = over_white(pixel.blue, pixel.alpha);
        }
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

bool km_write_jpeg(const km_painting *painting, FILE *out, const char *name, km_io_error *error) {
    trap failure;
    struct jpeg_compress_struct jpeg = {.err = set_trap(&failure)};
    if (setjmp(failure.way_out)) {
        jpeg_destroy_compress(&jpeg);
        return KM_IO_FAIL(error, "cannot write %s: %s", name, failure.message);
    }
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, out);
    encode(&jpeg, painting);
    jpeg_destroy_compress(&jpeg);
    return true;
}
