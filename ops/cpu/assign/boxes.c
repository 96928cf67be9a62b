#include "ops/cpu/assign/boxes.h"

typedef struct row_box {
    float low[MOST_DIRECT_D], high[MOST_DIRECT_D]; /* in a plain tile's coordinates */
    int32_t *rows;
    int32_t row_count;
    int32_t centroid_count; /* it has the first so many of the pruner's centroids */
    int depth;
} row_box;

/* One thread's room. */
typedef struct pruner {
    int32_t *rows;           /* a turn's, and room for a tile more */
    int32_t *centroids;      /* [k], in any order, and then a vector's worth of zeros */
    float *least_score;      /* as long */
    int32_t *fronts, *backs; /* for dividing either list */
    float *columns;          /* [d][row_count] the turn's rows, as in a plain tile */
    int64_t first_row, row_count;
} pruner;

KM_FN int64_t spare_length(const km_model *model) {
    return KM_MAX(model->k, longest_turn(model, MOST_BOX_ROWS)) + WIDTH;
}

int64_t pruner_bytes(const km_model *model) {
    int64_t rows = longest_turn(model, MOST_BOX_ROWS);
    return 4 * (2 * (model->k + WIDTH + spare_length(model)) + rows * (model->d + 1) + TILE_ROWS);
}

static pruner pruner_in(void *memory, const km_model *model, const turn *rows) {
    pruner room = {.centroids = memory, .first_row = rows->begin};
    room.least_score = (float *)(room.centroids + model->k + WIDTH);
    room.fronts = (int32_t *)(room.least_score + model->k + WIDTH);
    room.backs = room.fronts + spare_length(model);
    room.row_count = rows->end - rows->begin;
    room.columns = (float *)room.backs + spare_length(model);
    room.rows = (int32_t *)room.columns + model->d * room.row_count;
    for (int32_t c = 0; c < model->k + WIDTH; c++)
        room.centroids[c] = c < model->k ? c : 0;
    return room;
}

/* Brings some of a list's items to its front, a vector at a time and with no branch. */
typedef struct divider {
    int32_t *front, *back;
} divider;

KM_FN divider new_divider(const pruner *room) {
    return (divider){room->fronts, room->backs};
}

/* Takes the first `count` lanes, or all. */
KM_FN void divide(divider *by, vint items, int64_t count, uint32_t to_front) {
    uint32_t lanes = first_lanes(KM_MIN(count, WIDTH));
    by->front = v_store_chosen(by->front, items, lanes & to_front);
    by->back = v_store_chosen(by->back, items, lanes & ~to_front);
}

/* Gives the length of the front. */
KM_FN int32_t finish_dividing(const divider *by, const pruner *room, int32_t *list) {
    size_t fronts = by->front - room->fronts, backs = by->back - room->backs;
    memcpy(list, room->fronts, fronts * sizeof *list);
    memcpy(list + fronts, room->backs, backs * sizeof *list);
    return (int32_t)fronts;
}

/* Keeps the coordinates of the pruner's first `count` rows, and gives the box about them. */
static row_box whole_box(const worker *w, const pruner *room, int32_t count) {
    row_box b = {.rows = room->rows, .row_count = count, .centroid_count = (int32_t)w->panel->k};
    vfloat low[MOST_DIRECT_D], high[MOST_DIRECT_D];
    for (int j = 0; j < MOST_DIRECT_D; j++)
        high[j] = -(low[j] = v_all(INFINITY));
    for (int32_t first = 0; first < count; first += TILE_ROWS) {
        row_list list = listed_rows(room->rows + first, count - first);
        const plain_tile *tile = load_rows(w, &list).plain;
        for (int j = 0; j < w->panel->d; j++) {
            EACH_VECTOR low[j] = v_min(tile->column[j][v], low[j]);
            EACH_VECTOR high[j] = v_max(tile->column[j][v], high[j]);
            for (int l = 0; l < list.count; l++)
                room->columns[j * room->row_count + list.row[l] - room->first_row] =
                    tile->column[j][l / WIDTH][l % WIDTH];
        }
    }
    for (int j = 0; j < MOST_DIRECT_D; j++) {
        b.low[j] = v_least(low[j]);
        b.high[j] = -v_least(-high[j]);
    }
    return b;
}

/* Brings the rows up to the pivot in coordinate j to the front, and gives their number. It also
 * shrinks the box to the rows in that coordinate. */
