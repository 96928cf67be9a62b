/* Some of the rows, as data that every rank has whole. */
#ifndef KM_PIPELINE_EXTRAS_SUBSET_H
#define KM_PIPELINE_EXTRAS_SUBSET_H

#include "pipeline/open.h"

/* `alone` is km_job_alone's, and `weights`[count], on the host, replace the rows' own unless null.
 * Rows that all lie on one device are read where they are. False on failure. */
bool km_open_subset(km_data *subset, km_job *alone, km_data *data, const int64_t *rows,
                    int64_t count, const double *weights, km_demand demand);

#endif
