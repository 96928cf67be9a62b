#include "cli/keymeans/silhouette.h"

#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/leaders.h"

double *pair_distances(const sample *rows) {
    int64_t n = rows->n, d = rows->d;
    double *distances = allocate(n * n, sizeof *distances);
    for (int64_t a = 0; a < n; a++)
        for (int64_t b = 0; b < a; b++)
            distances[a * n + b] = distances[b * n + a] =
                sqrt(squared_distance(rows->values + a * d, rows->values + b * d, d));
    return distances;
}

/* `sums` is scratch for k values. */
static double row_silhouette(const sample *rows, int64_t row, const double *distances,
                             const int64_t *sizes, double *sums) {
    const int32_t *labels = rows->labels, own = labels[row];
    if (sizes[own] == 1)
        return 0;
    for (int64_t i = 0; i < rows->n; i++)
        sums[labels[i]] = 0;
    for (int64_t i = 0; i < rows->n; i++)
        sums[labels[i]] += distances[i];
    double within = sums[own] / (double)(sizes[own] - 1), between = INFINITY;
    for (int64_t i = 0; i < rows->n; i++) {
        double mean = sums[labels[i]] / (double)sizes[labels[i]];
        if (labels[i] != own && mean < between)
            between = mean;
    }
    return between == within ? 0 : (between - within) / fmax(between, within);
}

double silhouette(const sample *rows, const double *distances, int64_t k) {
    int64_t *sizes = allocate(k, sizeof *sizes);
    double *sums = allocate(k, sizeof *sums), total = 0;
    for (int64_t i = 0; i < rows->n; i++)
        sizes[rows->labels[i]]++;
    bool defined = sizes[rows->labels[0]] < rows->n;
    for (int64_t i = 0; defined && i < rows->n; i++)
        total += row_silhouette(rows, i, distances + i * rows->n, sizes, sums);
    free(sizes);
    free(sums);
    return defined ? total / (double)rows->n : NAN;
}

/* The way from a row's border with its next cluster to its own mean counts 1. Rows in a band at the
 * border are set against those in as wide a band about the mean. */
bool have_gaps(const sample *rows, int64_t k) {
    const double band = 0.25, most_at_border = 0.3;
    int64_t d = rows->d, *sizes = allocate(k, sizeof *sizes), at_border = 0, at_mean = 0;
    double *means = allocate(k * d, sizeof *means);
    for (int64_t i = 0; i < rows->n; i++) {
        double *mean = means + rows->labels[i] * d, size = (double)++sizes[rows->labels[i]];
        for (int64_t j = 0; j < d; j++)
            mean[j] += (rows->values[i * d + j] - mean[j]) / size;
    }
    for (int64_t i = 0; i < rows->n; i++) {
        const double *row = rows->values + i * d, *own = means + rows->labels[i] * d;
        leaders next = {.most = 1};
        for (int64_t c = 0; c < k; c++)
            if (sizes[c] > 0 && c != rows->labels[i])
                offer(&next, c, -squared_distance(row, means + c * d, d));
        double way = (-next.scores[0] - squared_distance(row, own, d)) /
                     squared_distance(own, means + next.items[0] * d, d);
        at_border += way < band;
        at_mean += fabs(way - 1) < band / 2;
    }
    free(sizes);
    free(means);
    return (double)at_border <= most_at_border * (double)at_mean;
}
