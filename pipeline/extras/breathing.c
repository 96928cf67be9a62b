/* A breath adds centroids where the error is largest, runs Lloyd's loop, removes the least useful
 * ones, and runs it again. Breaths get shallower when they stop paying. A tiny problem then gets a
 * few jolts, which move every centroid at once: breaths miss a minimum that lies just beside. */
#include "pipeline/extras/breathing.h"

#include "core/queries.h"
#include "pipeline/extras/tally.h"

typedef struct lungs {
    km_data *data;
    km_model model; /* its centroids are on the device, with room for a breath */
    void *host;     /* their copy */
    double *scores, *errors;
    bool *marked, *removed;
    int64_t k, breaths;
} lungs;

/* Marks and returns the unmarked centroid with the least score, the lowest on a tie, or -1. */
static int64_t take_least(lungs *l, int64_t count) {
    int64_t least = -1;
    for (int64_t c = 0; c < count; c++)
        if (!l->marked[c] && (least < 0 || l->scores[c] < l->scores[least]))
            least = c;
    if (least >= 0)
        l->marked[least] = true;
    return least;
}

/* Sets centroid `to` of the host's copy to centroid `from`, each coordinate moved at random within
 * `span`. The key's draws are numbered from `first`. */
static void scatter(lungs *l, int64_t from, int64_t to, double span, uint64_t key, int64_t first) {
    const km_model *model = &l->model;
    const void *parent = km_centroid(model, l->host, from);
    void *child = km_centroid(model, l->host, to);
    double limit = model->type == KM_FLOAT32 ? FLT_MAX : KM_MAX_VALUE;
    for (int64_t j = 0; j < model->d; j++) {
        double offset = span * (km_draw(key, first + j) - 0.5);
        double value = km_load_real(model->type, parent, j) + offset;
        km_store(model->type, child, j, fmax(-limit, fmin(value, limit)));
    }
    if (l->data->job->options.metric == KM_METRIC_COSINE)
        km_normalize(model->type, child, model->d, parent);
}

static uint64_t next_key(lungs *l) {
    const km_job *job = l->data->job;
    return km_draw_key(job->options.seed, KM_DRAW_BREATH, job->restart, l->breaths++);
}

static void breathe_in(lungs *l, int64_t depth, double spread) {
    km_model *model = &l->model;
    km_tally(l->data, KM_TALLY_ERROR, NULL, l->k, l->errors);
    km_fetch(model->ws, l->host, model->centroids, km_centroid_bytes(model));
    if (!km_ok(model->ws))
        return;
    for (int64_t c = 0; c < l->k; c++) {
        l->scores[c] = -l->errors[c];
        l->marked[c] = false;
    }

    /* In many columns, the offset's own length would outweigh every row's side of it. */
    if (l->data->sparse)
        spread *= fmin(KM_WIDE_D / (double)model->d, 1);
    uint64_t key = next_key(l);
    for (int64_t added = 0; added < depth; added++)
        scatter(l, take_least(l, l->k), l->k + added, KM_BREATH_OFFSET * spread, key,
                added * model->d);
    model->k = l->k + depth;
    km_copy(model->ws, model->centroids, l->host, km_centroid_bytes(model));
}

/* scores[c] = what the inertia would gain if centroid c went. */
static void find_utilities(lungs *l) {
    km_tally(l->data, KM_TALLY_ERROR, NULL, l->model.k, l->errors);
    km_tally(l->data, KM_TALLY_RIVAL, l->model.centroids, l->model.k, l->scores);
    for (int64_t c = 0; c < l->model.k; c++)
        l->scores[c] -= l->errors[c];
}

static int32_t nearest_other(const lungs *l, int64_t c) {
    km_model on_host = l->model;
    on_host.centroids = l->host;
    km_chunk centroids = {.rows = km_dense_rows(on_host.type, l->host, on_host.d)};
    int32_t labels[2];
    double distances[2];
    km_nearest_few(&on_host, &centroids, &(km_scope){0}, c, 2, labels, distances);
    return labels[labels[0] == c];
}

static void breathe_out(lungs *l, int64_t depth) {
    km_model *model = &l->model;
    find_utilities(l);
    km_fetch(model->ws, l->host, model->centroids, km_centroid_bytes(model));
    if (!km_ok(model->ws))
        return;
    memset(l->marked, 0, (size_t)model->k);
    memset(l->removed, 0, (size_t)model->k);

    /* Two close centroids both look useless, so a removal spares the nearest neighbour. The depth
     * is at most k, which leaves enough to remove. */
    for (int64_t gone = 0; gone < depth; gone++) {
        int64_t c = take_least(l, model->k);
        l->removed[c] = true;
        l->marked[nearest_other(l, c)] = true;
    }
    for (int64_t c = 0, kept = 0; c < model->k; c++)
        if (!l->removed[c])
            memmove(km_centroid(model, l->host, kept++), km_centroid(model, l->host, c),
                    (size_t)km_bytes_a_centroid(l->data));
    model->k = l->k;
    km_copy(model->ws, model->centroids, l->host, km_centroid_bytes(model));
}

