/* Removes the excess that the prices leave. The rows that are likeliest to move come to the host of
 * every rank, which finds them places by their offers, and failing that wherever there is room. */
#include "pipeline/extras/balance/balancer.h"

#include "pipeline/extras/gather.h"
#include "pipeline/extras/select.h"

enum {
    FEW_ROWS = 1 << 14,  /* all of so few come, with no ranking */
    MOST_ROWS = 1 << 18, /* that come at once */
    SPARE_ROWS = 4,      /* a full cluster has these ready for the chains that pass through it */
    MOST_BATCHES = 8     /* of chains */
};

/* Rows on the host, with their labels before and after. */
typedef struct batch {
    int64_t count, *rows;
    int32_t *before, *after;
} batch;

int64_t km_excess(const km_balancer *b) {
    int64_t excess = 0;
    for (int64_t c = 0; c < b->model.k && km_ok(b->model.ws); c++)
        excess += KM_MAX(b->sizes[c] - b->cap, 0);
    return excess;
}

/* The first rows by that step's ranking, whatever they weigh. */
static int64_t select_by(km_balancer *b, km_balance_step step, int64_t most, int64_t *rows) {
    km_balance_rows(b, step);
    b->data->ignores_weights = true;
    int64_t count = km_select_rows(b->data, &(km_ranking){.order = KM_FURTHEST_FIRST}, most, rows);
    b->data->ignores_weights = false;
    return count;
}

static bool fetch_batch(km_balancer *b, km_balance_step step, int64_t most, batch *out) {
    km_workspace *ws = b->model.ws;
    bool takes_all = step == KM_RANK_BY_MARGIN && b->data->total <= FEW_ROWS;
    out->count = takes_all ? b->data->total : KM_MIN(most, MOST_ROWS);
    out->rows = km_alloc_host(ws, out->count * (int64_t)sizeof *out->rows);
    if (!takes_all)
        out->count = select_by(b, step, out->count, out->rows);
    for (int64_t i = 0; takes_all && out->rows && i < out->count; i++)
        out->rows[i] = i;
    out->before = km_gather_column(b->data, KM_LABELS, out->rows, out->count);
    out->after = km_alloc_host(ws, out->count * (int64_t)sizeof *out->after);
    if (out->before && out->after)
        memcpy(out->after, out->before, (size_t)out->count * sizeof *out->after);
    return out->before && out->after;
}

static void return_batch(km_balancer *b, const batch *some) {
    km_relabelling *changes = km_alloc_host(b->model.ws, some->count * (int64_t)sizeof *changes);
    int64_t count = 0;
    for (int64_t i = 0; changes && i < some->count; i++)
        if (some->after[i] != some->before[i])
            changes[count++] = (km_relabelling){some->rows[i], some->after[i]};
    km_relabel(b, changes, count);
}

/* A cluster sends rows roughly in proportion to its excess, since its probe is the margin of about
 * the same share of rows in each. Those with more room than any cluster has excess send none. */
static void shift_by_offers(km_balancer *b, int64_t breadth) {
    int64_t worst = 0, most = 0;
    for (int64_t c = 0; c < b->model.k; c++)
        worst = KM_MAX(b->sizes[c] - b->cap, worst);
    for (int64_t c = 0; c < b->model.k; c++) {
        int64_t over = b->sizes[c] - b->cap,
                rows = over < -worst ? 0 : KM_MAX(over, 0) + SPARE_ROWS;
        b->tariffs[c].wanted = b->tariffs[c].probe * (double)rows / (double)(b->sizes[c] + 1);
        most += breadth * rows;
    }
    batch some;
    if (!fetch_batch(b, KM_RANK_BY_MARGIN, most, &some))
        return;
    const km_offers *offers = km_gather_column(b->data, KM_CHOICES, some.rows, some.count);
    km_follow_chains(b, offers, some.after, some.count);
    return_batch(b, &some);
}

/* The centroid with room that is nearest to centroid c, the lowest on a tie. */
static int64_t outlet_of(const km_balancer *b, const void *centroids, int64_t c) {
    const km_model *model = &b->model;
    km_point own = km_point_of(model->type, km_centroid(model, centroids, c));
    int64_t outlet = -1;
    double least = INFINITY;
    for (int64_t other = 0; other < model->k; other++) {
        if (b->sizes[other] >= b->cap)
            continue;
        double distance = km_distance_to(own, km_centroid(model, centroids, other), model->d);
        outlet = distance < least ? other : outlet;
        least = KM_MIN(distance, least);
    }
    return outlet;
}

/* The first row of a batch always moves, so the excess falls. */
static void spill(km_balancer *b) {
    const km_model *model = &b->model;
    void *centroids = km_alloc_host(model->ws, km_centroid_bytes(model));
    km_fetch(model->ws, centroids, model->centroids, km_centroid_bytes(model));
    int64_t most = 0;
    for (int64_t c = 0; c < model->k && !km_interrupted(model->ws); c++) {
        b->tariffs[c].outlet = b->sizes[c] > b->cap ? outlet_of(b, centroids, c) : -1;
        most += b->sizes[c] > b->cap ? b->sizes[c] : 0;
    }
    batch some;
    if (!fetch_batch(b, KM_RANK_BY_OUTLET, most, &some))
        return;
    for (int64_t i = 0; i < some.count && !km_interrupted(model->ws); i++) {
        int64_t from = some.before[i], *outlet = &b->tariffs[from].outlet;
        if (b->sizes[from] <= b->cap)
            continue;
        if (b->sizes[*outlet] == b->cap)
            *outlet = outlet_of(b, centroids, from);
        b->sizes[from]--;
        b->sizes[*outlet]++;
        some.after[i] = (int32_t)*outlet;
    }
    return_batch(b, &some);
}

bool km_repair(km_balancer *b) {
    km_workspace *ws = b->model.ws;
    km_mark mark = km_take_mark(ws);
    int batches = b->data->total <= FEW_ROWS ? 1 : MOST_BATCHES;
    int64_t excess = km_excess(b);
    for (int done = 0; done < batches && excess; done++) {
        int64_t before = excess;
        shift_by_offers(b, INT64_C(2) << done);
        km_release(ws, mark);
        excess = km_excess(b);
        if (done && excess > before / 2)
            break;
    }
    while (km_excess(b)) {
        spill(b);
        km_release(ws, mark);
    }
    return excess > 0;
}
