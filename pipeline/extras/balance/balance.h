/* Balanced clusters: the phase that follows training (docs/balance.md). */
#ifndef KM_PIPELINE_EXTRAS_BALANCE_H
#define KM_PIPELINE_EXTRAS_BALANCE_H

#include "pipeline/data.h"

/* Of a row of the column KM_CHOICES; 0 when the options ask for no balance. */
int64_t km_choice_bytes(const km_options *options);

/* Fails unless k clusters of `max_size` rows hold all the data. */
bool km_cap_is_possible(km_data *data, int64_t k);

/* Takes centroids[k][d] on the device, with the data's labels and `nearest` for them and their
 * inertia. Changes all of those as the options ask, and returns the new inertia. */
km_exact km_balance(km_data *data, int64_t k, void *centroids, km_exact inertia);

#endif
