/* Greedy k-means++ over chunks and ranks. A draw becomes a target on the exact prefix sums of
 * weight * D(x)^2, and descends to a rank, then to a chunk, then to a row. */
#include "pipeline/extras/kmeanspp.h"

#include "core/random.h"
#include "host_ref/host_ref.h"
#include "pipeline/extras/gather.h"

#include <stdlib.h>

enum { MOST_STEPS = 1024 }; /* rounds handed to an engine at once */

typedef struct seeder {
    km_data *data;
    km_model model;
    km_mark model_mark;
    int64_t k, trials;
    int64_t *rows, done;
    double *draws;          /* host [MOST_STEPS][trials] */
    km_exact *chunk_totals; /* host [chunk_count] */
    km_exact *sums;         /* host [trials], for targets and then potentials */
} seeder;

static void draw_rounds(seeder *s, int64_t steps) {
    const km_job *job = s->data->job;
    for (int64_t step = 0; step < steps; step++) {
        uint64_t key =
            km_draw_key(job->options.seed, KM_DRAW_KMEANSPP, job->restart, s->done + step);
        for (int64_t t = 0; t < s->trials; t++)
            s->draws[step * s->trials + t] = km_draw(key, t);
    }
}

/* The part in which a target falls, which then counts from that part's start. */
static int64_t descend(const km_exact *totals, km_exact *target) {
    int64_t part = 0;
    while (km_exact_compare(&totals[part], target) <= 0)
        km_exact_subtract(target, &totals[part++]);
    return part;
}

static km_exact sum_of(const km_exact *totals, int64_t count) {
    km_exact sum = {{0}};
    for (int64_t i = 0; i < count; i++)
        km_exact_merge(&sum, &totals[i]);
    return sum;
}

/* The first centre is drawn by weight alone. */
static int64_t first_centre(seeder *s) {
    km_data *data = s->data;
    draw_rounds(s, 1);
    if (!data->points.weights)
        return (int64_t)((unsigned __int128)(s->draws[0] * 0x1p53) * (uint64_t)data->total >> 53);

    km_exact own = {{0}};
    const double *weights = km_host_weights(data);
    for (int64_t i = 0; weights && i < data->points.n; i++) {
        km_exact_add(&own, weights[i]);
        if (i % KM_MAX_CHUNK_ROWS == 0 || i == data->points.n - 1)
            km_exact_carry(&own);
    }
    const km_exact *totals = km_allgather(data->job, &own, sizeof own);
    if (!totals)
        return 0;
    km_exact total = sum_of(totals, data->job->options.ranks);
    km_exact target = km_exact_fraction(&total, s->draws[0]);
    int64_t row = 0;
    if (descend(totals, &target) == data->job->options.rank)
        row = data->first + km_ref_locate(weights, NULL, data->points.n, &target);
    km_allreduce(data->job, &row, 1);
    return row;
}

/* Brings `nearest` up to the last centre, and returns every rank's total. */
static const km_exact *lower(seeder *s) {
    km_data *data = s->data;
    km_rows_to_device(data, &s->rows[s->done - 1], 1, s->model.centroids);
    memset(s->chunk_totals, 0, (size_t)data->chunk_count * sizeof(km_exact));
    int touches = KM_READS_ROWS | KM_READS(KM_NEAREST) | KM_WRITES(KM_NEAREST);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data))
        data->job->stages.lower(&s->model, chunk, s->model.centroids,
                                &s->chunk_totals[data->pass.at]);
    km_exact own = sum_of(s->chunk_totals, data->chunk_count);
    return km_allgather(data->job, &own, sizeof own);
}

static void locate(seeder *s, const km_exact *rank_totals, const km_exact *total,
                   int64_t *candidates) {
    km_data *data = s->data;
    int64_t chunk_of[KM_MAX_TRIALS] = {0}, found[KM_MAX_TRIALS];
    for (int64_t t = 0; t < s->trials; t++) {
        s->sums[t] = km_exact_fraction(total, s->draws[t]);
        bool ours = descend(rank_totals, &s->sums[t]) == data->job->options.rank;
        chunk_of[t] = ours ? descend(s->chunk_totals, &s->sums[t]) : -1;
        candidates[t] = 0;
    }
    for (int64_t t = 0, run = 0; t < s->trials; t += run) {
        for (run = 1; t + run < s->trials && chunk_of[t + run] == chunk_of[t];)
            run++;
        int touches = KM_READS(KM_WEIGHTS) | KM_READS(KM_NEAREST);
        km_chunk *chunk = chunk_of[t] < 0 ? NULL : km_only_chunk(data, chunk_of[t], touches);
        for (; chunk; chunk = km_next_chunk(data)) {
            data->job->stages.locate(&s->model, chunk, &s->chunk_totals[chunk_of[t]], &s->sums[t],
                                     run, found);
            for (int64_t i = 0; i < run && km_ok(s->model.ws); i++)
                candidates[t + i] = chunk->first + found[i];
        }
    }
    km_allreduce(data->job, candidates, s->trials);
}

