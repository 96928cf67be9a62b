/* A picture's pixels as a table. Private to io/. */
#ifndef KM_IO_PIXELS_H
#define KM_IO_PIXELS_H

#include "io/reader.h"

/* The bytes are red, green, blue and alpha for each pixel. The first three are the columns, and a
 * pixel that cannot be seen is dropped. */
bool km_read_pixels(const km_reader *reader);

#endif
