#include "io/text/cell.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "io/number.h"
#include "io/text/digits.h"
#include "io/text/units.h"
#include "io/words.h"

#define MISSING_WORDS "NA,N/A,NaN,-NaN,null,None,#N/A,<NA>"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { LONGEST_MISSING = 4, LONGEST_REWRITTEN = 400, TRUTH_UNIT = 2 };

/* The bytes of a mark that groups thousands, or 0. */
static size_t group_mark(const char *at, const char *end, char decimal) {
    static const char *const marks[] = {
        ",",           ".", " ", "'", NO_BREAK_SPACE, "\xE2\x80\xAF" /* narrow space */,
        "\xE2\x80\x99" /* ’ */};
    size_t length = 0;
    for (size_t i = 0; i < sizeof marks / sizeof *marks && !length; i++)
        length = *marks[i] == decimal ? 0 : km_prefix_length(at, end, marks[i]);
    return length;
}

/* Copies the digits before the decimal mark without their grouping. Gives what follows them. */
static const char *copy_groups(const char *at, const char *end, char decimal, char **out) {
    const char *stop = km_pass_digits(at, end);
    bool may_group = stop > at && stop - at <= 3 && *at != '0';
    for (;;) {
        *out = mempcpy(*out, at, (size_t)(stop - at));
        size_t mark = may_group ? group_mark(stop, end, decimal) : 0;
        if (!mark || km_pass_digits(stop + mark, end) - (stop + mark) != 3)
            return stop;
        at = stop + mark;
        stop = at + 3;
    }
}

/* For all that from_chars does not read as it stands. */
static bool rewritten_value(const km_cell *cell, char decimal, double *value) {
    const char *at = cell->begin, *end = cell->end;
    char text[LONGEST_REWRITTEN], *out = text;
    if (at == end || end - at > LONGEST_REWRITTEN)
        return false;
    size_t minus = km_prefix_length(at, end, "\xE2\x88\x92"); /* the typographic one */
    if (minus || *at == '-' || *at == '+') {
        *out++ = minus ? '-' : *at;
        at += minus ? minus : 1;
    }
    for (at = copy_groups(at, end, decimal, &out); at < end; at++) {
        if (*at == '.' && decimal != '.')
            return false;
        *out++ = *at == decimal ? '.' : *at;
    }
    return km_scan_double(text, out, value) == out && !isnan(*value);
}

/* 1 for true, 0 for false, and otherwise -1. */
static int truth_of(const km_cell *cell) {
    ptrdiff_t length = cell->end - cell->begin;
    if (length == 4)
        return km_cell_is_one_of(cell, "true") ? 1 : -1;
    return length == 5 && km_cell_is_one_of(cell, "false") ? 0 : -1;
}

static bool measure_value(const km_measure *measure, char decimal, double *value) {
    km_cell number = {.begin = measure->number.begin, .end = measure->number.end};
    *value = 0;
    if (number.begin < number.end && !rewritten_value(&number, decimal, value))
        return false;
    *value = measure->negative ? -*value : *value;
    return true;
}

bool km_cell_value(const km_cell *cell, char decimal, double *value) {
    if (cell->bare_number && (decimal == '.' || cell->kind == KM_CELL_PLAIN) &&
        km_scan_double(cell->begin, cell->end, value) == cell->end)
        return true;
    if (!km_cell_unit(cell) && rewritten_value(cell, decimal, value))
        return true;
    km_measure measure;
    *value = truth_of(cell);
    return *value >= 0 || (km_split_measure((km_span){cell->begin, cell->end}, &measure) &&
                           measure_value(&measure, decimal, value));
}

double km_cell_guess(const km_cell *cell) {
    double value = 0;
    km_kind kind = km_number_kind(cell);
    char decimal = kind == KM_CELL_COMMA ? ',' : '.';
    return km_is_number(kind) && km_cell_value(cell, decimal, &value) ? value : NAN;
}

bool km_cell_is_one_of(const km_cell *cell, const char *words) {
    return km_is_one_of(cell->begin, cell->end, words);
}

