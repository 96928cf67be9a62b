/* Balancing's passes over the data. */
#include "pipeline/extras/balance/balancer.h"

#include "core/queries.h"
#include "pipeline/extras/exchange.h"
#include "pipeline/score.h"

enum {
    LABELS = KM_READS(KM_LABELS) | KM_WRITES(KM_LABELS),
    CHOICES = KM_READS(KM_CHOICES) | KM_WRITES(KM_CHOICES)
};

static void apply(km_balancer *b, km_chunk *chunk, km_balance_pass pass) {
    km_data *data = b->data;
    int64_t row = chunk->first - data->first, past_start = row % data->chunk_rows;
    pass.items = pass.changes ? pass.items : chunk->n;
    pass.offers = (km_offers *)km_device_cell(data, KM_CHOICES, row - past_start) + past_start;
    pass.tariffs = b->device_tariffs;
    pass.least_weight = data->points.weights ? km_double_of(data->weights.range.least) / 1024 : 1;
    if (km_ok(b->model.ws))
        data->job->stages.balance->apply(&b->model, chunk, &pass);
}

static void send_tariffs(km_balancer *b) {
    km_copy(b->model.ws, b->device_tariffs, b->tariffs, b->model.k * (int64_t)sizeof(km_tariff));
}

static int touched_by(km_balance_step step) {
    switch (step) {
    case KM_RANK_BY_MARGIN:
        return KM_READS(KM_CHOICES) | KM_READS(KM_LABELS) | KM_WRITES(KM_NEAREST);
    case KM_RANK_BY_OUTLET:
        return KM_READS_ROWS | KM_READS(KM_LABELS) | KM_WRITES(KM_NEAREST);
    case KM_KEEP:
        return CHOICES | KM_READS(KM_LABELS);
    default:
        return KM_READS(KM_CHOICES) | KM_WRITES(KM_LABELS);
    }
}

void km_balance_rows(km_balancer *b, km_balance_step step) {
    send_tariffs(b);
    for (km_chunk *c = km_first_chunk(b->data, touched_by(step)); c; c = km_next_chunk(b->data))
        apply(b, c, (km_balance_pass){.step = step});
}

void km_make_offers(km_balancer *b) {
    km_data *data = b->data;
    km_model *model = &b->model;
    km_mark mark = km_take_mark(model->ws);
    int64_t label_bytes = b->meets_all ? 0 : KM_OFFERS * sizeof(int32_t);
    int64_t bytes = b->meets_all ? model->k * km_type_bytes(model->type) : 2 * label_bytes;
    int64_t step = KM_MIN(data->chunk_rows, km_rows_between_looks(data, model));
    step = KM_MIN(step, data->buffer_bytes / (label_bytes + bytes) + 1);
    int32_t *labels = km_alloc(model->ws, step * label_bytes);
    void *distances = km_alloc(model->ws, step * bytes);
    km_balance_pass pass = {b->meets_all ? KM_OFFER_CHEAPEST : KM_OFFER_NEAREST, .labels = labels,
                            .distances = distances};

    send_tariffs(b);
    int touches = KM_READS_ROWS | KM_READS(KM_LABELS) | CHOICES;
    for (km_chunk *c = km_first_chunk(data, touches); c; c = km_next_chunk(data)) {
        for (int64_t begin = 0; begin < c->n && !km_interrupted(model->ws); begin += step) {
            km_chunk slice = km_slice(c, begin, step);
            if (b->meets_all)
                data->job->stages.distances(model, &slice, distances);
            else
                data->job->stages.nearest(model, &slice, &(km_scope){0}, KM_OFFERS, labels,
                                          distances);
            apply(b, &slice, pass);
        }
    }
    km_release(model->ws, mark);
}

void km_relabel(km_balancer *b, const km_relabelling *changes, int64_t count) {
    km_workspace *ws = b->model.ws;
    km_mark mark = km_take_mark(ws);
    int64_t each = sizeof *changes, step = KM_MIN(count, b->data->buffer_bytes / each + 1);
    km_relabelling *some = km_alloc(ws, step * each);
    for (int64_t begin = 0; begin < count && km_ok(ws); begin += step) {
        km_balance_pass pass = {KM_RELABEL, KM_MIN(step, count - begin), .changes = some};
        km_copy(ws, some, changes + begin, pass.items * each);
        for (km_chunk *c = km_first_chunk(b->data, LABELS); c; c = km_next_chunk(b->data))
            apply(b, c, pass);
    }
    km_release(ws, mark);
}

void km_sum_nearest(km_balancer *b) {
    km_mark mark = km_take_mark(b->model.ws);
    km_model own = km_new_model(b->data, b->model.k);
    own.centroids = b->model.centroids;
    own.next = b->model.next;
    own.layout = b->model.layout;
    own.sums = b->model.sums;
    km_assign(b->data, &own);
    km_release(own.ws, mark);
}

void km_recentre(km_balancer *b) {
    km_data *data = b->data;
    km_model *model = &b->model;
    const km_stages *stages = &data->job->stages;
    int touches = KM_READS_ROWS | KM_READS(KM_LABELS) | KM_READS(KM_CHOICES);
    for (km_chunk *c = km_first_chunk(data, touches); c; c = km_next_chunk(data)) {
        km_chunk before = *c;
        before.labels = (int32_t *)c->nearest; /* which is free until the next measurement */
        apply(b, c, (km_balance_pass){KM_RECALL_HELD, .labels = before.labels});
        if (km_ok(model->ws))
            stages->move(model, &before, c->labels, model->sums);
    }

    km_mark mark = km_take_mark(model->ws);
    const int64_t *sums = km_sums_over_ranks(data->job, model);
    if (km_ok(model->ws))
        stages->update(model, sums);
    if (km_ok(model->ws) && model->spherical)
        stages->normalize(model, sums);
    km_swap_centroids(model);
    km_release(model->ws, mark);
}
