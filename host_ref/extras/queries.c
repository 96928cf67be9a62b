/* The seam's queries as plain loops. */
#include "host_ref/host_ref.h"

#include "core/extras/balance.h"
#include "core/queries.h"

#include <stdlib.h>

static void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m,
                    int32_t *labels, double *distances) {
    for (int64_t i = 0; i < chunk->n; i++)
        km_nearest_few(model, chunk, scope, i, m, labels + i * m, distances + i * m);
}

static void distances(km_model *model, km_chunk *chunk, void *out) {
    for (int64_t i = 0; i < chunk->n; i++) {
        km_point point = km_point_at(&chunk->rows, i);
        for (int64_t c = 0; c < model->k; c++) {
            double squared =
                km_distance_to(point, km_centroid(model, model->centroids, c), model->d);
            km_store(model->type, out, i * model->k + c, sqrt(squared));
        }
    }
}

static void tally(km_model *model, km_chunk *chunk, const double *values, int64_t step,
                  km_exact *sums) {
    for (int64_t i = 0; i < chunk->n; i++)
        km_exact_add(&sums[chunk->labels[i]],
                     km_weighted(chunk->rows.weights, i, values ? values[i * step] : 1));
    for (int64_t c = 0; c < model->k; c++)
        km_exact_carry(&sums[c]);
}

static void move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums) {
    const km_layout *layout = &model->layout;
    for (int64_t i = 0; i < chunk->n; i++) {
        if (chunk->labels[i] == to[i])
            continue;
        km_point point = km_point_at(&chunk->rows, i);
        km_add_point(layout, point, -1, sums + (int64_t)chunk->labels[i] * layout->entries);
        km_add_point(layout, point, 1, sums + (int64_t)to[i] * layout->entries);
    }
}

/* The list is sorted and cut whenever it has twice the rows that are wanted. A later row must then
 * beat the last that stayed. */
static int64_t select_rows(km_model *model, km_chunk *chunk, const km_ranking *ranking,
                           int64_t most, km_ranked *best) {
    km_mark mark = km_take_mark(model->ws);
    km_ranked *list = km_alloc_host(model->ws, KM_MIN(2 * most, chunk->n) * (int64_t)sizeof *list);
    uint64_t bar = KM_LEFT_OUT;
    int64_t count = 0;
    for (int64_t i = 0; list && i < chunk->n; i++) {
        uint64_t key = km_key(ranking, chunk, i);
        if (key < bar)
            list[count++] = (km_ranked){key, chunk->first + i};
        if (count == 2 * most || i == chunk->n - 1) {
            qsort(list, (size_t)count, sizeof *list, km_compare_ranked);
            count = KM_MIN(count, most);
            bar = count == most ? list[most - 1].key : bar;
        }
    }
    for (int64_t i = 0; i < count; i++)
        best[i] = list[i];
    km_release(model->ws, mark);
    return count;
}

void km_ref_query_stages(km_stages *stages) {
    stages->nearest = nearest;
    stages->distances = distances;
    stages->tally = tally;
    stages->move = move;
    stages->select = select_rows;
    stages->balance = &km_ref_balance_stages;
    stages->sparse_loop = km_ref_sparse_loop;
}
