/* .fvecs, .ivecs and .bvecs. Private to io/. */
#ifndef KM_IO_VECS_H
#define KM_IO_VECS_H

#include "io/reader.h"

bool km_looks_like_vecs(const km_file *file);

/* As the table's format says. */
bool km_read_vecs(const km_reader *reader);

#endif
