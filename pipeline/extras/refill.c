#include "pipeline/extras/refill.h"

#include "pipeline/extras/select.h"
#include "pipeline/gather.h"
#include "pipeline/score.h"

/* A refill lowers the inertia unless it only follows rounding errors. The same labels, which show
 * as the same sums, would leave the same clusters empty, so only two refills in a row can match. */
static bool has_stalled(km_data *data, km_model *model, int64_t iteration, km_refill_memory *memory,
                        const int64_t *sums) {
    km_exact inertia = km_measure(data, model);
    size_t bytes = (size_t)km_sum_bytes(model);
    if (!km_ok(model->ws))
        return false;
    bool stalled = memory->sums &&
                   (km_exact_compare(&inertia, &memory->inertia) >= 0 ||
                    (memory->iteration == iteration - 1 && !memcmp(memory->sums, sums, bytes)));
    int64_t *kept = memory->sums ? memory->sums : km_alloc_host(model->ws, (int64_t)bytes);
    *memory = (km_refill_memory){kept ? memcpy(kept, sums, bytes) : NULL, iteration, inertia};
    return stalled;
}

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

static void move_points(km_data *data, const km_model *model, int64_t *sums) {
    const km_layout *layout = &model->layout;
    int64_t k = model->k, empty = 0, *rows = km_alloc_host(model->ws, k * (int64_t)sizeof *rows);
    int64_t *members = km_alloc_host(model->ws, k * (int64_t)sizeof *members), singles = 0;
    if (!km_ok(model->ws))
        return;
    for (int64_t c = 0; c < k; c++) {
        members[c] = km_members(layout, sums + c * layout->entries);
        empty += members[c] == 0;
        singles += members[c] == 1;
    }

    /* A row fills a cluster, or is the last of one that had no more or that gave some away. */
    int64_t most = KM_MIN(2 * empty + singles, k);
    int64_t count = km_select_rows(data, &(km_ranking){.order = KM_FURTHEST_FIRST}, most, rows);
    int32_t *donors = km_gather_column(data, KM_LABELS, rows, count);
    if (!donors)
        return;
    count = pass_over_last_members(rows, donors, count, members, empty);
    km_rows furthest = km_gather_rows(data, rows, count);
    for (int64_t i = 0, c = 0; i < count && km_ok(model->ws); i++, c++) {
        while (members[c])
            c++;
        km_add_point(layout, km_point_at(&furthest, i), -1, sums + donors[i] * layout->entries);
        km_add_point(layout, km_point_at(&furthest, i), 1, sums + c * layout->entries);
    }
}

bool km_refill(km_data *data, km_model *model, int64_t iteration, km_refill_memory *memory,
               int64_t *sums) {
    bool stalled = has_stalled(data, model, iteration, memory, sums);
    km_mark mark = km_take_mark(model->ws);
    move_points(data, model, sums);
    km_release(model->ws, mark);
    return stalled;
}
