#include "pipeline/extras/gather.h"

/* Where a column has a row, or -1 when another rank holds it. */
static int64_t place_of(const km_data *data, km_column_name name, int64_t row) {
    if (!km_holds_row(data, row))
        return -1;
    return data->picks && name <= KM_LENGTHS ? data->picks[row] : row - data->first;
}

void *km_gather_column(km_data *data, km_column_name name, const int64_t *rows, int64_t count) {
    km_workspace *ws = data->job->ws;
    const km_data_column *column = &data->columns[name];
    int64_t words = km_ceil_div(count * column->bytes, 8);
    int64_t on_host = column->host ? column->host_first : INT64_MAX;
    char *gathered = column->bytes ? km_alloc_host(ws, words * 8) : NULL;
    int64_t *resident = km_alloc_host(ws, count * (int64_t)sizeof(int64_t));
    if (!gathered || !resident)
        return NULL;

    for (int64_t i = 0; i < count; i++) {
        int64_t place = place_of(data, name, rows[i]);
        resident[i] = place >= 0 && place < on_host ? place : 0;
    }
    km_transfer listed = {gathered, column->resident, column->resident_pitch, column->bytes, count};
    if (count && data->resident_rows && on_host > 0)
        ws->device->gather(ws, &listed, resident);

    /* Each rank leaves the rows of the others 0, so that a sum joins them. */
    for (int64_t i = 0; i < count; i++) {
        int64_t place = place_of(data, name, rows[i]);
        if (place < 0)
            memset(gathered + i * column->bytes, 0, (size_t)column->bytes);
        else if (place >= on_host)
            memcpy(gathered + i * column->bytes, km_host_cell(column, place),
                   (size_t)column->bytes);
    }
    km_allreduce(data->job, (int64_t *)gathered, words);
    return km_ok(ws) ? gathered : NULL;
}

km_rows km_gather_rows(km_data *data, const int64_t *rows, int64_t count) {
    const km_points *points = &data->points;
    km_rows gathered =
        km_dense_rows(points->type, km_gather_column(data, KM_VALUES, rows, count), points->d);
    gathered.lengths = km_gather_column(data, KM_LENGTHS, rows, count);
    gathered.weights = km_gather_column(data, KM_WEIGHTS, rows, count);
    gathered.center = points->center;
    gathered.scale = points->scale;
    return gathered;
}

int32_t *km_picks_of(km_data *data, const int64_t *rows, int64_t count) {
    int32_t *picks = km_alloc_host(data->job->ws, count * (int64_t)sizeof(int32_t));
    for (int64_t i = 0; picks && i < count; i++)
        picks[i] = (int32_t)place_of(data, KM_VALUES, rows[i]);
    return picks;
}

void km_rows_to_device(km_data *data, const int64_t *rows, int64_t count, void *centroids) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    km_model model = km_bare_model(data, count);
    const km_chunk *whole = km_whole_chunk(data);
    if (whole) {
        km_chunk picked = {.rows = whole->rows, .n = count};
        picked.rows.weights = NULL;
        picked.rows.picks =
            km_upload(ws, km_picks_of(data, rows, count), count * (int64_t)sizeof(int32_t));
        if (km_ok(ws))
            data->job->stages.gather(&model, &picked, centroids);
    } else {
        km_rows gathered = km_gather_rows(data, rows, count);
        void *read = km_alloc_host(ws, count * km_bytes_a_centroid(data));
        for (int64_t i = 0; i < count && gathered.values && km_ok(ws); i++)
            km_read_point(km_point_at(&gathered, i), model.d, km_centroid(&model, read, i));
        km_copy(ws, centroids, read, count * km_bytes_a_centroid(data));
    }
    km_release(ws, mark);
}
