#include "ops/cpu/assign/worker.h"

#include "ops/cpu/filter/costs.h"

int32_t list_open_rows(const worker *w, int64_t begin, int64_t end, int32_t *list) {
    int32_t *next = list;
    for (int64_t first = begin; first < end; first += TILE_ROWS) {
        row_list tile = rows_from(first, end);
        uint32_t rows = open_rows(w, first);
        EACH_VECTOR next =
            v_store_chosen(next, v_load_ints(tile.row + v * WIDTH), rows >> v * WIDTH);
    }
    return (int32_t)(next - list);
}

/* ---- The exact distance ---- */

void settle_exactly(worker *w, const row_list *list, const uint32_t *candidates) {
    const km_model *model = w->model;
    km_match match[TILE_ROWS];
    for (int l = 0; l < TILE_ROWS; l++)
        match[l] = (km_match){DBL_MAX, 0};
    uint32_t listed = first_lanes(list->count);
    for (int32_t c = 0; c < model->k; c++) {
        for (uint32_t rows = candidates ? candidates[c] & listed : listed; rows;) {
            int l = take_lane(&rows);
            double distance = exact_distance(model->type, read_row(&w->rows, list->row[l]),
                                             km_centroid(model, model->centroids, c), model->d);
            if (distance < match[l].distance)
                match[l] = (km_match){distance, c};
            w->wasted += exact_cost(model->d);
        }
    }
    for (int l = 0; l < list->count; l++)
        set_label(&w->moves, list->row[l], match[l].label);
}

static void settle_doubtful(worker *w) {
    if (!w->doubtful.count)
        return;
    const panel *p = w->panel;
    sift(w->kind, p, load_rows(w, &w->doubtful), w->threshold, w->candidates);
    settle_exactly(w, &w->doubtful, w->candidates);
    w->wasted += w->doubtful.count * (packing_cost(p->d) + product_cost(p->k, p->d));
    w->doubtful.count = 0;
}

void doubt(worker *w, int32_t row, float threshold) {
    int l = w->doubtful.count++;
    prefetch_row(&w->rows, row);
    w->doubtful.row[l] = row;
    w->threshold[l / WIDTH][l % WIDTH] = threshold;
    if (w->doubtful.count == TILE_ROWS)
        settle_doubtful(w);
}

/* ---- The filter ---- */

KM_FN void follow(worker *w, const row_list *list, const verdict *found, int32_t last) {
    float *margins = w->margins;
    for (int l = 0; l < list->count; l++) {
        float margin = found->margin[l / WIDTH][l % WIDTH];
        if (margins)
            margins[list->row[l]] = margin;
        if (!(margin > 0))
            doubt(w, list->row[l], found->threshold[l / WIDTH][l % WIDTH]);
        else if (found->label[l / WIDTH][l % WIDTH] != last)
            set_label(&w->moves, list->row[l], found->label[l / WIDTH][l % WIDTH]);
    }
    w->ranked += list->count;
}

void follow_verdict(worker *w, const row_list *list, const verdict *found, int32_t last) {
    follow(w, list, found, last);
}

static void rank_finely(worker *w, const panel *p, const row_list *list, filter_input in) {
    verdict found;
    if (w->kind == PRODUCT_FILTER)
        product_verdict(p, in, &found);
    else
        direct_verdict(p, in, &found);
    follow(w, list, &found, -1);
    if (w->kind == PRODUCT_FILTER && products_waste(w->model->k, p->d, w->ranked, w->wasted)) {
        settle_doubtful(w);
        w->kind = DIRECT_FILTER;
    }
}

/* ---- The coarse filter ---- */

/* For the rows that it left with too many candidates. */
static void rank_crowded(worker *w) {
    if (w->crowded.count)
        rank_finely(w, w->panel, &w->crowded, load_rows(w, &w->crowded));
    w->crowded.count = 0;
}

/* The nearest to that row of the first `count` candidates. */
static int32_t nearest_candidate(const worker *w, int32_t row, int64_t count) {
    const km_model *model = w->model;
    const void *point = read_row(&w->rows, row);
    km_match match = {DBL_MAX, 0};
    for (const uint32_t *c = w->candidates; c < w->candidates + count; c++) {
        double distance =
            exact_distance(model->type, point, km_centroid(model, model->centroids, *c), model->d);
        if (distance < match.distance)
            match = (km_match){distance, (int32_t)*c};
    }
    return match.label;
}

static void settle_coarsely(worker *w, int t, int lane, float threshold) {
    int64_t d = w->model->d, finely = packing_cost(d) + product_cost(w->model->k, d);
    int64_t count =
        coarse_candidates(&w->batch, t, lane, threshold, finely / exact_cost(d), w->candidates);
    int32_t row = w->batch.rows[t].row[lane];
    w->coarse_wasted += count ? count * exact_cost(d) : finely;
    if (count) {
        set_label(&w->moves, row, nearest_candidate(w, row, count));
        return;
    }
    w->ranked--; /* it will count again */
    w->crowded.row[w->crowded.count++] = row;
    if (w->crowded.count == TILE_ROWS)
        rank_crowded(w);
}

static void follow_coarsely(worker *w, int t) {
    const row_list *list = &w->batch.rows[t];
    verdict found;
    coarse_verdict(&w->batch, t, &found);
    uint32_t doubtful = 0;
    for (int l = 0; l < list->count; l++) {
        float margin = found.margin[l / WIDTH][l % WIDTH];
        if (w->margins)
            w->margins[list->row[l]] = margin;
        if (margin > 0) {
            set_label(&w->moves, list->row[l], found.label[l / WIDTH][l % WIDTH]);
        } else {
            prefetch_row(&w->rows, list->row[l]);
            doubtful |= 1U << l;
        }
    }
    w->ranked += list->count;
    while (doubtful) {
        int l = take_lane(&doubtful);
        settle_coarsely(w, t, l, found.threshold[l / WIDTH][l % WIDTH]);
    }
}

static void rank_batch(worker *w) {
    if (!w->batch.count)
        return;
    score_batch(&w->batch);
    for (int t = 0; t < w->batch.count; t++)
        follow_coarsely(w, t);
    w->batch.count = 0;
    w->is_coarse &= !coarse_wastes(w->model->k, w->model->d, w->ranked, w->coarse_wasted);
}

/* ---- Either ---- */

void rank_rows(worker *w, const panel *p, const row_list *list, filter_input in) {
    if (!w->is_coarse || w->kind != PRODUCT_FILTER) {
        rank_finely(w, p, list, in);
        return;
    }
    add_to_batch(&w->batch, list, in);
    if (w->batch.count == COARSE_TILES)
        rank_batch(w);
}

void load_and_rank(worker *w, const panel *p, row_list *list) {
    if (list->count)
        rank_rows(w, p, list, load_rows(w, list));
    list->count = 0;
}

void finish_work(worker *w) {
    load_and_rank(w, w->panel, &w->unranked);
    rank_batch(w);
    rank_crowded(w);
    settle_doubtful(w);
    make_moves(&w->moves);
}
