#include "pipeline/extras/refill.h"

#include "pipeline/extras/gather.h"
#include "pipeline/extras/select.h"

/* Keeps the first `wanted` rows that are not their cluster's last, and returns how many. */
static int64_t pass_over_last_members(int64_t *rows, int32_t *donors, int64_t count,
                                      int64_t *members, int64_t wanted) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept < wanted; i++) {
        if (members[donors[i]] == 1)
            continue;
        members[donors[i]]--;
        rows[kept] = rows[i];
        donors[kept++] = donors[i];
    }
    return kept;
}

/* Every rank gets the rows, so each can change its own copy of the sums. */
static void move_rows(km_data *data, km_model *model, const int64_t *rows, const int32_t *from,
                      const int32_t *to, int64_t count, int64_t *sums) {
    km_workspace *ws = model->ws;
    void *values = km_alloc(ws, count * km_bytes_a_centroid(data));
    km_rows_to_device(data, rows, count, values);
    km_chunk moved = {.rows = km_dense_rows(model->type, values, model->d), .n = count};
    const double *weights = km_gather_column(data, KM_WEIGHTS, rows, count);
    moved.rows.weights = weights ? km_upload(ws, weights, count * (int64_t)sizeof *weights) : NULL;
    moved.labels = km_upload(ws, from, count * (int64_t)sizeof *from);
    to = km_upload(ws, to, count * (int64_t)sizeof *to);
    if (km_ok(ws))
        data->job->stages.move(model, &moved, to, sums);
}

static void fill_clusters(km_data *data, km_model *model, int64_t *members, int64_t *sums) {
    int64_t k = model->k, *rows = km_alloc_host(model->ws, k * (int64_t)sizeof *rows);
    int32_t *empty = km_alloc_host(model->ws, k * (int64_t)sizeof *empty), wanted = 0, singles = 0;
    if (!km_ok(model->ws))
        return;
    for (int32_t c = 0; c < k; c++) {
        if (members[c] == 0)
            empty[wanted++] = c;
        singles += members[c] == 1;
    }

    /* A row fills a cluster, or is the last of one that had no more or that gave some away. */
    int64_t most = KM_MIN(2 * wanted + singles, k);
    int64_t count = km_select_rows(data, &(km_ranking){.order = KM_FURTHEST_FIRST}, most, rows);
    int32_t *donors = km_gather_column(data, KM_LABELS, rows, count);
    if (donors && (count = pass_over_last_members(rows, donors, count, members, wanted)))
        move_rows(data, model, rows, donors, empty, count, sums);
}

bool km_refill(km_data *data, km_model *model, km_descent *refills, int64_t *sums) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    bool stalled = km_has_stalled(refills, km_measure(data, model));
    int64_t bytes = sizeof *sums, entries = model->layout.entries;
    int64_t *members = km_alloc_host(ws, model->k * bytes);
    if (km_ok(ws)) {
        km_transfer last_entries = {members, sums + entries - 1, entries * bytes, bytes, model->k};
        ws->device->gather(ws, &last_entries, NULL);
        fill_clusters(data, model, members, sums);
    }
    km_release(ws, mark);
    return stalled;
}
