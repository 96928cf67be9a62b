#include "cli/keymeans/silhouette.h"

#include <math.h>
#include <stdlib.h>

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
