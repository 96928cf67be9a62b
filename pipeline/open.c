#include "pipeline/open.h"

#include "pipeline/check.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/grow/run.h"
#include "pipeline/extras/parts.h"
#include "pipeline/extras/sparse/entries.h"
#endif

enum {
    SUM_BYTES = 4 * sizeof(int64_t), /* of a centroid's coordinate, before the digits are known */
    SMALL_BYTES = 64 << 10,
    MOST_BUFFER_BYTES = 32 << 20,
    MOST_COPY_BYTES = 256 << 20 /* of a streamed chunk, or of a slice of an upload */
};

/* Says which columns there are, and places those that the caller has. */
static void describe_columns(km_data *data, km_demand demand) {
    const km_points *points = &data->points;
    int64_t element = km_type_bytes(points->type);
    bool cosine = data->job->options.metric == KM_METRIC_COSINE;
    const km_data_column columns[KM_COLUMNS] = {
        [KM_VALUES] = {points->d * element, .host = (char *)points->data,
                       .host_pitch = points->stride * element},
        [KM_LENGTHS] = {.bytes = cosine ? sizeof(double) : 0},
        [KM_WEIGHTS] = {points->weights ? sizeof(double) : 0, .host = (char *)points->weights,
                        .host_pitch = sizeof(double)},
        [KM_LABELS] = {.bytes = sizeof(int32_t)},
        [KM_NEAREST] = {.bytes = sizeof(double)},
        [KM_CHOICES] = {.bytes = demand.choice_bytes}};
    for (km_column_name name = 0; name < KM_COLUMNS; name++) {
        km_data_column *column = &data->columns[name];
        *column = columns[name];
#ifdef KM_HAVE_EXTRAS
        if (name == KM_VALUES && points->index_bytes)
            km_describe_entries(data, column, demand);
        else if (name == KM_VALUES && !points->data && points->n)
            km_describe_parts(data->job->ws, points, column);
#endif
        if (data->job->ws->device->shares_host_memory || points->memory == KM_MEMORY_CUDA)
            column->resident = column->host;
        column->resident_pitch = column->resident ? column->host_pitch : column->bytes;
        column->host = points->memory == KM_MEMORY_CUDA ? NULL : column->host;
    }
    data->rows = km_dense_rows(points->type, NULL, data->columns->resident_pitch / element);
    if (points->center) {
        int64_t bytes = points->d * (int64_t)sizeof(double);
        data->rows.center = km_upload(data->job->ws, points->center, bytes);
        data->rows.scale = km_upload(data->job->ws, points->scale, bytes);
    }
}

/* Sets the chunks' size and the resident rows. Returns whether the engine may keep caches. */
static bool make_plan(km_data *data, km_demand demand) {
    km_workspace *ws = data->job->ws;
    int64_t n = data->points.n, stored = data->entry_bytes,
            row = data->columns[KM_VALUES].bytes + stored;
    data->chunk_rows = KM_MIN(KM_MAX(n, 1), KM_MAX_CHUNK_ROWS);
    data->resident_rows = n;
    data->buffer_bytes = MOST_BUFFER_BYTES;
    if (ws->device->shares_host_memory) {
        int64_t limit = data->job->options.memory_limit;
        if (limit)
            data->chunk_rows = KM_MIN(data->chunk_rows, KM_MAX(limit / row, 1));
        return true;
    }

    for (km_column_name name = 0; name < KM_COLUMNS; name++)
        stored += data->columns[name].resident ? 0 : data->columns[name].bytes;
    km_model shape = km_bare_model(data, demand.centroids);
    km_rows kind = data->rows;
    kind.weights = data->points.weights;
    km_needs engine = data->job->stages.needs(&shape, &kind);
#ifdef KM_HAVE_EXTRAS
    engine = km_needs_with_growing(data, demand.trained_k, engine);
#endif
    int64_t model = 3 * km_centroid_bytes(&shape) + shape.k * (shape.d + 1) * SUM_BYTES +
                    engine.fixed + SMALL_BYTES;
    int64_t other = KM_MIN(demand.other_rows, data->total) * (row + stored + engine.each_row);
    int64_t wanted = model + other + n * (stored + engine.each_row);
    int64_t budget = ws->device->available(ws, wanted + MOST_BUFFER_BYTES);
    if (ws->limit)
        budget = KM_MIN(budget, ws->limit - ws->held);
    data->buffer_bytes = KM_MIN(budget / 32, MOST_BUFFER_BYTES);
    if (wanted + data->buffer_bytes <= budget)
        return true;

    /* Short of memory: small chunks with no caches, and a margin for the buffer and for rounding.
     * `model` is generous, so the rows keep a quarter: better an error than chunks of one row. */
    budget -= KM_MIN(model, budget - budget / 4);
    budget -= budget / 16 + KM_MIN(other, budget / 2);
    int64_t rows = KM_MIN(budget / 8, MOST_COPY_BYTES) / (stored + engine.each_row);
    data->chunk_rows = KM_MIN(data->chunk_rows, KM_MAX(rows, 1));
    budget -= data->chunk_rows * engine.each_row;
    if (data->points.memory == KM_MEMORY_HOST && n * stored > budget) {
        int64_t chunks = budget / (data->chunk_rows * stored) - KM_COPY_LANES;
        data->resident_rows = KM_MAX(chunks, 0) * data->chunk_rows;
    }
    return false;
}

