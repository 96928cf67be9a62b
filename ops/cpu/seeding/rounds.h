/* Whole rounds of greedy k-means++, on data in one chunk. */
#ifndef KM_OPS_CPU_SEEDING_ROUNDS_H
#define KM_OPS_CPU_SEEDING_ROUNDS_H

#include "ops/cpu/build.h"
#include "ops/cpu/seeding/spans.h"
#include "ops/cpu/share.h"

KM_FN km_exact *alloc_spans(const km_model *model, const km_chunk *chunk) {
    return km_alloc(model->ws, (span_count(chunk) + 1) * (int64_t)sizeof(km_exact));
}

/* Lowers D(x)^2 to the distance from `centre`, unless that is null, and sets each span's sum. */
void lower_spans(const km_model *model, const km_chunk *chunk, per_thread reading_rooms,
                 const void *centre, km_exact *spans) IN_BUILD(lower_spans);

/* The stage `seed`. */
int64_t seed_rounds(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks) IN_BUILD(seed_rounds);

#endif
