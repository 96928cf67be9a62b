/* Reads a text table. Private to io/. */
#ifndef KM_IO_TEXT_READ_H
#define KM_IO_TEXT_READ_H

#include "io/reader.h"

/* `nominal` marks the columns that ARFF declares to be no numbers, and is otherwise NULL. */
bool km_read_text(const km_reader *reader, const bool *nominal);

#endif
