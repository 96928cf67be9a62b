/* Deciding what stays on the device, and putting it there. */
#include "pipeline/data.h"

enum {
    STATE_BYTES = sizeof(int32_t) + sizeof(double), /* a row's label and D(x)^2 */
    ENGINE_BYTES = 72 + 40, /* a row's cache and scratch, as core/seam.h allows them */
    CENTROID_BYTES = 64,    /* a coordinate's share of a model */
    TILE_PADDING = 16,      /* what whole tiles add, in centroids' shares */
    SMALL_BYTES = 256 << 10,
    MOST_COPY_BYTES = 256 << 20 /* of a streamed chunk, or of a slice of an upload */
};

typedef struct plan {
    int64_t chunk_rows, resident_rows;
    bool keeps_caches;
} plan;

static bool on_device_already(const km_data *data) {
    return data->job->ws->device->shares_host_memory || data->points.memory == KM_MEMORY_CUDA;
}

/* The bytes that a row takes on the device, the engine's aside. */
static int64_t stored_bytes(const km_data *data) {
    bool uploads = !on_device_already(data);
    return STATE_BYTES + (uploads || data->normalizes ? km_row_bytes(data) : 0) +
           (uploads && data->points.weights ? (int64_t)sizeof(double) : 0);
}

static plan make_plan(const km_data *data, km_demand demand) {
    km_workspace *ws = data->job->ws;
    int64_t n = data->points.n, row = km_row_bytes(data);
    plan whole = {KM_MIN(KM_MAX(n, 1), KM_MAX_CHUNK_ROWS), n, true};
    if (ws->device->shares_host_memory) {
        int64_t limit = data->job->options.memory_limit;
        if (limit)
            whole.chunk_rows = KM_MIN(whole.chunk_rows, KM_MAX(limit / row, 1));
        return whole;
    }

    int64_t stored = stored_bytes(data), working = row * 3 / 5 + ENGINE_BYTES;
    int64_t model =
        (demand.centroids + TILE_PADDING) * (data->points.d + 4) * CENTROID_BYTES + SMALL_BYTES;
    int64_t other = demand.other_rows ? model + demand.other_rows * (row + 20 + working) : 0;
    int64_t wanted = model + other + n * (stored + working);
    int64_t budget = ws->device->available(ws, wanted);
    if (ws->limit)
        budget = KM_MIN(budget, ws->limit - ws->held);
    if (wanted <= budget)
        return whole;

    /* Short of memory: small chunks with no caches, and a margin for the allocator's rounding.
     * `model` is generous, so the rows keep a quarter: better an error than chunks of one row. */
    budget -= KM_MIN(model, budget - budget / 4);
    budget -= budget / 16 + KM_MIN(other, budget / 2);
    int64_t rows = KM_MIN(budget / 8, MOST_COPY_BYTES) / (row + STATE_BYTES + working);
    plan part = {KM_MIN(whole.chunk_rows, KM_MAX(rows, 1)), n, false};
    budget -= part.chunk_rows * working;
    if (!on_device_already(data) && n * stored > budget) {
        int64_t chunks = budget / (part.chunk_rows * stored) - KM_COPY_LANES;
        part.resident_rows = KM_MAX(chunks, 0) * part.chunk_rows;
    }
    return part;
}

static km_storage allocate_storage(km_data *data, int64_t n) {
    km_workspace *ws = data->job->ws;
    const km_points *points = &data->points;
    km_storage storage = {(void *)points->data, points->stride, (double *)points->weights,
                          km_alloc(ws, n * (int64_t)sizeof(int32_t)),
                          km_alloc(ws, n * (int64_t)sizeof(double))};
    if (!on_device_already(data) || data->normalizes) {
        storage.rows = km_alloc(ws, n * km_row_bytes(data));
        storage.stride = points->d;
    }
    if (!on_device_already(data) && points->weights)
        storage.weights = km_alloc(ws, n * (int64_t)sizeof(double));
    return storage;
}

static void allocate_streaming(km_data *data) {
    km_workspace *ws = data->job->ws;
    const km_points *points = &data->points;
    int64_t first = data->resident_rows, n = points->n - first;
    for (int lane = 0; lane < KM_COPY_LANES; lane++)
        data->slots[lane] = allocate_storage(data, data->chunk_rows);

    data->spilled.nearest = km_alloc_host(ws, n * STATE_BYTES);
    if (!km_ok(ws))
        return;
    data->spilled.labels = (int32_t *)(data->spilled.nearest + n);
    km_pin(ws, data->spilled.nearest, n * STATE_BYTES);
    km_pin(ws, km_row(points->type, points->data, points->stride, first),
           ((n - 1) * points->stride + points->d) * km_type_bytes(points->type));
}

static void cut_chunks(km_data *data, bool keeps_caches) {
    for (int64_t c = 0; c < data->chunk_count; c++) {
        int64_t begin = c * data->chunk_rows, offset = km_is_streamed(data, c) ? 0 : begin;
        const km_storage *in =
            km_is_streamed(data, c) ? &data->slots[c % KM_COPY_LANES] : &data->resident;
        data->chunks[c] =
            (km_chunk){.rows = km_row(data->points.type, in->rows, in->stride, offset),
                       .n = KM_MIN(data->chunk_rows, data->points.n - begin),
                       .stride = in->stride,
                       .first = data->first + begin,
                       .labels = in->labels + offset,
                       .nearest = in->nearest + offset,
                       .keeps_cache = keeps_caches};
    }
}

