#include "io/packed/unpack.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "io/packed/convert.h"
#include "io/packed/gzip.h"
#include "io/words.h"

static bool starts_with(const km_file *file, const char *magic) {
    return km_prefix_length(file->bytes, file->bytes + file->size, magic) > 0;
}

static km_format format_of(const km_file *file) {
    if (starts_with(file, "PAR1\x15"))
        return KM_FORMAT_PARQUET;
    if (starts_with(file, "\x89PNG\r\n\x1A\n"))
        return KM_FORMAT_PNG;
    if (starts_with(file, "\xFF\xD8\xFF")) /* as a .fvecs row's length, that is past the limit */
        return KM_FORMAT_JPEG;
    /* A zip archive lists its members' names as they are. */
    bool is_workbook =
        starts_with(file, "PK\x03\x04") && memmem(file->bytes, file->size, "xl/work", 7);
    return is_workbook ? KM_FORMAT_XLSX : KM_FORMAT_AUTO;
}

static bool decode(km_input *input, km_io_error *error) {
    iconv_t decoder = iconv_open("UTF-8", input->encoding);
    if (decoder == (iconv_t)-1)
        return KM_IO_FAIL(error, "--encoding needs a name that iconv -l lists, not \"%s\"",
                          input->encoding);
    size_t left = input->file.size,
           room = 4 * left + 4; /* pages that stay unwritten cost nothing */
    char *in = (char *)input->file.bytes, *text = malloc(room), *out = text;
    bool done = text && iconv(decoder, &in, &left, &out, &room) != (size_t)-1;
    iconv_close(decoder);
    size_t place = input->file.size - left + 1;
    km_file_close(&input->file);
    input->file = (km_file){.bytes = text, .size = (size_t)(out - text), .buffer = text};
    if (!text)
        return KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot read %s", input->name);
    return done || KM_IO_FAIL(error, "%s, byte %zu: not %s text; see --encoding", input->name,
                              place, input->encoding);
}

bool km_input_open(km_input *input, const char *path, km_io_error *error) {
    input->name = km_file_name(path);
    /* A .fvecs file would start so only with 559,903 coordinates. */
    if (!km_file_open(&input->file, path, error) ||
        (starts_with(&input->file, "\x1F\x8B\x08") && !km_gunzip(&input->file, input->name, error)))
        return false;
    input->format = format_of(&input->file);
    if (input->sheet && input->format != KM_FORMAT_XLSX)
        return KM_IO_FAIL(error, "--sheet is for xlsx, which %s is not", input->name);
    return input->format || !input->encoding || decode(input, error);
}

static bool parse_image(km_input *input, km_table *table, km_table_options options,
                        km_io_error *error) {
    km_image *image = &input->image;
    options.format = input->format;
    return km_read_image(image, input->format, &input->file, input->name, error) &&
           km_table_parse(table, input->name, image->pixels,
                          (size_t)(image->width * image->height) * sizeof *image->pixels, &options,
                          error);
}

bool km_input_parse(km_input *input, km_table *table, km_table_options options,
                    km_io_error *error) {
    if (km_is_image(input->format))
        return parse_image(input, table, options, error);
    const km_file *text = input->format ? &input->csv : &input->file;
    if (input->format) {
        km_conversion asked = {"read",       input->format,   input->name, &input->file,
                               input->sheet, options.decimal, -1};
        if (!km_convert(&asked, &input->csv, error))
            return false;
        input->note = *error;
        options.format = input->format;
        options.delimiter = ',';
    }
    return km_table_parse(table, input->name, text->bytes, text->size, &options, error);
}

void km_input_close(km_input *input) {
    km_file_close(&input->file);
    km_file_close(&input->csv);
    free(input->image.pixels);
    input->image.pixels = NULL;
}
