/* What the picked columns must agree on: the decimal mark, and each its unit. */
#ifndef KM_IO_TEXT_DECIMAL_H
#define KM_IO_TEXT_DECIMAL_H

#include "io/text/tally.h"

bool km_choose_decimal(const km_reader *reader, km_text *text, const km_column_tally *tallies);
bool km_check_units(const km_reader *reader, const km_column_tally *tallies);

#endif
