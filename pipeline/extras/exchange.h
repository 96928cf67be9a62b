/* A table of sums that ranks join again and again. They exchange only what changed since the last
 * time, and pack small changes several to a word. */
#ifndef KM_PIPELINE_EXTRAS_EXCHANGE_H
#define KM_PIPELINE_EXTRAS_EXCHANGE_H

#include "pipeline/job.h"

/* Set the first two, and zero the rest. */
typedef struct km_exchange {
    int64_t lines, entries;
    int64_t *sent, *totals; /* host [lines][entries]: this rank's last table, and the last sum */
} km_exchange;

/* Writes the sum of every rank's `own` to `joined`. Both are on the device, and may be one. The
 * first call takes host memory, which must last as long as the exchange. */
void km_exchange_sums(km_job *job, km_exchange *exchange, const int64_t *own, int64_t *joined);

/* A single exchange of a model's sums, whose result is in new device memory if there are ranks. */
const int64_t *km_sums_over_ranks(km_job *job, const km_model *model);

#endif
