/* One field of a text table, and what it holds. */
#ifndef KM_IO_TEXT_CELL_H
#define KM_IO_TEXT_CELL_H

#include "io/text/lines.h"

typedef enum km_kind {
    KM_CELL_MISSING,
    KM_CELL_WORD,
    KM_CELL_PLAIN,        /* a number with no mark: 12, 1e5 */
    KM_CELL_POINT,        /* a number only with a decimal point: 1.5, 1,234.5 */
    KM_CELL_COMMA,        /* a number only with a decimal comma: 1,5, 1.234,5 */
    KM_CELL_EITHER_POINT, /* 1.234, whose point may group thousands */
    KM_CELL_EITHER_COMMA, /* 1,234 */
    KM_CELL_KINDS
} km_kind;

typedef struct km_cell {
    const char *begin, *end; /* inside any quotes, or without the blanks around it */
    const char *stop;        /* the delimiter or line end that follows */
    km_kind kind;
    bool quoted;
    bool bare_number;            /* a sign, digits, one mark and an exponent at most */
    const char *mark, *exponent; /* where a bare number has them, or would have */

    /* Of a cell that is no bare number. */
    uint32_t unit; /* km_unit_key of its unit, or 0; true and false have one of their own */
    km_kind inner; /* the kind of its number, when a unit that we do not know makes it a word */
} km_cell;

static inline bool km_is_number(km_kind kind) {
    return kind >= KM_CELL_PLAIN;
}

static inline uint32_t km_cell_unit(const km_cell *cell) {
    return cell->bare_number ? 0 : cell->unit;
}

/* The cell's kind, if any word after a number is a unit. */
static inline km_kind km_number_kind(const km_cell *cell) {
    return km_cell_unit(cell) ? cell->inner : cell->kind;
}

/* Whether a row that opens with the cell could be a comment. */
static inline bool km_is_hashed(const km_cell *cell) {
    return cell->end > cell->begin && *cell->begin == '#' && !cell->quoted && cell->end[-1] != '!';
}

/* Sets the kind of any cell. `na` lists more words for a missing value, or is NULL. */
void km_classify(km_cell *cell, const char *na);

/* The cell as a number with that decimal mark, if it is one, and without its unit. */
bool km_cell_value(const km_cell *cell, char decimal, double *value);

/* The same, with the mark that the cell itself suggests. NaN for what is not a number. */
double km_cell_guess(const km_cell *cell);

/* Whether the cell is one of the words, which lie between commas, in either case. */
bool km_cell_is_one_of(const km_cell *cell, const char *words);

/* The cell's text with its quotes undone, to be freed. NULL when out of memory. */
char *km_cell_text(const km_cell *cell);

#endif
