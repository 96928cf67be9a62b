#include "pipeline/extras/tally.h"

#include "core/queries.h"

static void tally_rivals(km_data *data, km_model *model, km_chunk *chunk, km_exact *sums) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    int64_t step = KM_MIN(data->buffer_bytes / (2 * (int64_t)sizeof(km_match)) + 1, chunk->n);
    int32_t *labels = km_alloc(ws, 2 * step * (int64_t)sizeof *labels);
    double *distances = km_alloc(ws, 2 * step * (int64_t)sizeof *distances);
    for (int64_t begin = 0; begin < chunk->n && !km_interrupted(ws); begin += step) {
        km_chunk slice = km_slice(chunk, begin, step);
        data->job->stages.nearest(model, &slice, &(km_scope){0}, 2, labels, distances);
        if (km_ok(ws))
            data->job->stages.tally(model, &slice, distances + 1, 2, sums);
    }
    km_release(ws, mark);
}

void km_tally(km_data *data, km_tallied what, const void *centroids, int64_t k, double *totals) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    km_model model = km_bare_model(data, k);
    model.centroids = (void *)centroids;
    int64_t bytes = k * (int64_t)sizeof(km_exact);
    km_exact *sums = km_alloc(ws, bytes);
    km_exact *on_host = ws->device->shares_host_memory ? sums : km_alloc_host(ws, bytes);
    km_fill(ws, sums, 0, bytes);
    int touches = KM_READS(KM_WEIGHTS) | KM_READS(KM_LABELS) |
                  (what == KM_TALLY_RIVAL ? KM_READS_ROWS : KM_READS(KM_NEAREST));
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data)) {
        if (what == KM_TALLY_RIVAL)
            tally_rivals(data, &model, chunk, sums);
        else
            data->job->stages.tally(&model, chunk, what == KM_TALLY_ERROR ? chunk->nearest : NULL,
                                    1, sums);
    }
    km_fetch(ws, on_host, sums, bytes);
    km_allreduce_exact(data->job, on_host, k);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        totals[c] = km_exact_round(&on_host[c]);
    km_release(ws, mark);
}

double km_total_weight(km_data *data, int64_t k) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    double *weights = km_alloc_host(ws, k * (int64_t)sizeof *weights), total = 0;
    km_tally(data, KM_TALLY_WEIGHT, NULL, k, weights);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        total += weights[c];
    km_release(ws, mark);
    return total;
}