static int32_t partition(const pruner *room, row_box *b, int j, float pivot) {
    const float *column = room->columns + j * room->row_count;
    vfloat low = v_all(INFINITY), high = -low;
    divider by = new_divider(room);
    for (int64_t first = 0, count = b->row_count, shift = room->first_row; first < count;
         first += WIDTH) {
        vfloat x = {0};
        UNROLLED
        for (int l = 0; l < WIDTH; l++)
            x[l] = column[b->rows[first + l < count ? first + l : first] - shift];
        low = v_min(x, low);
        high = v_max(x, high);
        divide(&by, v_load_ints(b->rows + first), count - first, v_not_above(x, v_all(pivot)));
    }
    b->low[j] = v_least(low);
    b->high[j] = -v_least(-high);
    return finish_dividing(&by, room, b->rows);
}

/* Halves the box's longest side. The box becomes one half and the result is the other. Either may
 * have no rows. */
static row_box split_box(const panel *p, const pruner *room, row_box *b) {
    int j = 0;
    for (int side = 1; side < p->d; side++)
        j = b->high[side] - b->low[side] > b->high[j] - b->low[j] ? side : j;
    float pivot = b->low[j] / 2 + b->high[j] / 2;
    int32_t under = partition(room, b, j, pivot);
    b->depth++;
    row_box upper = *b;
    b->row_count = under;
    b->high[j] = fminf(pivot, b->high[j]);
    upper.rows += under;
    upper.row_count -= under;
    upper.low[j] = fmaxf(pivot, upper.low[j]);
    return upper;
}

/* Sets each centroid's least score in the box, and gives the second least of their greatest. */
static float bound_scores(const panel *p, const pruner *room, const row_box *b) {
    vfloat best = v_all(INFINITY), second = best;
    vint lane = {0};
    for (int l = 0; l < WIDTH; l++)
        lane[l] = l;
    for (int32_t first = 0; first < b->centroid_count; first += WIDTH) {
        vint index = v_load_ints(room->centroids + first);
        vfloat least = {0}, most = {0};
        for (int j = 0; j < p->d; j++) {
            vfloat centroid = v_gather(p->plain + j, index * (int32_t)p->d);
            vfloat below = b->low[j] - centroid, above = centroid - b->high[j];
            vfloat near = v_max(v_max(below, above), v_all(0)), far = v_min(below, above);
            least = v_fma(near, near, least);
            most = v_fma(far, far, most);
        }
        memcpy(room->least_score + first, &least, sizeof least);
        most = v_select((lane < b->centroid_count - first) & (most >= 0), most, v_all(INFINITY));
        second = v_min(v_max(most, best), second);
        best = v_min(most, best);
    }
    float first = INFINITY, next = INFINITY;
    for (int l = 0; l < WIDTH; l++) {
        next = KM_MIN(KM_MIN(next, second[l]), KM_MAX(first, best[l]));
        first = KM_MIN(first, best[l]);
    }
    return next;
}

/* This reorders only the box's own centroids, so those of every box about it stay in front. */
static void prune_box(const panel *p, const pruner *room, row_box *b) {
    vfloat limit = v_all(bound_scores(p, room, b));
    divider by = new_divider(room);
    for (int64_t first = 0, count = b->centroid_count; first < count; first += WIDTH)
        divide(&by, v_load_ints(room->centroids + first), count - first,
               v_not_above(v_load_floats(room->least_score + first, WIDTH), limit));
    b->centroid_count = finish_dividing(&by, room, room->centroids);
}

KM_FN bool is_worth_splitting(const row_box *b) {
    return b->centroid_count > FEW_BOX_CENTROIDS && b->row_count > FEW_BOX_ROWS &&
           b->depth < MOST_BOX_DEPTH;
}

static void assign_box(worker *w, const pruner *room, row_box b) {
    const panel *p = w->panel;
    if (!b.row_count)
        return;
    prune_box(p, room, &b);
    if (is_worth_splitting(&b)) {
        row_box other = split_box(p, room, &b);
        assign_box(w, room, b);
        assign_box(w, room, other);
        return;
    }
    panel own = part_of_panel(p, room->centroids, b.centroid_count);
    for (int32_t first = 0; first < b.row_count; first += TILE_ROWS) {
        row_list list = listed_rows(b.rows + first, b.row_count - first);
        prefetch_listed(w, list.row, list.count);
        load_and_rank(w, &own, &list);
    }
}

void assign_in_boxes(worker *w, void *room, const turn *rows) {
    pruner own = pruner_in(room, w->model, rows);
    assign_box(w, &own, whole_box(w, &own, list_open_rows(w, rows->begin, rows->end, own.rows)));
}
