#include "io/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/arff.h"
#include "io/escape.h"
#include "io/foreign.h"
#include "io/libsvm.h"
#include "io/npy.h"
#include "io/pixels.h"
#include "io/text/read.h"
#include "io/text/text.h"
#include "io/vecs.h"

static km_format choose_format(const km_reader *reader) {
    const km_file *file = &reader->table->source->file;
    km_format named = km_ending_of(reader->table->path).format;
    if (km_starts_as_npy(file))
        return KM_FORMAT_NPY;
    if (named >= KM_FORMAT_NPY && named <= KM_FORMAT_LIBSVM)
        return named;
    if (km_looks_like_vecs(file)) /* a pipe has no name to go by */
        return KM_FORMAT_FVECS;
    if (reader->options->delimiter || reader->options->skip)
        return KM_FORMAT_TEXT;
    if (km_starts_as_arff(file))
        return KM_FORMAT_ARFF;
    return km_starts_as_libsvm(file) ? KM_FORMAT_LIBSVM : KM_FORMAT_TEXT;
}

static bool read_source(const km_reader *reader) {
    km_table *table = reader->table;
    if (table->source->file.size == 0)
        return KM_REFUSE(reader, " is empty");
    table->format = reader->options->format ? reader->options->format : choose_format(reader);
    switch (table->format) {
    case KM_FORMAT_NPY:
        return km_read_npy(reader);
    case KM_FORMAT_FVECS:
    case KM_FORMAT_IVECS:
    case KM_FORMAT_BVECS:
        return km_read_vecs(reader);
    case KM_FORMAT_PNG:
    case KM_FORMAT_JPEG:
        return km_read_pixels(reader);
    case KM_FORMAT_ARFF:
        return km_refuse_foreign(reader) && km_read_arff(reader);
    case KM_FORMAT_LIBSVM:
        return km_refuse_foreign(reader) && km_read_libsvm(reader);
    default:
        return (km_is_converted(table->format) || km_refuse_foreign(reader)) &&
               km_read_text(reader, NULL);
    }
}

/* Takes over the file. */
static bool read_table(km_table *table, const char *name, km_file file,
                       const km_table_options *options, km_io_error *error) {
    static const km_table_options defaults;
    table->path = strdup(name);
    table->source = calloc(1, sizeof *table->source);
    if (!table->path || !table->source) {
        km_file_close(&file);
        km_table_free(table);
        return KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot read %s", name);
    }
    table->source->file = file;
    km_reader reader = {table, options ? options : &defaults, error};
    if (read_source(&reader))
        return true;
    km_table_free(table);
    return false;
}

bool km_table_read(km_table *table, const char *path, const km_table_options *options,
                   km_io_error *error) {
    *table = (km_table){0};
    km_file file;
    return km_file_open(&file, path, error) &&
           read_table(table, km_file_name(path), file, options, error);
}

bool km_table_parse(km_table *table, const char *name, const void *bytes, size_t size,
                    const km_table_options *options, km_io_error *error) {
    *table = (km_table){0};
    return read_table(table, name, (km_file){.bytes = bytes, .size = size}, options, error);
}

void km_table_cover_features(const char *name, const km_file *file, km_table_options *options) {
    km_table_source source = {.file = *file};
    km_table table = {.path = (char *)name, .source = &source};
    km_io_error ignored;
    km_reader reader = {&table, options, &ignored};
    if (file->size > 0 &&
        (options->format ? options->format : choose_format(&reader)) == KM_FORMAT_LIBSVM)
        options->features = km_libsvm_features(&reader);
}

void km_table_free(km_table *table) {
    km_table_source *source = table->source;
    if (source) {
        for (int64_t i = 0; source->columns && i < table->width; i++)
            free(source->columns[i].name);
        free(source->columns);
        free(source->picks);
        free(source->values);
        km_csr_free(&source->file_rows);
        km_csr_free(&source->picked_rows);
        free(source->array);
        km_text_free(source->text);
        km_file_close(&source->file);
        free(source);
    }
    for (int i = 0; i < table->note_count; i++)
        free(table->notes[i]);
    free(table->notes);
    free(table->names);
    free(table->weights);
    free(table->dropped);
    free(table->path);
    *table = (km_table){0};
}

void km_table_print_notes(const km_table *table, const char *program, FILE *out) {
    for (int i = 0; i < table->note_count; i++)
        fprintf(out, "%s: %s\n", program, table->notes[i]);
}

const char *km_table_place(const km_table *table, int64_t row, int64_t column, char *text,
                           size_t size) {
    const km_table_source *source = table->source;
    for (int64_t i = 0; i < table->dropped_count && table->dropped[i] <= row; i++)
        row++;
    row += table->first_row;
    char label[KM_LABEL_CHARS] = "";
    if (column >= 0)
        km_column_label(table, column < table->d ? source->picks[column] : source->weight_pick,
                        label);
    snprintf(text, size, "%s, %s %" PRId64 "%s%s", table->path, source->text ? "line" : "row",
             source->text ? km_text_line(source->text, row) : row + 1, *label ? ", " : "", label);
    km_make_printable(text);
    return text;
}
