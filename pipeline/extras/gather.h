/* Listed rows, numbered over all ranks, from whichever rank holds each and for every rank. */
#ifndef KM_PIPELINE_EXTRAS_GATHER_H
#define KM_PIPELINE_EXTRAS_GATHER_H

#include "pipeline/data.h"

/* One column of them, in new host memory. Null when there is no such column, and on failure. */
void *km_gather_column(km_data *data, km_column_name name, const int64_t *rows, int64_t count);

/* Sparse rows as they are stored, with no weights, in new host memory. */
km_points km_gather_sparse(km_data *data, const int64_t *rows, int64_t count);

/* Reads any rows into new host memory, as centroids[count][d]. Null on failure. */
void *km_rows_to_host(km_data *data, const int64_t *rows, int64_t count);

/* Dense rows as they are stored, in new host memory. */
km_rows km_gather_rows(km_data *data, const int64_t *rows, int64_t count);

/* The stored row of each, in new host memory. This rank holds them all. Null on failure. */
int32_t *km_picks_of(km_data *data, const int64_t *rows, int64_t count);

/* Reads them into centroids[count][d] on the device. */
void km_rows_to_device(km_data *data, const int64_t *rows, int64_t count, void *centroids);

#endif
