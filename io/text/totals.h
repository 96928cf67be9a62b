/* Last rows that sum up the others, which would be clustered as far points. */
#ifndef KM_IO_TEXT_TOTALS_H
#define KM_IO_TEXT_TOTALS_H

#include "io/text/tally.h"

/* Ends the text before such rows, if there are any. The tallies are then out of date. */
bool km_cut_totals(const km_reader *reader, km_text *text, const km_column_tally *tallies);

#endif
