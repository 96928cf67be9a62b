/* Pruning centroids in space, for small d. Rows are split into ever smaller boxes, and each box
 * drops the centroids that cannot be among the two nearest to any point in it.
 *
 * The test takes the direct filter's own steps at the box's nearest and furthest corners. Rounding
 * is monotone, so a row's two least scores are the same with or without the centroids dropped. */
#ifndef KM_OPS_CPU_ASSIGN_BOXES_H
#define KM_OPS_CPU_ASSIGN_BOXES_H

#include "ops/cpu/assign/worker.h"

/* Of one thread's room. */
int64_t pruner_bytes(const km_model *model) IN_BUILD(pruner_bytes);

void assign_in_boxes(worker *w, void *room, const turn *rows) IN_BUILD(assign_in_boxes);

#endif
