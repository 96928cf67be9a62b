#include "ops/cpu/filter/origin.h"

#include "ops/cpu/reader/tiles.h"
#include "ops/cpu/vector/distance.h"

/* middle = the mean of every `step`th row, of those whose distance is finite. */
static void mean_within(const reader *r, int64_t n, int64_t step, const double *distance,
                        double *sum, void *middle) {
    int64_t count = 0, d = r->d;
    memset(sum, 0, (size_t)d * sizeof(double));
    for (int64_t s = 0; s * step < n; s++) {
        if (distance[s] == INFINITY)
            continue;
        const void *point = read_row(r, s * step);
        for (int64_t j = 0; j < d; j++)
            sum[j] += km_load_real(r->type, point, j);
        count++;
    }
    for (int64_t j = 0; j < d; j++)
        km_store(r->type, middle, j, sum[j] / (double)count);
}

/* Leaves out the rows that are far from `middle`, for good, and moves it to the mean of the rest.
 * True when those outweighed the rest so much that they may have hidden more. */
static bool trim_outliers(const reader *r, int64_t n, int64_t step, double *distance, double *sum,
                          void *middle) {
    int64_t samples = km_ceil_div(n, step), count = 0;
    double total = 0, kept = 0;
    for (int64_t s = 0; s < samples; s++) {
        if (distance[s] < INFINITY) {
            total += distance[s] = exact_distance(r->type, read_row(r, s * step), middle, r->d);
            count++;
        }
    }
    for (int64_t s = 0; s < samples; s++) {
        if (distance[s] > 8 * total / (double)count)
            distance[s] = INFINITY;
        else
            kept += distance[s];
    }
    mean_within(r, n, step, distance, sum, middle);
    return 16 * kept < total;
}

origin alloc_origin(const km_model *model, const reader *r, int64_t n) {
    km_workspace *ws = model->ws;
    origin about = {.point = km_alloc(ws, origin_bytes(model))};
    km_mark mark = km_take_mark(ws);
    int64_t step = KM_MAX(km_ceil_div(n, MOST_ORIGIN_ROWS), LEAST_ORIGIN_STEP);
    int64_t samples = km_ceil_div(n, step);
    double *distance = km_alloc_host(ws, (samples + r->d) * (int64_t)sizeof(double));
    if (!km_ok(ws))
        return about;
    memset(about.point, 0, (size_t)origin_bytes(model));
    about.pairs = km_row(r->type, about.point, r->d + 4, 1);

    double *sum = distance + samples;
    mean_within(r, n, step, distance, sum, about.point);
    for (int trims = 0; trims < MOST_ORIGIN_TRIMS; trims++)
        if (!trim_outliers(r, n, step, distance, sum, about.point))
            break;
    suit_origin(r, &about);
    km_release(ws, mark);
    return about;
}
