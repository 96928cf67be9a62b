/* The routes that take the rows in their own order, against every centroid. */
#ifndef KM_OPS_CPU_ASSIGN_IN_ORDER_H
#define KM_OPS_CPU_ASSIGN_IN_ORDER_H

#include "ops/cpu/assign/worker.h"
#include "ops/cpu/filter/copy.h"

/* For k = 1, and for rows too long to filter. */
void assign_unfiltered(worker *w, const turn *rows) IN_BUILD(assign_unfiltered);

void assign_in_order(worker *w, const packed_copy *copy, const turn *rows)
    IN_BUILD(assign_in_order);

#endif
