/* The one scan of the values: it fixes the digits, and refuses what rule 10 refuses. */
#ifndef KM_PIPELINE_CHECK_H
#define KM_PIPELINE_CHECK_H

#include "pipeline/data.h"

/* Takes resident rows as they arrive, and finds their lengths if the metric needs them. */
void km_check_rows(km_data *data, km_chunk rows);

/* Takes the streamed rows, the weights, and what the other ranks found. */
void km_finish_check(km_data *data);

/* Puts the caller's centroids[k][d] on the device, and refuses bad values in them likewise. */
void km_take_centroids(km_data *data, const void *given, int64_t k, bool normalize,
                       void *centroids);

#endif
