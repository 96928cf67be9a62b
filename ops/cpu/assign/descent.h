/* The route through the tree: every row, against the centroids that its leaf keeps. It leaves no
 * margins, since it does not know how far away the dropped centroids are. */
#ifndef KM_OPS_CPU_ASSIGN_DESCENT_H
#define KM_OPS_CPU_ASSIGN_DESCENT_H

#include "ops/cpu/assign/tree.h"
#include "ops/cpu/assign/worker.h"

/* The turn is a node of the last level. `room` has bisector_bytes. */
void assign_in_tree(worker *w, const tree *t, void *room, const turn *places)
    IN_BUILD(assign_in_tree);

#endif
