/* A k-d tree over a chunk's rows, for small d. It is built once, and every pass reuses it.
 *
 * A node is an aligned run of LEAF_ROWS * 4^level places of the order, and has a box. A leaf also
 * has a copy of its rows, as 16-bit steps across its box, so that a pass reads memory in order. */
#ifndef KM_OPS_CPU_ASSIGN_TREE_H
#define KM_OPS_CPU_ASSIGN_TREE_H

#include "ops/cpu/filter/panel.h"

enum { BRANCHES = 4, MOST_LEVELS = 14, LEAF_TILES = LEAF_ROWS / TILE_ROWS, BOX_STEPS = 65535 };

typedef struct tree {
    int32_t *order;  /* [n] rows, and room for whole leaves */
    int32_t *labels; /* as long: the label of each of those rows, or -1 for unknown */
    vuint *steps;    /* [tiles][d]: each word has a lane of both vectors; null for no tree */
    float *boxes[MOST_LEVELS]; /* [nodes][2][d] the least and greatest of plain tiles' columns */
} tree;

_Static_assert(TILE_VECTORS == 2 && LEAF_ROWS % TILE_ROWS == 0, "the layout of the steps");

KM_FN int64_t node_rows(int level) {
    return (int64_t)LEAF_ROWS << 2 * level;
}

/* For a chunk of n rows. The nodes of the last level are the threads' turns. */
KM_FN int level_count(const km_model *model, int64_t n) {
    int levels = 1;
    while (node_rows(levels) * LEAST_TURNS * model->ws->threads <= n)
        levels++;
    return levels;
}

/* The box of the node at that level which has place `first` of the order. */
KM_FN float *box_of(const tree *t, int64_t d, int level, int64_t first) {
    return t->boxes[level] + (first / LEAF_ROWS >> 2 * level) * 2 * d;
}

/* At least the squared length of any point in the box. */
KM_FN float furthest_square(const float *box, int64_t d) {
    float square = LEAST_SQUARE;
    for (int64_t j = 0; j < d; j++)
        square += KM_MAX(box[j] * box[j], box[d + j] * box[d + j]);
    return square;
}

KM_FN float step_across(const float *box, int64_t d, int64_t j) {
    return (box[d + j] - box[j]) * (1.0F / BOX_STEPS) + 0x1p-70F;
}

/* A `square` for that leaf's tiles, such that the direct filter's slack covers a step too. */
KM_FN float stepped_square(const float *box, int64_t d) {
    float length = 2 * sqrtf(furthest_square(box, d));
    for (int64_t j = 0; j < d; j++)
        length += 0x1p22F * step_across(box, d, j);
    return length * length;
}

/* The tile from place `first`, out of the copy. */
KM_FN void load_steps(const tree *t, int64_t d, int64_t first, float square, plain_tile *tile) {
    const float *box = box_of(t, d, 0, first);
    for (int64_t j = 0; j < d; j++) {
        vuint both = t->steps[first / TILE_ROWS * d + j];
        EACH_VECTOR {
            vfloat count = __builtin_convertvector((vint)(both >> 16 * v & 0xffff), vfloat);
            tile->column[j][v] = v_fma(count, v_all(step_across(box, d, j)), v_all(box[j]));
        }
    }
    EACH_VECTOR tile->square[v] = v_all(square);
}

km_needs tree_needs(const km_model *model) IN_BUILD(tree_needs);

/* It has no steps when there is no memory for it. */
tree new_tree(const panel *p, const km_model *model, const km_chunk *chunk,
              per_thread reading_rooms) IN_BUILD(new_tree);

#endif
