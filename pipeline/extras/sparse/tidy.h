/* From the caller's CSR arrays to the rows of core/extras/sparse/row.h, on the host. */
#ifndef KM_PIPELINE_EXTRAS_SPARSE_TIDY_H
#define KM_PIPELINE_EXTRAS_SPARSE_TIDY_H

#include "pipeline/data.h"

/* The entries of an average row, rounded up. It is from 1 to d even for arrays that are wrong. */
int64_t km_mean_width(const km_points *points);

/* Checks every index and value, and returns the rows. They are the caller's own arrays where those
 * will do, and else in new host memory. */
km_rows km_tidy_rows(km_data *data);

#endif
