/* The coarse filter: the product filter's operands, rounded again to bfloat16 for AMX. Its scores
 * mean the same, with a greater error. It takes a batch of tiles at a time, so that the centroids
 * come from L2, and keeps only the least score of each block of TILE_ROWS centroids and of each
 * place in a block. */
#ifndef KM_OPS_CPU_FILTER_COARSE_H
#define KM_OPS_CPU_FILTER_COARSE_H

#include "ops/cpu/filter/filter.h"

typedef struct coarse_panel {
    const panel *fine;
    int64_t blocks, steps;
    vint *words;   /* [blocks][steps][TILE_ROWS], or null when the filter is not used */
    float dropped; /* the greatest squared length of what rounding took from a centroid */
    per_thread rooms;
} coarse_panel;

/* One thread's tiles that wait. */
typedef struct coarse_batch {
    const coarse_panel *panel;
    char *room;
    int count;
    row_list rows[COARSE_TILES];
} coarse_batch;

/* Whether the processor has the filter, and it would pay for that shape. */
bool has_coarse_filter(const km_model *model) IN_BUILD(has_coarse_filter);

int64_t coarse_bytes(const km_model *model) IN_BUILD(coarse_bytes);
coarse_panel alloc_coarse(const km_model *model, const panel *fine) IN_BUILD(alloc_coarse);

/* After each set_panel. */
void set_coarse(coarse_panel *p, km_workspace *ws) IN_BUILD(set_coarse);

void add_to_batch(coarse_batch *batch, const row_list *list, filter_input in)
    IN_BUILD(add_to_batch);
void score_batch(const coarse_batch *batch) IN_BUILD(score_batch);

/* For tile t of a batch that was scored. */
void coarse_verdict(const coarse_batch *batch, int t, verdict *out) IN_BUILD(coarse_verdict);

/* Lists, in order, every centroid whose score for that lane is not above the threshold, and some
 * others. Gives their number, or 0 when they are more than `most`. */
int64_t coarse_candidates(const coarse_batch *batch, int t, int lane, float threshold, int64_t most,
                          uint32_t *list) IN_BUILD(coarse_candidates);

#endif
