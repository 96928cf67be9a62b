/* Walking the chunks. A streamed chunk always takes the same lane, so its copies keep their order,
 * and the chunks ahead of the current one are on their way while it is worked on. */
#include "pipeline/data.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/sparse/entries.h"
#endif

static int lane_of(int64_t index) {
    return 1 + (int)(index % KM_COPY_LANES);
}

static int64_t first_row(const km_data *data, int64_t index) {
    return data->chunks[index].first - data->first;
}

static bool is_streamed(const km_data *data, int64_t index) {
    return first_row(data, index) >= data->resident_rows;
}

km_stretch km_host_rows(const km_data_column *column, int64_t row) {
    int64_t at = 0;
    for (int64_t last = column->part_count - 1; at < last;) {
        int64_t middle = (at + last) / 2;
        if (row < column->parts[middle].end)
            last = middle;
        else
            at = middle + 1;
    }
    km_stretch rows = {column->host, column->host_pitch, INT64_MAX};
    rows = column->parts ? column->parts[at] : rows;
    rows.start += (row - (at ? column->parts[at - 1].end : column->host_first)) * rows.pitch;
    return rows;
}

void km_send_rows(km_data *data, km_column_name name, int64_t begin, int64_t n, int lane) {
    const km_data_column *column = &data->columns[name];
    char *to = km_device_cell(data, name, begin);
    KM_IF_EXTRAS(if (data->sparse && name == KM_VALUES) km_send_entries(data, begin, n, lane));
    for (int64_t row = begin, end = begin + n; row < end;) {
        km_stretch from = km_host_rows(column, row);
        km_transfer rows = {to + (row - begin) * column->bytes, from.start, from.pitch,
                            column->bytes, KM_MIN(from.end, end) - row};
        data->job->ws->device->copy(data->job->ws, &rows, lane);
        row += rows.rows;
    }
}

static bool is_read_in_parts(const km_data_column *column) {
    return column->parts && column->resident == column->host;
}

void *km_device_cell(const km_data *data, km_column_name name, int64_t row) {
    const km_data_column *column = &data->columns[name];
    if (!column->bytes)
        return NULL;
    if (is_read_in_parts(column))
        return km_host_cell(column, row);
    return row < data->resident_rows ? column->resident + row * column->resident_pitch
                                     : column->slots[row / data->chunk_rows % KM_COPY_LANES];
}

km_chunk km_cut_chunk(const km_data *data, int64_t begin, int64_t n) {
    km_chunk chunk = {.rows = data->rows,
                      .n = KM_MIN(n, data->points.n - begin),
                      .first = data->first + begin,
                      .labels = km_device_cell(data, KM_LABELS, begin),
                      .nearest = km_device_cell(data, KM_NEAREST, begin)};
    chunk.rows.values = km_device_cell(data, KM_VALUES, begin);
    chunk.rows.lengths = km_device_cell(data, KM_LENGTHS, begin);
    chunk.rows.weights = km_device_cell(data, KM_WEIGHTS, begin);
    KM_IF_EXTRAS(if (data->sparse) chunk.rows.entries = km_entries_of(data, begin));
    if (is_read_in_parts(&data->columns[KM_VALUES])) {
        km_stretch part = km_host_rows(&data->columns[KM_VALUES], begin);
        chunk.n = KM_MIN(chunk.n, part.end - begin);
        chunk.rows.stride = part.pitch / km_type_bytes(chunk.rows.type);
    }
    return chunk;
}

/* Brings in the columns that the pass reads, or takes out those that it writes. */
static void move_columns(km_data *data, int64_t index, bool inwards) {
    km_workspace *ws = data->job->ws;
    int64_t begin = first_row(data, index), n = data->chunks[index].n;
    ws->device->follow(ws, lane_of(index), 0);
    for (km_column_name name = 0; name < KM_COLUMNS; name++) {
        const km_data_column *column = &data->columns[name];
        if (!column->bytes || !(data->pass.touches & (inwards ? KM_READS(name) : KM_WRITES(name))))
            continue;
        km_transfer out = {km_host_cell(column, begin), km_device_cell(data, name, begin),
                           column->bytes, column->bytes, n};
        if (inwards)
            km_send_rows(data, name, begin, n, lane_of(index));
        else
            ws->device->copy(ws, &out, lane_of(index));
    }
}