static int64_t best_candidate(seeder *s, const int64_t *candidates) {
    km_data *data = s->data;
    if (s->trials == 1)
        return candidates[0];
    km_rows_to_device(data, candidates, s->trials, s->model.centroids);
    memset(s->sums, 0, (size_t)s->trials * sizeof(km_exact));
    int touches = KM_READS_ROWS | KM_READS(KM_NEAREST);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data))
        data->job->stages.potentials(&s->model, chunk, s->model.centroids, s->trials, s->sums);
    km_allreduce_exact(data->job, s->sums, s->trials);

    int64_t best = 0;
    for (int64_t t = 1; t < s->trials; t++)
        if (km_exact_compare(&s->sums[t], &s->sums[best]) < 0)
            best = t;
    return candidates[best];
}

static int compare_rows(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A total of 0 stays 0, so all the remaining centres are the lowest unused rows. */
static void take_unused_rows(seeder *s) {
    km_data *data = s->data;
    int64_t *used = km_alloc_host(s->model.ws, s->k * (int64_t)sizeof(int64_t)), found = s->done;
    const double *weights = km_host_weights(data);
    if (!used)
        return;
    memcpy(used, s->rows, (size_t)s->done * sizeof(int64_t));
    qsort(used, (size_t)s->done, sizeof(int64_t), compare_rows);
    for (int64_t i = 0, row = data->first; i < data->points.n && found < s->k; i++, row++)
        if (km_weighted(weights, i, 1) > 0 &&
            !bsearch(&row, used, (size_t)s->done, sizeof row, compare_rows))
            used[found++] = row;

    /* Ours follow those of the earlier ranks. */
    int64_t own = found - s->done, before = 0, *counts = km_allgather(data->job, &own, sizeof own);
    for (int rank = 0; counts && rank < data->job->options.rank; rank++)
        before += counts[rank];
    for (int64_t c = s->done; c < s->k; c++)
        s->rows[c] = c - before >= s->done && c - before < found ? used[c - before] : 0;
    km_allreduce(data->job, s->rows + s->done, s->k - s->done);
    s->done = s->k;
}

static void renew_model(seeder *s) {
    km_release(s->model.ws, s->model_mark);
    void *room = s->model.centroids;
    s->model = km_new_model(s->data, s->trials);
    s->model.centroids = room;
}

static void one_round(seeder *s) {
    renew_model(s);
    const km_exact *rank_totals = lower(s);
    km_exact total = sum_of(rank_totals, rank_totals ? s->data->job->options.ranks : 0);
    if (km_exact_length(&total) == 0) {
        take_unused_rows(s);
    } else {
        int64_t candidates[KM_MAX_TRIALS] = {0};
        draw_rounds(s, 1);
        locate(s, rank_totals, &total, candidates);
        s->rows[s->done] = best_candidate(s, candidates);
        s->done++;
    }
    renew_model(s);
}

/* Lets the engine run rounds by itself. False when it stopped short. */
static bool many_rounds(seeder *s, km_chunk *whole) {
    const km_job *job = s->data->job;
    double work = (double)whole->n * (double)s->model.d * (double)s->trials;
    double watched = fmax((job->ws->device->shares_host_memory ? 1e8 : 1e11) / work, 1);
    int64_t steps = KM_MIN(s->k - s->done, MOST_STEPS);
    if (km_is_watched(job))
        steps = (int64_t)fmin((double)steps, watched);

    draw_rounds(s, steps);
    int64_t picked =
        job->stages.seed(&s->model, whole, s->draws, s->trials, steps, &s->rows[s->done - 1]);
    if (!whole->cache) /* an engine that keeps one goes on from it in the next call */
        renew_model(s);
    s->done += picked;
    return picked == steps;
}

void km_kmeanspp(km_data *data, int64_t k, int64_t *rows) {
    km_job *job = data->job;
    km_workspace *ws = job->ws;
    km_mark mark = km_take_mark(ws);
    int64_t trials = job->options.trials ? job->options.trials : 2 + (int64_t)log((double)k);
    seeder s = {.data = data, .model = km_new_model(data, trials), .k = k, .trials = trials};
    s.rows = rows;
    s.draws = km_alloc_host(ws, KM_MIN(k, MOST_STEPS) * trials * (int64_t)sizeof(double));
    s.model.centroids = km_alloc(ws, km_centroid_bytes(&s.model));
    s.chunk_totals = km_alloc_host(ws, data->chunk_count * (int64_t)sizeof(km_exact));
    s.sums = km_alloc_host(ws, trials * (int64_t)sizeof(km_exact));
    s.model_mark = km_take_mark(ws);
    if (km_ok(ws)) {
        km_fill_column(data, KM_NEAREST, 0x7f); /* eight of them make 1.4e306 */
        rows[0] = first_centre(&s);
        s.done = 1;
    }
    while (km_ok(ws) && s.done < k) {
        km_chunk *whole = job->stages.seed ? km_whole_chunk(data) : NULL;
        if ((!whole || !many_rounds(&s, whole)) && km_ok(ws))
            one_round(&s);
        km_report_progress(job, KM_PHASE_SEED, s.done, k);
    }
    km_release(ws, mark);
}
