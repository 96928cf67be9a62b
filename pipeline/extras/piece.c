#include "pipeline/extras/piece.h"

#include "core/distance.h"
#include "core/extras/rules.h"
#include "core/team.h"
#include "pipeline/extras/exchange.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/tally.h"
#include "pipeline/score.h"

enum { BLOCK_VALUES = 1 << 14 }; /* that a thread blends at a time */

km_learner km_new_learner(const km_data *data, int64_t k, km_minibatch state) {
    km_workspace *ws = data->job->ws;
    int64_t bytes = k * km_bytes_a_centroid(data), weight_bytes = k * (int64_t)sizeof(double);
    km_learner learner = {state, k, .centroids = km_alloc(ws, bytes), .means = km_alloc(ws, bytes),
                          .gains = km_alloc_host(ws, weight_bytes)};
    bool shared = ws->device->shares_host_memory;
    learner.on_host = shared ? learner.centroids : km_alloc_host(ws, bytes);
    learner.means_on_host = shared ? learner.means : km_alloc_host(ws, bytes);
    learner.state.weights = km_alloc_host(ws, weight_bytes);
    if (state.steps && km_ok(ws))
        memcpy(learner.state.weights, state.weights, (size_t)weight_bytes);
    return learner;
}

void km_fetch_centroids(km_learner *learner, const km_data *data) {
    km_fetch(data->job->ws, learner->on_host, learner->centroids,
             learner->k * km_bytes_a_centroid(data));
}

/* The branches of the caller give each type a loop of its own. */
static inline void blend_as(km_type type, const void *old, void *mean, double share, int64_t d) {
    for (int64_t j = 0; j < d; j++) {
        double from = km_load_real(type, old, j);
        km_store(type, mean, j, from + km_product(share, km_load_real(type, mean, j) - from));
    }
}

typedef struct blending {
    const km_learner *learner;
    const km_model *model;
    int64_t block; /* clusters */
} blending;

/* Turns the means into the next centroids. That of a cluster with no gain is its centroid. */
static void blend_block(void *state, int64_t block, int member) {
    const blending *all = state;
    const km_learner *learner = all->learner;
    const km_model *model = all->model;
    (void)member;
    for (int64_t c = block * all->block; c < KM_MIN((block + 1) * all->block, model->k); c++) {
        double gain = learner->gains[c], *weight = &learner->state.weights[c];
        if (gain == 0)
            continue;
        *weight += gain;
        const void *old = km_centroid(model, learner->on_host, c);
        void *mean = km_centroid(model, learner->means_on_host, c);
        if (gain < *weight && model->type == KM_FLOAT32)
            blend_as(KM_FLOAT32, old, mean, gain / *weight, model->d);
        else if (gain < *weight)
            blend_as(KM_FLOAT64, old, mean, gain / *weight, model->d);
        if (model->spherical)
            km_normalize(model->type, mean, model->d, old);
    }
}

static void blend(km_learner *learner, km_model *model) {
    km_workspace *ws = model->ws;
    blending all = {learner, model, km_ceil_div(BLOCK_VALUES, model->d)};
    km_fetch(ws, learner->means_on_host, learner->means, km_centroid_bytes(model));
    if (km_ok(ws))
        km_team_run(ws->threads, km_ceil_div(model->k, all.block), blend_block, &all);
    km_copy(ws, learner->means, learner->means_on_host, km_centroid_bytes(model));
}

static void swap(void **one, void **other) {
    void *held = *one;
    *one = *other;
    *other = held;
}

static inline void add_share_as(km_type type, const void *centroid, double share, double *sum,
                                int64_t d) {
    for (int64_t j = 0; j < d; j++)
        sum[j] += km_product(share, km_load_real(type, centroid, j));
}

/* The share of the piece's variance that lies between the centroids, in whole tenths and at least
 * one. So the last bits of the inertia, in which sparse rows differ from dense, do not matter. */
static double explained_share(const km_learner *learner, const km_model *model, km_lesson lesson) {
    double *mean = km_alloc_host(model->ws, model->d * (int64_t)sizeof *mean), between = 0;
    void *middle = km_alloc_host(model->ws, model->d * km_type_bytes(model->type));
    if (!mean || !middle)
        return 1;
    for (int64_t c = 0; c < model->k; c++) {
        const void *centroid = km_centroid(model, learner->on_host, c);
        double share = learner->gains[c] / lesson.weight;
        if (model->type == KM_FLOAT32)
            add_share_as(KM_FLOAT32, centroid, share, mean, model->d);
        else
            add_share_as(KM_FLOAT64, centroid, share, mean, model->d);
    }
    for (int64_t j = 0; j < model->d; j++)
        km_store(model->type, middle, j, mean[j]);
    km_rows centroids = km_dense_rows(model->type, learner->on_host, model->d);
    for (int64_t c = 0; c < model->k; c++)
        between += km_product(learner->gains[c],
                              km_distance_to(km_point_at(&centroids, c), middle, model->d));
    return fmax(round(10 * (between / (between + lesson.inertia))), 1) / 10;
}

