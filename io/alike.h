/* Whether files can be read as one table. */
#ifndef KM_IO_ALIKE_H
#define KM_IO_ALIKE_H

#include "io/error.h"
#include "io/table_data.h"

/* Fails, and names the other file, unless it has the first one's columns, gives the same of them,
 * and holds them in the same type. */
bool km_tables_alike(const km_table *first, const km_table *other, km_io_error *error);

#endif
