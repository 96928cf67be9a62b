/* A program that follows the manual of 0.1.0, through every call that it had. */
#include <keymeans.h>
#include <stdio.h>

static int count_steps(const km_progress *progress, void *steps) {
    *(int *)steps += progress->phase == KM_PHASE_LLOYD;
    return 0;
}

int main(void) {
    const double rows[4][2] = {{0, 1}, {4, 2}, {20, 11}, {24, 12}}, weights[] = {3, 1, 5, 5};
    double centroids[2][2] = {{4, 20}}, squared[4], distances[4][2], mean, variance;
    int32_t labels[2][4];
    int64_t seeded[2];
    int steps = 0;

    km_context *context = km_context_create();
    km_points points = km_points_f64(rows[0], 4, 1);
    points.stride = 2;
    points.weights = weights;
    km_options options = km_default_options();
    options.init = KM_INIT_GIVEN;
    options.start = centroids;
    options.stop = KM_STOP_DISTANCE;
    options.progress = count_steps;
    options.progress_data = &steps;
    if (km_options_set_device(&options, "cpu") ||
        km_fit(context, &points, 2, &options, centroids, NULL))
        return 1;
    const km_report *report = km_last_report(context);
    printf("fit %g %g, inertia %g, sizes %d %d, watched %d\n", centroids[0][0], centroids[0][1],
           report->inertia, (int)report->sizes[0], (int)report->sizes[1], steps > 0);

    if (km_predict(context, &points, centroids, 2, NULL, labels[0], squared) ||
        km_distances(context, &points, centroids, 2, NULL, distances) ||
        km_column_moments(context, &points, NULL, &mean, &variance) ||
        km_seed(context, &points, 2, NULL, centroids, seeded))
        return 2;
    printf("row 1: label %d, squared %g, other %g; moments %g %g; seeded %d\n", labels[0][1],
           squared[1], distances[1][1], mean, variance, centroids[0][1] == rows[seeded[1]][0]);

    km_batch columns = km_batch_of(2, 1);
    points.weights = NULL;
    if (km_fit_batch(context, &points, &columns, 2, NULL, centroids, NULL) ||
        km_predict_batch(context, &points, &columns, centroids, 2, NULL, labels[0], NULL))
        return 3;
    printf("batch %g %g\n", km_batch_report(context, 0)->inertia,
           km_batch_report(context, 1)->inertia);

    km_status status = km_fit(context, &points, 5, NULL, distances, NULL);
    printf("%s\n", km_status_string(status));
    km_context_trim(context);
    km_context_destroy(context);
    return 0;
}
