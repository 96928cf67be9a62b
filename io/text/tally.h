/* What the first pass learns of each column. */
#ifndef KM_IO_TEXT_TALLY_H
#define KM_IO_TEXT_TALLY_H

#include "io/text/text.h"

/* A column's numbers, in their order. It is whole only for the columns that the text watches: the
 * others are followed for as long as they count. */
typedef struct km_series {
    int64_t count;
    bool whole;    /* all are whole numbers */
    bool rising;   /* and each is above the last */
    bool counting; /* and by one, in every row */
    double first, last, least, most;
    uint64_t sum, squares; /* modulo 2^64, which is enough to tell a shuffled count */
} km_series;

typedef struct km_column_tally {
    int64_t kinds[KM_CELL_KINDS]; /* cells of each kind, by km_number_kind */
    int64_t measures, unknown;    /* numbers with a unit, and with one that we do not know */
    uint32_t unit;                /* the first of them */
    bool units_differ;
    km_series series;
} km_column_tally;

static inline int64_t km_tally_numbers(const km_column_tally *tally) {
    int64_t numbers = 0;
    for (int kind = KM_CELL_PLAIN; kind < KM_CELL_KINDS; kind++)
        numbers += tally->kinds[kind];
    return numbers;
}

static inline bool km_mixes_units(const km_column_tally *tally) {
    return tally->measures > 0 &&
           (tally->units_differ || tally->measures < km_tally_numbers(tally));
}

/* Fills in a tally for each cell of a row, the text's blocks and lines passed over, and the table's
 * total_rows. */
bool km_tally_rows(const km_reader *reader, km_text *text, km_column_tally *tallies);

#endif
