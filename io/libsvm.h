/* The sparse text of libsvm and SVMlight. Private to io/. */
#ifndef KM_IO_LIBSVM_H
#define KM_IO_LIBSVM_H

#include "io/reader.h"

bool km_starts_as_libsvm(const km_file *file);
bool km_read_libsvm(const km_reader *reader);

/* Those of the options, and the file's as far as it can be read. */
km_features km_libsvm_features(const km_reader *reader);

#endif
