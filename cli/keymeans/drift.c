#include "cli/keymeans/drift.h"

#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/sample.h"

enum { SAMPLE_ROWS = 10000, ROWS_FOR_A_MEDIAN = 20 };

/* A row is far beyond so many times the fitted rows' 99th percentile. */
static const double FAR_FACTOR = 1.5, MOST_FAR_SHARE = 0.05, MOST_MEDIAN_FACTOR = 2;

typedef struct spread {
    sample rows;
    double *distances, *sorted; /* [rows.n] */
} spread;

static int by_value(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static spread take_spread(const job *work) {
    sample rows = take_sketch(work, SAMPLE_ROWS);
    label_sample(work, &rows);
    double *centroids = sketch_centroids(work, &rows);
    spread found = {rows, allocate(rows.n, sizeof(double)), allocate(rows.n, sizeof(double))};
    for (int64_t i = 0; i < rows.n; i++)
        found.sorted[i] = found.distances[i] = sqrt(squared_distance(
            rows.values + i * rows.d, centroids + rows.labels[i] * rows.d, rows.d));
    qsort(found.sorted, (size_t)rows.n, sizeof(double), by_value);
    free(centroids);
    return found;
}

static void free_spread(spread *found) {
    free_sample(&found->rows);
    free(found->distances);
    free(found->sorted);
}

static double percentile(const spread *found, int64_t percent) {
    return found->sorted[km_ceil_div(found->rows.n * percent, 100) - 1];
}

km_saved_reach measure_reach(const job *work) {
    spread found = take_spread(work);
    km_saved_reach reach = {true, percentile(&found, 50), percentile(&found, 99)};
    free_spread(&found);
    return reach;
}

/* Names the column that makes most of the distances past `limit`, if there is one. */
static void blame_column(const job *work, const spread *found, double limit) {
    const km_saved_model *model = &work->model;
    const sample *rows = &found->rows;
    double *squares = allocate(rows->d, sizeof *squares), *sums = allocate(rows->d, sizeof *sums);
    double total = 0, count = 0;
    for (int64_t i = 0; i < rows->n; i++) {
        count += found->distances[i] > limit;
        for (int64_t j = 0; found->distances[i] > limit && j < rows->d; j++) {
            double value = rows->values[i * rows->d + j];
            double offset = value - model->centroids[rows->labels[i] * rows->d + j];
            squares[j] += offset * offset;
            total += offset * offset;
            sums[j] += value;
        }
    }
    for (int64_t j = 0; j < rows->d; j++) {
        if (squares[j] <= total / 2)
            continue;
        double low = INFINITY, high = -INFINITY, mean = sums[j] / count;
        for (int64_t c = 0; c < model->k; c++) {
            low = fmin(low, km_saved_centre(model, c, j));
            high = fmax(high, km_saved_centre(model, c, j));
        }
        job_note(work,
                 "warning: most of that is \"%.100s\", which averages %.6g in the far rows, and is "
                 "from %.6g to %.6g in the centroids; has its unit changed?",
                 work->table->names[j],
                 model->scales ? mean * model->scales[j] + model->means[j] : mean, low, high);
    }
    free(squares);
    free(sums);
}

drift measure_drift(const job *work) {
    const km_saved_reach *reach = &work->model.reach;
    spread found = take_spread(work);
    int64_t n = found.rows.n, far = 0;
    double limit = FAR_FACTOR * reach->high;
    for (int64_t i = 0; i < n; i++)
        far += found.distances[i] > limit;
    drift seen = {percentile(&found, 50), reach->known ? (double)far / (double)n : NAN, false};
    if (n >= ROWS_FOR_A_MEDIAN && reach->median > 0 &&
        seen.median > MOST_MEDIAN_FACTOR * reach->median) {
        seen.warned = true;
        limit = MOST_MEDIAN_FACTOR * reach->median;
        job_note(
            work,
            "warning: these rows lie %.1f times as far from the centroids as the fitted rows did, "
            "so the model may not suit them",
            seen.median / reach->median);
    } else if (seen.far_share > MOST_FAR_SHARE) {
        seen.warned = true;
        job_note(
            work,
            "warning: %.0f%% of these rows lie much further from the centroids than the fitted "
            "rows did, so the model may not suit them",
            100 * seen.far_share);
    }
    if (seen.warned && work->model.metric == KM_METRIC_EUCLIDEAN && found.rows.d == work->model.d)
        blame_column(work, &found, limit);
    free_spread(&found);
    return seen;
}
