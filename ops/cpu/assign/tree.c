#include "ops/cpu/assign/tree.h"

#include "ops/cpu/assign/order.h"
#include "ops/cpu/filter/filter.h"

static void build_leaf(const tree *t, const panel *p, const reader *r, int64_t n, int64_t first) {
    int64_t d = p->d, count = KM_MIN(n - first, LEAF_ROWS), tiles = km_ceil_div(count, TILE_ROWS);
    for (int64_t at = first + count; at < KM_MIN(first + count + LEAF_ROWS, n); at++)
        prefetch_row(r, t->order[at]);
    tile_floats columns[LEAF_TILES][MOST_TREE_D];
    for (int64_t i = 0; i < tiles; i++) {
        row_list list = listed_rows(t->order + first + i * TILE_ROWS, count - i * TILE_ROWS);
        const plain_tile *tile = load_input(DIRECT_FILTER, p, r, &list).plain;
        memcpy(columns[i], tile->column, (size_t)d * sizeof(tile_floats));
    }
    float *box = box_of(t, d, 0, first);
    for (int64_t j = 0; j < d; j++) {
        vfloat low = v_all(INFINITY), high = -low;
        for (int64_t i = 0; i < tiles; i++) {
            EACH_VECTOR low = v_min(columns[i][j][v], low);
            EACH_VECTOR high = v_max(columns[i][j][v], high);
        }
        box[j] = v_least(low);
        box[d + j] = -v_least(-high);
        float scale = 1 / step_across(box, d, j);
        for (int64_t i = 0; i < tiles; i++) {
            vuint both = {0};
            EACH_VECTOR both |=
                (vuint)v_clamped((columns[i][j][v] - box[j]) * scale + 0.5F, BOX_STEPS) << 16 * v;
            t->steps[(first / TILE_ROWS + i) * d + j] = both;
        }
    }
}

static void bound_level(const tree *t, int64_t n, int64_t d, int level) {
    for (int64_t first = 0; first < n; first += node_rows(level - 1)) {
        float *box = box_of(t, d, level, first);
        const float *child = box_of(t, d, level - 1, first);
        if (first % node_rows(level) == 0)
            memcpy(box, child, 2 * (size_t)d * sizeof *box);
        for (int64_t j = 0; j < d; j++) {
            box[j] = KM_MIN(box[j], child[j]);
            box[d + j] = KM_MAX(box[d + j], child[d + j]);
        }
    }
}

typedef struct leaves_job {
    const tree *tree;
    const panel *panel;
    const km_model *model;
    const km_chunk *chunk;
    per_thread reading_rooms;
} leaves_job;

static void leaves_turn(void *state, const turn *own) {
    const leaves_job *job = state;
    reader r = reader_of(job->model, &job->chunk->rows, job->reading_rooms, own->member);
    for (int64_t first = own->begin; first < own->end; first += LEAF_ROWS)
        build_leaf(job->tree, job->panel, &r, job->chunk->n, first);
}

/* The steps, the order and the labels. */
static int64_t place_bytes(int64_t d) {
    return 2 * d + 2 * 4;
}

/* The boxes of all levels take under d / 3 bytes a row. */
km_needs tree_needs(const km_model *model) {
    int64_t each_row = place_bytes(model->d) + SORTING_BYTES + km_ceil_div(model->d, 3);
    return (km_needs){LEAF_ROWS * each_row + MOST_LEVELS * 256, each_row};
}

tree new_tree(const panel *p, const km_model *model, const km_chunk *chunk,
              per_thread reading_rooms) {
    km_workspace *ws = model->ws;
    int64_t n = chunk->n, room = km_ceil_div(n, LEAF_ROWS) * LEAF_ROWS, d = p->d;
    int levels = level_count(model, n);
    tree t = {.steps = (vuint *)km_cpu_try_alloc_large(ws, room * place_bytes(d))};
    if (!t.steps)
        return t;
    t.order = (int32_t *)(t.steps + room / TILE_ROWS * d);
    t.labels = t.order + room;
    for (int level = 0; level < levels; level++)
        t.boxes[level] = km_alloc(ws, km_ceil_div(n, node_rows(level)) * 2 * d * 4);
    if (!km_ok(ws) || !order_rows(p, model, chunk, reading_rooms, t.order, t.labels))
        return (tree){0};

    workload rows = row_pass(model, chunk);
    rows.grain = LEAF_ROWS;
    km_cpu_share(ws, rows, leaves_turn, &(leaves_job){&t, p, model, chunk, reading_rooms});
    for (int level = 1; level < levels; level++)
        bound_level(&t, n, d, level);
    return t;
}
