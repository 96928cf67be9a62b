/* The entries of sparse rows on the device. The column KM_VALUES holds only the rows' spans, and
 * the entries go wherever those do: they stay, or stream through a slot on each lane. */
#include "pipeline/extras/sparse/entries.h"

#include "pipeline/extras/sparse/narrow.h"
#include "pipeline/extras/sparse/tidy.h"

/* The entries from those of row `begin` to the end of row `end` - 1. */
static int64_t entries_between(const km_sparse *sparse, int64_t begin, int64_t end) {
    const km_span_bits *spans = sparse->host.values;
    return begin < end ? km_span_begin(spans[end - 1]) + km_span_count(spans[end - 1]) -
                             km_span_begin(spans[begin])
                       : 0;
}

static int64_t entry_bytes(const km_data *data) {
    return km_type_bytes(data->points.type) + (int64_t)sizeof(int32_t);
}

void km_describe_entries(km_data *data, km_data_column *spans, km_demand demand) {
    km_workspace *ws = data->job->ws;
    *spans = (km_data_column){sizeof(km_span_bits), .host_pitch = sizeof(km_span_bits)};
    if (!(data->sparse = km_alloc_host(ws, sizeof *data->sparse)))
        return;
    data->sparse->host = km_tidy_rows(data);
    if (demand.drops_columns)
        km_drop_unused_columns(data, demand.centroids);
    spans->host = (char *)data->sparse->host.values;
    data->entry_bytes = data->sparse->host.entries.width * entry_bytes(data);
}

static km_entries allocate(const km_data *data, int64_t count) {
    km_workspace *ws = data->job->ws;
    km_entries room = data->sparse->host.entries;
    room.values = km_alloc(ws, count * km_type_bytes(data->points.type));
    room.columns = km_alloc(ws, count * (int64_t)sizeof(int32_t));
    return room;
}

static int64_t most_in_a_streamed_chunk(const km_data *data) {
    int64_t most = 0, n = data->points.n;
    for (int64_t row = data->resident_rows; row < n; row += data->chunk_rows) {
        int64_t count = entries_between(data->sparse, row, KM_MIN(row + data->chunk_rows, n));
        most = KM_MAX(most, count);
    }
    return most;
}

/* The plan took all rows for average ones. Where they are not, fewer stay or chunks get shorter. */
static int64_t fit_plan(km_data *data) {
    int64_t planned =
        (data->resident_rows + KM_COPY_LANES * data->chunk_rows) * data->sparse->host.entries.width;
    for (;;) {
        int64_t slot = most_in_a_streamed_chunk(data);
        int64_t taken =
            entries_between(data->sparse, 0, data->resident_rows) + KM_COPY_LANES * slot;
        if (taken <= planned || (!data->resident_rows && data->chunk_rows == 1))
            return slot;
        if (data->resident_rows)
            data->resident_rows = data->resident_rows / data->chunk_rows * 7 / 8 * data->chunk_rows;
        else
            data->chunk_rows /= 2;
    }
}

void km_allocate_entries(km_data *data) {
    km_sparse *sparse = data->sparse;
    sparse->resident = sparse->host.entries;
    if (data->job->ws->device->shares_host_memory)
        return;
    bool streams = data->resident_rows < data->points.n;
    int64_t slot = streams ? fit_plan(data) : 0;
    sparse->resident = allocate(data, entries_between(sparse, 0, data->resident_rows));
    for (int lane = 0; streams && lane < KM_COPY_LANES; lane++)
        sparse->slots[lane] = allocate(data, slot);
}

km_entries km_entries_of(const km_data *data, int64_t row) {
    const km_sparse *sparse = data->sparse;
    if (row < data->resident_rows)
        return sparse->resident;
    km_entries slot = sparse->slots[row / data->chunk_rows % KM_COPY_LANES];
    slot.first = km_span_begin(((const km_span_bits *)sparse->host.values)[row]);
    return slot;
}

void km_send_entries(km_data *data, int64_t begin, int64_t n, int lane) {
    km_workspace *ws = data->job->ws;
    const km_rows *host = &data->sparse->host;
    km_entries to = km_entries_of(data, begin);
    int64_t first = km_span_begin(((const km_span_bits *)host->values)[begin]);
    int64_t count = entries_between(data->sparse, begin, begin + n);
    const struct {
        const void *to, *from;
        int64_t each;
    } arrays[] = {{to.values, host->entries.values, km_type_bytes(host->type)},
                  {to.columns, host->entries.columns, sizeof(int32_t)}};
    for (int a = 0; a < 2 && count; a++) {
        int64_t each = arrays[a].each;
        km_transfer part = {(char *)arrays[a].to + (first - to.first) * each,
                            (const char *)arrays[a].from + first * each, count * each, count * each,
                            1};
        ws->device->copy(ws, &part, lane);
    }
}
