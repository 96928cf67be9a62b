/* Pruning centroids by the triangle inequality. A row at distance u from its last centroid can
 * only move to one within 2u of that. So each centroid lists its neighbours, the nearest first, and
 * rows are sorted by label and then into rings by u. A tile then meets only the start of one list.
 *
 * The order of the rows and the length of that start are only guesses. What makes a label certain
 * is `cap_margins`, which bounds the distance to every centroid that was left out. */
#ifndef KM_OPS_CPU_ASSIGN_RINGS_H
#define KM_OPS_CPU_ASSIGN_RINGS_H

#include "ops/cpu/assign/worker.h"

typedef struct neighbours {
    int64_t width;   /* of a list; under k */
    int32_t *labels; /* [k][width] */
    uint16_t *codes; /* [k][width] of the direct filter's scores between the two centroids */
    per_thread room; /* for sorting, first the lists and then the rows */
} neighbours;

KM_FN int64_t most_ring_rows(const km_model *model) {
    return model->k * RING_ROWS_A_CLUSTER;
}

int64_t neighbours_bytes(const km_model *model) IN_BUILD(neighbours_bytes);
neighbours alloc_neighbours(const km_model *model) IN_BUILD(alloc_neighbours);
void set_neighbours(const neighbours *near, const panel *p, const km_model *model)
    IN_BUILD(set_neighbours);

/* About how many centroids a tile would meet, from one tile of rows taken all over the chunk. */
int64_t guess_neighbours(const worker *w) IN_BUILD(guess_neighbours);

void assign_in_rings(worker *w, const neighbours *near, const turn *rows) IN_BUILD(assign_in_rings);

#endif
