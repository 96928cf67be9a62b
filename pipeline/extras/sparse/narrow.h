/* Hashed text leaves most columns unused, and every centroid of a fit is 0 in those. A fit drops
 * them, and so its arrays of k * d follow the columns in use. No bit of the result changes. */
#ifndef KM_PIPELINE_EXTRAS_SPARSE_NARROW_H
#define KM_PIPELINE_EXTRAS_SPARSE_NARROW_H

#include "pipeline/data.h"

/* Renumbers the tidied rows' columns and lowers points.d, if that pays for so many centroids. */
void km_drop_unused_columns(km_data *data, int64_t centroids);

/* Copies `count` centroids from the device to the caller, with all the columns. Any data will do.
 */
void km_export_centroids(km_data *data, void *to, const void *from, int64_t count);

#endif
