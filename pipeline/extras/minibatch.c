/* The tasks of mini-batch k-means: the start, the pieces of a whole fit, and when that stops. */
#include "pipeline/extras/tasks.h"

#include "pipeline/check.h"
#include "pipeline/extras/piece.h"
#include "pipeline/extras/select.h"
#include "pipeline/extras/sparse/narrow.h"
#include "pipeline/extras/subset.h"
#include "pipeline/extras/train.h"
#include "pipeline/options.h"
#include "pipeline/score.h"

enum { LEAST_PIECE_ROWS = 1024, PIECE_ROWS_A_CLUSTER = 8, START_PIECES = 3 };

/* In the first pass, step s of t counts about (s / t)^FADING. The smoothed error looks back over
 * about 1 / SMOOTHING of the steps. Both were chosen on SIFT vectors with k = 1,024. */
enum { FADING = 4, SMOOTHING = 6 };

#define MOST_HELD_WEIGHT 1e100 /* far from overflow, and from what any stream adds up to */

/* The caller's state, checked, with its defaults filled in. */
static km_minibatch read_state(km_job *job, const km_request *request, bool afresh) {
    km_workspace *ws = job->ws;
    km_minibatch state = km_minibatch_of(NULL);
    km_read_struct(ws, "state", request->minibatch, offsetof(km_minibatch, patience) + 8, &state,
                   sizeof state);
    state.steps = afresh ? 0 : state.steps;
    state.rows = state.steps ? state.rows : 0;
    km_require_pointer(ws, "the state's weights", state.weights);
    km_require_range(ws, "steps", state.steps, 0, INT64_C(1) << 53);
    km_require_range(ws, "rows", state.rows, 0, INT64_C(1) << 53);
    km_require_real(ws, "starved", state.starved, 0, 1);
    km_require_range(ws, "piece_rows", state.piece_rows, 0, INT64_MAX);
    km_require_range(ws, "patience", state.patience, 0, INT64_MAX);
    if (state.start_rows)
        km_require_range(ws, "start_rows", state.start_rows, request->k, INT64_MAX);
    for (int64_t c = 0; state.steps && c < request->k && km_ok(ws); c++)
        if (!(state.weights[c] >= 0 && state.weights[c] <= MOST_HELD_WEIGHT))
            km_fail(ws, KM_ERROR_ARGUMENT, "centroid %lld has the weight %g, not one from 0 to %g",
                    (long long)c, state.weights[c], MOST_HELD_WEIGHT);

    state.piece_rows = KM_MIN(state.piece_rows, KM_MAX_CHUNK_ROWS);
    int64_t piece_rows = state.piece_rows ? state.piece_rows : LEAST_PIECE_ROWS;
    if (!state.start_rows)
        state.start_rows = START_PIECES * KM_MAX(piece_rows, request->k);
    if (!state.piece_rows)
        state.piece_rows = KM_MAX(LEAST_PIECE_ROWS, PIECE_ROWS_A_CLUSTER * request->k);
    return state;
}

static void check_options(km_job *job, bool starts) {
    const km_options *options = &job->options;
    if (options->max_size || options->balance > 0)
        km_fail(job->ws, KM_ERROR_ARGUMENT, "mini-batches take neither max_size nor balance");
    if (starts && options->init == KM_INIT_GIVEN)
        km_require_pointer(job->ws, "the options' start", options->start);
}

static void take_best_start(km_data *data, int64_t k, void *best) {
    km_job *job = data->job;
    int64_t bytes = k * km_bytes_a_centroid(data);
    void *centroids = job->options.n_init > 1 ? km_alloc(job->ws, bytes) : best;
    int64_t *rows = km_alloc_host(job->ws, k * (int64_t)sizeof *rows);
    km_exact least;
    for (job->restart = 0; job->restart < job->options.n_init && km_ok(job->ws); job->restart++) {
        km_start_training(data, k, centroids, rows);
        if (centroids == best)
            break;
        km_exact inertia = km_score(data, centroids, k);
        if (job->restart == 0 || km_exact_compare(&inertia, &least) < 0) {
            least = inertia;
            km_copy(job->ws, best, centroids, bytes);
        }
    }
}

static void choose_start(km_data *data, km_learner *learner) {
    km_job *job = data->job, alone = km_job_alone(job);
    km_mark mark = km_take_mark(job->ws);
    int64_t k = learner->k, wanted = learner->state.start_rows;
    bool given = job->options.init == KM_INIT_GIVEN;
    if (!given && !km_has_enough_points(data, k))
        return;
    if (given || wanted >= data->total) {
        take_best_start(data, k, learner->centroids);
    } else {
        int64_t *rows = km_alloc_host(job->ws, wanted * (int64_t)sizeof *rows);
        km_ranking by_draw = {KM_BY_DRAW, km_draw_key(job->options.seed, KM_DRAW_SAMPLE, 0, 0), 0};
        int64_t count = km_select_rows(data, &by_draw, wanted, rows);
        km_data sample;
        if (km_open_subset(&sample, &alone, data, rows, count, NULL, km_training_demand(job, k)))
            take_best_start(&sample, k, learner->centroids);
    }
    km_release(job->ws, mark);
    job->restart = 0;
    job->options.n_init = 1; /* as progress counts them from here on */
}

