/* Splits text into rows of cells, passing over blank lines and comments. A line ends at LF, CRLF
 * or CR, and quotes follow RFC 4180. */
#ifndef KM_IO_TEXT_SCANNER_H
#define KM_IO_TEXT_SCANNER_H

#include <stdint.h>

#include "io/text/cell.h"

typedef struct km_dialect {
    const char *end;    /* of the rows */
    const char *header; /* the start of a line that is no comment, however it opens */
    const char *na;
    char delimiter;      /* ' ' is any run of blanks */
    int64_t width;       /* cells in a row, or 0 while that is unknown */
    bool comments;       /* a line that opens with # is a comment, whatever its shape */
    bool hash_rows;      /* the first column is text, so "#word" may open a row of words */
    bool words;          /* a row opens with a word of any characters, as word vectors do */
    bool sheet;          /* lines are a sheet's rows, so a line end in quotes starts none */
    bool keep_bare_rows; /* a row of delimiters alone is a row of missing values */
} km_dialect;

/* Lines that are no rows. */
typedef enum km_passing { KM_BLANK_LINE, KM_COMMENT, KM_BARE_ROW, KM_PASSINGS } km_passing;

typedef struct km_passed {
    int64_t count, first_line;
} km_passed;

typedef enum km_fault {
    KM_FAULT_NONE = 0,
    KM_FAULT_OPEN_QUOTE,
    KM_FAULT_STRAY_QUOTE,
    KM_FAULT_LONG_LINE,
    KM_FAULT_WIDE_ROW,
    KM_FAULT_MEMORY
} km_fault;

typedef struct km_scanner {
    km_dialect dialect;
    km_cursor start, next; /* of this row, and of the line after it */
    const char *stop;      /* no row starts here or later */
    km_cell *cells;
    int64_t count, capacity;
    int64_t filled; /* cells up to the last that is not empty */
    km_passed passed[KM_PASSINGS];
    km_cursor last_comment;
    km_fault fault;
} km_scanner;

static inline km_scanner km_scanner_at(km_dialect dialect, km_cursor cursor) {
    return (km_scanner){.dialect = dialect, .start = cursor, .next = cursor, .stop = dialect.end};
}

void km_scanner_free(km_scanner *scanner);

/* Moves to the next row. False at the end, and at a fault in the row at `start`. */
bool km_scan_row(km_scanner *scanner);

/* Whether the row has the dialect's width, empty cells at its end aside. */
static inline bool km_row_fits(const km_scanner *row) {
    return row->count >= row->dialect.width && row->filled <= row->dialect.width;
}

#endif
