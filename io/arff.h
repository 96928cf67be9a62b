/* Weka's ARFF. Private to io/. */
#ifndef KM_IO_ARFF_H
#define KM_IO_ARFF_H

#include "io/reader.h"

bool km_starts_as_arff(const km_file *file);
bool km_read_arff(const km_reader *reader);

#endif