/* Opens the points, and has the learner stand where the caller's state does. */
static bool begin(km_job *job, const km_request *request, bool whole_fit, km_data *data,
                  km_learner *learner) {
    km_minibatch state = read_state(job, request, whole_fit);
    check_options(job, state.steps == 0);
    km_demand demand = km_training_demand(job, request->k);
    demand.other_rows += KM_MIN(
        KM_MAX(state.steps ? 0 : state.start_rows, whole_fit ? state.piece_rows : 0), KM_MAX_N);
    demand.drops_columns = !state.steps && job->options.init != KM_INIT_GIVEN;
    if (!km_data_open(data, job, &request->points, demand))
        return false;
    *learner = km_new_learner(data, request->k, state);
    if (state.steps)
        km_take_centroids(data, request->centroids, request->k, false, learner->centroids);
    else
        choose_start(data, learner);
    km_fetch_centroids(learner, data);
    km_lap(job, &job->report->seed_ms);
    return km_ok(job->ws);
}

/* The caller's state changes only once every rank has come this far. */
static void finish(km_data *data, const km_learner *learner, const km_request *request) {
    km_job *job = data->job;
    km_lap(job, &job->report->loop_ms);
    job->report->inertia = NAN;
    if (!job->options.centroids_only)
        km_report_clusters(data, request, km_score(data, learner->centroids, learner->k));
    if (!km_agree(job))
        return;
    km_export_centroids(data, request->centroids, learner->centroids, learner->k);
    km_minibatch *state = request->minibatch;
    memcpy(state->weights, learner->state.weights, (size_t)learner->k * sizeof(double));
    state->steps = learner->state.steps;
    state->rows = learner->state.rows;
}

void km_task_partial_fit(km_job *job, const km_request *request) {
    km_data piece;
    km_learner learner;
    if (!begin(job, request, false, &piece, &learner))
        return;
    km_learn_piece(&learner, &piece, NULL);
    finish(&piece, &learner, request);
}

/* A row from each of `count` even stretches of the n, so that a piece covers the whole table. In
 * one pass, a stretch gives its rows in turn. Each pass puts the stretches elsewhere. */
static void draw_piece(uint64_t seed, int64_t step, int64_t n, int64_t count, int64_t *rows) {
    int64_t shortest = n / count, spare = n % count;
    uint64_t key = km_draw_key(seed, KM_DRAW_PIECE, 1, step / shortest);
    int64_t begin = (int64_t)(km_mix(key, (uint64_t)count) % (uint64_t)n);
    for (int64_t i = 0; i < count; i++) {
        int64_t length = shortest + (i < spare);
        int64_t turn = (int64_t)(km_mix(key, (uint64_t)i) >> 2) + step % shortest;
        int64_t row = begin + turn % length;
        rows[i] = row < n ? row : row - n;
        begin += length;
    }
}

/* The pieces' errors, smoothed. */
typedef struct trend {
    int64_t pieces, since_least;
    double error, least;
} trend;

static void follow_error(trend *seen, double error, double least_rate) {
    double rate = fmin(fmax(SMOOTHING / (double)++seen->pieces, least_rate), 1);
    seen->error += rate * (error - seen->error);
    seen->since_least++;
    if (seen->pieces == 1 || seen->error < seen->least) {
        seen->least = seen->error;
        seen->since_least = 0;
    }
}

static void learn_pieces(km_data *data, km_learner *learner) {
    km_job *job = data->job, alone = km_job_alone(job);
    km_minibatch *state = &learner->state;
    int64_t n = data->total, count = KM_MIN(state->piece_rows, n);
    __int128 steps = (__int128)job->options.max_iter * n / count;
    int64_t most = (int64_t)KM_MIN(steps, INT64_MAX);
    int64_t *rows = km_alloc_host(job->ws, count * (int64_t)sizeof *rows);
    bool has_tol = job->options.tol != KM_TOL_AUTO && job->options.tol > 0;
    km_rule rule = has_tol ? km_rule_for(data) : (km_rule){0};
    rule.limit = rule.enough;

    trend seen = {0};
    alone.charged_phase = &job->report->loop_ms;
    while (state->steps < most && !job->report->converged && km_ok(job->ws)) {
        /* The first pieces meet poor centroids, so they count for less and less. */
        double step = (double)state->steps;
        for (int64_t c = 0; state->steps < n / count && c < learner->k; c++)
            state->weights[c] *= step / (step + FADING);

        /* Every rank gets the whole piece, and learns it alone to the same bits. */
        km_mark mark = km_take_mark(job->ws);
        draw_piece(job->options.seed, state->steps, n, count, rows);
        km_data piece;
        km_lesson lesson = {0};
        if (km_open_subset(&piece, &alone, data, rows, count, NULL,
                           (km_demand){.centroids = learner->k}))
            lesson = km_learn_piece(learner, &piece, has_tol ? &rule : NULL);
        km_release(job->ws, mark);

        /* The start fits the first piece too well, if it came from the same rows. */
        if (lesson.weight > 0 && state->steps > 1) {
            follow_error(&seen, lesson.inertia / lesson.weight, 2 * (double)count / (double)n);
            bool stalled = state->patience && seen.since_least >= state->patience;
            job->report->converged = (stalled && km_looks_so_far(learner) > 0) ||
                                     (has_tol && km_converged(&rule, lesson.movement));
        }
        km_report_progress(job, KM_PHASE_LLOYD, state->steps, most);
    }
    job->report->iterations = (int64_t)(((__int128)state->steps * count + n - 1) / n);
}

void km_task_fit_minibatch(km_job *job, const km_request *request) {
    km_data data;
    km_learner learner;
    if (!begin(job, request, true, &data, &learner) || !km_has_enough_points(&data, request->k))
        return;
    learn_pieces(&data, &learner);
    finish(&data, &learner, request);
}
