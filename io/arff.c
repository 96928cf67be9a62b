/* The file is written again as CSV, line for line, so that the reader of text does the rest and its
 * messages have the file's own line numbers. */
#include "io/arff.h"

#include <stdlib.h>

#include "io/escape.h"
#include "io/text/lines.h"
#include "io/text/read.h"
#include "io/words.h"

typedef struct attribute {
    km_span name;
    km_span zero; /* what a sparse row means by leaving it out */
    bool nominal;
} attribute;

typedef struct converter {
    const km_reader *reader;
    FILE *out;
    attribute *attributes;
    int64_t count, line, passed;
    bool in_data;
} converter;

static bool is_content(km_span *line) {
    return km_has_more(line) && *line->begin != '%';
}

bool km_starts_as_arff(const km_file *file) {
    const char *end = file->bytes + file->size;
    for (km_cursor cursor = {file->bytes + km_file_mark(file), 1}; cursor.at < end;) {
        km_span line = km_take_line(&cursor, end);
        if (is_content(&line)) {
            km_span word = km_take_token(&line);
            return km_is_one_of(word.begin, word.end, "@relation,@attribute");
        }
    }
    return false;
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

/* Takes a value with its quotes, and the comma after it. */
static km_span take_value(km_span *line) {
    bool quoted = km_has_more(line) && is_quote(*line->begin);
    km_span value = {line->begin, line->begin + quoted};
    while (value.end < line->end &&
           (quoted ? *value.end != *value.begin : !strchr(" \t,{}", *value.end) || !*value.end))
        value.end += 1 + (quoted && *value.end == '\\' && line->end - value.end > 1);
    line->begin = value.end += quoted && value.end < line->end;
    line->begin += km_has_more(line) && *line->begin == ',';
    return value;
}

static void write_value(FILE *out, km_span value, bool first) {
    bool quoted = value.end - value.begin > 1 && is_quote(*value.begin);
    if (!first)
        fputc(',', out);
    if (value.end - value.begin == 1 && *value.begin == '?') {
        fputs("NA", out);
        return;
    }
    if (!quoted) {
        km_write_cell(out, value.begin, value.end, ',');
        return;
    }
    fputc('"', out);
    for (const char *at = value.begin + 1; at < value.end - 1; at++) {
        at += *at == '\\' && strchr("'\"\\%", at[1]);
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static bool refuse(const converter *arff, const char *why) {
    return KM_REFUSE(arff->reader, ", line %" PRId64 ": %s", arff->line, why);
}

static bool add_attribute(converter *arff, km_span line) {
    static const char zero[] = "0";
    attribute next = {.name = take_value(&line), .zero = {zero, zero + 1}};
    bool listed = km_has_more(&line) && *line.begin == '{';
    line.begin += listed;
    km_span type = take_value(&line);
    next.nominal = listed || !km_is_one_of(type.begin, type.end, "numeric,real,integer");
    next.zero = listed ? type : next.zero;
    if (!listed && next.nominal && !km_is_one_of(type.begin, type.end, "string,date"))
        return refuse(arff, "an attribute must be numeric, nominal, a string or a date");
    if ((arff->count & (arff->count - 1)) == 0) { /* full at each power of two */
        attribute *more = realloc(arff->attributes, (size_t)(2 * arff->count + 1) * sizeof *more);
        if (!more)
            return km_out_of_memory(arff->reader);
        arff->attributes = more;
    }
    arff->attributes[arff->count++] = next;
    return true;
}

static bool convert_declaration(converter *arff, km_span line) {
    km_span word = km_take_token(&line);
    if (km_is_one_of(word.begin, word.end, "@attribute"))
        return add_attribute(arff, line);
    arff->in_data = km_is_one_of(word.begin, word.end, "@data");
    for (int64_t j = 0; arff->in_data && j < arff->count; j++)
        write_value(arff->out, arff->attributes[j].name, j == 0);
    return (arff->in_data && arff->count > 0) || km_is_one_of(word.begin, word.end, "@relation") ||
           refuse(arff, "ARFF has @relation, then each @attribute, then @data");
}

/* {1 0.5, 3 x} */
static bool convert_sparse_row(converter *arff, km_span line) {
    line.begin++;
    for (int64_t j = 0; j < arff->count; j++) {
        km_span rest = line, index = take_value(&rest), value = arff->attributes[j].zero;
        char text[32];
        snprintf(text, sizeof text, "%" PRId64, j);
        if (km_is_one_of(index.begin, index.end, text)) {
            value = take_value(&rest);
            line = rest;
        }
        write_value(arff->out, value, j == 0);
    }
    return (km_has_more(&line) && *line.begin == '}') ||
           refuse(arff, "a sparse row needs rising indices of attributes, from 0, and then }");
}

static bool convert_row(converter *arff, km_span line) {
    if (*line.begin == '{')
        return convert_sparse_row(arff, line);
    for (bool first = true; is_content(&line); first = false) {
        if (*line.begin == '{' || *line.begin == '}')
            return refuse(arff, "a row's weight in braces is not read; make it an attribute");
        write_value(arff->out, take_value(&line), first);
    }
    return true;
}

static bool convert(converter *arff, const km_file *file) {
    const char *end = file->bytes + file->size;
    for (km_cursor cursor = {file->bytes + km_file_mark(file), 1}; cursor.at < end;) {
        arff->line = cursor.line;
        km_span line = km_take_line(&cursor, end);
        if (!is_content(&line))
            arff->passed++;
        else if (!(arff->in_data ? convert_row(arff, line) : convert_declaration(arff, line)))
            return false;
        fputc('\n', arff->out);
    }
    return arff->in_data || KM_REFUSE(arff->reader, " has no line @data");
}

bool km_read_arff(const km_reader *reader) {
    km_file *file = &reader->table->source->file;
    char *text = NULL;
    size_t size = 0;
    converter arff = {.reader = reader, .out = open_memstream(&text, &size)};
    if (!arff.out)
        return km_out_of_memory(reader);
    bool done = convert(&arff, file), whole = !ferror(arff.out);
    whole &= fclose(arff.out) == 0;
    km_file_close(file);
    *file = (km_file){.bytes = text, .size = size, .buffer = text};

    bool *nominal = calloc((size_t)arff.count + 1, sizeof *nominal);
    for (int64_t j = 0; nominal && j < arff.count; j++)
        nominal[j] = arff.attributes[j].nominal;
    done = done && ((whole && nominal) || km_out_of_memory(reader)) &&
           km_note_passed(reader, arff.passed, "blank or comment") && km_read_text(reader, nominal);
    free(nominal);
    free(arff.attributes);
    return done;
}