static km_chunk *current_chunk(km_data *data) {
    km_workspace *ws = data->job->ws;
    int64_t at = data->pass.at;
    if (at >= data->pass.end || km_interrupted(ws)) {
        for (int lane = 1; lane <= KM_COPY_LANES && data->resident_rows < data->points.n; lane++)
            ws->device->wait(ws, lane);
        return NULL;
    }
    for (; data->pass.loaded < KM_MIN(at + KM_COPY_LANES, data->pass.end); data->pass.loaded++)
        if (is_streamed(data, data->pass.loaded))
            move_columns(data, data->pass.loaded, true);
    if (is_streamed(data, at))
        ws->device->follow(ws, 0, lane_of(at));
    data->chunks[at].rows.weights =
        data->ignores_weights ? NULL : km_device_cell(data, KM_WEIGHTS, first_row(data, at));
    return &data->chunks[at];
}

static km_chunk *begin_pass(km_data *data, int64_t begin, int64_t end, int touches) {
    data->pass.touches = touches;
    data->pass.at = data->pass.loaded = begin;
    data->pass.end = end;
    return current_chunk(data);
}

km_chunk *km_first_chunk(km_data *data, int touches) {
    return begin_pass(data, 0, data->chunk_count, touches);
}

km_chunk *km_only_chunk(km_data *data, int64_t index, int touches) {
    return begin_pass(data, index, index + 1, touches);
}

km_chunk *km_next_chunk(km_data *data) {
    if (is_streamed(data, data->pass.at) && km_ok(data->job->ws))
        move_columns(data, data->pass.at, false);
    data->pass.at++;
    return current_chunk(data);
}

km_chunk *km_whole_chunk(km_data *data) {
    bool whole = data->job->options.ranks == 1 && data->chunk_count == 1 && !is_streamed(data, 0);
    return whole ? km_first_chunk(data, 0) : NULL;
}

km_model km_bare_model(const km_data *data, int64_t k) {
    return (km_model){data->job->ws,
                      km_real_type(data->points.type),
                      data->points.d,
                      k,
                      .fresh = true,
                      .most_rows = data->chunk_rows,
                      .sparse_loop = data->job->stages.sparse_loop};
}

km_model km_new_model(km_data *data, int64_t k) {
    for (int64_t c = 0; c < data->chunk_count; c++)
        data->chunks[c].cache = NULL;
    return km_bare_model(data, k);
}

km_layout km_data_layout(const km_data *data) {
    km_type type = data->points.type;
    bool scaled = data->points.center || data->columns[KM_LENGTHS].bytes;
    bool weighted = data->points.weights && !data->ignores_weights;
    return km_layout_for(km_precision(scaled ? km_real_type(type) : type), data->total,
                         data->points.d, data->value_range, weighted ? &data->weights.range : NULL);
}

void km_export_column(km_data *data, km_column_name name, void *to) {
    const km_data_column *column = &data->columns[name];
    int64_t head = data->resident_rows * column->bytes,
            tail = data->points.n * column->bytes - head;
    if (!to)
        return;
    km_copy(data->job->ws, to, column->resident, head);
    km_copy(data->job->ws, (char *)to + head, column->host, tail);
}

const double *km_host_weights(km_data *data) {
    const km_data_column *column = &data->columns[KM_WEIGHTS];
    if (column->host || !column->bytes)
        return (const double *)column->host;
    double *copy = km_alloc_host(data->job->ws, data->points.n * column->bytes);
    km_fetch(data->job->ws, copy, column->resident, data->points.n * column->bytes);
    return copy;
}

void km_fill_column(km_data *data, km_column_name name, int byte) {
    const km_data_column *column = &data->columns[name];
    km_fill(data->job->ws, column->resident, byte, data->resident_rows * column->bytes);
    if (column->host)
        memset(column->host, byte,
               (size_t)((data->points.n - data->resident_rows) * column->bytes));
}
