/* Pruning centroids down the tree. Of a box's centroids, take the one nearest to its middle.
 * Another is dropped if the whole box lies on that one's side of the plane halfway between the two.
 * docs/numerics.md derives the room that the test leaves for rounding. */
#ifndef KM_OPS_CPU_ASSIGN_BISECTORS_H
#define KM_OPS_CPU_ASSIGN_BISECTORS_H

#include "ops/cpu/assign/tree.h"

/* Centroids that may be some row's nearest. The array has whole vectors. */
typedef struct shortlist {
    int32_t *labels;
    int64_t count;
} shortlist;

/* One thread's room. */
typedef struct bisector_room {
    vfloat *columns; /* [vectors][d] of the list that is being pruned, a centroid in each lane */
    vfloat *scores;  /* [vectors] against a box's middle */
    int32_t *labels; /* [levels][vectors][WIDTH] */
    uint16_t *kept;  /* [levels][BRANCHES][vectors] a bit for each lane */
    int64_t vectors;
} bisector_room;

KM_FN int64_t list_vectors(const km_model *model) {
    return km_ceil_div(model->k, WIDTH) + 1;
}

KM_FN int64_t bisector_bytes(const km_model *model) {
    int64_t levels = level_count(model, model->most_rows);
    return list_vectors(model) * ((model->d + 1 + levels) * 4 * WIDTH + levels * 2 * BRANCHES);
}

KM_FN bisector_room bisector_room_in(void *memory, const km_model *model) {
    bisector_room room = {.columns = memory, .vectors = list_vectors(model)};
    room.scores = room.columns + room.vectors * model->d;
    room.labels = (int32_t *)(room.scores + room.vectors);
    room.kept =
        (uint16_t *)(room.labels + level_count(model, model->most_rows) * room.vectors * WIDTH);
    return room;
}

KM_FN uint16_t *kept_by(const bisector_room *room, int level, int branch) {
    return room->kept + (level * BRANCHES + branch) * room->vectors;
}

/* Prunes one list for up to BRANCHES boxes of that level. */
void prune_for_boxes(const panel *p, const bisector_room *room, shortlist list, const float *boxes,
                     int box_count, int level) IN_BUILD(prune_for_boxes);

/* What that box kept of the list. It lasts until the next call for the level. */
KM_FN shortlist survivors(const bisector_room *room, shortlist list, int level, int branch) {
    const uint16_t *kept = kept_by(room, level, branch);
    shortlist own = {room->labels + level * room->vectors * WIDTH, 0};
    int32_t *next = own.labels;
    for (int64_t first = 0; first < list.count; first += WIDTH)
        next = v_store_chosen(next, v_load_ints(list.labels + first), kept[first / WIDTH]);
    own.count = next - own.labels;
    return own;
}

#endif
