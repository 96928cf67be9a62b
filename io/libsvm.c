/* A row is a label, which is no feature, then pairs of index:value. Absent features are 0. */
#include "io/libsvm.h"

#include <math.h>
#include <stdlib.h>

#include "io/array.h"
#include "io/number.h"
#include "io/text/lines.h"
#include "io/words.h"

enum { SAMPLE_LINES = 256 };

typedef struct feature {
    int64_t index;
    double value;
} feature;

/* The rows, and the range of their indices. Files count from 1, unless they hold a 0. */
typedef struct extent {
    int64_t rows, entries, passed, first, last;
} extent;

static km_cursor top_of(const km_file *file) {
    return (km_cursor){file->bytes + km_file_mark(file), 1};
}

/* Leaves the pairs of a row. False for a blank line or a comment. */
static bool take_pairs(km_cursor *cursor, const km_file *file, km_span *pairs) {
    *pairs = km_take_line(cursor, file->bytes + file->size);
    const char *comment = memchr(pairs->begin, '#', (size_t)(pairs->end - pairs->begin));
    pairs->end = comment ? comment : pairs->end;
    if (!km_has_more(pairs))
        return false;
    km_span rest = *pairs, label = km_take_token(&rest);
    const char *at = label.begin;
    while (at < label.end && *at && strchr("0123456789+-.,eE", *at))
        at++;
    if (at == label.end) /* a row may have several labels, or none */
        *pairs = rest;
    if (km_has_more(pairs) && km_prefix_length(pairs->begin, pairs->end, "qid:"))
        km_take_token(pairs);
    return true;
}

static bool parse_pair(km_span pair, feature *found) {
    const char *at = pair.begin;
    for (found->index = 0; at < pair.end && km_is_digit(*at) && at - pair.begin < 18; at++)
        found->index = 10 * found->index + (*at - '0');
    return at > pair.begin && at < pair.end && *at == ':' &&
           km_scan_double(at + 1, pair.end, &found->value) == pair.end;
}

/* Such as 9:30. */
static bool may_be_time(km_span pair, feature found) {
    return found.index <= 24 && pair.end - pair.begin > 3 && pair.end[-3] == ':' &&
           km_is_digit(pair.end[-2]) && km_is_digit(pair.end[-1]) && found.value < 60;
}

bool km_starts_as_libsvm(const km_file *file) {
    km_cursor cursor = top_of(file);
    int64_t good = 0, bad = 0;
    while (cursor.at < file->bytes + file->size && cursor.line <= SAMPLE_LINES && bad <= good) {
        km_span pairs;
        feature found;
        for (bool is_row = take_pairs(&cursor, file, &pairs);
             is_row && bad <= good && km_has_more(&pairs);) {
            km_span pair = km_take_token(&pairs);
            if (parse_pair(pair, &found))
                good += !may_be_time(pair, found);
            else
                bad++;
        }
    }
    return good > bad;
}

/* Measures the rows, or adds them to `rows`. A file that has changed meanwhile gets cut short. */
static bool walk(const km_reader *reader, extent *size, km_csr *rows) {
    const km_file *file = &reader->table->source->file;
    int64_t row = 0, entries = 0;
    for (km_cursor cursor = top_of(file); cursor.at < file->bytes + file->size;) {
        int64_t line = cursor.line;
        km_span pairs;
        bool is_row = take_pairs(&cursor, file, &pairs);
        if (rows && is_row && row < size->rows)
            km_csr_add_row(rows);
        for (feature last = {-1, 0}, next; is_row && km_has_more(&pairs); last = next) {
            km_span pair = km_take_token(&pairs);
            if (!parse_pair(pair, &next) || isinf(next.value) || next.index <= last.index)
                return KM_REFUSE(reader,
                                 ", line %" PRId64 ": \"%.*s\" is not a rising index, a colon and "
                                 "a finite number, as libsvm's format has it",
                                 line, KM_SHOW(&pair));
            if (!rows) {
                size->first = KM_MIN(next.index, size->first);
                size->last = KM_MAX(next.index, size->last);
            } else if (row < size->rows && entries < size->entries && next.index >= size->first &&
                       next.index <= size->last) {
                km_csr_add_entry(rows, next.index - size->first, next.value);
            }
            entries++;
        }
        row += is_row;
        size->passed = line - row;
    }
    size->rows = rows ? rows->n : row;
    size->entries = entries;
    return true;
}

/* New rows need not hold every feature that the model has. */
static void cover_known(const km_known_columns *known, extent *size) {
    for (int64_t j = 0; known && j < known->count; j++) {
        const char *name = known->names[j];
        bool is_feature = known->named && name[0] == 'f' && km_is_digit(name[1]);
        int64_t index = is_feature ? strtoll(name + 1, NULL, 10) : size->first + j;
        size->first = index < size->first ? index : size->first;
        size->last = index > size->last && index <= KM_MAX_D ? index : size->last;
    }
}

static bool name_features(const km_reader *reader, const extent *size) {
    km_table *table = reader->table;
    if (!km_make_columns(reader, size->last - size->first + 1))
        return false;
    for (int64_t j = 0; j < table->width; j++) {
        char name[KM_NUMBER_CHARS];
        snprintf(name, sizeof name, "f%" PRId64, size->first + j);
        if (!km_name_column(reader, j, strdup(name)))
            return false;
    }
    return table->named = true;
}

static extent least_extent(const km_reader *reader) {
    km_features features = reader->options->features;
    return (extent){.first = !features.from_zero, .last = features.last};
}

km_features km_libsvm_features(const km_reader *reader) {
    extent size = least_extent(reader);
    walk(reader, &size, NULL);
    /* A file that is too wide is refused by its own name. */
    return size.last - size.first < KM_MAX_D ? (km_features){size.first == 0, size.last}
                                             : reader->options->features;
}

/* New documents bring new terms, which no distance then counts. */
static bool note_unknown(const km_reader *reader, const km_csr *rows) {
    const km_table_source *source = reader->table->source;
    if (!reader->options->known || reader->options->columns)
        return true;
    int64_t count = 0, entries = km_csr_count(rows, 0, rows->n);
    for (int64_t e = 0; e < entries; e++) {
        const km_column *column = &source->columns[rows->columns[e]];
        count += !column->used && !column->excluded && rows->columns[e] != source->weight_pick;
    }
    return count == 0 ||
           km_note(reader,
                   "left out %" PRId64 " of %" PRId64 " values, of features that the model lacks",
                   count, entries);
}

bool km_read_libsvm(const km_reader *reader) {
    km_table *table = reader->table;
    extent size = least_extent(reader);
    if (!walk(reader, &size, NULL))
        return false;
    cover_known(reader->options->known, &size);
    if (size.rows == 0 || size.last < size.first)
        return KM_REFUSE(reader, " has no pairs of index:value");
    if (!name_features(reader, &size))
        return false;
    km_csr *rows = &table->source->file_rows;
    if (!km_csr_open(rows, KM_FLOAT64, size.rows, size.entries))
        return km_out_of_memory(reader);
    if (!walk(reader, &size, rows))
        return false;
    km_array array = {
        .rows = size.rows, .columns = table->width, .kind = 'f', .size = 8, .sparse = rows};
    return km_note(reader, "read as libsvm's format, without the rows' leading labels") &&
           km_note_passed(reader, size.passed, "blank or comment") &&
           km_read_array(reader, &array) && note_unknown(reader, rows);
}
