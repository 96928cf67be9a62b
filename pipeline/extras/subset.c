#include "pipeline/extras/subset.h"

#include "pipeline/check.h"
#include "pipeline/extras/gather.h"

static bool open_copy(km_data *subset, km_job *alone, km_data *data, const int64_t *rows,
                      int64_t count, const double *weights, km_demand demand) {
    km_points points = data->points;
    if (data->sparse)
        points = km_gather_sparse(data, rows, count);
    else
        points.data = km_gather_column(data, KM_VALUES, rows, count);
    points.n = count;
    points.stride = 0;
    points.weights = weights;
    points.memory = KM_MEMORY_HOST;
    bool opened = km_ok(alone->ws) && km_data_open(subset, alone, &points, demand);
    subset->dropped_d = data->dropped_d;
    return opened;
}

/* It shares the columns that go by stored row, and the range of the values. */
static bool open_view(km_data *subset, km_job *alone, km_data *data, const int64_t *rows,
                      int64_t count, const double *weights) {
    km_workspace *ws = alone->ws;
    *subset = *data;
    subset->job = alone;
    subset->points.n = subset->total = subset->chunk_rows = subset->resident_rows = count;
    subset->points.weights = weights;
    subset->picks = km_picks_of(data, rows, count);
    subset->rows.picks = km_upload(ws, subset->picks, count * (int64_t)sizeof(int32_t));

    int64_t each = weights ? sizeof(double) : 0;
    subset->columns[KM_WEIGHTS] = (km_data_column){
        each, km_upload(ws, weights, count * each), (char *)weights, each, each, .host_first = 0};
    for (km_column_name name = KM_LABELS; name < KM_COLUMNS; name++)
        subset->columns[name].resident = km_alloc(ws, count * subset->columns[name].bytes);
    subset->chunks = km_alloc_host(ws, sizeof(km_chunk));
    if (!km_ok(ws))
        return false;
    subset->chunks[0] = km_cut_chunk(subset, 0, count);
    subset->chunks[0].keeps_cache = true;
    km_finish_check(subset);
    return km_ok(ws);
}

bool km_open_subset(km_data *subset, km_job *alone, km_data *data, const int64_t *rows,
                    int64_t count, const double *weights, km_demand demand) {
    weights = weights ? weights : km_gather_column(data, KM_WEIGHTS, rows, count);
    const km_chunk *whole = km_whole_chunk(data);
    return whole && whole->keeps_cache
               ? open_view(subset, alone, data, rows, count, weights)
               : open_copy(subset, alone, data, rows, count, weights, demand);
}
