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

void rank_rows(worker *w, const panel *p, const row_list *list, filter_input in) {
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

void load_and_rank(worker *w, const panel *p, row_list *list) {
    if (list->count)
        rank_rows(w, p, list, load_rows(w, list));
    list->count = 0;
}

void finish_work(worker *w) {
    load_and_rank(w, w->panel, &w->unranked);
    settle_doubtful(w);
    make_moves(&w->moves);
}
