#include "pipeline/extras/sparse/narrow.h"

#include "pipeline/extras/sparse/entries.h"

/* Turns the marks into new numbers, and returns the new d. A column keeps its lane and its order in
 * that, so lengths and movements add up the same terms in the same order. */
static int64_t renumber(int32_t *numbers, int64_t d) {
    int32_t taken[KM_LANES] = {0}, most = 1;
    for (int32_t j = 0; j < d; j++) {
        numbers[j] = numbers[j] ? taken[j % KM_LANES]++ * KM_LANES + j % KM_LANES : -1;
        most = KM_MAX(most, taken[j % KM_LANES]);
    }
    return (int64_t)most * KM_LANES;
}

void km_drop_unused_columns(km_data *data, int64_t centroids) {
    km_workspace *ws = data->job->ws;
    km_rows *host = &data->sparse->host;
    const km_span_bits *spans = host->values;
    int64_t n = data->points.n, d = data->points.d;
    if (!km_ok(ws) || !n || data->job->options.ranks > 1)
        return;
    int64_t entries = km_span_begin(spans[n - 1]) + km_span_count(spans[n - 1]);
    km_mark mark = km_take_mark(ws);
    int32_t *numbers =
        centroids * d >= entries ? km_alloc_host(ws, d * (int64_t)sizeof *numbers) : NULL;
    if (!numbers)
        return;

    /* What lies between the spans of merged rows is in range too, and does no harm. */
    for (int64_t e = 0; e < entries; e++)
        numbers[host->entries.columns[e]] = 1;
    int64_t narrow = renumber(numbers, d);
    int32_t *columns =
        2 * narrow <= d ? km_alloc_host(ws, entries * (int64_t)sizeof *columns) : NULL;
    if (!columns) {
        km_release(ws, mark);
        return;
    }
    for (int64_t e = 0; e < entries; e++)
        columns[e] = numbers[host->entries.columns[e]];
    host->entries.columns = columns;
    data->sparse->numbers = numbers;
    data->dropped_d = d - narrow;
    data->points.d = narrow;
}

void km_export_centroids(km_data *data, void *to, const void *from, int64_t count) {
    km_workspace *ws = data->job->ws;
    int64_t bytes = km_bytes_a_centroid(data), d = km_stated_d(data);
    if (!data->dropped_d) {
        km_copy(ws, to, from, count * bytes);
        return;
    }
    km_mark mark = km_take_mark(ws);
    km_type type = data->points.type;
    int64_t wide_bytes = d * km_type_bytes(type);
    char *narrow = km_alloc_host(ws, bytes), *wide = km_alloc_host(ws, wide_bytes);
    int32_t *stated = km_alloc_host(ws, data->points.d * (int64_t)sizeof *stated); /* plus 1 */
    for (int32_t j = 0; stated && j < d; j++)
        if (data->sparse->numbers[j] >= 0)
            stated[data->sparse->numbers[j]] = j + 1;
    for (int64_t c = 0; c < count && stated && km_ok(ws); c++) {
        km_fetch(ws, narrow, (const char *)from + c * bytes, bytes);
        for (int64_t j = 0; j < data->points.d; j++)
            if (stated[j])
                km_store(type, wide, stated[j] - 1, km_load_real(type, narrow, j));
        km_fetch(ws, (char *)to + c * wide_bytes, wide, wide_bytes);
    }
    km_release(ws, mark);
}
