#include "io/packed/pack.h"

#include <errno.h>
#include <unistd.h>

#include "io/packed/convert.h"
#include "io/packed/gzip.h"

bool km_can_pack(const char *path, km_io_error *error) {
    km_ending ending = km_ending_of(path);
    if (km_is_image(ending.format) && !km_image_built(ending.format, path, error))
        return false;
    if (!km_is_converted(ending.format))
        return !ending.gzip || km_gzip_built(path, error);
    km_conversion asked = {.task = "probe", .format = ending.format, .name = path, .rows = -1};
    km_file nothing;
    if (!km_convert(&asked, &nothing, error))
        return false;
    km_file_close(&nothing);
    return true;
}

static FILE *open_scratch(void) {
    int descriptor = km_scratch_file();
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (descriptor >= 0 && !stream)
        close(descriptor);
    return stream;
}

bool km_packer_open(km_packer *packer, const char *path, const km_input *source,
                    km_io_error *error) {
    *packer = (km_packer){.source = source};
    if (!km_output_open(&packer->file, path, error))
        return false;
    km_ending ending = km_ending_of(path);
    packer->stream = packer->file.stream;
    if (km_is_converted(ending.format))
        packer->stream = open_scratch();
    else if (ending.gzip)
        packer->stream = km_gzip_into(packer->file.stream);
    return packer->stream || KM_IO_FAIL_SYSTEM(error, errno, "cannot write %s", path);
}

static bool convert_rows(km_packer *packer, FILE *rows, km_format format, km_io_error *error) {
    const km_input *source = packer->source;
    km_conversion asked = {
        .task = "write", .format = format, .name = packer->file.path, .rows = fileno(rows)};
    if (source && source->format == format) {
        asked.task = "extend";
        asked.original = &source->file;
        asked.sheet = source->sheet;
    }
    km_file result;
    if (!km_convert(&asked, &result, error))
        return false;
    fwrite(result.bytes, 1, result.size, packer->file.stream);
    km_file_close(&result);
    return true;
}

bool km_packer_close(km_packer *packer, km_io_error *error) {
    FILE *stream = packer->stream;
    packer->stream = NULL;
    if (!stream || stream == packer->file.stream)
        return km_output_close(&packer->file, error);
    km_format format = km_ending_of(packer->file.path).format;
    bool written = fflush(stream) == 0 && !ferror(stream);
    bool converted =
        !written || !km_is_converted(format) || convert_rows(packer, stream, format, error);
    if (fclose(stream) != 0 || !written)
        return KM_IO_FAIL_SYSTEM(error, errno ? errno : EIO, "cannot write %s", packer->file.path);
    return converted && km_output_close(&packer->file, error);
}

void km_packer_discard(km_packer *packer) {
    if (packer->stream && packer->stream != packer->file.stream)
        fclose(packer->stream);
    packer->stream = NULL;
    km_output_discard(&packer->file);
}
