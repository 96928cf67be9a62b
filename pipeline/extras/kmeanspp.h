/* Greedy k-means++, by rule 8 of docs/numerics.md. */
#ifndef KM_PIPELINE_EXTRAS_KMEANSPP_H
#define KM_PIPELINE_EXTRAS_KMEANSPP_H

#include "pipeline/data.h"

/* Writes the k rows on the host, numbered over all ranks. */
void km_kmeanspp(km_data *data, int64_t k, int64_t *rows);

#endif
