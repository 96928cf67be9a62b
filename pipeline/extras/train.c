#include "pipeline/extras/train.h"

#include "pipeline/check.h"
#include "pipeline/extras/balance/balance.h"
#include "pipeline/extras/breathing.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/grow/run.h"
#include "pipeline/extras/kmeanspp.h"
#include "pipeline/extras/optimum.h"
#include "pipeline/extras/scalable.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/sparse/surplus.h"
#include "pipeline/extras/subset.h"
#include "pipeline/score.h"

km_demand km_training_demand(const km_job *job, int64_t k) {
    int64_t candidates = job->options.init == KM_INIT_SCALABLE ? km_scalable_candidates(k) : 0;
    /* Candidates are only scored, which takes no sums: about a third of a model. */
    return (km_demand){.centroids = KM_MAX(k + KM_BREATH_DEPTH, candidates / 3),
                       .other_rows = candidates + job->options.sample,
                       .choice_bytes = km_choice_bytes(&job->options),
                       .trained_k = k};
}

/* A given start and a breath may put something in any column. */
km_demand km_fit_demand(const km_job *job, const km_request *request) {
    km_demand demand = km_training_demand(job, request->k);
    demand.drops_columns = job->options.init != KM_INIT_GIVEN &&
                           !km_may_refine(&job->options, &request->points, request->k);
    return demand;
}

bool km_has_enough_points(km_data *data, int64_t k) {
    if (data->weights.positive < k)
        km_fail(data->job->ws, KM_ERROR_TOO_FEW, "k is %lld, but there are only %lld points%s",
                (long long)k, (long long)data->weights.positive,
                data->weights.positive < data->total ? " of positive weight" : "");
    return km_ok(data->job->ws);
}

void km_choose_start(km_data *data, int64_t k, void *centroids, int64_t *rows) {
    km_job *job = data->job;
    const km_options *options = &job->options;
    if (options->init == KM_INIT_KMEANSPP)
        km_kmeanspp(data, k, rows);
    uint64_t key = km_draw_key(options->seed, KM_DRAW_START, job->restart, 0);
    if (options->init == KM_INIT_RANDOM)
        km_select_rows(data, &(km_ranking){KM_BY_WEIGHTED_DRAW, key, 0}, k, rows);
    if (options->init == KM_INIT_SCALABLE)
        km_scalable(data, k, rows);
    if (options->init == KM_INIT_GIVEN)
        km_take_centroids(data, options->start, k, options->metric == KM_METRIC_COSINE, centroids);
    else if (km_ok(job->ws))
        km_rows_to_device(data, rows, k, centroids);
    km_lap(job, &job->report->seed_ms);
}

void km_start_training(km_data *data, int64_t k, void *centroids, int64_t *rows) {
    if (!km_try_surplus(data, k, centroids))
        km_choose_start(data, k, centroids, rows);
}

/* Returns true when the data's labels and `inertia` are those of `best` already. */
static bool run_restarts(km_data *data, int64_t k, void *best, km_exact *inertia) {
    km_job *job = data->job;
    km_workspace *ws = job->ws;
    if (!data->sparse && km_try_optimum(data, k, best))
        return false;
    int64_t bytes = k * km_bytes_a_centroid(data);
    void *centroids = job->options.n_init > 1 ? km_alloc(ws, bytes) : best;
    int64_t *rows = km_alloc_host(ws, k * (int64_t)sizeof(int64_t));
    const km_rule first_rule = km_rule_for(data);
    km_exact least_unrefined;

    bool scored = false;
    for (job->restart = 0; job->restart < job->options.n_init && km_ok(ws); job->restart++) {
        km_rule rule = first_rule;
        km_outcome outcome = km_try_growing(data, centroids, k);
        bool grew = outcome.run.iterations;
        if (!grew) {
            km_start_training(data, k, centroids, rows);
            outcome = km_lloyd(data, centroids, k, &rule);
        }
        bool leads = job->restart == 0 || km_exact_compare(&outcome.inertia, &least_unrefined) < 0;
        bool refines = km_refines(data, k, leads && outcome.run.converged && !grew);
        if (leads)
            least_unrefined = outcome.inertia;
        if (refines)
            outcome.inertia = km_breathe(data, centroids, k, &rule, outcome.inertia);
        bool wins = job->restart == 0 || km_exact_compare(&outcome.inertia, inertia) < 0;
        scored = wins && !refines;
        if (wins) {
            km_copy(ws, best, centroids, bytes);
            *inertia = outcome.inertia;
            job->report->iterations = outcome.run.iterations;
            job->report->converged = outcome.run.converged;
            job->report->refined = refines;
            job->report->algorithm = grew ? KM_ALGORITHM_GROW : KM_ALGORITHM_LLOYD;
        }
    }
    return scored;
}

static km_exact train_freely(km_data *data, int64_t k, void *best) {
    km_exact inertia = {{0}};
    km_job *job = data->job, alone = km_job_alone(job);
    if (job->options.sample && job->options.sample < data->total) {
        /* Every rank gets the whole sample, and trains on it alone to the same bits. */
        km_mark mark = km_take_mark(job->ws);
        int64_t *rows = km_alloc_host(job->ws, job->options.sample * (int64_t)sizeof(int64_t));
        km_ranking by_draw = {KM_BY_DRAW, km_draw_key(job->options.seed, KM_DRAW_SAMPLE, 0, 0), 0};
        int64_t count = km_select_rows(data, &by_draw, job->options.sample, rows);
        km_data sample;
        if (km_open_subset(&sample, &alone, data, rows, count, NULL, km_training_demand(job, k)))
            run_restarts(&sample, k, best, &inertia);
        km_release(job->ws, mark);
        return km_needs_labels(&job->options) ? km_score(data, best, k) : inertia;
    }
    bool scored = run_restarts(data, k, best, &inertia);
    return scored || !km_needs_labels(&job->options) ? inertia : km_score(data, best, k);
}

km_exact km_train(km_data *data, int64_t k, void *best) {
    if (!km_cap_is_possible(data, k))
        return (km_exact){{0}};
    return km_balance(data, k, best, train_freely(data, k, best));
}

void km_task_fit_too_few(km_job *job, const km_request *request) {
    km_data data;
    if (!km_data_open(&data, job, &request->points, km_training_demand(job, request->k)))
        return;
    int64_t k = request->k, fitted = KM_MIN(data.weights.positive, k);
    int64_t bytes = km_bytes_a_centroid(&data);
    char *best = km_alloc(job->ws, k * bytes);
    km_fill(job->ws, best, 0, k * bytes);
    if (fitted && km_ok(job->ws))
        train_freely(&data, fitted, best);
    for (int64_t c = fitted; fitted && c < k && km_ok(job->ws); c++)
        km_copy(job->ws, best + c * bytes, best + (fitted - 1) * bytes, bytes);
    if (job->options.centroids_only)
        job->report->inertia = NAN;
    else
        km_report_clusters(&data, request, km_score(&data, best, k));
    km_copy(job->ws, request->centroids, best, k * bytes);
    job->report->status = KM_ERROR_TOO_FEW;
}
