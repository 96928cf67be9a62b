/* After a pass over the distinct rows of a chunk, their labels go to all their copies. */
#ifndef KM_OPS_CPU_ASSIGN_COPIES_H
#define KM_OPS_CPU_ASSIGN_COPIES_H

#include "ops/cpu/assign/moves.h"
#include "ops/cpu/reader/repeats.h"

/* With the model's sums, each copy also moves between them by itself. */
void label_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                  per_thread reading_rooms, thread_sums sums) IN_BUILD(label_copies);

#endif