static void upload_slice(km_data *data, int64_t begin, int64_t step, int lane) {
    km_workspace *ws = data->job->ws;
    void *to = km_row(data->points.type, data->resident.rows, data->points.d, begin);
    km_transfer rows = km_rows_transfer(data, to, begin, KM_MIN(step, data->resident_rows - begin));
    ws->device->copy(ws, &rows, lane);
}

static void prepare_slice(km_data *data, km_model *model, int64_t begin, int64_t step) {
    const km_points *points = &data->points;
    km_chunk slice = {.rows =
                          km_row(points->type, data->resident.rows, data->resident.stride, begin),
                      .n = KM_MIN(step, data->resident_rows - begin),
                      .stride = data->resident.stride,
                      .first = data->first + begin};
    if (data->normalizes) {
        km_chunk source = slice;
        if (on_device_already(data)) {
            source.rows = km_row(points->type, points->data, points->stride, begin);
            source.stride = points->stride;
        }
        data->job->stages.normalize(model, &source, NULL, (void *)slice.rows);
    }
    km_check_rows(data, model, &slice);
}

/* Rows from the host go up in slices, each while the one before it is prepared. */
static void fill_resident(km_data *data) {
    km_workspace *ws = data->job->ws;
    km_model model = km_bare_model(data, 0);
    int64_t n = data->resident_rows, begin = 0, step = data->chunk_rows;
    if (!on_device_already(data) && n) {
        if (data->points.weights)
            km_copy(ws, data->resident.weights, data->points.weights, n * (int64_t)sizeof(double));
        step = KM_MIN(step, km_ceil_div(MOST_COPY_BYTES, km_row_bytes(data)));
        upload_slice(data, 0, step, 0);
        for (; begin + step < n && km_ok(ws); begin += step) {
            ws->device->follow(ws, 1, 0);
            upload_slice(data, begin + step, step, 1);
            prepare_slice(data, &model, begin, step);
            ws->device->follow(ws, 0, 1);
        }
    }
    km_lap(data->job, &data->job->report->upload_ms);
    for (; begin < n && km_ok(ws); begin += step)
        prepare_slice(data, &model, begin, step);
}

typedef struct share {
    int64_t n, d, type, weighted;
} share;

/* A rank with no rows may have no array of weights, so the ranks that have rows decide. */
static void agree_on_weights(km_data *data, const share *all) {
    static const double no_weights[1];
    int decider = -1;
    for (int rank = 0; rank < data->job->options.ranks; rank++) {
        if (all[rank].n && decider < 0)
            decider = rank;
        if (all[rank].n && all[rank].weighted != all[decider].weighted)
            km_fail(data->job->ws, KM_ERROR_ARGUMENT,
                    "rank %d differs from rank %d in having weights", rank, decider);
    }
    if (data->points.n == 0)
        data->points.weights = decider >= 0 && all[decider].weighted ? no_weights : NULL;
}

static void number_rows(km_data *data) {
    km_job *job = data->job;
    share own = {data->points.n, data->points.d, data->points.type, !!data->points.weights};
    const share *all = km_allgather(job, &own, sizeof own);
    if (!all)
        return;
    for (int rank = 0; rank < job->options.ranks; rank++) {
        data->first += rank < job->options.rank ? all[rank].n : 0;
        data->total += all[rank].n;
        if (all[rank].d != all[0].d || all[rank].type != all[0].type)
            km_fail(job->ws, KM_ERROR_ARGUMENT, "rank %d differs from rank 0 in d or in the type",
                    rank);
    }
    agree_on_weights(data, all);
    if (data->total > KM_MAX_N)
        km_fail(job->ws, KM_ERROR_ARGUMENT, "the ranks hold %lld points, and the limit is %lld",
                (long long)data->total, (long long)KM_MAX_N);
}

bool km_data_open(km_data *data, km_job *job, const km_points *points, bool normalizes,
                  km_demand demand) {
    km_workspace *ws = job->ws;
    *data = (km_data){.job = job, .points = *points, .normalizes = normalizes};
    data->value_range = data->weight_range = km_range_empty();
    data->points.stride = points->stride ? points->stride : points->d;
    number_rows(data);
    if (!km_ok(ws))
        return false;

    plan chosen = make_plan(data, demand);
    data->chunk_rows = chosen.chunk_rows;
    data->resident_rows = chosen.resident_rows;
    data->chunk_count = km_ceil_div(points->n, chosen.chunk_rows);
    data->chunks = km_alloc_host(ws, data->chunk_count * (int64_t)sizeof(km_chunk));
    data->resident = allocate_storage(data, data->resident_rows);
    if (data->resident_rows < points->n)
        allocate_streaming(data);
    if (!km_ok(ws))
        return false;

    cut_chunks(data, chosen.keeps_caches);
    fill_resident(data);
    km_finish_check(data);
    km_lap(job, &job->report->prepare_ms);
    return km_ok(ws);
}

km_model km_bare_model(km_data *data, int64_t k) {
    for (int64_t c = 0; c < data->chunk_count; c++)
        data->chunks[c].cache = NULL;
    return (km_model){.ws = data->job->ws,
                      .type = data->points.type,
                      .d = data->points.d,
                      .k = k,
                      .fresh = true,
                      .most_rows = data->chunk_rows};
}

km_layout km_data_layout(const km_data *data) {
    bool weighted = data->points.weights && !data->ignores_weights;
    return km_layout_for(data->points.type, data->total, data->points.d, data->value_range,
                         weighted ? &data->weight_range : NULL);
}
