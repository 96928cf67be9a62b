#include "pipeline/check.h"

#include <stdio.h>

static bool is_allowed(km_range range) {
    return range.greatest <= km_bits_of(KM_MAX_VALUE);
}

/* Sets the rows' lengths, if they have any, and scans them. */
static km_range scan(km_data *data, km_chunk *chunk) {
    km_model model = km_bare_model(data, 0);
    double *lengths = (double *)chunk->rows.lengths;
    if (lengths && km_ok(model.ws)) {
        km_chunk before = *chunk;
        before.rows.lengths = NULL;
        data->job->stages.lengths(&model, &before, lengths);
    }
    return km_ok(model.ws) ? data->job->stages.scan(&model, chunk) : km_range_empty();
}

/* Says what is wrong with a point on the host, if anything. */
static void refuse_point(km_data *data, km_point point, bool normalized, const char *noun,
                         long long row, km_report *report) {
    km_workspace *ws = data->job->ws;
    for (int64_t j = 0; j < data->points.d; j++) {
        double value = km_coordinate(point, j), stored = km_load(point.type, point.values, j);
        if (is_allowed(km_range_of(value)))
            continue;
        char fault[80];
        snprintf(fault, sizeof fault, "%g, which is past the limit %s", stored,
                 point.center ? "once it is standardised" : "of 1e100");
        km_fail(ws, KM_ERROR_VALUE, "%s %lld, column %lld is %s", noun, row, (long long)j,
                isnan(stored) ? "NaN" : (isinf(stored) ? "infinity" : fault));
        report->error_row = row;
        report->error_column = j;
        return;
    }
    if (normalized && isnan(km_length(point, data->points.d))) {
        km_fail(ws, KM_ERROR_VALUE,
                "%s %lld has length 0, so it has no direction for the cosine metric", noun, row);
        report->error_row = row;
    }
}

/* The scan says only that some row is bad, so read the rows again to find it. */
static void refuse_rows(km_data *data, km_rows rows, const km_chunk *chunk, const char *noun,
                        km_report *report) {
    km_workspace *ws = data->job->ws;
    int64_t element = km_type_bytes(rows.type), bytes = data->points.d * element;
    int64_t block = km_ceil_div(4 << 20, bytes);
    km_rows copy = rows;
    copy.values = km_alloc_host(ws, block * bytes);
    copy.stride = data->points.d;
    for (int64_t i = 0; i < chunk->n && km_ok(ws); i++) {
        if (i % block == 0) {
            km_transfer part = {(void *)copy.values, km_rows_from(rows, i).values,
                                rows.stride * element, bytes, KM_MIN(block, chunk->n - i)};
            ws->device->copy(ws, &part, 0);
            ws->device->wait(ws, 0);
        }
        refuse_point(data, km_point_at(&copy, i % block), chunk->rows.lengths, noun,
                     chunk->first + i, report);
    }
    km_fail(ws, KM_ERROR_VALUE, "the %ss changed while they were being read", noun);
}

void km_check_rows(km_data *data, km_chunk rows) {
    data->value_range = km_range_union(data->value_range, scan(data, &rows));
    if (is_allowed(data->value_range))
        return;
    km_rows given = km_dense_rows(rows.rows.type, rows.rows.values, rows.rows.stride);
    given.center = data->points.center;
    given.scale = data->points.scale;
    refuse_rows(data, given, &rows, "row", data->job->report);
}

static km_census check_weights(km_data *data) {
    km_workspace *ws = data->job->ws;
    km_model model = km_bare_model(data, 0);
    km_census census = km_census_of(0);
    for (km_chunk *c = km_first_chunk(data, KM_READS(KM_WEIGHTS)); c; c = km_next_chunk(data))
        census = km_census_union(census, data->job->stages.weigh(&model, c));
    const double *weights =
        census.range.greatest > km_bits_of(KM_MAX_WEIGHT) ? km_host_weights(data) : NULL;
    for (long long i = 0; weights && i < data->points.n && km_ok(ws); i++) {
        if (!(weights[i] >= 0 && weights[i] <= KM_MAX_WEIGHT)) {
            data->job->report->error_row = data->first + i;
            km_fail(ws, KM_ERROR_VALUE, "row %lld has the weight %g, which is not from 0 to 1e50",
                    data->first + i, weights[i]);
        }
    }
    return census;
}

void km_finish_check(km_data *data) {
    km_job *job = data->job;
    int touches = KM_READS(KM_VALUES) | KM_WRITES(KM_LENGTHS);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data))
        if (chunk->first - data->first >= data->resident_rows)
            km_check_rows(data, *chunk);
    struct {
        km_range values;
        km_census weights;
    } own = {data->value_range, {km_range_empty(), data->points.n}}, *all;
    if (data->points.weights)
        own.weights = check_weights(data);

    all = km_allgather(job, &own, sizeof own);
    data->weights = km_census_of(0);
    for (int rank = 0; all && rank < job->options.ranks; rank++) {
        data->value_range = km_range_union(data->value_range, all[rank].values);
        data->weights = km_census_union(data->weights, all[rank].weights);
    }
}

void km_take_centroids(km_data *data, const void *given, int64_t k, bool normalize,
                       void *centroids) {
    km_model model = km_bare_model(data, k);
    km_mark mark = km_take_mark(model.ws);
    km_chunk chunk = {.rows = km_dense_rows(model.type, centroids, model.d), .n = k};
    chunk.rows.lengths = normalize ? km_alloc(model.ws, k * (int64_t)sizeof(double)) : NULL;
    km_copy(model.ws, centroids, given, km_centroid_bytes(&model));
    km_report unused; /* the report's place is always one in the points */
    if (!is_allowed(scan(data, &chunk)))
        refuse_rows(data, km_dense_rows(model.type, given, model.d), &chunk, "centroid", &unused);
    if (normalize && km_ok(model.ws))
        data->job->stages.gather(&model, &chunk, centroids);
    km_release(model.ws, mark);
}
