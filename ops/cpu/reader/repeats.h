/* Rows that are stored with the same bytes have the same distances, so one may stand for all. */
#ifndef KM_OPS_CPU_READER_REPEATS_H
#define KM_OPS_CPU_READER_REPEATS_H

#include "ops/cpu/share.h"

/* Which copy is picked depends on the threads' timing, and two threads may each pick one. */
typedef struct repeats {
    km_chunk distinct; /* picked from the chunk's rows, with no weights and no columns yet */
    int32_t *copies;   /* [distinct.n] how many rows each stands for */
    int32_t *of;       /* [n] which stands for each row; null when few rows repeat */
} repeats;

/* For each row of a model's chunks: at most 4 for `of`, and for each distinct row 16 of the table,
 * 8 above, and 17 of the stages' columns. */
KM_FN int64_t repeats_bytes(const km_model *model) {
    return model->most_rows < LEAST_REPEATED_ROWS ? 0 : 4 + km_ceil_div(41, LEAST_COPIES);
}

/* Looks at a sample first. It also finds none when memory is short. */
repeats km_cpu_find_repeats(const km_model *model, const km_chunk *chunk);

#endif
