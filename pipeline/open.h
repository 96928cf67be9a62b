/* Deciding what stays on the device, and putting it there. */
#ifndef KM_PIPELINE_OPEN_H
#define KM_PIPELINE_OPEN_H

#include "pipeline/data.h"

/* What else the call will put on the device. */
typedef struct km_demand {
    int64_t centroids;    /* in its largest model */
    int64_t other_rows;   /* in a second km_data, such as a sample */
    int64_t choice_bytes; /* of a row in the column KM_CHOICES */
    int64_t trained_k;    /* if it trains, and so may grow */
    bool drops_columns;   /* it may drop those that no sparse row uses */
} km_demand;

/* Lays the points out on the device and checks every value. False on failure. */
bool km_data_open(km_data *data, km_job *job, const km_points *points, km_demand demand);

#endif
