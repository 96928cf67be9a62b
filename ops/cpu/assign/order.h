/* The order of a k-d tree: the rows are halved along their longest side, again and again. Any order
 * gives the right labels, so each step is only roughly right. */
#ifndef KM_OPS_CPU_ASSIGN_ORDER_H
#define KM_OPS_CPU_ASSIGN_ORDER_H

#include "ops/cpu/filter/panel.h"

/* For each row, while it is sorted. */
#define SORTING_BYTES (2 * 8 + 1)

/* Lists the chunk's rows so that each aligned run of LEAF_ROWS * 2^i lies close together. `order`
 * and `spare` have room for whole tiles. False when there is no memory for it. */
bool order_rows(const panel *p, const km_model *model, const km_chunk *chunk,
                per_thread reading_rooms, int32_t *order, int32_t *spare) IN_BUILD(order_rows);

#endif
