#include "cli/kmeans/start.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The conversion rounds, so the largest draws give exactly 1. */
static float draw(void) {
    return (float)rand() / 2147483648.0F;
}

int64_t lab_pick_uniform(float u, int64_t n) {
    int64_t row = (int64_t)(u * (float)n);
    return row < n ? row : n - 1;
}

static bool contains(const int64_t *rows, int64_t count, int64_t row) {
    for (int64_t i = 0; i < count; i++)
        if (rows[i] == row)
            return true;
    return false;
}

/* These sums must stay in float and in row order: their rounding errors decide the pick. */
int64_t lab_pick_weighted(float u, const double *squared, int64_t n, const int64_t *picked,
                          int64_t count) {
    float total = 0;
    for (int64_t i = 0; i < n; i++)
        total += (float)squared[i];

    float target = u * total;
    float running = 0;
    for (int64_t i = 0; i < n; i++) {
        running += (float)squared[i];
        if (running > target)
            return i;
    }

    int64_t lowest = 0;
    while (contains(picked, count, lowest))
        lowest++;
    return lowest;
}

void lab_rows_by_libc(uint32_t seed, int64_t n, int64_t k, int64_t *rows) {
    srand(seed);
    for (int64_t c = 0; c < k; c++)
        rows[c] = lab_pick_uniform(draw(), n);
}

void lab_rows_by_lcg(uint32_t seed, int64_t n, int64_t k, int64_t *rows) {
    uint32_t state = seed;
    for (int64_t c = 0; c < k; c++) {
        state = state * 1103515245U + 12345U;
        rows[c] = state / 65536 % 32768 % n;
    }
}

km_status lab_rows_by_plus_plus(uint32_t seed, km_context *context, const km_points *points,
                                const km_options *options, int64_t k, int64_t *rows) {
    float *draws = calloc((size_t)k, sizeof *draws);
    double *squared = calloc((size_t)points->n, sizeof *squared);
    void *centres = calloc((size_t)k, lab_row_bytes(points));
    km_status status = draws && squared && centres ? KM_OK : KM_ERROR_MEMORY;

    /* All draws come first: nothing promises that a GPU driver leaves rand() alone. */
    srand(seed);
    for (int64_t c = 0; c < k && status == KM_OK; c++)
        draws[c] = draw();

    if (status == KM_OK)
        rows[0] = lab_pick_uniform(draws[0], points->n);
    for (int64_t c = 1; c < k && status == KM_OK; c++) {
        lab_copy_rows(points, rows, c, centres);
        status = km_predict(context, points, centres, c, options, NULL, squared);
        if (status == KM_OK)
            rows[c] = lab_pick_weighted(draws[c], squared, points->n, rows, c);
    }
    free(draws);
    free(squared);
    free(centres);
    return status;
}

size_t lab_row_bytes(const km_points *points) {
    return (size_t)points->d * (points->type == KM_FLOAT32 ? sizeof(float) : sizeof(double));
}

void lab_copy_rows(const km_points *points, const int64_t *rows, int64_t count, void *centroids) {
    size_t bytes = lab_row_bytes(points);
    for (int64_t c = 0; c < count; c++)
        memcpy((char *)centroids + c * bytes, (const char *)points->data + rows[c] * bytes, bytes);
}
