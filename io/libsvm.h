/* The sparse text of libsvm and SVMlight. Private to io/. */
#ifndef KM_IO_LIBSVM_H
#define KM_IO_LIBSVM_H

#include "io/reader.h"

bool km_starts_as_libsvm(const km_file *file);
bool km_read_libsvm(const km_reader *reader);

#endif
