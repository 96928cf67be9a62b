/* Documents share few terms, so one row says little about a topic. Lloyd's loop from k of them
 * leaves many as clusters of a few near copies, and nearly all if one of them is short. This start
 * takes twice as many rows, draws them towards the mean, and keeps those that prove useful. */
#include "pipeline/extras/sparse/surplus.h"

#include "core/extras/rules.h"
#include "core/queries.h"
#include "core/team.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/kmeanspp.h"
#include "pipeline/extras/subset.h"
#include "pipeline/extras/tally.h"
#include "pipeline/lloyd.h"

#include <stdlib.h>

#define LEAST_KEPT 0.1 /* of a row's way from the mean */

enum { TRIALS = 2, ITERATIONS = 4, LEAST_ROWS_EACH = 16 };

typedef struct surplus {
    km_data *data;
    km_model model;
    int64_t *rows; /* host [k] that each centroid began as */
} surplus;

static bool applies(const km_data *data, int64_t k) {
    const km_options *options = &data->job->options;
    double work = (double)data->total * (double)(k + 16) * (double)(km_stated_d(data) + 8);
    return data->sparse && options->algorithm == KM_ALGORITHM_AUTO && options->max_iter &&
           options->init == KM_INIT_KMEANSPP && !options->trials && k > 1 &&
           km_stated_d(data) > KM_WIDE_D && data->total >= LEAST_ROWS_EACH * k &&
           work > KM_MOST_REFINED_WORK;
}

int64_t km_surplus_bytes(const km_data *data, int64_t k) {
    enum { SUM_BYTES = 4 * sizeof(int64_t) };
    return applies(data, k) ? k * (3 * km_bytes_a_centroid(data) + data->points.d * SUM_BYTES) : 0;
}

static double iterate(km_data *data, void *centroids, int64_t k, int64_t iterations) {
    data->job->options.max_iter = iterations;
    km_outcome outcome = km_lloyd(data, centroids, k, &(km_rule){.stop = KM_STOP_DISTANCE});
    return km_exact_round(&outcome.inertia);
}

/* k-means++ may leave the last centre out of `nearest`. */
static double potential_of(surplus *s) {
    km_data *data = s->data;
    km_exact total = {{0}};
    const void *last = km_centroid(&s->model, s->model.centroids, s->model.k - 1);
    int touches = KM_READS_ROWS | KM_READS(KM_NEAREST) | KM_WRITES(KM_NEAREST);
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data))
        data->job->stages.lower(&s->model, chunk, last, &total);
    km_allreduce_exact(data->job, &total, 1);
    return km_exact_round(&total);
}

typedef struct shrinking {
    km_model on_host;
    const void *mean;
    double kept;
} shrinking;

static void shrink_one(void *state, int64_t c, int member) {
    const shrinking *all = state;
    km_type type = all->on_host.type;
    void *centroid = km_centroid(&all->on_host, all->on_host.centroids, c);
    (void)member;
    for (int64_t j = 0; j < all->on_host.d; j++) {
        double mean = km_load_real(type, all->mean, j);
        km_store(type, centroid, j, mean + all->kept * (km_load_real(type, centroid, j) - mean));
    }
}

/* The less of the variance the centroids explain, the more of their way from the mean is noise. */
static void shrink(surplus *s) {
    km_workspace *ws = s->model.ws;
    km_mark mark = km_take_mark(ws);
    double potential = potential_of(s);
    int64_t bytes = km_bytes_a_centroid(s->data);
    void *mean = km_alloc(ws, bytes), *mean_on_host = km_alloc_host(ws, bytes);
    km_fill(ws, mean, 0, bytes);
    double whole = iterate(s->data, mean, 1, 1);

    shrinking all = {s->model, mean_on_host, fmax(1 - potential / whole, LEAST_KEPT)};
    if (!ws->device->shares_host_memory)
        all.on_host.centroids = km_alloc_host(ws, s->model.k * bytes);
    km_copy(ws, mean_on_host, mean, bytes);
    km_fetch(ws, all.on_host.centroids, s->model.centroids, s->model.k * bytes);
    if (km_ok(ws))
        km_team_run(ws->threads, s->model.k, shrink_one, &all);
    km_copy(ws, s->model.centroids, all.on_host.centroids, s->model.k * bytes);
    km_release(ws, mark);
}