/* In many columns a row is mostly its own noise, and as a centroid it would win no other row. So
 * each of `drawn` keeps only some of its way from its centroid, whose cluster it then splits. */
static void draw_in(const km_learner *learner, km_data *piece, km_lesson lesson,
                    const int64_t *rows, int64_t count, void *drawn) {
    km_model model = km_bare_model(piece, learner->k);
    const int32_t *labels = km_gather_column(piece, KM_LABELS, rows, count);
    double kept = explained_share(learner, &model, lesson);
    for (int64_t i = 0; labels && kept < 1 && i < count; i++)
        blend_as(model.type, km_centroid(&model, learner->on_host, labels[i]),
                 km_centroid(&model, drawn, i), kept, model.d);
}

/* Moves the clusters that have gathered too little weight onto random rows of the piece. */
static void restart_starved(km_learner *learner, km_data *piece, km_lesson lesson) {
    km_workspace *ws = piece->job->ws;
    double *weights = learner->state.weights, heaviest = 0;
    for (int64_t c = 0; c < learner->k; c++)
        heaviest = fmax(heaviest, weights[c]);
    double bar = learner->state.starved * heaviest;
    int64_t count = 0;
    for (int64_t c = 0; c < learner->k; c++)
        count += weights[c] < bar && count < km_ceil_div(piece->weights.positive, 2);
    if (count == 0)
        return;

    /* With a share of 0, every row wins but those that lie on their centroid. */
    uint64_t key = km_draw_key(piece->job->options.seed, KM_DRAW_PIECE, 0, learner->state.steps);
    int64_t *rows = km_alloc_host(ws, count * (int64_t)sizeof *rows);
    count = km_select_rows(piece, &(km_ranking){KM_BY_WINNING_DRAW, key, 0}, count, rows);
    void *drawn = km_rows_to_host(piece, rows, count);
    if (drawn && count && km_stated_d(piece) > KM_WIDE_D &&
        piece->job->options.metric == KM_METRIC_EUCLIDEAN)
        draw_in(learner, piece, lesson, rows, count, drawn);
    km_model model = km_bare_model(piece, learner->k);
    for (int64_t c = 0, i = 0; i < count && km_ok(ws); c++) {
        if (weights[c] < bar) {
            memcpy(km_centroid(&model, learner->on_host, c), km_centroid(&model, drawn, i++),
                   (size_t)km_bytes_a_centroid(piece));
            weights[c] = bar;
        }
    }
    km_copy(ws, learner->centroids, learner->on_host, km_centroid_bytes(&model));
}

km_lesson km_learn_piece(km_learner *learner, km_data *piece, const km_rule *rule) {
    km_job *job = piece->job;
    km_workspace *ws = job->ws;
    km_mark mark = km_take_mark(ws);
    for (int64_t c = 0; c < piece->chunk_count; c++)
        piece->chunks[c].keeps_cache = false; /* a single pass does not repay one */
    km_model model = km_new_model(piece, learner->k);
    model.centroids = learner->centroids;
    model.next = learner->means;
    model.layout = km_data_layout(piece);
    model.sums = km_alloc(ws, km_sum_bytes(&model));
    model.spherical = job->options.metric == KM_METRIC_COSINE;

    km_assign(piece, &model);
    km_exact inertia = km_measure(piece, &model);
    km_lesson lesson = {.inertia = km_exact_round(&inertia)};
    km_tally(piece, KM_TALLY_WEIGHT, NULL, model.k, learner->gains);
    const int64_t *sums = km_sums_over_ranks(job, &model);
    if (km_ok(ws))
        job->stages.update(&model, sums);
    blend(learner, &model);
    if (rule && km_ok(ws))
        lesson.movement = job->stages.converge(&model, sums, rule->stop).movement;
    for (int64_t c = 0; c < model.k; c++)
        lesson.weight += learner->gains[c];
    swap(&learner->centroids, &learner->means);
    swap(&learner->on_host, &learner->means_on_host);
    km_note_route(job, &model);
    km_release(ws, mark);

    int64_t looks = km_looks_so_far(learner);
    learner->state.rows += piece->weights.positive;
    if (km_looks_so_far(learner) > looks && km_ok(ws))
        restart_starved(learner, piece, lesson);
    learner->state.steps++;
    km_release(ws, mark);
    return lesson;
}
