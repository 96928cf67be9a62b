#include "pipeline/score.h"

int64_t km_rows_between_looks(const km_data *data, const km_model *model) {
    if (!model->ws->interrupt || data->job->stages.hears_interrupts)
        return KM_MAX_CHUNK_ROWS;
    /* The multiply-adds that a plain engine does in about a tenth of a second. */
    double work = model->ws->device->shares_host_memory ? 1e8 * model->ws->threads : 1e11;
    return (int64_t)fmin(work / (double)(model->k * model->d) + 1, KM_MAX_CHUNK_ROWS);
}

static void assign_chunk(const km_stages *stages, km_model *model, km_chunk *chunk) {
    stages->assign(model, chunk);
    if (model->sums && stages->aggregate && km_ok(model->ws))
        stages->aggregate(model, chunk);
}

void km_assign(km_data *data, km_model *model) {
    const km_stages *stages = &data->job->stages;
    if (model->sums && (model->fresh || !stages->incremental))
        km_fill(model->ws, model->sums, 0, km_sum_bytes(model));
    int touches = KM_READS_ROWS | KM_WRITES(KM_LABELS) | (model->fresh ? 0 : KM_READS(KM_LABELS));
    int64_t step = km_rows_between_looks(data, model);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data)) {
        if (step >= chunk->n)
            assign_chunk(stages, model, chunk);
        for (int64_t i = 0; step < chunk->n && i < chunk->n && !km_interrupted(model->ws);
             i += step) {
            km_chunk slice = km_slice(chunk, i, step);
            assign_chunk(stages, model, &slice);
            model->ws->device->wait(model->ws, 0);
        }
    }
    model->fresh = false;
}

km_exact km_measure(km_data *data, km_model *model) {
    km_exact inertia = {{0}};
    int touches = KM_READS_ROWS | KM_READS(KM_LABELS) | KM_WRITES(KM_NEAREST);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data))
        data->job->stages.measure(model, chunk, &inertia);
    km_allreduce_exact(data->job, &inertia, 1);
    return inertia;
}

void km_count_rows(km_data *data, int64_t k, int64_t *sizes) {
    km_model model = km_bare_model(data, k);
    km_mark mark = km_take_mark(model.ws);
    int64_t bytes = k * (int64_t)sizeof *sizes, *counts = km_alloc(model.ws, bytes);
    km_fill(model.ws, counts, 0, bytes);
    for (km_chunk *c = km_first_chunk(data, KM_READS(KM_LABELS)); c; c = km_next_chunk(data))
        data->job->stages.count(&model, c, counts);
    km_fetch(model.ws, sizes, counts, bytes);
    km_allreduce(data->job, sizes, k);
    km_release(model.ws, mark);
}

km_exact km_score_from(km_data *data, const void *centroids, int64_t k, bool has_guesses) {
    km_model model = km_new_model(data, k);
    model.has_guesses = has_guesses;
    km_mark mark = km_take_mark(model.ws);
    model.centroids = (void *)centroids;
    km_assign(data, &model);
    km_exact inertia = km_measure(data, &model);
    km_release(model.ws, mark);
    km_note_route(data->job, &model);
    km_lap(data->job, &data->job->report->finish_ms);
    return inertia;
}