static void allocate_column(km_data *data, km_data_column *column) {
    km_workspace *ws = data->job->ws;
    int64_t streamed = data->points.n - data->resident_rows;
    if (!column->resident)
        column->resident = km_alloc(ws, data->resident_rows * column->bytes);
    if (!streamed)
        return;
    for (int lane = 0; lane < KM_COPY_LANES; lane++)
        column->slots[lane] = km_alloc(ws, data->chunk_rows * column->bytes);
    if (!column->host) {
        column->host = km_alloc_host(ws, streamed * column->bytes);
        column->host_pitch = column->bytes;
        column->host_first = data->resident_rows;
    }
    if (km_ok(ws) && !column->parts)
        km_pin(ws, km_host_cell(column, data->resident_rows),
               (streamed - 1) * column->host_pitch + column->bytes);
}

static void upload_slice(km_data *data, km_column_name name, int64_t begin, int64_t n, int lane) {
    km_send_rows(data, name, begin, KM_MIN(n, data->resident_rows - begin), lane);
}

/* Rows from the host go up in slices, each while the one before it is checked. */
static void fill_resident(km_data *data) {
    km_workspace *ws = data->job->ws;
    const km_data_column *values = &data->columns[KM_VALUES];
    int64_t n = data->resident_rows, begin = 0, step = data->chunk_rows;
    if (n && values->host && values->host != values->resident) {
        if (data->points.weights)
            upload_slice(data, KM_WEIGHTS, 0, n, 0);
        step = KM_MIN(step, km_ceil_div(MOST_COPY_BYTES, values->bytes + data->entry_bytes));
        upload_slice(data, KM_VALUES, 0, step, 0);
        for (; begin + step < n && !km_interrupted(ws); begin += step) {
            ws->device->follow(ws, 1, 0);
            upload_slice(data, KM_VALUES, begin + step, step, 1);
            km_check_rows(data, km_cut_chunk(data, begin, step));
            ws->device->follow(ws, 0, 1);
        }
    }
    km_lap(data->job, &data->job->report->upload_ms);
    for (km_chunk rows; begin < n && km_ok(ws); begin += rows.n) {
        rows = km_cut_chunk(data, begin, KM_MIN(step, n - begin));
        km_check_rows(data, rows);
    }
}

static void number_rows(km_data *data) {
    static const double no_weights[1];
    km_job *job = data->job;
    const km_points *points = &data->points;
    struct {
        int64_t n, d, type, weighted;
    } own = {points->n, points->d, 2 * points->type + !points->index_bytes, !!points->weights},
      *all;
    if (!(all = km_allgather(job, &own, sizeof own)))
        return;
    int decider = -1; /* a rank with no rows may have no array of weights, so it has no say */
    for (int rank = 0; rank < job->options.ranks; rank++) {
        data->first += rank < job->options.rank ? all[rank].n : 0;
        data->total += all[rank].n;
        decider = all[rank].n && decider < 0 ? rank : decider;
        if (all[rank].d != all[0].d || all[rank].type != all[0].type)
            km_fail(job->ws, KM_ERROR_ARGUMENT, "rank %d differs from rank 0 in d or in the type",
                    rank);
        if (all[rank].n && all[rank].weighted != all[decider].weighted)
            km_fail(job->ws, KM_ERROR_ARGUMENT, "rank %d differs from rank %d in having weights",
                    rank, decider);
    }
    if (points->n == 0)
        data->points.weights = decider >= 0 && all[decider].weighted ? no_weights : NULL;
    if (data->total > KM_MAX_N)
        km_fail(job->ws, KM_ERROR_ARGUMENT, "the ranks hold %lld points, and the limit is %lld",
                (long long)data->total, (long long)KM_MAX_N);
}

bool km_data_open(km_data *data, km_job *job, const km_points *points, km_demand demand) {
    km_workspace *ws = job->ws;
    *data = (km_data){.job = job, .points = *points};
    data->value_range = km_range_empty();
    data->points.stride = points->stride ? points->stride : points->d;
    number_rows(data);
    describe_columns(data, demand);
    if (!km_ok(ws))
        return false;

    bool keeps_caches = make_plan(data, demand);
    KM_IF_EXTRAS(if (data->sparse) km_allocate_entries(data));
    int64_t most = km_ceil_div(points->n, data->chunk_rows) + data->columns[KM_VALUES].part_count;
    data->chunks = km_alloc_host(ws, most * (int64_t)sizeof(km_chunk));
    for (km_column_name name = 0; name < KM_COLUMNS; name++)
        if (data->columns[name].bytes)
            allocate_column(data, &data->columns[name]);
    if (!km_ok(ws))
        return false;
    for (int64_t row = 0; row < points->n; row += data->chunks[data->chunk_count++].n) {
        data->chunks[data->chunk_count] = km_cut_chunk(data, row, data->chunk_rows);
        data->chunks[data->chunk_count].keeps_cache = keeps_caches;
    }
    job->report->streamed_rows =
        KM_MAX(job->report->streamed_rows, points->n - data->resident_rows);

    fill_resident(data);
    km_finish_check(data);
    km_lap(job, &job->report->prepare_ms);
    return km_ok(ws);
}
