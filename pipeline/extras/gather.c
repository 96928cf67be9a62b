#include "pipeline/extras/gather.h"

#include "pipeline/extras/sparse/entries.h"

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

/* An array that each rank fills for its own rows, and that `join` then completes. */
static void *alloc_words(km_data *data, int64_t bytes) {
    return km_alloc_host(data->job->ws, km_ceil_div(bytes, 8) * 8);
}

static void join(km_data *data, void *array, int64_t bytes) {
    km_allreduce(data->job, array, km_ceil_div(bytes, 8));
}

km_points km_gather_sparse(km_data *data, const int64_t *rows, int64_t count) {
    const km_rows *host = &data->sparse->host;
    int64_t d = data->points.d, element = km_type_bytes(host->type);
    int64_t *starts = alloc_words(data, (count + 1) * 8);
    for (int64_t i = 0; starts && i < count; i++) {
        int64_t place = place_of(data, KM_VALUES, rows[i]);
        starts[i + 1] = place < 0 ? 0 : km_sparse_row_at(host, place).count;
    }
    join(data, starts, (count + 1) * 8);
    if (!starts || !km_ok(data->job->ws))
        return data->points;
    for (int64_t i = 0; i < count; i++)
        starts[i + 1] += starts[i];

    char *values = alloc_words(data, starts[count] * element);
    int64_t *columns = alloc_words(data, starts[count] * 8);
    for (int64_t i = 0; values && columns && i < count; i++) {
        if (!km_holds_row(data, rows[i]))
            continue;
        km_sparse_row row = km_sparse_row_at(host, place_of(data, KM_VALUES, rows[i]));
        memcpy(values + starts[i] * element, row.values, (size_t)(row.count * element));
        for (int64_t e = 0; e < row.count; e++)
            columns[starts[i] + e] = row.columns[e];
    }
    join(data, values, starts[count] * element);
    join(data, columns, starts[count] * 8);
    return km_points_csr(host->type, values, columns, starts, 8, count, d);
}

static void read_sparse_rows(km_data *data, const int64_t *rows, const km_model *into) {
    km_points stored = km_gather_sparse(data, rows, into->k);
    const double *lengths = km_gather_column(data, KM_LENGTHS, rows, into->k);
    const int64_t *starts = stored.row_starts, *columns = stored.columns;
    for (int64_t i = 0; i < into->k && stored.data && km_ok(into->ws); i++) {
        km_sparse_row all = {stored.data, .type = stored.type,
                             .length = lengths ? lengths + i : NULL};
        for (int64_t e = starts[i]; e < starts[i + 1]; e++)
            km_store(into->type, into->centroids, i * into->d + columns[e], km_entry_value(all, e));
    }
}

void *km_rows_to_host(km_data *data, const int64_t *rows, int64_t count) {
    km_model read = km_bare_model(data, count);
    read.centroids = km_alloc_host(read.ws, km_centroid_bytes(&read));
    if (data->sparse) {
        read_sparse_rows(data, rows, &read);
    } else {
        km_rows gathered = km_gather_rows(data, rows, count);
        for (int64_t i = 0; i < count && gathered.values && km_ok(read.ws); i++)
            km_read_point(km_point_at(&gathered, i), read.d, km_centroid(&read, read.centroids, i));
    }
    return km_ok(read.ws) ? read.centroids : NULL;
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
        km_copy(ws, centroids, km_rows_to_host(data, rows, count), km_centroid_bytes(&model));
    }
    km_release(ws, mark);
}
