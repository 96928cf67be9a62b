#include "ops/cpu/assign/in_order.h"

#include "ops/cpu/filter/costs.h"

void assign_unfiltered(worker *w, const turn *rows) {
    if (w->model->k == 1) {
        for (int64_t row = rows->begin; row < rows->end; row++)
            set_label(&w->moves, (int32_t)row, 0);
        return;
    }
    for (int64_t first = rows->begin; first < rows->end; first += TILE_ROWS) {
        row_list list = rows_from(first, rows->end);
        settle_exactly(w, &list, NULL);
    }
}

/* Whether to rank a whole tile of the copy, in place of packing some of its rows anew. The pass
 * that fills the copy always does. */
static bool takes_copied_tile(const worker *w, const packed_copy *copy, uint32_t rows) {
    if (!copy->filled)
        return copy->tiles != NULL;
    int64_t k = w->model->k, d = w->model->d, packing = packing_cost(d);
    int64_t scoring = w->is_coarse ? coarse_cost(k, d) : product_cost(k, d);
    return w->kind == PRODUCT_FILTER &&
           __builtin_popcount(rows) * (packing + scoring) >= TILE_ROWS * scoring;
}

static void assign_tile(worker *w, const packed_copy *copy, int64_t first) {
    const panel *p = w->panel;
    row_list list = rows_from(first, w->chunk->n);
    uint32_t rows = open_rows(w, first);
    if (takes_copied_tile(w, copy, rows)) {
        filter_input in = copied_input(copy, p, &w->rows, first, w->chunk->n);
        rank_rows(w, p, &list, w->kind == PRODUCT_FILTER ? in : load_rows(w, &list));
    } else if (rows == first_lanes(list.count)) {
        load_and_rank(w, p, &list);
    } else {
        while (rows) {
            int32_t row = list.row[take_lane(&rows)];
            prefetch_row(&w->rows, row);
            w->unranked.row[w->unranked.count++] = row;
            if (w->unranked.count == TILE_ROWS)
                load_and_rank(w, p, &w->unranked);
        }
    }
}

void assign_in_order(worker *w, const packed_copy *copy, const turn *rows) {
    for (int64_t first = rows->begin; first < rows->end; first += TILE_ROWS)
        assign_tile(w, copy, first);
}
