#include "pipeline/extras/grow/start.h"

#include "pipeline/extras/gather.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/tally.h"

#define HEADROOM 1.25 /* for the rows that reach further than the sample */

enum { SAMPLE_ROWS = 256 };

/* Reads up to that many random rows into new host memory. */
static km_chunk draw_sample(km_data *data, int64_t most) {
    km_workspace *ws = data->job->ws;
    km_model model = km_bare_model(data, most);
    int64_t *rows = km_alloc_host(ws, most * (int64_t)sizeof *rows);
    void *values = km_alloc_host(ws, km_centroid_bytes(&model));
    void *on_device = km_alloc(ws, km_centroid_bytes(&model));
    uint64_t key = km_draw_key(data->job->options.seed, KM_DRAW_START, data->job->restart, 0);
    model.k = km_select_rows(data, &(km_ranking){KM_BY_WEIGHTED_DRAW, key, 0}, most, rows);
    if (km_ok(ws))
        km_rows_to_device(data, rows, model.k, on_device);
    km_fetch(ws, values, on_device, km_centroid_bytes(&model));
    return (km_chunk){.rows = km_dense_rows(model.type, values, model.d), .n = model.k};
}

/* Sets the centre to the middle of each column's range, and gives the scale that fits the widest.
 */
static double fit_grid(const km_model *model, const km_chunk *sample, void *centre) {
    double *least = km_alloc_host(model->ws, 2 * model->d * (int64_t)sizeof *least), reach = 0;
    if (!least)
        return 1;
    double *greatest = least + model->d;
    for (int64_t i = 0; i < sample->n; i++) {
        const void *row = km_centroid(model, sample->rows.values, i);
        for (int64_t j = 0; j < model->d; j++) {
            double value = km_load_real(model->type, row, j);
            least[j] = i && least[j] < value ? least[j] : value;
            greatest[j] = i && greatest[j] > value ? greatest[j] : value;
        }
    }
    for (int64_t j = 0; j < model->d; j++) {
        km_store(model->type, centre, j, (least[j] + greatest[j]) / 2);
        reach = KM_MAX(reach, (greatest[j] - least[j]) / 2); /* fmax crashes GCC 12 for ARM */
    }
    double most = model->type == KM_FLOAT32 ? 0x1p120 : 0x1p900;
    return km_rounded(model->type, fmin(KM_MOST_CODE / HEADROOM / reach, most));
}

/* A first bud's plane goes through its centroid, across the direction of the next one's. */
static void plant(const km_model *model, km_growth *growth, const km_chunk *sample) {
    km_workspace *ws = model->ws;
    int64_t k = growth->k, width = growth->width;
    km_codes codes = {km_alloc_host(ws, (k + 1) * width),
                      km_alloc_host(ws, k * (int64_t)sizeof(int32_t)), NULL};
    km_bud *buds = km_alloc_host(ws, k * (int64_t)sizeof *buds);
    for (int64_t c = 0; c < k && km_ok(ws); c++)
        km_encode_row(model, &growth->grid, sample, &codes, c);
    for (int64_t c = 0; c < k && km_ok(ws); c++) {
        const int8_t *code = codes.values + c * width;
        buds[c] = (km_bud){0, codes.squares[c] / 2, km_dot(code, code + width, width)};
    }
    km_copy(ws, growth->centroids, codes.values, k * width);
    if (km_ok(ws))
        km_copy(ws, growth->axes, codes.values + width, k * width);
    km_copy(ws, growth->buds, buds, k * (int64_t)sizeof *buds);
}

void km_start_growth(km_data *data, km_growth *growth) {
    km_job *job = data->job;
    km_model model = km_bare_model(data, 1);
    void *on_device = km_alloc(job->ws, km_centroid_bytes(&model));
    km_mark mark = km_take_mark(job->ws);
    km_fill_column(data, KM_LABELS, 0);
    growth->labels = 1;

    void *centre = km_alloc_host(job->ws, km_centroid_bytes(&model));
    km_chunk sample = draw_sample(data, KM_MAX(growth->k, SAMPLE_ROWS));
    double weight = data->points.weights ? km_total_weight(data, 1) : KM_ALL_COPIES;
    growth->grid =
        (km_grid){centre, fit_grid(&model, &sample, centre), fmin(KM_ALL_COPIES / weight, DBL_MAX),
                  km_draw_key(job->options.seed, KM_DRAW_GROW, job->restart, 0)};
    plant(&model, growth, &sample);
    km_copy(job->ws, on_device, centre, km_centroid_bytes(&model));
    growth->grid.centre = on_device;
    km_release(job->ws, mark);
}