static void trim(km_cell *cell) {
    while (cell->begin < cell->end) {
        if (*cell->begin == ' ' || *cell->begin == '\t')
            cell->begin++;
        else if (cell->end[-1] == ' ' || cell->end[-1] == '\t')
            cell->end--;
        else if (km_prefix_length(cell->begin, cell->end, NO_BREAK_SPACE))
            cell->begin += 2;
        else if (cell->end - cell->begin > 1 && !memcmp(cell->end - 2, NO_BREAK_SPACE, 2))
            cell->end -= 2;
        else
            return;
    }
}

/* Spares most words and dates the attempt to convert them. */
static bool may_be_number(const km_cell *cell) {
    const char *at = km_pass_sign(cell->begin, cell->end);
    if (at == cell->end || !(km_is_digit(*at) || (*at | 0x20) == 'i' || *at == '\xE2'))
        return false;
    at = km_pass_digits(at, cell->end);
    return at == cell->end || (*at != '-' && *at != '/' && *at != ':');
}

static bool is_missing(const km_cell *cell, const char *na) {
    ptrdiff_t length = cell->end - cell->begin;
    return length == 0 || (length <= LONGEST_MISSING && km_cell_is_one_of(cell, MISSING_WORDS)) ||
           km_cell_is_one_of(cell, na);
}

static km_kind kind_by_marks(const km_cell *cell) {
    bool hopeful = may_be_number(cell);
    double as_point = 0, as_comma = 0;
    bool point = hopeful && rewritten_value(cell, '.', &as_point);
    bool comma = hopeful && rewritten_value(cell, ',', &as_comma);
    if (point && comma && as_point != as_comma)
        return fabs(as_point) < fabs(as_comma) ? KM_CELL_EITHER_POINT : KM_CELL_EITHER_COMMA;
    if (point)
        return comma ? KM_CELL_PLAIN : KM_CELL_POINT;
    return comma ? KM_CELL_COMMA : KM_CELL_WORD;
}

/* Spares most words the search for a currency. */
static bool may_be_measure(const km_cell *cell) {
    for (const char *at = cell->begin; at < cell->end && at < cell->begin + 12; at++)
        if (km_is_digit(*at))
            return true;
    return cell->end[-1] == '-';
}

static void classify_measure(km_cell *cell) {
    km_measure measure;
    if (!may_be_measure(cell) || !km_split_measure((km_span){cell->begin, cell->end}, &measure))
        return;
    km_cell number = {.begin = measure.number.begin, .end = measure.number.end};
    km_kind kind = number.begin == number.end ? KM_CELL_PLAIN
                   : km_pass_bare_number(&number, number.end, 0) == number.end
                       ? number.kind
                       : kind_by_marks(&number);
    if (kind == KM_CELL_WORD)
        return;
    cell->inner = kind == KM_CELL_EITHER_COMMA && measure.commas_group ? KM_CELL_POINT : kind;
    cell->kind = measure.known ? cell->inner : KM_CELL_WORD;
    cell->unit = measure.unit.end > measure.unit.begin ? km_unit_key(measure.unit) : 0;
}

static void classify_unusual(km_cell *cell, const char *na) {
    cell->unit = 0;
    cell->kind = kind_by_marks(cell);
    if (cell->kind != KM_CELL_WORD)
        return;
    if (is_missing(cell, na)) {
        cell->kind = KM_CELL_MISSING;
    } else if (truth_of(cell) >= 0) {
        cell->kind = cell->inner = KM_CELL_PLAIN;
        cell->unit = TRUTH_UNIT;
    } else {
        classify_measure(cell);
    }
}

void km_classify(km_cell *cell, const char *na) {
    km_cell given = *cell;
    trim(cell);
    cell->bare_number = km_pass_bare_number(cell, cell->end, '\0') == cell->end;
    if (!cell->bare_number)
        classify_unusual(cell, na);
    if (cell->quoted && !km_is_number(km_number_kind(cell))) { /* quotes keep a name's own blanks */
        cell->begin = given.begin;
        cell->end = given.end;
    }
}

char *km_cell_text(const km_cell *cell) {
    char *text = malloc((size_t)(cell->end - cell->begin) + 1), *out = text;
    if (!text)
        return NULL;
    for (const char *at = cell->begin; at < cell->end; at++) {
        if (*at)
            *out++ = *at;
        at += cell->quoted && *at == '"';
    }
    *out = '\0';
    return text;
}
