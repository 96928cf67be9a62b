#include "io/text/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/text/digits.h"
#include "io/words.h"
#include "keymeans.h"

/* What a spreadsheet leaves in a cell. A row that opens with one is no comment. */
#define SPREADSHEET_ERRORS "#N/A,#DIV/0!,#VALUE!,#REF!,#NAME?,#NUM!,#NULL!"

static inline bool is_stop(char c, char delimiter) {
    return c == delimiter || km_is_line_end(c) || (c == '\t' && delimiter == ' ');
}

static inline const char *pass_blanks(const char *at, const char *end, char delimiter) {
    while (at < end && (*at == ' ' || (*at == '\t' && delimiter != '\t')))
        at++;
    return at;
}

static const char *find_stop(const char *at, const char *end, char delimiter) {
    while (at < end && !is_stop(*at, delimiter))
        at++;
    return at;
}

static bool fail(km_scanner *scanner, km_fault fault) {
    scanner->fault = fault;
    return false;
}

/* Always false. */
static bool pass_over(km_scanner *scanner, km_passing kind) {
    if (scanner->passed[kind].count++ == 0)
        scanner->passed[kind].first_line = scanner->start.line;
    return false;
}

static bool scan_quoted(km_scanner *scanner, km_cell *cell, const char *end) {
    const char *open = cell->begin, *at = open + 1;
    char delimiter = scanner->dialect.delimiter;
    int64_t first_line = scanner->next.line;
    for (; at < end; at++) {
        if (*at == '"' && (end - at == 1 || at[1] != '"'))
            break;
        scanner->next.line +=
            !scanner->dialect.sheet && (*at == '\r' || (*at == '\n' && at[-1] != '\r'));
        at += *at == '"';
    }
    if (at == end)
        return fail(scanner, KM_FAULT_OPEN_QUOTE);
    cell->stop = find_stop(at + 1, end, delimiter);
    cell->quoted = pass_blanks(at + 1, cell->stop, delimiter) == cell->stop;
    /* Text after the closing quote is harmless within a line. Across lines it means that two
     * unrelated quotes have swallowed the rows between them. */
    if (!cell->quoted && scanner->next.line != first_line)
        return fail(scanner, KM_FAULT_STRAY_QUOTE);
    cell->begin = cell->quoted ? open + 1 : open;
    cell->end = cell->quoted ? at : cell->stop;
    return true;
}

static inline bool scan_cell(km_scanner *scanner, km_cell *cell, const char *at, const char *end) {
    char delimiter = scanner->dialect.delimiter;
    bool quoted = at < end && *at == '"';
    cell->begin = at + quoted;
    const char *past = km_pass_bare_number(cell, end, delimiter);
    if (past && (!quoted || (past < end && *past == '"')) &&
        (past + quoted == end || is_stop(past[quoted], delimiter))) {
        cell->end = past;
        cell->stop = past + quoted;
        cell->quoted = quoted;
        cell->bare_number = true;
        return true;
    }
    cell->begin = at;
    cell->quoted = false;
    if (!quoted)
        cell->end = cell->stop = find_stop(at, end, delimiter);
    else if (!scan_quoted(scanner, cell, end))
        return false;
    km_classify(cell, scanner->dialect.na);
    return true;
}

static bool grow(km_scanner *scanner) {
    const int64_t most = KM_MAX_D + 2; /* with a row number and a last delimiter */
    if (scanner->capacity == most)
        return fail(scanner, KM_FAULT_WIDE_ROW);
    int64_t capacity = 2 * scanner->capacity + 64 < most ? 2 * scanner->capacity + 64 : most;
    km_cell *cells = realloc(scanner->cells, (size_t)capacity * sizeof *cells);
    if (!cells)
        return fail(scanner, KM_FAULT_MEMORY);
    scanner->cells = cells;
    scanner->capacity = capacity;
    return true;
}

/* The first delimiter or control character, or NULL near the end. */
static inline const char *guess_stop(const char *at, const char *end, char delimiter) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        uint64_t others = word ^ KM_EVERY_BYTE((unsigned char)delimiter);
        uint64_t found =
            ((others - KM_EVERY_BYTE(1)) | (word - KM_EVERY_BYTE(' '))) & KM_EVERY_BYTE(0x80);
        if (found)
            return at + (unsigned)__builtin_ctzll(found) / 8;
    }
    return NULL;
}

/* Takes bare numbers that a delimiter follows, for as long as there are any. Each cell's end is
 * found apart from its parsing, so that the processor can start on the next cell meanwhile. */
static const char *take_numbers(km_scanner *scanner, const char *at, const char *end) {
    char delimiter = scanner->dialect.delimiter;
    km_cell *first = scanner->cells + scanner->count, *cell = first;
    for (const km_cell *last = scanner->cells + scanner->capacity - 1; cell < last; cell++) {
        if (at == end || *at == '"')
            break;
        const char *stop = guess_stop(at, end, delimiter);
        if (!stop || *stop != delimiter)
            break;
        cell->begin = at;
        at = stop + 1;
        const char *past = km_pass_bare_number(cell, end, delimiter);
        if (!past || *past != delimiter) { /* a number holds no delimiter, so this is `stop` */
            at = cell->begin;
            break;
        }
        cell->end = cell->stop = stop;
        cell->quoted = false;
        cell->bare_number = true;
    }
    if (cell > first)
        scanner->filled = scanner->count += cell - first;
    return at;
}

