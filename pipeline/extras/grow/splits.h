/* Which buds split after a step, and which give up their places for that. */
#ifndef KM_PIPELINE_EXTRAS_GROW_SPLITS_H
#define KM_PIPELINE_EXTRAS_GROW_SPLITS_H

#include "core/extras/grow.h"

/* All on the host, with room for the final k. */
typedef struct km_planner {
    km_worth *worths;
    km_split *splits;
    int32_t *by_gain, *by_cost;
    int64_t *split_after; /* the last step after which each bud came from a split */
    double roomy;         /* a bud with more copies than this is split sooner, and kept longer */
    double least_saving;  /* for which a bud with rows gives up its place */

    /* Of the last plan. */
    int64_t count, added;
    double saved; /* by the splits that take another bud's place, less what that costs */
} km_planner;

km_planner km_new_planner(km_workspace *ws, int64_t k);

/* From the worths of k buds after a step, counted from 1: up to `room` splits into new places, and
 * then up to `moves` into those of buds that cost less than the split gains. */
void km_plan_splits(km_planner *planner, int64_t k, int64_t step, int64_t room, int64_t moves);

#endif
