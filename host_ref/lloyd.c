/* Lloyd's algorithm as plain loops. Read `iterate`, near the end, first. */
#include "host_ref/host_ref.h"

static void assign(km_model *model, km_chunk *chunk) {
    for (int64_t i = 0; i < chunk->n; i++) {
        km_point point = km_point_at(&chunk->rows, i);
        chunk->labels[i] = km_nearest(point, model->centroids, model->k, model->d).label;
    }
}

/* One loop needs no "group" stage: each point goes straight to its cluster's sums. */
static void aggregate(km_model *model, km_chunk *chunk) {
    for (int64_t i = 0; i < chunk->n; i++) {
        int64_t *sums = model->sums + (int64_t)chunk->labels[i] * model->layout.entries;
        km_add_point(&model->layout, km_point_at(&chunk->rows, i), 1, sums);
    }
}

static void update(km_model *model, const int64_t *sums) {
    for (int64_t cell = 0; cell < model->k * model->d; cell++)
        km_store(model->type, model->next, cell, km_next_coordinate(model, sums, cell));
}

/* For the cosine metric alone. */
static void normalize(km_model *model, const int64_t *sums) {
    for (int64_t c = 0; c < model->k; c++)
        km_normalize_next(model, sums, c);
}

static km_step converge(km_model *model, const int64_t *sums, km_stop stop) {
    km_step step = {0, 0};
    km_exact total = {{0}};
    for (int64_t c = 0; c < model->k; c++) {
        double movement = km_distance(model->type, km_centroid(model, model->centroids, c),
                                      km_centroid(model, model->next, c), model->d);
        km_exact_add(&total, movement);
        step.movement = fmax(step.movement, movement);
        step.empty += km_members(&model->layout, sums + c * model->layout.entries) == 0;
    }
    km_exact_carry(&total);
    if (stop == KM_STOP_VARIANCE)
        step.movement = km_exact_round(&total);
    return step;
}

static bool iterate(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t last,
                    km_run *run) {
    model->fresh = false;
    while (km_goes_on(run, last)) {
        memset(model->sums, 0, (size_t)km_sum_bytes(model));
        assign(model, chunk);
        aggregate(model, chunk);
        update(model, model->sums);
        if (model->spherical)
            normalize(model, model->sums);
        if (km_take_step(run, rule, converge(model, model->sums, rule->stop)))
            km_swap_centroids(model);
    }
    return true;
}

void km_ref_lloyd_stages(km_stages *stages) {
    stages->assign = assign;
    stages->aggregate = aggregate;
    stages->update = update;
    stages->normalize = normalize;
    stages->converge = converge;
    stages->iterate = iterate;
}
