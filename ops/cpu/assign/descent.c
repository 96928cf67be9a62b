#include "ops/cpu/assign/descent.h"

#include "ops/cpu/assign/bisectors.h"
#include "ops/cpu/filter/costs.h"

/* Relabels the row at that place. Its own memory is far away, so nothing waits for it. */
KM_FN void move_place(worker *w, const tree *t, int64_t at, int32_t label) {
    move next = {t->order[at], t->labels[at], label};
    t->labels[at] = label;
    prefetch_row(&w->rows, next.row);
    __builtin_prefetch(w->chunk->labels + next.row, 1);
    if (!w->model->sums || (next.from < 0 && !w->model->fresh))
        set_label(&w->moves, next.row, label);
    else
        queue_move(&w->moves, next);
}

/* Those places all have one label. */
static void settle_places(worker *w, const tree *t, int64_t begin, int64_t end, int32_t label) {
    const int32_t *labels = t->labels;
    for (int64_t at = begin; at < end; at++) {
        if (labels[at] != label)
            move_place(w, t, at, label);
    }
    w->cycles += end - begin;
    w->unskippable += (float)(end - begin); /* unknown, and no route would be much cheaper */
}

/* A row's margin would last about margin / decay passes. The first row stands for its tile. */
KM_FN float unskippable_share(const worker *w, const verdict *found) {
    float decay = w->decay ? w->decay[found->label[0][0]] : INFINITY;
    return found->margin[0][0] > decay ? decay / found->margin[0][0] : 1;
}

/* For the tile of `count` places from `first`. */
KM_FN void follow_in_tree(worker *w, const tree *t, const verdict *found, int64_t first,
                          int64_t count) {
    uint32_t doubtful = 0, moved = 0;
    EACH_VECTOR {
        vint same = found->label[v] == v_load_ints(t->labels + first + v * WIDTH);
        doubtful |= v_not_above(found->margin[v], v_all(0)) << v * WIDTH;
        moved |= v_not_above(v_select(same, v_all(1), v_all(0)), v_all(0)) << v * WIDTH;
    }
    for (uint32_t rows = moved & ~doubtful & first_lanes(count); rows;) {
        int l = take_lane(&rows);
        move_place(w, t, first + l, found->label[l / WIDTH][l % WIDTH]);
    }
    for (uint32_t rows = doubtful & first_lanes(count); rows;) {
        int l = take_lane(&rows);
        t->labels[first + l] = -1;
        doubt(w, t->order[first + l], found->threshold[l / WIDTH][l % WIDTH]);
    }
    w->unskippable += (float)count * unskippable_share(w, found);
}

static void rank_leaf(worker *w, const tree *t, shortlist list, int64_t begin, int64_t end) {
    const panel *p = w->panel;
    panel few = part_of_panel(p, list.labels, list.count);
    plain_tile *tile = part_of(p->plain_tiles, w->rows.member);
    float square = stepped_square(box_of(t, p->d, 0, begin), p->d);
    for (int64_t first = begin; first < end; first += TILE_ROWS) {
        load_steps(t, p->d, first, square, tile);
        verdict found;
        direct_verdict(&few, (filter_input){.plain = tile}, &found);
        follow_in_tree(w, t, &found, first, KM_MIN(end - first, TILE_ROWS));
    }
    w->cycles += leaf_cost(list.count, p->d) * (end - begin);
}

/* Takes the nodes of that level from place `begin` to `end`, BRANCHES at most. */
static void descend(worker *w, const tree *t, const bisector_room *room, shortlist list, int level,
                    int64_t begin, int64_t end) {
    const panel *p = w->panel;
    int64_t rows = node_rows(level);
    int nodes = (int)((end - begin + rows - 1) / LEAF_ROWS >> 2 * level);
    prune_for_boxes(p, room, list, box_of(t, p->d, level, begin), nodes, level);
    w->cycles += nodes * bisector_cost(list.count, p->d);
    for (int node = 0; node < nodes; node++) {
        shortlist own = survivors(room, list, level, node);
        int64_t first = begin + node * rows, last = KM_MIN(first + rows, end);
        if (own.count == 1)
            settle_places(w, t, first, last, own.labels[0]);
        else if (level)
            descend(w, t, room, own, level - 1, first, last);
        else
            rank_leaf(w, t, own, first, last);
    }
}

void assign_in_tree(worker *w, const tree *t, void *room, const turn *places) {
    bisector_room own = bisector_room_in(room, w->model);
    shortlist all = {w->panel->labels, w->model->k};
    descend(w, t, &own, all, level_count(w->model, w->chunk->n) - 1, places->begin, places->end);
}
