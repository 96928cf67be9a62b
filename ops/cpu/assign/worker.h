/* One thread's part in assign. A row goes down this ladder until its label is certain:
 *
 *   1. its margin from earlier passes
 *   2. a filter's two least scores; the coarse filter leaves some rows to the next one
 *   3. the exact distance to each centroid that the filter could not rule out
 *
 * The rows that reach a step are collected into full tiles for it. A *route* is a way to take a
 * turn of rows down the ladder. */
#ifndef KM_OPS_CPU_ASSIGN_WORKER_H
#define KM_OPS_CPU_ASSIGN_WORKER_H

#include "ops/cpu/assign/margins.h"
#include "ops/cpu/assign/moves.h"
#include "ops/cpu/filter/coarse.h"

typedef struct worker {
    const km_model *model;
    const km_chunk *chunk;
    const panel *panel;
    reader rows;
    uint32_t *candidates; /* [k] */
    float *margins;       /* [n], or null */
    const float *decay;   /* [k] since the last pass, or null when there was none */
    bool skips;           /* that pass left margins */

    filter_kind kind;
    int64_t ranked, wasted; /* rows, and the cycles that the filter's doubts about them cost */
    int64_t cycles;         /* that the tree cost */
    float unskippable;      /* about how many of the tree's rows margins would leave open */

    bool is_coarse;        /* the product filter's tiles go to the coarse one first */
    int64_t coarse_wasted; /* cycles, as above */
    coarse_batch batch;

    row_list unranked, crowded, doubtful;
    tile_floats threshold; /* of the doubtful rows */
    mover moves;
} worker;

/* The rows of a turn: whole tiles, `most` at most, and so that each thread has the same number of
 * turns, `turns` at least. */
KM_FN int64_t turn_rows(const km_model *model, const km_chunk *chunk, int64_t turns, int64_t most) {
    int64_t share = km_ceil_div(chunk->n, model->ws->threads);
    int64_t rows = km_ceil_div(share, KM_MAX(turns, km_ceil_div(share, most)));
    return km_ceil_div(rows, LEAST_TURN_ROWS) * LEAST_TURN_ROWS;
}

/* At least the rows of any such turn, in any chunk. */
KM_FN int64_t longest_turn(const km_model *model, int64_t most) {
    return KM_MIN(km_ceil_div(model->most_rows, model->ws->threads), most) + LEAST_TURN_ROWS;
}

KM_FN filter_input load_rows(const worker *w, const row_list *list) {
    return load_input(w->kind, w->panel, &w->rows, list);
}

/* For the first tile of those rows, which lie all over the chunk. */
KM_FN void prefetch_listed(const worker *w, const int32_t *rows, int32_t count) {
    for (int32_t r = 0; r < KM_MIN(count, TILE_ROWS); r++) {
        prefetch_row(&w->rows, rows[r]);
        __builtin_prefetch(w->chunk->labels + rows[r], 1);
        if (w->margins)
            __builtin_prefetch(w->margins + rows[r], 1);
    }
}

/* Writes the rows from `begin` to `end` that no margin settles, and gives their number. */
int32_t list_open_rows(const worker *w, int64_t begin, int64_t end, int32_t *list)
    IN_BUILD(list_open_rows);

/* Steps 2 and 3, against that panel. The second empties the list. */
void rank_rows(worker *w, const panel *p, const row_list *list, filter_input in)
    IN_BUILD(rank_rows);
void load_and_rank(worker *w, const panel *p, row_list *list) IN_BUILD(load_and_rank);

/* Takes over from a route's own filtering. `last` is the label that all the rows had, which saves
 * reading it, or -1. */
void follow_verdict(worker *w, const row_list *list, const verdict *found, int32_t last)
    IN_BUILD(follow_verdict);

/* Step 3, in time, among all the centroids whose score is not above the threshold. */
void doubt(worker *w, int32_t row, float threshold) IN_BUILD(doubt);

/* Step 3 at once. With null `candidates`, all centroids are. */
void settle_exactly(worker *w, const row_list *list, const uint32_t *candidates)
    IN_BUILD(settle_exactly);

/* Labels and moves all the rows that still wait. */
void finish_work(worker *w) IN_BUILD(finish_work);

/* The rows of the tile from row `first` that no margin settles. */
KM_FN uint32_t open_rows(const worker *w, int64_t first) {
    int64_t count = KM_MIN(w->chunk->n - first, TILE_ROWS);
    if (!w->skips || count < TILE_ROWS)
        return first_lanes(count);
    return shrink_margins((vfloat *)(w->margins + first), w->chunk->labels + first, w->decay);
}

#endif
