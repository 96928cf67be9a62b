/* Totals by cluster, over all ranks, from the data's labels. */
#ifndef KM_PIPELINE_EXTRAS_TALLY_H
#define KM_PIPELINE_EXTRAS_TALLY_H

#include "pipeline/data.h"

typedef enum km_tallied {
    KM_TALLY_WEIGHT,
    KM_TALLY_ERROR, /* weight * `nearest` */
    KM_TALLY_RIVAL  /* weight * the distance to the second nearest centroid */
} km_tallied;

/* totals[k], on the host, are the exact sums, rounded once. Only the rival needs centroids. */
void km_tally(km_data *data, km_tallied what, const void *centroids, int64_t k, double *totals);

/* The sum of the k totals of KM_TALLY_WEIGHT, in order. */
double km_total_weight(km_data *data, int64_t k);

#endif
