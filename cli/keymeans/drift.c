#include "cli/keymeans/drift.h"

#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/sample.h"

enum { SAMPLE_ROWS = 10000, ROWS_FOR_A_MEDIAN = 20 };

/* A row is far beyond so many times the fitted rows' 99th percentile. */
static const double FAR_FACTOR = 1.5, MOST_FAR_SHARE = 0.05, MOST_MEDIAN_FACTOR = 2;

/* At most 1% of rows like the fitted ones are far, so a small batch holds one now and then. */
static const double FAR_CHANCE = 0.01, MOST_FALSE_ALARMS = 0.02;

static const double SHRUNK_FACTOR = 10;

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

/* Whether chance often gives that many far rows among n, by the binomial distribution. */
static bool may_be_chance(int64_t far, int64_t n) {
    double exactly = pow(1 - FAR_CHANCE, (double)n), fewer = 0;
    for (int64_t i = 0; i < far; i++) {
        fewer += exactly;
        exactly *= (double)(n - i) / (double)(i + 1) * FAR_CHANCE / (1 - FAR_CHANCE);
    }
    return 1 - fewer > MOST_FALSE_ALARMS;
}

typedef struct range {
    double low, high;
} range;

static range widened(range so_far, double value) {
    return (range){fmin(so_far.low, value), fmax(so_far.high, value)};
}

static range range_of_centres(const km_saved_model *model, int64_t j) {
    range found = {INFINITY, -INFINITY};
    for (int64_t c = 0; c < model->k; c++)
        found = widened(found, km_saved_centre(model, c, j));
    return found;
}

static double in_own_units(const km_saved_model *model, int64_t j, double value) {
    return model->scales ? value * model->scales[j] + model->means[j] : value;
}

/* A column in a larger unit only falls to near 0, which among many columns is not far. One that is
 * constant, as a flag is in a part of the rows, says nothing. */
static bool warn_of_shrunk_column(const job *work, const sample *rows) {
    for (int64_t j = 0; j < rows->d; j++) {
        range centres = range_of_centres(&work->model, j), now = {INFINITY, -INFINITY};
        for (int64_t i = 0; i < rows->n; i++)
            now = widened(now, in_own_units(&work->model, j, rows->values[i * rows->d + j]));
        if (now.low < now.high &&
            SHRUNK_FACTOR * fmax(-now.low, now.high) < fmax(centres.low, -centres.high)) {
            job_note(work,
                     "warning: \"%.100s\" is from %.3g to %.3g in these rows, and from %.6g to "
                     "%.6g in the centroids; has its unit changed?",
                     work->table->names[j], now.low, now.high, centres.low, centres.high);
            return true;
        }
    }
    return false;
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
        range centres = range_of_centres(model, j);
        job_note(work,
                 "warning: most of that is \"%.100s\", which averages %.6g in the far rows, and is "
                 "from %.6g to %.6g in the centroids; has its unit changed?",
                 work->table->names[j], in_own_units(model, j, sums[j] / count), centres.low,
                 centres.high);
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
    } else if (seen.far_share > MOST_FAR_SHARE && !may_be_chance(far, n)) {
        seen.warned = true;
        job_note(
            work,
            "warning: %.0f%% of these rows lie much further from the centroids than the fitted "
            "rows did, so the model may not suit them",
            100 * seen.far_share);
    }
    bool has_units = work->model.metric == KM_METRIC_EUCLIDEAN && found.rows.d == work->model.d &&
                     !km_is_image(work->table->format);
    if (has_units && seen.warned)
        blame_column(work, &found, limit);
    else if (has_units && reach->known && n >= ROWS_FOR_A_MEDIAN)
        seen.warned = warn_of_shrunk_column(work, &found.rows);
    free_spread(&found);
    return seen;
}
