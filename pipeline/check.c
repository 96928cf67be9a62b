/* The one scan of the values: it fixes the digits, and refuses what rule 10 refuses. */
#include "pipeline/data.h"

#include <stdio.h>

static bool is_allowed(km_range range) {
    return range.greatest <= km_bits_of(KM_MAX_VALUE);
}

/* Names the first bad row of a host array, if it has one, and says whether it did. */
static bool refuse_rows(km_data *data, const void *rows, int64_t n, int64_t first, bool normalized,
                        const char *noun, km_report *report) {
    km_workspace *ws = data->job->ws;
    int64_t d = data->points.d;
    for (int64_t i = 0; i < n; i++) {
        long long row = first + i;
        bool has_length = false;
        for (int64_t j = 0; j < d; j++) {
            double value = km_load(data->points.type, rows, i * d + j);
            has_length = has_length || value * value > 0;
            if (is_allowed(km_range_of(value)))
                continue;
            char fault[64];
            snprintf(fault, sizeof fault, "%g, which is past the limit of 1e100", value);
            km_fail(ws, KM_ERROR_VALUE, "%s %lld, column %lld is %s", noun, row, (long long)j,
                    isnan(value)   ? "NaN"
                    : isinf(value) ? "infinity"
                                   : fault);
            report->error_row = row;
            report->error_column = j;
            return true;
        }
        if (normalized && !has_length) {
            km_fail(ws, KM_ERROR_VALUE,
                    "%s %lld has length 0, so it has no direction for the cosine metric", noun,
                    row);
            report->error_row = row;
            return true;
        }
    }
    return false;
}

/* The scan says only that some row is bad, so read the caller's rows again to find it. */
static void refuse_chunk(km_data *data, const km_chunk *chunk) {
    km_workspace *ws = data->job->ws;
    int64_t row = km_row_bytes(data), block = km_ceil_div(4 << 20, row);
    void *rows = km_alloc_host(ws, block * row);
    for (int64_t i = 0; i < chunk->n && km_ok(ws); i += block) {
        int64_t n = KM_MIN(block, chunk->n - i), first = chunk->first + i;
        km_transfer part = km_rows_transfer(data, rows, first - data->first, n);
        ws->device->copy(ws, &part, 0);
        ws->device->wait(ws, 0);
        if (km_ok(ws))
            refuse_rows(data, rows, n, first, data->normalizes, "row", data->job->report);
    }
    km_fail(ws, KM_ERROR_VALUE, "the points changed while they were being read");
}

typedef struct findings {
    km_range values, weights;
    int64_t positive;
} findings;

static void check_weights(km_data *data, findings *found) {
    km_workspace *ws = data->job->ws;
    int64_t n = data->points.n;
    data->weights = data->points.weights;
    if (data->points.memory != KM_MEMORY_HOST) {
        double *copy = km_alloc_host(ws, n * (int64_t)sizeof(double));
        km_fetch(ws, copy, data->points.weights, n * (int64_t)sizeof(double));
        data->weights = copy;
    }
    for (int64_t i = 0; i < n && km_ok(ws); i++) {
        double weight = data->weights[i];
        found->weights = km_range_union(found->weights, km_range_of(weight));
        found->positive -= weight == 0;
        if (!(weight >= 0 && weight <= KM_MAX_WEIGHT)) {
            long long row = data->first + i;
            km_fail(ws, KM_ERROR_VALUE, "row %lld has the weight %g, which is not from 0 to 1e50",
                    row, weight);
            data->job->report->error_row = row;
        }
    }
}

void km_check_rows(km_data *data, km_model *model, km_chunk *rows) {
    data->value_range = km_range_union(data->value_range, data->job->stages.scan(model, rows));
    if (!is_allowed(data->value_range))
        refuse_chunk(data, rows);
}

void km_finish_check(km_data *data) {
    km_job *job = data->job;
    km_model model = km_bare_model(data, 0);
    for (km_chunk *chunk = km_first_chunk(data, KM_READS_ROWS); chunk; chunk = km_next_chunk(data))
        if (km_is_streamed(data, chunk - data->chunks))
            km_check_rows(data, &model, chunk);
    findings own = {data->value_range, km_range_empty(), data->points.n};
    if (data->points.weights)
        check_weights(data, &own);

    const findings *all = km_allgather(job, &own, sizeof own);
    for (int rank = 0; all && rank < job->options.ranks; rank++) {
        data->value_range = km_range_union(data->value_range, all[rank].values);
        data->weight_range = km_range_union(data->weight_range, all[rank].weights);
        data->positive += all[rank].positive;
    }
}

void km_load_centroids(km_data *data, const void *given, int64_t k, bool normalize,
                       void *centroids) {
    km_job *job = data->job;
    km_model model = km_bare_model(data, k);
    km_chunk rows = {.rows = centroids, .n = k, .stride = model.d};
    km_copy(job->ws, centroids, given, km_centroid_bytes(&model));
    if (normalize && km_ok(job->ws))
        job->stages.normalize(&model, &rows, NULL, centroids);
    if (!km_ok(job->ws) || is_allowed(job->stages.scan(&model, &rows)))
        return;

    km_report unused; /* the report's place is always one in the points */
    void *copy = km_alloc_host(job->ws, km_centroid_bytes(&model));
    km_fetch(job->ws, copy, given, km_centroid_bytes(&model));
    if (km_ok(job->ws) && !refuse_rows(data, copy, k, 0, normalize, "centroid", &unused))
        km_fail(job->ws, KM_ERROR_VALUE, "the centroids changed while they were being read");
}
