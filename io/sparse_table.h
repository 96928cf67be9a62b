/* A table whose rows stay sparse. Private to io/. */
#ifndef KM_IO_SPARSE_TABLE_H
#define KM_IO_SPARSE_TABLE_H

#include "io/reader.h"

/* Gives the table, which has its picks and weights already, its part of the file's rows. */
bool km_take_sparse_rows(const km_reader *reader, const km_csr *file);

#endif
