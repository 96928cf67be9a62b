/* Files that people pass in place of a table. Private to io/. */
#ifndef KM_IO_FOREIGN_H
#define KM_IO_FOREIGN_H

#include "io/reader.h"

/* Fails, and says what the file is, when it is plainly not UTF-8 text. */
bool km_refuse_foreign(const km_reader *reader);

#endif
