#include "ops/cpu/assign/bisectors.h"

/* The lanes past the list's end repeat its last centroid. */
KM_FN void load_shortlist(const panel *p, int64_t d, const bisector_room *room, shortlist list) {
    for (int64_t first = 0; first < list.count; first += WIDTH) {
        for (int64_t j = 0; j < d; j += WIDTH) {
            vfloat across[WIDTH], down[WIDTH];
            UNROLLED
            for (int l = 0; l < WIDTH; l++) {
                int64_t c = list.labels[KM_MIN(first + l, list.count - 1)];
                across[l] = v_load_floats(p->plain + c * d + j, (int)KM_MIN(d - j, WIDTH));
            }
            v_transpose(across, down);
            UNROLLED
            for (int l = 0; l < KM_MIN(WIDTH, MOST_TREE_D); l++)
                if (j + l < d)
                    room->columns[first / WIDTH * d + j + l] = down[l];
        }
    }
}

/* Sets the scores against that point, and gives the place of the least. */
KM_FN int64_t nearest_to(const float *middle, int64_t d, const bisector_room *room,
                         int64_t vectors) {
    vfloat least = v_all(FLT_MAX);
    vint at = {0};
    for (int32_t v = 0; v < vectors; v++) {
        vfloat score = {0};
        UNROLLED
        for (int64_t j = 0; j < d; j++) {
            vfloat difference = room->columns[v * d + j] - middle[j];
            score = v_fma(difference, difference, score);
        }
        room->scores[v] = score;
        at = v_where_less(score, least, v_all_ints(v), at);
        least = v_min(score, least);
    }
    int lane = __builtin_ctz(v_not_above(least, v_all(v_least(least))));
    return (int64_t)at[lane] * WIDTH + lane;
}

/* Marks which of the `count` loaded centroids the box keeps. NaN drops none. */
KM_FN void prune_for_box(const float *box, int64_t d, const bisector_room *room, int64_t count,
                         uint16_t *kept) {
    float middle[MOST_TREE_D], side[MOST_TREE_D], nearest[MOST_TREE_D],
        bar = 0x1p-29F * furthest_square(box, d) + LEAST_SQUARE;
    UNROLLED
    for (int64_t j = 0; j < d; j++) {
        middle[j] = box[j] / 2 + box[d + j] / 2;
        side[j] = 2 * KM_MAX(box[d + j] - middle[j], middle[j] - box[j]);
        bar += 0x1p-12F * side[j] * side[j];
    }
    int64_t vectors = km_ceil_div(count, WIDTH), z = nearest_to(middle, d, room, vectors);
    bar += room->scores[z / WIDTH][z % WIDTH];
    UNROLLED
    for (int64_t j = 0; j < d; j++)
        nearest[j] = room->columns[z / WIDTH * d + j][z % WIDTH];

    for (int64_t v = 0; v < vectors; v++) {
        vfloat beyond = v_min(v_all(FLT_MAX), room->scores[v]) * (1 - 0x1p-10F);
        UNROLLED
        for (int64_t j = 0; j < d; j++)
            beyond = v_fma(v_abs(room->columns[v * d + j] - nearest[j]), v_all(-side[j]), beyond);
        kept[v] = (uint16_t)v_not_above(beyond, v_all(bar));
    }
    kept[vectors - 1] &= first_lanes(count - (vectors - 1) * WIDTH);
}

KM_FN void prune_as(int64_t d, const panel *p, const bisector_room *room, shortlist list,
                    const float *boxes, int box_count, int level) {
    load_shortlist(p, d, room, list);
    for (int b = 0; b < box_count; b++)
        prune_for_box(boxes + b * 2 * d, d, room, list.count, kept_by(room, level, b));
}

/* With d constant, a box fits the registers. */
void prune_for_boxes(const panel *p, const bisector_room *room, shortlist list, const float *boxes,
                     int box_count, int level) {
    UNROLLED
    for (int64_t d = 1; d <= MOST_TREE_D; d++)
        if (d == p->d)
            prune_as(d, p, room, list, boxes, box_count, level);
}
