/* What each column of a text table holds. */
#ifndef KM_IO_TEXT_ROLES_H
#define KM_IO_TEXT_ROLES_H

#include "io/text/tally.h"

/* Makes the columns, with the header's names, and has the text watch those whose names may say that
 * they hold no measurement. */
bool km_name_columns(const km_reader *reader, km_text *text);

/* Gives each column its role, and picks the table's. */
bool km_choose_columns(const km_reader *reader, const km_text *text,
                       const km_column_tally *tallies);

#endif