/* The two nearest centroids to each one's first row, in new host memory. */
static int32_t *find_neighbours(surplus *s) {
    km_workspace *ws = s->model.ws;
    km_job alone = km_job_alone(s->data->job);
    int64_t k = s->model.k;
    int32_t *found = km_alloc_host(ws, 2 * k * (int64_t)sizeof *found);
    int32_t *labels = km_alloc(ws, 2 * k * (int64_t)sizeof *labels);
    double *distances = km_alloc(ws, 2 * k * (int64_t)sizeof *distances);
    km_data firsts;
    if (!km_open_subset(&firsts, &alone, s->data, s->rows, k, NULL, (km_demand){0}))
        return NULL;
    km_model model = km_bare_model(&firsts, k);
    model.centroids = s->model.centroids;
    for (km_chunk *c = km_first_chunk(&firsts, KM_READS_ROWS); c; c = km_next_chunk(&firsts))
        alone.stages.nearest(&model, c, &(km_scope){0}, 2, labels + 2 * c->first,
                             distances + 2 * c->first);
    km_fetch(ws, found, labels, 2 * k * (int64_t)sizeof *found);
    return km_ok(ws) ? found : NULL;
}

/* The centroids by what the inertia would gain without each, in new host memory. */
static km_ranked *rank_by_use(surplus *s) {
    km_workspace *ws = s->model.ws;
    int64_t k = s->model.k;
    km_ranked *ranked = km_alloc_host(ws, k * (int64_t)sizeof *ranked);
    double *with = km_alloc_host(ws, k * (int64_t)sizeof *with);
    double *without = km_alloc_host(ws, k * (int64_t)sizeof *without);
    km_tally(s->data, KM_TALLY_ERROR, NULL, k, with);
    km_tally(s->data, KM_TALLY_RIVAL, s->model.centroids, k, without);
    if (!km_ok(ws))
        return NULL;
    for (int64_t c = 0; c < k; c++)
        ranked[c] = (km_ranked){km_bits_of(without[c] - with[c]), c};
    qsort(ranked, (size_t)k, sizeof *ranked, km_compare_ranked);
    return ranked;
}

/* Two close centroids both look useless, so a removal spares a neighbour. No more than half go,
 * which leaves enough to remove. The last ones that stay fill the gaps. */
static void cull(surplus *s, int64_t kept) {
    enum { OPEN, SPARED, REMOVED };
    km_model *model = &s->model;
    km_mark mark = km_take_mark(model->ws);
    char *fates = km_alloc_host(model->ws, model->k);
    const km_ranked *ranked = rank_by_use(s);
    const int32_t *neighbours = find_neighbours(s);
    bool is_ready = fates && ranked && neighbours;
    for (int64_t at = 0, left = model->k; is_ready && left > kept; at++) {
        int64_t c = ranked[at].row, other = neighbours[2 * c + (neighbours[2 * c] == c)];
        if (fates[c] == SPARED)
            continue;
        fates[c] = REMOVED;
        fates[other] = fates[other] == REMOVED ? REMOVED : SPARED;
        left--;
    }
    for (int64_t gap = 0, c = model->k; is_ready && gap < kept; gap++) {
        if (fates[gap] != REMOVED)
            continue;
        while (fates[--c] == REMOVED)
            continue;
        s->rows[gap] = s->rows[c];
        km_copy(model->ws, km_centroid(model, model->centroids, gap),
                km_centroid(model, model->centroids, c), km_bytes_a_centroid(s->data));
    }
    model->k = kept;
    km_release(model->ws, mark);
}

bool km_try_surplus(km_data *data, int64_t k, void *centroids) {
    if (!applies(data, k) || data->weights.positive < LEAST_ROWS_EACH * k)
        return false;
    km_job *job = data->job;
    const km_options options = job->options;
    km_mark mark = km_take_mark(job->ws);
    surplus s = {data, km_bare_model(data, 2 * k),
                 km_alloc_host(job->ws, 2 * k * (int64_t)sizeof *s.rows)};
    s.model.centroids = km_alloc(job->ws, km_centroid_bytes(&s.model));
    job->charged_phase = &job->report->seed_ms;
    job->options.trials = TRIALS;
    km_kmeanspp(data, s.model.k, s.rows);
    job->options.progress = NULL;
    if (km_ok(job->ws))
        km_rows_to_device(data, s.rows, s.model.k, s.model.centroids);
    if (km_ok(job->ws) && options.metric == KM_METRIC_EUCLIDEAN)
        shrink(&s);
    const int64_t counts[] = {k + 2 * k / 5, k};
    for (int round = 0; round < 2 && km_ok(job->ws); round++) {
        iterate(data, s.model.centroids, s.model.k, ITERATIONS);
        cull(&s, counts[round]);
    }
    km_copy(job->ws, centroids, s.model.centroids, km_centroid_bytes(&s.model));
    km_release(job->ws, mark);
    km_lap(job, &job->report->seed_ms);
    job->charged_phase = NULL;
    job->options = options;
    return true;
}
