/* Writes the rows of a text table again, each with one or two more cells. Private to io/. */
#ifndef KM_IO_TEXT_REWRITE_H
#define KM_IO_TEXT_REWRITE_H

#include "io/text/text.h"

typedef enum km_rewriting {
    KM_KEEP_FILE,  /* every byte of the file, titles and comments included */
    KM_KEEP_ROWS,  /* the header and the rows, as they are spelt */
    KM_KEEP_CELLS, /* their cells, between another delimiter */
    KM_TYPED_ROWS, /* a JSON array a line, of numbers, text and null, for convert.py */
    KM_NEW_CELLS   /* [line, column, values] of the new cells alone, for convert.py */
} km_rewriting;

typedef struct km_rewriter {
    const km_table *table;
    FILE *out;
    km_rewriting how;
    char delimiter;    /* for KM_KEEP_CELLS */
    bool measured;     /* a distance follows the label */
    int64_t more_rows; /* in the tables that follow */

    km_scanner row;
    const char *copied;   /* the file is written up to here */
    const char *line_end; /* of the last row that had one */
} km_rewriter;

/* The first two are false when out of memory, or when the file no longer reads as it did. */
bool km_rewrite_header(km_rewriter *rewriter, const char *const *added);
bool km_rewrite_row(km_rewriter *rewriter, int32_t label, double distance);
void km_rewrite_end(km_rewriter *rewriter);

/* Goes on with the rows of another table, unless the file or its cells' places are kept. */
void km_rewrite_next_table(km_rewriter *rewriter, const km_table *table);

#endif
