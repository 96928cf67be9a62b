#include "cli/keymeans/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/ranks.h"
#include "core/random.h"

enum { MOST_VALUES = 1 << 21, FEWEST_ROWS = 16, FOLDED_COLUMNS = 512 };

random_state random_from(uint64_t seed) {
    uint64_t bits = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15); /* sets near seeds far apart */
    return (random_state){
        {(unsigned short)(bits >> 16), (unsigned short)(bits >> 32), (unsigned short)(bits >> 48)}};
}

void copy_as_clustered(const job *work, int64_t row, double *values) {
    const km_points *points = &work->points;
    const km_table *table = shard_of(&work->files, &row);
    double length = 0;
    for (int64_t j = 0; j < points->d; j++)
        values[j] = km_rounded(work->model.type,
                               km_saved_scaled(&work->model, j, km_table_at(table, row, j)));
    for (int64_t j = 0; work->model.metric == KM_METRIC_COSINE && j < points->d; j++)
        length = hypot(length, values[j]);
    for (int64_t j = 0; length > 0 && j < points->d; j++)
        values[j] /= length;
}

/* A hash gives each column its place and its sign. */
static void fold_in(double *folded, int64_t column, double value) {
    uint64_t hash = km_mix(0, (uint64_t)column);
    folded[hash % FOLDED_COLUMNS] += hash >> 63 ? -value : value;
}

/* Sparse rows are never standardised. A shard among them may be dense. */
static void fold_row(const job *work, int64_t row, double *folded) {
    const km_table *table = shard_of(&work->files, &row);
    const km_csr *sparse = table->sparse.starts ? &table->sparse : NULL;
    double length = 0;
    for (int64_t e = 0; e < (sparse ? km_csr_count(sparse, row, row + 1) : table->d); e++) {
        int64_t column = sparse ? sparse->columns[sparse->starts[row] + e] : e;
        double value = km_table_at(table, row, column);
        fold_in(folded, column, value);
        length = hypot(length, value);
    }
    for (int j = 0; work->model.metric == KM_METRIC_COSINE && length > 0 && j < FOLDED_COLUMNS; j++)
        folded[j] /= length;
}

double squared_distance(const double *a, const double *b, int64_t d) {
    double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* One from each stretch of the table, at random, lest it beat with a pattern in the rows. */
int64_t *spread_rows(const job *work, int64_t count) {
    int64_t *rows = allocate(count, sizeof *rows);
    random_state random = random_from(work->options.seed);
    for (int64_t i = 0; i < count; i++) {
        int64_t begin = i * work->n / count, end = (i + 1) * work->n / count;
        rows[i] = begin + (int64_t)(erand48(random.words) * (double)(end - begin));
    }
    return rows;
}

static sample take(const job *work, int64_t most, int64_t d) {
    sample rows = {.n = MOST_VALUES / d + FEWEST_ROWS, .d = d};
    rows.n = rows.n < most ? rows.n : most;
    rows.n = rows.n < work->n ? rows.n : work->n;
    rows.rows = spread_rows(work, rows.n);
    rows.values = allocate(rows.n * rows.d, sizeof *rows.values);
    rows.labels = allocate(rows.n, sizeof *rows.labels);
    for (int64_t i = 0; i < rows.n; i++)
        if (job_holds(work, rows.rows[i]))
            (d < work->table->d ? fold_row : copy_as_clustered)(work, rows.rows[i] - work->first,
                                                                rows.values + i * rows.d);
    ranks_merge(&work->options, rows.values, (size_t)(rows.n * rows.d) * sizeof *rows.values);
    return rows;
}

sample take_sample(const job *work, int64_t most) {
    return take(work, most, work->table->d);
}

sample take_sketch(const job *work, int64_t most) {
    bool folds = work->points.index_bytes && work->table->d > 2 * FOLDED_COLUMNS;
    return take(work, most, folds ? FOLDED_COLUMNS : work->table->d);
}

double *sketch_centroids(const job *work, const sample *rows) {
    const km_saved_model *model = &work->model;
    double *centroids = allocate(model->k * rows->d, sizeof *centroids);
    if (rows->d == model->d)
        return memcpy(centroids, model->centroids, (size_t)(model->k * model->d) * sizeof(double));
    for (int64_t c = 0; c < model->k; c++)
        for (int64_t j = 0; j < model->d; j++)
            fold_in(centroids + c * rows->d, j, model->centroids[c * model->d + j]);
    return centroids;
}

void label_sample(const job *work, sample *rows) {
    for (int64_t i = 0; i < rows->n; i++)
        rows->labels[i] =
            job_holds(work, rows->rows[i]) ? work->labels[rows->rows[i] - work->first] : 0;
    ranks_merge(&work->options, rows->labels, (size_t)rows->n * sizeof *rows->labels);
}

void free_sample(sample *rows) {
    free(rows->rows);
    free(rows->values);
    free(rows->labels);
}

double *sample_means(const sample *rows) {
    /* About the first row, so that a constant column's mean is exact. */
    double *means = allocate(rows->d, sizeof *means);
    for (int64_t i = 0; i < rows->n; i++)
        for (int64_t j = 0; j < rows->d; j++)
            means[j] += rows->values[i * rows->d + j] - rows->values[j];
    for (int64_t j = 0; j < rows->d; j++)
        means[j] = rows->values[j] + means[j] / (double)rows->n;
    return means;
}
