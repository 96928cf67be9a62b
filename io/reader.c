#include "io/reader.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "io/escape.h"

bool km_out_of_memory(const km_reader *reader) {
    return KM_IO_FAIL_SYSTEM(reader->error, ENOMEM, "cannot read %s", reader->table->path);
}

bool km_note(const km_reader *reader, const char *format, ...) {
    km_table *table = reader->table;
    char **notes = realloc(table->notes, (size_t)(table->note_count + 1) * sizeof *notes);
    if (!notes)
        return km_out_of_memory(reader);
    table->notes = notes;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&notes[table->note_count], format, arguments);
    va_end(arguments);
    if (length < 0)
        return km_out_of_memory(reader);
    km_make_printable(notes[table->note_count++]);
    return true;
}

bool km_note_passed(const km_reader *reader, int64_t lines, const char *kind) {
    return lines == 0 ||
           km_note(reader, "passed over %" PRId64 " %s line%s", lines, kind, lines == 1 ? "" : "s");
}

void km_reader_progress(const km_reader *reader, int64_t done, int64_t total) {
    if (reader->options->progress)
        reader->options->progress(done, total, reader->options->progress_data);
}

void km_part_rows(const km_reader *reader, int64_t *first, int64_t *count) {
    int64_t part = reader->options->part;
    int64_t parts = reader->options->parts > 0 ? reader->options->parts : 1;
    int64_t each = reader->table->total_rows / parts, spare = reader->table->total_rows % parts;
    int64_t end = part + 1 + reader->options->more_parts;
    *first = part * each + KM_MIN(part, spare);
    *count = end * each + KM_MIN(end, spare) - *first;
}

/* Faulting in small pages takes as long as filling them. It is only advice, and may be refused. */
static void ask_for_huge_pages(char *memory, size_t size) {
    const size_t huge = (size_t)2 << 20;
    size_t before = -(uintptr_t)memory % huge;
    if (size >= before + huge)
        madvise(memory + before, (size - before) / huge * huge, MADV_HUGEPAGE);
}

bool km_allocate_values(const km_reader *reader) {
    km_table *table = reader->table;
    size_t size = (size_t)(table->n * table->d + 1) * (size_t)km_type_bytes(table->type);
    table->data = table->source->values = malloc(size);
    table->stride = table->d;
    if (!table->data)
        return km_out_of_memory(reader);
    ask_for_huge_pages(table->source->values, size);
    return true;
}

bool km_allocate_weights(const km_reader *reader) {
    km_table *table = reader->table;
    if (table->source->weight_pick < 0)
        return true;
    table->weights = malloc((size_t)(table->n + 1) * sizeof *table->weights);
    return table->weights || km_out_of_memory(reader);
}

static bool row_is_missing(const km_table *table, int64_t row) {
    for (int64_t column = 0; column < table->d; column++)
        if (isnan(km_table_at(table, row, column)))
            return true;
    return table->weights && isnan(table->weights[row]);
}

bool km_drop_missing_rows(const km_reader *reader) {
    km_table *table = reader->table;
    /* Pages that are never written cost nothing. */
    table->dropped = malloc((size_t)(table->n + 1) * sizeof *table->dropped);
    if (!table->dropped)
        return km_out_of_memory(reader);
    char *values = table->source->values;
    size_t row_bytes = (size_t)table->d * (size_t)km_type_bytes(table->type);
    int64_t kept = 0;
    for (int64_t row = 0; row < table->n; row++) {
        if (row_is_missing(table, row)) {
            table->dropped[table->dropped_count++] = row;
            continue;
        }
        memmove(values + (size_t)kept * row_bytes, values + (size_t)row * row_bytes, row_bytes);
        if (table->weights)
            table->weights[kept] = table->weights[row];
        kept++;
    }
    table->n = kept;
    return true;
}

bool km_make_columns(const km_reader *reader, int64_t width) {
    km_table *table = reader->table;
    km_table_source *source = table->source;
    if (width > KM_MAX_D)
        return KM_REFUSE(reader, " has %" PRId64 " columns; the limit is %" PRId64, width,
                         KM_MAX_D);
    source->columns = calloc((size_t)width, sizeof *source->columns);
    source->picks = calloc((size_t)width, sizeof *source->picks);
    table->names = calloc((size_t)width, sizeof *table->names);
    if (!source->columns || !source->picks || !table->names)
        return km_out_of_memory(reader);
    for (; table->width < width; table->width++)
        if (asprintf(&source->columns[table->width].name, "x%" PRId64, table->width + 1) < 0)
            return km_out_of_memory(reader);
    return true;
}

bool km_name_column(const km_reader *reader, int64_t index, char *name) {
    km_column *column = &reader->table->source->columns[index];
    if (!name)
        return km_out_of_memory(reader);
    free(column->name);
    column->name = name;
    return column->named = true;
}

const char *km_column_label(const km_table *table, int64_t column, char text[KM_LABEL_CHARS]) {
    const km_column *described = &table->source->columns[column];
    if (described->named)
        snprintf(text, KM_LABEL_CHARS, "column %" PRId64 " (\"%.100s\")", column + 1,
                 described->name);
    else
        snprintf(text, KM_LABEL_CHARS, "column %" PRId64, column + 1);
    return text;
}
