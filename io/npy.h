/* NumPy's .npy. Private to io/. */
#ifndef KM_IO_NPY_H
#define KM_IO_NPY_H

#include "io/reader.h"

bool km_starts_as_npy(const km_file *file);
bool km_read_npy(const km_reader *reader);

#endif
