/* One field of a text table, and the kinds of thing that it may hold. */
#ifndef KM_IO_TEXT_KIND_H
#define KM_IO_TEXT_KIND_H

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

#endif
