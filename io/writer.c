#include "io/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/escape.h"
#include "io/number.h"

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14 };

bool km_format_holds(km_format format, int64_t n, int64_t d, const char *path, km_io_error *error) {
    return format != KM_FORMAT_XLSX || (n < SHEET_ROWS && d <= SHEET_COLUMNS) ||
           KM_IO_FAIL(error, "cannot write %s: a sheet holds %d rows of %d columns at most", path,
                      SHEET_ROWS, SHEET_COLUMNS);
}

km_writer km_writer_for(FILE *out, const char *path, km_type type, int64_t n, int64_t d) {
    km_ending ending = km_ending_of(path);
    km_format format = ending.format ? ending.format : KM_FORMAT_TEXT;
    return (km_writer){
        .out = out, .format = format, .delimiter = ending.delimiter, .type = type, .n = n, .d = d};
}

void km_write_npy_header(FILE *out, const char *descr, int64_t n, int64_t d) {
    enum { DICT_BYTES = 118 }; /* so that the elements start at byte 128 */
    char columns[KM_NUMBER_CHARS] = "", dict[DICT_BYTES + KM_NUMBER_CHARS];
    if (d > 0)
        snprintf(columns, sizeof columns, " %" PRId64, d);
    snprintf(dict, sizeof dict,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }", descr, n,
             columns);
    fprintf(out, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, DICT_BYTES, 0, DICT_BYTES - 1, dict);
}

static char delimiter_of(const km_writer *writer) {
    if (writer->format == KM_FORMAT_LAB)
        return ' ';
    return writer->delimiter ? writer->delimiter : ',';
}

static void open_row(const km_writer *writer) {
    if (km_is_converted(writer->format))
        fputc('[', writer->out);
}

static void close_cell(const km_writer *writer, int64_t j) {
    if (j + 1 == writer->d && km_is_converted(writer->format))
        fputc_unlocked(']', writer->out);
    fputc_unlocked(j + 1 < writer->d ? delimiter_of(writer) : '\n', writer->out);
}

static void write_name(const km_writer *writer, int64_t j, const char *name) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (j == 0)
        open_row(writer);
    if (km_is_converted(writer->format))
        km_write_json_string(writer->out, name);
    else if (*name && name[strspn(name, plain)] == '\0')
        fputs(name, writer->out);
    else
        km_write_csv_text(writer->out, name);
    close_cell(writer, j);
}

void km_writer_begin(km_writer *writer) {
    if (writer->format == KM_FORMAT_NPY)
        km_write_npy_header(writer->out, writer->type == KM_FLOAT32 ? "<f4" : "<f8", writer->n,
                            writer->d);
    else if (writer->format == KM_FORMAT_LAB)
        fprintf(writer->out, "%" PRId64 "\n", writer->n);
    else if (writer->format != KM_FORMAT_FVECS && writer->names)
        for (int64_t j = 0; j < writer->d; j++)
            write_name(writer, j, writer->names[j]);
}

void km_write_numbered_name(const km_writer *writer, int64_t j, const char *stem, int64_t number) {
    char name[2 * KM_NUMBER_CHARS];
    snprintf(name, sizeof name, "%s%" PRId64, stem, number);
    if (writer->format == KM_FORMAT_TEXT || km_is_converted(writer->format))
        write_name(writer, j, name);
}

void km_write_numbered_names(const km_writer *writer) {
    for (int64_t j = 0; j < writer->d; j++)
        km_write_numbered_name(writer, j, "x", j + 1);
}

static const char *spell(const km_writer *writer, char text[KM_NUMBER_CHARS], double value) {
    if (value >= 1e5 && value <= KM_MAX_K && value == floor(value)) { /* a label is never 1e+05 */
        snprintf(text, KM_NUMBER_CHARS, "%.0f", value);
        return text;
    }
    if (km_is_converted(writer->format)) /* which hold float64, and no NaN or infinity in a sheet */
        return isfinite(value)
                   ? km_format_double(text, writer->type == KM_FLOAT32 ? (float)value : value)
                   : "null";
    return writer->type == KM_FLOAT32 ? km_format_float(text, (float)value)
                                      : km_format_double(text, value);
}

static void write_text_row(const km_writer *writer, const double *values) {
    open_row(writer);
    if (writer->format == KM_FORMAT_LAB)
        fprintf(writer->out, "%" PRId64 " ", writer->rows_written + 1);
    for (int64_t j = 0; j < writer->d; j++) {
        char text[KM_NUMBER_CHARS];
        fputs_unlocked(spell(writer, text, values[j]), writer->out);
        close_cell(writer, j);
    }
}

static void write_binary_row(const km_writer *writer, const double *values) {
    bool is_fvecs = writer->format == KM_FORMAT_FVECS;
    int32_t length = (int32_t)writer->d;
    if (is_fvecs)
        fwrite(&length, sizeof length, 1, writer->out);
    if (!is_fvecs && writer->type != KM_FLOAT32) {
        fwrite(values, sizeof *values, (size_t)writer->d, writer->out);
        return;
    }
    for (int64_t j = 0; j < writer->d; j++) {
        float value = (float)values[j];
        fwrite_unlocked(&value, sizeof value, 1, writer->out);
    }
}

void km_writer_row(km_writer *writer, const double *values) {
    if (writer->format == KM_FORMAT_NPY || writer->format == KM_FORMAT_FVECS)
        write_binary_row(writer, values);
    else
        write_text_row(writer, values);
    writer->rows_written++;
}
