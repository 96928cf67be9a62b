/* Reading a text table, in four steps. Private to io/.
 *
 *   dialect.c  the delimiter and the width, from the first rows
 *   layout.c   titles, a header or a line of counts, and where the data starts
 *   survey.c   one pass over all rows: their number, what each column holds, the decimal mark
 *   load.c     a second pass, which converts the chosen columns
 *
 * read.c runs them. Both passes work block by block, in parallel.
 */
#ifndef KM_IO_TEXT_TEXT_H
#define KM_IO_TEXT_TEXT_H

#include "io/reader.h"
#include "io/text/scanner.h"

/* The guesses look no further than this. */
enum { KM_SAMPLE_ROWS = 256, KM_SAMPLE_BYTES = 1 << 20 };

static inline bool km_within_sample(const km_scanner *scanner, km_cursor top, int rows) {
    return rows < KM_SAMPLE_ROWS && (rows < 3 || scanner->next.at - top.at < KM_SAMPLE_BYTES);
}

/* A first line of "n" or "n d". */
typedef struct km_counts {
    int64_t line; /* 0 when there is none */
    int64_t n, d; /* d is 0 after a bare n */
    km_cursor start;
} km_counts;

typedef struct km_block {
    km_cursor start;
    int64_t first_row;
} km_block;

enum { KM_ROWS_A_BOOKMARK = 16 };

typedef struct km_text {
    km_dialect dialect;
    char decimal;
    km_cursor top;    /* after a byte-order mark and the lines to skip */
    km_cursor header; /* line 0 when there is none */
    km_cursor body;   /* the data */
    km_counts counts;
    bool header_lacks_first; /* R names no column of row names */
    int lead;                /* 1 when the lab's row numbers come before column 1 */
    bool *watched;       /* [width] the columns whose numbers the first pass follows to the end */
    const bool *nominal; /* [width] for ARFF, while it is read */
    km_passed passed[KM_PASSINGS]; /* in the body */
    km_block *blocks;
    int64_t block_count;
    km_cursor *bookmarks; /* the start of every so many rows of this part, from its first */
} km_text;

void km_text_free(km_text *text);

/* The line on which a row of data starts. */
int64_t km_text_line(const km_text *text, int64_t row);

/* How many threads should share that many blocks. */
int km_text_threads(const km_reader *reader, int64_t blocks);

/* Puts a scanner's fault into words. Always false. */
bool km_refuse_fault(const km_reader *reader, const km_scanner *scanner);

bool km_guess_dialect(const km_reader *reader, km_text *text);
bool km_find_layout(const km_reader *reader, km_text *text);
bool km_survey(const km_reader *reader, km_text *text);
bool km_load_rows(const km_reader *reader, km_text *text);

/* counts.c: whether the first row is one or two whole numbers, as a line of counts is. */
bool km_read_counts(km_text *text);

/* Takes that line as counts, or leaves it to be data, by the width of the rows. */
void km_judge_counts(km_text *text);

/* vectors.c: sets the dialect and the layout, if the text is word vectors. */
bool km_find_vectors(km_text *text);

/* numeric_header.c: fails, or leaves a note, when a first row of numbers may be a header. */
bool km_question_first_row(const km_reader *reader, const km_text *text);

#endif
