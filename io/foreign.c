#include "io/foreign.h"

#include <string.h>

#define OTHER_PICTURE "is a kind of picture that is not read; save it as PNG"

static const struct {
    const char *magic, *verdict;
} foreign[] = {
    {"\x1F\x8B", "is compressed with gzip; unpack it, or pipe it in through zcat"},
    {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or pipe it in through zstdcat"},
    {"\xFD\x37\x7A\x58\x5A", "is compressed with xz; unpack it, or pipe it in through xzcat"},
    {"BZh91AY", "is compressed with bzip2; unpack it, or pipe it in through bzcat"},
    {"PK\x03\x04",
     "is a spreadsheet or another zip archive; save the sheet as CSV, or unpack the archive"},
    {"\xD0\xCF\x11\xE0",
     "is an old or a password-protected Excel spreadsheet; save the sheet as CSV"},
    {"PAR1\x15", "is a Parquet file; save the table as CSV or .npy"},
    {"\x89HDF", "is an HDF5 file; save the array as .npy"},
    {"GIF87a", OTHER_PICTURE},
    {"GIF89a", OTHER_PICTURE},
    {"%PDF-", "is a PDF document, not a table"},
    {"{\"", "is JSON; save the table as CSV or .npy"},
    {"[{", "is JSON; save the table as CSV or .npy"},
    {"[[", "is JSON or a printed array; save the table as CSV or .npy"},
};

static bool refuse_encoding(const km_reader *reader, const char *encoding) {
    if (reader->options->flags_absent)
        return KM_REFUSE(reader, " is %s text; save it as UTF-8", encoding);
    return KM_REFUSE(reader, " is %s text; give --encoding %s", encoding, encoding);
}

static bool judge_bytes(const km_reader *reader, const km_file *file) {
    size_t size = file->size < 4096 ? file->size : 4096;
    if (size >= 4 && memcmp(file->bytes, "\xFF\xFE\0\0", 4) == 0)
        return refuse_encoding(reader, "UTF-32");
    if (size >= 2 && (!memcmp(file->bytes, "\xFF\xFE", 2) || !memcmp(file->bytes, "\xFE\xFF", 2)))
        return refuse_encoding(reader, "UTF-16");
    size_t zeros[2] = {0, 0}, controls = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)file->bytes[i];
        zeros[i % 2] += byte == 0;
        controls += byte < '\t' || (byte > '\r' && byte < 0x1A);
    }
    if (size >= 4 && (zeros[0] > size / 3) != (zeros[1] > size / 3) && !(zeros[0] && zeros[1]))
        return refuse_encoding(reader, zeros[0] ? "UTF-16BE" : "UTF-16LE");
    return controls <= 2 + size / 20 ||
           KM_REFUSE(reader, " is binary data, and not a .npy, .fvecs, .ivecs or .bvecs file");
}

/* WebP, HEIC, AVIF, TIFF and BMP have their marks further in, or with zeros. */
static bool is_other_picture(const km_file *file) {
    const char *bytes = file->bytes;
    return file->size >= 12 &&
           (!memcmp(bytes + 8, "WEBP", 4) || !memcmp(bytes + 4, "ftypheic", 8) ||
            !memcmp(bytes + 4, "ftypavif", 8) || !memcmp(bytes, "II*\0", 4) ||
            !memcmp(bytes, "MM\0*", 4) ||
            (!memcmp(bytes, "BM", 2) && !memcmp(bytes + 6, "\0\0\0\0", 4)));
}

bool km_refuse_foreign(const km_reader *reader) {
    const km_file *file = &reader->table->source->file;
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        size_t length = strlen(foreign[i].magic);
        if (file->size >= length && memcmp(file->bytes, foreign[i].magic, length) == 0)
            return KM_REFUSE(reader, " %s", foreign[i].verdict);
    }
    return is_other_picture(file) ? KM_REFUSE(reader, " " OTHER_PICTURE)
                                  : judge_bytes(reader, file);
}
