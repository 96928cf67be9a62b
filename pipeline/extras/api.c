/* The C API's calls other than fit and predict. */
#include "pipeline/call.h"
#include "pipeline/extras/tasks.h"

km_status km_nearest_m(km_context *context, const km_points *points, const void *centroids,
                       int64_t k, int64_t m, const km_options *options, int32_t *labels,
                       double *squared_distances) {
    km_request request = {.k = k,
                          .m = m,
                          .given = centroids,
                          .labels = labels,
                          .squared_distances = squared_distances};
    return km_run_call(context, &(km_call){km_task_nearest,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids},
                                           .has_m = true});
}

km_status km_distances(km_context *context, const km_points *points, const void *centroids,
                       int64_t k, const km_options *options, void *distances) {
    km_request request = {.k = k, .given = centroids, .distances = distances};
    return km_run_call(context, &(km_call){km_task_distances,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids", "distances"},
                                           {centroids, distances}});
}

km_status km_seed(km_context *context, const km_points *points, int64_t k,
                  const km_options *options, void *centroids, int64_t *rows) {
    km_request request = {.k = k, .centroids = centroids, .rows = rows};
    return km_run_call(context, &(km_call){km_task_seed,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids},
                                           .trains = true});
}

km_status km_column_moments(km_context *context, const km_points *points, const km_options *options,
                            double *means, double *variances) {
    km_request request = {.k = 1, .means = means, .variances = variances};
    return km_run_call(context, &(km_call){km_task_moments,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"means", "variances"},
                                           {means, variances},
                                           .on_host = true});
}

km_status km_partial_fit(km_context *context, const km_points *piece, int64_t k,
                         const km_options *options, km_minibatch *state, void *centroids,
                         int32_t *labels) {
    km_request request = {.k = k, .centroids = centroids, .labels = labels, .minibatch = state};
    return km_run_call(context, &(km_call){km_task_partial_fit,
                                           piece,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids}});
}

km_status km_fit_minibatch(km_context *context, const km_points *points, int64_t k,
                           const km_options *options, km_minibatch *state, void *centroids,
                           int32_t *labels) {
    km_request request = {.k = k, .centroids = centroids, .labels = labels, .minibatch = state};
    return km_run_call(context, &(km_call){km_task_fit_minibatch,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids},
                                           .trains = true});
}

/* Each split pays a GPU's fixed costs, so the device is chosen for a typical one. It takes
 * n log2(k) / k rows to two centroids, which is counted here in passes of all n over all k. */
static double passes_of_a_split(int64_t k, double passes) {
    double clusters = fmax((double)k, 2);
    return passes * log2(clusters) / (clusters - 1) * (2 + 16) / (clusters + 16);
}

km_status km_fit_tree(km_context *context, const km_points *points, int64_t k,
                      const km_options *options, const km_tree *tree, void *centroids,
                      int32_t *labels) {
    km_request request = {.k = k, .centroids = centroids, .labels = labels, .tree = tree};
    return km_run_call(context, &(km_call){km_task_fit_tree,
                                           points,
                                           NULL,
                                           options,
                                           request,
                                           .needs = {"centroids"},
                                           {centroids},
                                           .passes = passes_of_a_split(k, 20)});
}

km_status km_predict_tree(km_context *context, const km_points *points, const km_tree *tree,
                          int64_t k, const km_options *options, int32_t *labels,
                          double *squared_distances) {
    km_request request = {
        .k = k, .labels = labels, .squared_distances = squared_distances, .tree = tree};
    return km_run_call(context, &(km_call){km_task_predict_tree, points, NULL, options, request,
                                           .passes = passes_of_a_split(k, 1)});
}
