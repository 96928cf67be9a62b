/* The weighted copies of a row move together like unweighted ones, once they are added up. */
#ifndef KM_OPS_CPU_ASSIGN_TOTALS_H
#define KM_OPS_CPU_ASSIGN_TOTALS_H

#include "ops/cpu/build.h"
#include "ops/cpu/reader/repeats.h"

/* [distinct.n][entries] the sums of each distinct row's copies. Null when there is no room. */
int64_t *total_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                      per_thread reading_rooms) IN_BUILD(total_copies);

#endif
