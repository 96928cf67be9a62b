/* Standardising, and the advice to do so. */
#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/job.h"
#include "cli/keymeans/sample.h"

enum { VARIANCE_ROWS = 10000 };

static const double DOMINANT_SHARE = 0.9;

void job_scale(job *work) {
    work->points.center = work->model.means;
    work->points.scale = work->model.scales;
}

static bool standardize(job *work) {
    km_saved_model *model = &work->model;
    model->means = allocate(model->d, sizeof *model->means);
    model->scales = allocate(model->d, sizeof *model->scales);
    if (!job_check(work, km_column_moments(work->context, &work->points, &work->options,
                                           model->means, model->scales)))
        return false;
    for (int64_t j = 0; j < model->d; j++)
        model->scales[j] = model->scales[j] > 0 ? sqrt(model->scales[j]) : 1;
    job_scale(work);
    return true;
}

/* A sample is enough for advice, and spares a pass over a large file. */
static void warn_of_dominant_column(const job *work) {
    sample rows = take_sample(work, VARIANCE_ROWS);
    double total = 0, largest = 0;
    int64_t dominant = 0;
    double *means = sample_means(&rows), *squares = allocate(rows.d, sizeof *squares);
    for (int64_t i = 0; i < rows.n; i++)
        for (int64_t j = 0; j < rows.d; j++) {
            double offset = rows.values[i * rows.d + j] - means[j];
            squares[j] += offset * offset;
        }
    for (int64_t j = 0; j < rows.d; j++) {
        total += squares[j];
        if (squares[j] > largest) {
            largest = squares[j];
            dominant = j;
        }
    }
    if (largest > DOMINANT_SHARE * total)
        job_note(work,
                 "warning: \"%.100s\" holds %.0f%% of the variance, so it all but decides the "
                 "clusters; --standardize gives every column the same say",
                 work->table->names[dominant], floor(100 * (largest / total)));
    free(means);
    free(squares);
    free_sample(&rows);
}

bool job_prepare(job *work) {
    const km_table *table = work->table;
    work->model = (km_saved_model){.d = table->d,
                                   .type = km_centroid_type(table->type),
                                   .metric = work->options.metric,
                                   .names = table->names,
                                   .named = table->named,
                                   .width = table->width};
    if (work->given->standardize)
        return standardize(work);
    if (table->d > 1 && !km_is_image(table->format) && work->options.metric == KM_METRIC_EUCLIDEAN)
        warn_of_dominant_column(work);
    return true;
}
