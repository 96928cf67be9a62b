#include "pipeline/tasks.h"

#include "pipeline/check.h"
#include "pipeline/lloyd.h"
#include "pipeline/open.h"
#include "pipeline/score.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/sparse/narrow.h"
#include "pipeline/extras/train.h"
#endif

void km_report_clusters(km_data *data, const km_request *request, km_exact inertia) {
    km_job *job = data->job;
    km_count_rows(data, request->k, request->sizes);
    job->report->inertia = km_exact_round(&inertia);
    job->report->sizes = request->sizes;
    for (int64_t c = 0; c < request->k; c++)
        job->report->clusters_used += request->sizes[c] > 0;
    km_lap(job, &job->report->finish_ms);
    km_export_column(data, KM_LABELS, request->labels);
    km_export_column(data, KM_NEAREST, request->squared_distances);
}

#ifdef KM_HAVE_EXTRAS
void km_task_fit(km_job *job, const km_request *request) {
    km_data data;
    if (!km_data_open(&data, job, &request->points, km_fit_demand(job, request)) ||
        !km_has_enough_points(&data, request->k))
        return;
    void *best = km_alloc(job->ws, request->k * km_bytes_a_centroid(&data));
    km_exact inertia = km_train(&data, request->k, best);
    if (job->options.centroids_only)
        job->report->inertia = NAN;
    else
        km_report_clusters(&data, request, inertia);
    km_export_centroids(&data, request->centroids, best, request->k);
}
#else
/* One run from a given start, which is all that the lab needs. */
void km_task_fit(km_job *job, const km_request *request) {
    km_data data;
    km_request from_start = *request;
    from_start.given = job->options.start;
    void *centroids = km_open_with_centroids(&data, job, &from_start);
    if (!centroids)
        return;
    km_rule rule = km_rule_for(&data);
    km_lap(job, &job->report->seed_ms);
    km_outcome outcome = km_lloyd(&data, centroids, request->k, &rule);
    job->report->iterations = outcome.run.iterations;
    job->report->converged = outcome.run.converged;
    km_report_clusters(&data, request, outcome.inertia);
    km_copy(job->ws, request->centroids, centroids, request->k * km_bytes_a_centroid(&data));
}
#endif

void *km_open_with_centroids(km_data *data, km_job *job, const km_request *request) {
    if (!km_data_open(data, job, &request->points, (km_demand){.centroids = request->k}))
        return NULL;
    void *centroids = km_alloc(job->ws, request->k * km_bytes_a_centroid(data));
    km_take_centroids(data, request->given, request->k, false, centroids);
    return km_ok(job->ws) ? centroids : NULL;
}

void km_task_predict(km_job *job, const km_request *request) {
    km_data data;
    void *centroids = km_open_with_centroids(&data, job, request);
    if (centroids)
        km_report_clusters(&data, request, km_score(&data, centroids, request->k));
}

bool km_run_task(km_task_fn task, km_job *job, const km_request *request) {
    task(job, request);
    km_lap(job, &job->report->download_ms);
    job->ws->device->wait(job->ws, 0);
    km_release(job->ws, NULL);
    job->report->device_bytes = job->ws->peak;
    return km_agree(job);
}
