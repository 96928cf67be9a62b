#include "io/plan.h"

#include <unistd.h>

#include "io/file.h"
#include "io/format.h"
#include "io/paths.h"

enum {
    TEXT = 1 << KM_FORMAT_TEXT,
    ARRAYS = 1 << KM_FORMAT_NPY | 1 << KM_FORMAT_FVECS,
    CONVERTED = 1 << KM_FORMAT_XLSX | 1 << KM_FORMAT_PARQUET,
    IMAGES = 1 << KM_FORMAT_PNG | 1 << KM_FORMAT_JPEG
};

static const struct {
    unsigned formats;
    bool tabs, gzip;
    const char *in_words;
} writable[] = {
    [KM_CONTENT_TEXT] = {TEXT, false, false, "CSV, so name the file .csv"},
    [KM_CONTENT_CELLS] = {TEXT, true, false, "text, so name the file .csv or .tsv"},
    [KM_CONTENT_NUMBERS] = {TEXT | ARRAYS, true, false, ".csv, .tsv, .npy or .fvecs"},
    [KM_CONTENT_TABLE] = {TEXT | ARRAYS | CONVERTED, true, true,
                          ".csv, .tsv, .npy, .fvecs, their .gz, .xlsx or .parquet"},
    [KM_CONTENT_LABELLED] = {TEXT | ARRAYS | CONVERTED | IMAGES, true, true,
                             ".csv, .tsv, .npy, .fvecs, their .gz, .xlsx, .parquet, .png or .jpg"},
    [KM_CONTENT_PAGE] = {1 << KM_FORMAT_HTML, false, false, "HTML, so name the file .html"},
    [KM_CONTENT_LABELS] = {TEXT | 1 << KM_FORMAT_NPY, true, true, "text, .npy or their .gz"},
    [KM_CONTENT_PICTURE] = {1 << KM_FORMAT_SVG, false, false, "SVG, so name the file .svg"},
};

static bool check_ending(const km_planned *output, km_io_error *error) {
    km_ending ending = km_ending_of(output->path);
    bool known = !ending.format || writable[output->content].formats >> ending.format & 1;
    bool packs = writable[output->content].gzip && !km_is_converted(ending.format);
    if (known && (!ending.gzip || packs) &&
        (ending.delimiter != '\t' || writable[output->content].tabs))
        return true;
    return KM_IO_FAIL(error, "%s writes %s, not %s", output->option,
                      writable[output->content].in_words, output->path);
}

static bool check_input(const km_planned *output, const char *input, km_io_error *error) {
    /* A descriptor is written where it stands, not replaced once the new file is whole. */
    bool renews = input == output->renews && km_output_descriptor(output->path) < 0;
    return renews || !km_output_is_input(output->path, input) ||
           KM_IO_FAIL(error, "%s %s would replace the input, %s", output->option, output->path,
                      km_file_name(input));
}

static bool check_pair(const km_planned *one, const km_planned *other, km_io_error *error) {
    if (!km_outputs_collide(one->path, other->path))
        return true;
    if (km_output_descriptor(one->path) == STDOUT_FILENO &&
        km_output_descriptor(other->path) == STDOUT_FILENO)
        return KM_IO_FAIL(error, "only one result can go to standard output");
    return KM_IO_FAIL(error, "two outputs both name %s", other->path);
}

bool km_check_plan(const km_planned *outputs, int output_count, const char *const *inputs,
                   int input_count, km_io_error *error) {
    for (const km_planned *output = outputs; output < outputs + output_count; output++) {
        if (!output->path)
            continue;
        for (int i = 0; i < input_count; i++)
            if (inputs[i] && !check_input(output, inputs[i], error))
                return false;
        for (const km_planned *earlier = outputs; earlier < output; earlier++)
            if (!check_pair(earlier, output, error))
                return false;
        if (!check_ending(output, error))
            return false;
    }
    return true;
}
