#include "pipeline/lloyd.h"

#include "pipeline/score.h"
#ifdef KM_HAVE_EXTRAS
#include "pipeline/extras/exchange.h"
#include "pipeline/extras/refill.h"
#include "pipeline/extras/review.h"
#endif

typedef struct loop {
    km_data *data;
    km_model model;
    km_rule *rule;
    int64_t max_iter;
    km_run run;

    /* Where the sums go when they must be changed: joined over ranks, or refilled. The model's own
     * stay as the engine left them, since it may be adding to them from one pass to the next. */
    int64_t *totals;
#ifdef KM_HAVE_EXTRAS
    km_exchange exchange;
    km_descent refills, reviews;
#endif
} loop;

static km_step update_and_converge(loop *lloyd, const int64_t *sums) {
    const km_stages *stages = &lloyd->data->job->stages;
    km_model *model = &lloyd->model;
    if (km_ok(model->ws))
        stages->update(model, sums);
    if (km_ok(model->ws) && model->spherical)
        stages->normalize(model, sums);
    return km_ok(model->ws) ? stages->converge(model, sums, lloyd->rule->stop) : (km_step){0, 0};
}

static int64_t *totals_of(loop *lloyd) {
    if (!lloyd->totals)
        lloyd->totals = km_alloc(lloyd->model.ws, km_sum_bytes(&lloyd->model));
    return lloyd->totals;
}

static const int64_t *sums_over_ranks(loop *lloyd) {
    km_model *model = &lloyd->model;
#ifdef KM_HAVE_EXTRAS
    if (lloyd->data->job->options.ranks > 1) {
        lloyd->exchange.lines = model->k;
        lloyd->exchange.entries = model->layout.entries;
        km_exchange_sums(lloyd->data->job, &lloyd->exchange, model->sums, totals_of(lloyd));
        return lloyd->totals;
    }
#endif
    return model->sums;
}

/* One iteration, or as much of it as comes before a refill. */
static void take_step(loop *lloyd) {
    km_assign(lloyd->data, &lloyd->model);
    if (km_take_step(&lloyd->run, lloyd->rule, update_and_converge(lloyd, sums_over_ranks(lloyd))))
        km_swap_centroids(&lloyd->model);
}

#ifdef KM_HAVE_EXTRAS
/* Completes an iteration that needs a refill, and then has the last word on stopping. */
static void look(loop *lloyd) {
    bool cycles = false;
    if (lloyd->run.needs_refill) {
        if (lloyd->data->job->options.ranks == 1)
            km_copy(lloyd->model.ws, totals_of(lloyd), lloyd->model.sums,
                    km_sum_bytes(&lloyd->model));
        cycles = km_refill(lloyd->data, &lloyd->model, &lloyd->refills, lloyd->totals);
        km_step step = {update_and_converge(lloyd, lloyd->totals).movement, 0};
        km_take_step(&lloyd->run, lloyd->rule, step);
        km_swap_centroids(&lloyd->model);
    }
    if (cycles)
        lloyd->run.converged = true;
    else
        km_review(&lloyd->reviews, lloyd->data, &lloyd->model, lloyd->rule, &lloyd->run);
}
#endif

/* How far an engine may run by itself: a few milliseconds' worth, if anyone watches. */
static int64_t next_look(const loop *lloyd) {
    const km_model *model = &lloyd->model;
    int64_t last = lloyd->max_iter;
#ifdef KM_HAVE_EXTRAS
    last = KM_MIN(last, km_next_review(lloyd->data, lloyd->rule, &lloyd->run));
#endif
    double work = (double)lloyd->data->total * (double)model->d * (double)(model->k + 16);
    double steps = (model->ws->device->shares_host_memory ? 1e7 : 1e12) / work;
    int64_t watched = lloyd->run.iterations + (int64_t)fmin(fmax(steps, 1), 256);
    return km_is_watched(lloyd->data->job) ? KM_MIN(last, watched) : last;
}

static void iterate(loop *lloyd) {
    km_job *job = lloyd->data->job;
    km_model *model = &lloyd->model;
    km_chunk *whole = job->stages.iterate ? km_whole_chunk(lloyd->data) : NULL;
    whole = whole && whole->n <= km_rows_between_looks(lloyd->data, model) ? whole : NULL;
    if (whole)
        km_fill(job->ws, model->sums, 0, km_sum_bytes(model));

    while (km_ok(job->ws) && km_goes_on(&lloyd->run, lloyd->max_iter)) {
        int64_t before = lloyd->run.iterations;
        if (whole && job->stages.iterate(model, whole, lloyd->rule, next_look(lloyd), &lloyd->run))
            job->report->engine_iterations += lloyd->run.iterations - before;
        else
            take_step(lloyd);
#ifdef KM_HAVE_EXTRAS
        look(lloyd);
#endif
        if (job->charged_phase != &job->report->prepare_ms)
            km_report_progress(job, KM_PHASE_LLOYD, lloyd->run.iterations, lloyd->max_iter);
    }
}

static km_outcome run(loop *lloyd, void *centroids, int64_t k, bool spherical) {
    km_data *data = lloyd->data;
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    km_model *model = &lloyd->model;
    *model = km_new_model(data, k);
    model->centroids = centroids;
    model->next = km_alloc(ws, km_centroid_bytes(model));
    model->layout = km_data_layout(data);
    model->sums = km_alloc(ws, km_sum_bytes(model));
    model->spherical = spherical;
    iterate(lloyd);
    km_note_route(data->job, model);
    km_lap(data->job, &data->job->report->loop_ms);

    model->sums = NULL;
    km_assign(data, model);
    km_outcome outcome = {km_measure(data, model), lloyd->run};
    km_copy(ws, centroids, model->centroids, km_centroid_bytes(model));
    km_release(ws, mark);
    km_lap(data->job, &data->job->report->finish_ms);
    return outcome;
}

km_outcome km_lloyd(km_data *data, void *centroids, int64_t k, km_rule *rule) {
    const km_options *options = &data->job->options;
    loop lloyd = {.data = data, .rule = rule, .max_iter = options->max_iter};
    if (!options->max_iter)
        return (km_outcome){.inertia = km_score(data, centroids, k)};
    return run(&lloyd, centroids, k, options->metric == KM_METRIC_COSINE);
}

/* The mean column variance is the unweighted inertia of one cluster, over n * d. */
static double mean_variance(km_data *data) {
    km_job *job = data->job;
    km_mark mark = km_take_mark(job->ws);
    void *mean = km_alloc(job->ws, km_bytes_a_centroid(data));
    km_fill(job->ws, mean, 0, km_bytes_a_centroid(data));

    job->charged_phase = &job->report->prepare_ms;
    data->ignores_weights = true;
    loop lloyd = {.data = data, .rule = &(km_rule){KM_STOP_DISTANCE, 0, false, 0}, .max_iter = 1};
    km_outcome one = run(&lloyd, mean, 1, false);
    data->ignores_weights = false;
    job->charged_phase = NULL;

    km_release(job->ws, mark);
    return km_exact_round(&one.inertia) / ((double)data->total * (double)km_stated_d(data));
}

km_rule km_rule_for(km_data *data) {
    const km_options *options = &data->job->options;
    double limit = options->tol == KM_TOL_AUTO ? 0 : options->tol;
    if (options->stop == KM_STOP_VARIANCE && limit > 0 && options->max_iter)
        limit *= mean_variance(data);
    km_rule rule = {options->stop, limit, options->empty == KM_EMPTY_REFILL, limit};
#ifdef KM_HAVE_EXTRAS
    rule.limit = km_first_limit(data, &rule);
#endif
    return rule;
}
