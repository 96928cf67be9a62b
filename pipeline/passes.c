/* Walking the chunks. A streamed chunk always takes the same lane, so its copies keep their order,
 * and the chunks ahead of the current one are on their way while it is worked on. */
#include "pipeline/data.h"

static int lane_of(int64_t index) {
    return 1 + (int)(index % KM_COPY_LANES);
}

static void move(km_data *data, int64_t index, void *to, const void *from, int64_t row_bytes) {
    int64_t bytes = data->chunks[index].n * row_bytes;
    km_workspace *ws = data->job->ws;
    ws->device->copy(ws, &(km_transfer){to, from, bytes, bytes, 1}, lane_of(index));
}

static void load(km_data *data, int64_t index) {
    km_workspace *ws = data->job->ws;
    const km_points *points = &data->points;
    const km_storage *slot = &data->slots[index % KM_COPY_LANES];
    int64_t begin = index * data->chunk_rows, spilled = begin - data->resident_rows;

    ws->device->follow(ws, lane_of(index), 0);
    if (data->pass.needs & KM_READS_ROWS) {
        km_transfer rows = km_rows_transfer(data, slot->rows, begin, data->chunks[index].n);
        ws->device->copy(ws, &rows, lane_of(index));
    }
    if (points->weights)
        move(data, index, slot->weights, points->weights + begin, sizeof(double));
    if (data->pass.needs & KM_READS_LABELS)
        move(data, index, slot->labels, data->spilled.labels + spilled, sizeof(int32_t));
    if (data->pass.needs & KM_READS_NEAREST)
        move(data, index, slot->nearest, data->spilled.nearest + spilled, sizeof(double));
}

static void store(km_data *data, int64_t index) {
    km_workspace *ws = data->job->ws;
    const km_storage *slot = &data->slots[index % KM_COPY_LANES];
    int64_t spilled = index * data->chunk_rows - data->resident_rows;

    ws->device->follow(ws, lane_of(index), 0);
    if (data->pass.needs & KM_WRITES_LABELS)
        move(data, index, data->spilled.labels + spilled, slot->labels, sizeof(int32_t));
    if (data->pass.needs & KM_WRITES_NEAREST)
        move(data, index, data->spilled.nearest + spilled, slot->nearest, sizeof(double));
}

static km_chunk *current_chunk(km_data *data) {
    km_workspace *ws = data->job->ws;
    int64_t at = data->pass.at;
    if (at >= data->pass.end || !km_ok(ws)) {
        for (int lane = 1; lane <= KM_COPY_LANES && data->resident_rows < data->points.n; lane++)
            ws->device->wait(ws, lane);
        return NULL;
    }
    for (; data->pass.loaded < KM_MIN(at + KM_COPY_LANES, data->pass.end); data->pass.loaded++)
        if (km_is_streamed(data, data->pass.loaded))
            load(data, data->pass.loaded);

    km_chunk *chunk = &data->chunks[at];
    chunk->weights = NULL;
    if (data->points.weights && !data->ignores_weights)
        chunk->weights = km_is_streamed(data, at) ? data->slots[at % KM_COPY_LANES].weights
                                                  : data->resident.weights + at * data->chunk_rows;
    if (km_is_streamed(data, at)) {
        ws->device->follow(ws, 0, lane_of(at));
        km_model rows = {.ws = ws, .type = data->points.type, .d = data->points.d};
        if (data->normalizes && (data->pass.needs & KM_READS_ROWS))
            data->job->stages.normalize(&rows, chunk, NULL, (void *)chunk->rows);
    }
    return chunk;
}

static km_chunk *begin_pass(km_data *data, int64_t begin, int64_t end, int needs) {
    data->pass.needs = needs;
    data->pass.at = data->pass.loaded = begin;
    data->pass.end = end;
    return current_chunk(data);
}

km_chunk *km_first_chunk(km_data *data, int needs) {
    return begin_pass(data, 0, data->chunk_count, needs);
}

km_chunk *km_only_chunk(km_data *data, int64_t index, int needs) {
    return begin_pass(data, index, index + 1, needs);
}

km_chunk *km_next_chunk(km_data *data) {
    if (km_is_streamed(data, data->pass.at) && km_ok(data->job->ws))
        store(data, data->pass.at);
    data->pass.at++;
    return current_chunk(data);
}

km_chunk *km_whole_chunk(km_data *data) {
    bool whole =
        data->job->options.ranks == 1 && data->chunk_count == 1 && !km_is_streamed(data, 0);
    return whole ? km_first_chunk(data, 0) : NULL;
}
