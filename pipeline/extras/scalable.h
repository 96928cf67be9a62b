/* k-means|| (Bahmani, Moseley, Vattani, Kumar and Vassilvitskii, 2012). */
#ifndef KM_PIPELINE_EXTRAS_SCALABLE_H
#define KM_PIPELINE_EXTRAS_SCALABLE_H

#include "pipeline/data.h"

/* Writes the k rows on the host, numbered over all ranks. */
void km_scalable(km_data *data, int64_t k, int64_t *rows);

/* About the most candidates that it collects. */
int64_t km_scalable_candidates(int64_t k);

#endif
