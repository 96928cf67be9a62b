/* Which of a file's columns become the table's. Private to io/. */
#ifndef KM_IO_COLUMNS_H
#define KM_IO_COLUMNS_H

#include "io/reader.h"

/* Sets the table's d and names and the source's picks, from the options and the columns' roles. */
bool km_pick_columns(const km_reader *reader);

#endif
