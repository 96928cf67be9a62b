/* Bringing rows and their state to the host, for the steps that run there. */
#include "pipeline/data.h"

#include "core/distance.h"
#include "core/host_device.h"

static void export_state(km_data *data, void *to, const void *resident, const void *spilled,
                         int64_t row_bytes) {
    if (!to)
        return;
    int64_t head = data->resident_rows * row_bytes;
    km_copy(data->job->ws, to, resident, head);
    km_copy(data->job->ws, (char *)to + head, spilled, data->points.n * row_bytes - head);
}

void km_export_labels(km_data *data, int32_t *to) {
    export_state(data, to, data->resident.labels, data->spilled.labels, sizeof(int32_t));
}

void km_export_nearest(km_data *data, double *to) {
    export_state(data, to, data->resident.nearest, data->spilled.nearest, sizeof(double));
}

static const void *view_state(km_data *data, const void *resident, const void *spilled,
                              int64_t row_bytes) {
    km_workspace *ws = data->job->ws;
    const void *view = resident;
    if (!ws->device->shares_host_memory) {
        void *copy = km_alloc_host(ws, data->points.n * row_bytes);
        export_state(data, copy, resident, spilled, row_bytes);
        ws->device->wait(ws, 0);
        view = copy;
    }
    return km_ok(ws) ? view : NULL;
}

const int32_t *km_host_labels(km_data *data) {
    return view_state(data, data->resident.labels, data->spilled.labels, sizeof(int32_t));
}

const double *km_host_nearest(km_data *data) {
    return view_state(data, data->resident.nearest, data->spilled.nearest, sizeof(double));
}

void km_reset_nearest(km_data *data) {
    enum { HUGE_BYTE = 0x7f }; /* eight of them make 1.4e306 */
    int64_t spilled = data->points.n - data->resident_rows;
    km_fill(data->job->ws, data->resident.nearest, HUGE_BYTE,
            data->resident_rows * (int64_t)sizeof(double));
    if (spilled)
        memset(data->spilled.nearest, HUGE_BYTE, (size_t)spilled * sizeof(double));
}

km_points km_gather_rows(km_data *data, const int64_t *rows, int64_t count) {
    km_workspace *ws = data->job->ws;
    const km_points *points = &data->points;
    int64_t row_bytes = km_row_bytes(data), row_words = km_ceil_div(count * row_bytes, 8);
    int64_t words = row_words + (points->weights ? count : 0);
    char *gathered = km_alloc_host(ws, words * 8);
    int64_t *own = km_alloc_host(ws, count * (int64_t)sizeof(int64_t));
    km_points result = km_points_of(points->type, gathered, count, points->d);
    if (!gathered || !own)
        return result;

    /* Each rank fills in its rows and leaves the others 0, so that a sum joins them. */
    for (int64_t i = 0; i < count; i++)
        own[i] = km_holds_row(data, rows[i]) ? rows[i] - data->first : 0;
    const km_device_ops *source = points->memory == KM_MEMORY_HOST ? &km_host_device : ws->device;
    if (points->n && count) {
        km_transfer listed = km_rows_transfer(data, gathered, 0, count);
        source->gather(ws, &listed, own);
    }

    double *weights = points->weights ? (double *)gathered + row_words : NULL;
    for (int64_t i = 0; i < count; i++) {
        char *row = gathered + i * row_bytes;
        if (!km_holds_row(data, rows[i])) {
            memset(row, 0, (size_t)row_bytes);
            continue;
        }
        if (data->normalizes)
            km_normalize(points->type, row, points->d, NULL, row);
        if (weights)
            weights[i] = data->weights[own[i]];
    }
    km_allreduce(data->job, (int64_t *)gathered, words);
    result.weights = weights;
    return result;
}