static void jolt(lungs *l, const void *best, double spread) {
    km_model *model = &l->model;
    km_fetch(model->ws, l->host, best, km_centroid_bytes(model));
    uint64_t key = next_key(l);
    for (int64_t c = 0; c < l->k && km_ok(model->ws); c++) {
        scatter(l, c, l->k, KM_JOLT * spread / sqrt((double)model->d), key, c * model->d);
        memcpy(km_centroid(model, l->host, c), km_centroid(model, l->host, l->k),
               (size_t)km_bytes_a_centroid(l->data));
    }
    km_copy(model->ws, model->centroids, l->host, km_centroid_bytes(model));
}

static void keep_if_better(const lungs *l, const km_exact *now, void *best, km_exact *least) {
    if (km_exact_compare(now, least) < 0) {
        *least = *now;
        km_copy(l->model.ws, best, l->model.centroids, km_centroid_bytes(&l->model));
    }
}

static double work_of(const km_data *data, int64_t k) {
    return (double)data->total * (double)(k + 16) * (double)(km_stated_d(data) + 8);
}

static bool is_jolted(const km_data *data, int64_t k) {
    return k > 1 && k <= KM_MOST_JOLTED_K && k < data->weights.positive &&
           data->job->options.init != KM_INIT_GIVEN && work_of(data, k) <= KM_MOST_JOLTED_WORK;
}

bool km_may_refine(const km_options *options, const km_points *points, int64_t k) {
    km_data shape = {.points = *points, .total = options->sample ? k : points->n};
    return options->refine != KM_REFINE_AUTO ? options->refine
                                             : work_of(&shape, k) <= KM_MOST_REFINED_WORK;
}

bool km_refines(const km_data *data, int64_t k, bool promising) {
    const km_options *options = &data->job->options;
    if (options->refine != KM_REFINE_AUTO)
        return options->refine;
    return promising && k > 1 && options->init != KM_INIT_GIVEN &&
           work_of(data, k) <= KM_MOST_REFINED_WORK;
}

km_exact km_breathe(km_data *data, void *centroids, int64_t k, km_rule *rule, km_exact inertia) {
    km_job *job = data->job;
    km_workspace *ws = job->ws;
    km_mark mark = km_take_mark(ws);
    int64_t deepest = KM_MIN(KM_MIN(KM_BREATH_DEPTH, k), data->weights.positive - k),
            room = k + deepest;
    lungs l = {.data = data, .model = km_bare_model(data, k), .k = k};
    l.model.centroids = km_alloc(ws, room * km_bytes_a_centroid(data));
    l.host = km_alloc_host(ws, room * km_bytes_a_centroid(data));
    l.scores = km_alloc_host(ws, room * (int64_t)sizeof(double));
    l.errors = km_alloc_host(ws, room * (int64_t)sizeof(double));
    l.marked = km_alloc_host(ws, room);
    l.removed = km_alloc_host(ws, room);
    km_copy(ws, l.model.centroids, centroids, k * km_bytes_a_centroid(data));

    job->charged_phase = &job->report->loop_ms;
    double spread = sqrt(km_exact_round(&inertia) / km_total_weight(data, k));
    for (int64_t depth = deepest; depth > 0 && km_exact_length(&inertia) && km_ok(ws);) {
        breathe_in(&l, depth, spread);
        km_lloyd(data, l.model.centroids, k + depth, rule);
        breathe_out(&l, depth);
        km_exact now = km_lloyd(data, l.model.centroids, k, rule).inertia;

        depth -= !(km_exact_round(&now) < km_exact_round(&inertia) * (1 - KM_LEAST_GAIN));
        keep_if_better(&l, &now, centroids, &inertia);
        km_report_progress(job, KM_PHASE_REFINE, deepest - depth, deepest);
    }
    for (int left = is_jolted(data, k) ? KM_JOLTS : 0; left && km_ok(ws); left--) {
        jolt(&l, centroids, spread);
        km_exact now = km_lloyd(data, l.model.centroids, k, rule).inertia;
        keep_if_better(&l, &now, centroids, &inertia);
    }
    job->charged_phase = NULL;
    km_release(ws, mark);
    return inertia;
}