/* Adds the cells from `at` to the row's end. */
static bool split_rest(km_scanner *scanner, const char *at) {
    char delimiter = scanner->dialect.delimiter;
    bool may_be_long = scanner->dialect.end - at > KM_MAX_LINE;
    const char *end = may_be_long ? at + KM_MAX_LINE + 1 : scanner->dialect.end;
    for (;;) {
        if (scanner->count == scanner->capacity && !grow(scanner))
            return false;
        at = pass_blanks(take_numbers(scanner, at, end), end, delimiter);
        if (delimiter == ' ' && scanner->count > 0 && (at == end || km_is_line_end(*at)))
            break;
        km_cell *cell = &scanner->cells[scanner->count++];
        if (!scan_cell(scanner, cell, at, end))
            return false;
        if (cell->end > cell->begin)
            scanner->filled = scanner->count;
        at = cell->stop;
        if (at == end || km_is_line_end(*at))
            break;
        at++;
    }
    if (may_be_long && at == end)
        return fail(scanner, KM_FAULT_LONG_LINE);
    scanner->next.at = at;
    scanner->next = km_pass_line(scanner->next, scanner->dialect.end);
    return true;
}

/* The first cell is a word, even one such as 1984 or "so. A few of GloVe's words hold spaces. */
static bool split_words(km_scanner *scanner, const char *at) {
    const char *end = scanner->dialect.end;
    km_cursor after = scanner->start;
    km_span line = km_take_line(&after, end), rest = line, word = {at, at};
    int64_t tokens = 0;
    for (; km_has_more(&rest); tokens++)
        km_take_token(&rest);
    word.end = km_take_token(&line).end;
    for (int64_t spare = tokens - scanner->dialect.width; spare > 0; spare--) {
        km_span token = km_take_token(&line);
        km_cell cell = {.begin = token.begin, .end = token.end};
        if (km_pass_bare_number(&cell, token.end, ' ') == token.end)
            break; /* a ragged row */
        word.end = token.end;
    }
    if (scanner->capacity == 0 && !grow(scanner))
        return false;
    scanner->cells[0] = (km_cell){word.begin, word.end, word.end, .kind = KM_CELL_WORD};
    scanner->count = scanner->filled = 1;
    return split_rest(scanner, word.end + (word.end < end && *word.end == '\t'));
}

static bool split(km_scanner *scanner, const char *at) {
    if (scanner->dialect.words)
        return split_words(scanner, at);
    scanner->count = scanner->filled = 0;
    return split_rest(scanner, at);
}

/* Whether a line that opens with # has the table's width, and values where a comment has prose. */
static bool has_shape_of_row(const km_scanner *row) {
    const km_dialect *dialect = &row->dialect;
    const km_cell *first = row->cells;
    if (row->count < 2 || (dialect->width > 0 && !km_row_fits(row)))
        return false;
    int64_t values = 0;
    for (const km_cell *cell = first + 1; cell < first + row->filled; cell++)
        values += cell->kind != KM_CELL_WORD && cell->end > cell->begin;
    bool alone = first->end == first->begin + 1;
    if (dialect->words || (alone && dialect->delimiter == ' '))
        return dialect->hash_rows && values > 0 && values == row->filled - 1;
    bool is_tag = !alone && first->begin[1] != ' ' && first->begin[1] != '#';
    return values > 0 ||
           (is_tag && ((dialect->hash_rows && row->filled > 1) || km_is_digit(first->begin[1])));
}

static bool split_unless_comment(km_scanner *scanner, const char *at) {
    const km_dialect *dialect = &scanner->dialect;
    km_cell first = {.begin = at, .end = find_stop(at, dialect->end, dialect->delimiter)};
    if (scanner->start.at == dialect->header || km_cell_is_one_of(&first, SPREADSHEET_ERRORS))
        return split(scanner, at);
    if (!dialect->comments && split(scanner, at) && has_shape_of_row(scanner))
        return true;
    scanner->fault = KM_FAULT_NONE;
    scanner->next = km_pass_line(scanner->start, dialect->end);
    scanner->last_comment = scanner->start;
    return pass_over(scanner, KM_COMMENT);
}

/* A row with nothing in it counts when it stands for missing values. */
static bool keeps_bare_row(km_scanner *scanner) {
    bool fits = scanner->dialect.width > 0 && km_row_fits(scanner);
    return (fits && (scanner->dialect.keep_bare_rows || scanner->count == 1)) ||
           pass_over(scanner, KM_BARE_ROW);
}

bool km_scan_row(km_scanner *scanner) {
    const char *end = scanner->dialect.end;
    while (scanner->next.at < scanner->stop && !scanner->fault) {
        scanner->start = scanner->next;
        const char *at = pass_blanks(scanner->start.at, end, scanner->dialect.delimiter);
        bool end_of_file_mark = end - at == 1 && *at == '\x1A'; /* from DOS */
        if (at == end || km_is_line_end(*at) || end_of_file_mark) {
            scanner->next = km_pass_line(scanner->start, end);
            pass_over(scanner, KM_BLANK_LINE);
        } else if ((*at == '#' ? split_unless_comment(scanner, at) : split(scanner, at)) &&
                   (scanner->filled > 0 || keeps_bare_row(scanner))) {
            return true;
        }
    }
    return false;
}

void km_scanner_free(km_scanner *scanner) {
    free(scanner->cells);
    scanner->cells = NULL;
    scanner->capacity = 0;
}
