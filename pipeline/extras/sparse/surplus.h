/* The default start for many wide sparse rows (rule 14 of docs/numerics.md). */
#ifndef KM_PIPELINE_EXTRAS_SPARSE_SURPLUS_H
#define KM_PIPELINE_EXTRAS_SPARSE_SURPLUS_H

#include "pipeline/data.h"

/* The device memory that it takes beyond a model of k centroids, or 0 if it is not for this job. */
int64_t km_surplus_bytes(const km_data *data, int64_t k);

/* Writes the start for the job's restart to centroids[k][d] on the device, unless it says false. */
bool km_try_surplus(km_data *data, int64_t k, void *centroids);

#endif
