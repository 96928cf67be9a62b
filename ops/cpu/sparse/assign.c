/* The nearest centroids of sparse rows. The filter scores each by c.c / 2 - x.c in float32, from a
 * line of the table for each entry. docs/numerics.md has its error bound. */
#include "core/extras/sparse/pass.h"
#include "core/extras/sparse/stages.h"
#include "ops/cpu/sparse/supports.h"
#include "ops/cpu/stages.h"
#include "ops/cpu/vector/vector.h"

#define MOST_SQUARES 0x1p120 /* so that nothing overflows */
#define LEAST_LENGTH 0x1p-60 /* added to every length, it covers underflow */

enum { MOST_ENTRIES = 1 << 21, HELD_VECTORS = 8, MOST_FETCHED = 128 };
enum { MOST_CACHED_FLOATS = 1 << 18 };

typedef struct sparse_job {
    const km_model *model;
    const km_chunk *chunk;
    supports *kept;
    int64_t m, vectors;
    int32_t *labels;
    double *distances;        /* null for `assign` */
    vfloat *halves, *lengths; /* [vectors] of the centroids; null when they cannot be filtered */
    per_thread bounds;        /* [2][vectors] */
} sparse_job;

KM_FN double multiply_held(const int count, km_sparse_row row, const float *table, int64_t pitch,
                           vfloat *products) {
    vfloat sums[HELD_VECTORS] = {0};
    double own = 0;
    for (int64_t e = 0; e < row.count; e++) {
        double exact = km_entry_value(row, e);
        vfloat value = v_all((float)exact);
        own += exact * exact;
        const float *line = table + row.columns[e] * pitch;
        UNROLLED
        for (int v = 0; v < count; v++)
            sums[v] = v_fma(value, (vfloat)v_load_ints(line + (int64_t)v * WIDTH), sums[v]);
    }
    UNROLLED
    for (int v = 0; v < count; v++)
        products[v] = sums[v];
    return own;
}

/* Each count has a loop of its own, which keeps its sums in registers. Returns x.x, since the
 * end of another loop over the row would be mispredicted. */
KM_FN double multiply_row(const sparse_job *job, km_sparse_row row, vfloat *products) {
    double own = 0;
    for (int64_t first = 0; first < job->vectors; first += HELD_VECTORS) {
        UNROLLED
        for (int count = 1; count <= HELD_VECTORS; count++)
            if (count == KM_MIN(job->vectors - first, HELD_VECTORS))
                own = multiply_held(count, row, job->kept->table + first * WIDTH, job->kept->pitch,
                                    products + first);
    }
    return own;
}

/* The m-th least upper bound. It borrows the room for the row's results. */
static float bar_of(const sparse_job *job, const vfloat *upper, int32_t *labels,
                    double *distances) {
    if (job->m == 1) {
        vfloat least = upper[0];
        for (int64_t v = 1; v < job->vectors; v++)
            least = v_min(least, upper[v]);
        return v_least(least);
    }
    km_clear_ranking(job->m, labels, distances);
    for (int32_t c = 0; c < job->model->k; c++)
        km_rank_centroid(c, ((const float *)upper)[c], job->m, labels, distances);
    return (float)distances[job->m - 1];
}

/* Lists the centroids that may be among the m nearest, in the room of `upper`. */
static int64_t list_contenders(const sparse_job *job, const vfloat *lower, float bar,
                               int32_t *list) {
    int64_t count = 0;
    for (int64_t v = 0; v < job->vectors; v++)
        for (uint32_t left = v_not_above(lower[v], v_all(bar)); left; left &= left - 1)
            list[count++] = (int32_t)(v * WIDTH) + __builtin_ctz(left);
    while (list[count - 1] >= job->model->k)
        count--;
    return count;
}

static void find_nearest(const sparse_job *job, km_sparse_row row, vfloat *lower, int32_t *labels,
                         double *distances) {
    const km_model *model = job->model;
    bool filters = job->halves && row.count <= MOST_ENTRIES;
    double own = filters ? multiply_row(job, row, lower) : 0;
    if (!filters || own > MOST_SQUARES) {
        km_sparse_nearest(model, &(km_sparse_pass){.squares = job->kept->squares}, row, job->m,
                          labels, distances);
        return;
    }

    vfloat *upper = lower + job->vectors, length = v_all((float)(sqrt(own) + LEAST_LENGTH));
    vfloat share = v_all((float)(row.count + 8) * 0x1p-23F);
    for (int64_t v = 0; v < job->vectors; v++) {
        vfloat score = job->halves[v] - lower[v];
        vfloat error = share * v_fma(length, job->lengths[v], job->halves[v]);
        lower[v] = score - error;
        upper[v] = score + error;
    }
    float bar = bar_of(job, upper, labels, distances) + (float)(own * 0x1p-48);

    int32_t *list = (int32_t *)upper;
    int64_t count = list_contenders(job, lower, bar, list);
    km_clear_ranking(job->m, labels, distances);
    if (count == 1 && !job->distances)
        *labels = *list;
    else
        for (const int32_t *c = list; c < list + count; c++)
            km_rank_centroid(*c,
                             km_sparse_distance(row, km_centroid(model, model->centroids, *c),
                                                &job->kept->squares[*c]),
                             job->m, labels, distances);
}

/* Rare columns' lines are in no cache. */
KM_FN void fetch_lines(const sparse_job *job, km_sparse_row row) {
    int64_t pitch = job->kept->pitch, floats = KM_MIN(pitch, MOST_FETCHED);
    for (int64_t e = 0; e < KM_MIN(row.count, MOST_FETCHED); e++)
        for (int64_t at = 0; at < floats; at += MOST_LANES)
            __builtin_prefetch(job->kept->table + row.columns[e] * pitch + at);
}

/* Picked rows lie apart, so the processor cannot guess where their entries are. */
KM_FN void fetch_later_row(const km_rows *rows, int64_t i, int64_t end) {
    if (!rows->picks || i + ROWS_AHEAD >= end)
        return;
    km_sparse_row row = km_sparse_row_at(rows, i + ROWS_AHEAD);
    __builtin_prefetch(row.columns);
    __builtin_prefetch(row.columns + row.count);
    for (int64_t half = 0; half <= 2; half++)
        __builtin_prefetch(km_row(row.type, row.values, 1, row.count * half / 2));
}

static void nearest_rows_turn(void *state, const turn *own) {
    const sparse_job job = *(const sparse_job *)state;
    const km_model *model = job.model;
    vfloat *bounds = part_of(job.bounds, own->member);
    bool fetches = job.halves && model->d * job.kept->pitch > MOST_CACHED_FLOATS;
    for (int64_t i = own->begin; i < own->end; i++) {
        km_sparse_row row = km_sparse_row_at(&job.chunk->rows, i);
        fetch_later_row(&job.chunk->rows, i, own->end);
        if (fetches && i + 1 < own->end)
            fetch_lines(&job, km_sparse_row_at(&job.chunk->rows, i + 1));
        if (job.distances) {
            find_nearest(&job, row, bounds, job.labels + i * job.m, job.distances + i * job.m);
            continue;
        }
        km_match best = {0, 0};
        find_nearest(&job, row, bounds, &best.label, &best.distance);
        if (model->sums && (model->fresh || best.label != job.labels[i])) {
            if (!model->fresh)
                km_cpu_shift_row(job.kept, model, row, job.labels[i], -1);
            km_cpu_shift_row(job.kept, model, row, best.label, 1);
        }
        job.labels[i] = best.label;
    }
}

/* The lanes past the last centroid score infinity. */
static void describe_centroids(sparse_job *job) {
    const km_model *model = job->model;
    float *halves = km_alloc(model->ws, 2 * job->vectors * (int64_t)sizeof(vfloat));
    bool filters = halves && job->kept->table;
    for (int64_t c = 0, lanes = job->vectors * WIDTH; filters && c < lanes; c++) {
        double squares = c < model->k ? job->kept->squares[c].high : 0;
        filters = squares <= MOST_SQUARES;
        halves[c] = c < model->k && filters ? (float)(squares / 2) : INFINITY;
        halves[lanes + c] = filters ? (float)(sqrt(squares) + LEAST_LENGTH) : 0;
    }
    job->halves = filters ? (vfloat *)halves : NULL;
    job->lengths = filters ? job->halves + job->vectors : NULL;
}

static void find_all_nearest(km_model *model, sparse_job job) {
    km_mark mark = km_take_mark(model->ws);
    if (job.kept)
        km_cpu_follow_centroids(job.kept, model);
    job.vectors = km_ceil_div(model->k, WIDTH);
    job.bounds = alloc_per_thread(model->ws, 2 * job.vectors * (int64_t)sizeof(vfloat));
    if (job.kept && km_ok(model->ws)) {
        describe_centroids(&job);
        int64_t each = (job.chunk->rows.entries.width + 4) * (job.halves ? job.vectors : model->k);
        km_cpu_share(model->ws, (workload){.count = job.chunk->n, .each = each + ROW_OVERHEAD},
                     nearest_rows_turn, &job);
        model->route = job.halves ? "sparse product" : model->route;
    }
    km_release(model->ws, mark);
}

static void assign_sparse(km_model *model, km_chunk *chunk) {
    if (!model->scratch)
        model->scratch = km_cpu_new_supports(model, chunk);
    find_all_nearest(model, (sparse_job){model, chunk, model->scratch, 1, .labels = chunk->labels});
}

static void nearest_sparse(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m,
                           int32_t *labels, double *distances) {
    km_mark mark = km_take_mark(model->ws);
    (void)scope;
    find_all_nearest(model, (sparse_job){model, chunk, km_cpu_new_supports(model, chunk), m,
                                         .labels = labels, .distances = distances});
    km_release(model->ws, mark);
}

static bool iterate_sparse(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t last,
                           km_run *run) {
    while (km_goes_on(run, last) && km_ok(model->ws)) {
        assign_sparse(model, chunk);
        model->fresh = false;
        km_step step = {0, 0};
        for (int64_t c = 0; c < model->k; c++)
            step.empty += !km_members(&model->layout, model->sums + c * model->layout.entries);
        if (km_ok(model->ws) && !(step.empty && rule->refill))
            step.movement = km_cpu_update_supports(model->scratch, model, rule->stop);
        km_take_step(run, rule, step);
    }
    return true;
}

typedef struct measuring_rows {
    const km_model *model;
    const km_chunk *chunk;
    km_exact *inertia;
} measuring_rows;

static void measure_rows_turn(void *state, const turn *own) {
    const measuring_rows *job = state;
    const km_model *model = job->model;
    const km_chunk chunk = *job->chunk;
    const supports *kept = model->scratch;
    km_exact sum = {{0}};
    for (int64_t i = own->begin; i < own->end; i++) {
        int32_t c = chunk.labels[i];
        fetch_later_row(&chunk.rows, i, own->end);
        chunk.nearest[i] =
            km_sparse_distance(km_sparse_row_at(&chunk.rows, i),
                               km_centroid(model, model->centroids, c), &kept->squares[c]);
        km_exact_add(&sum, km_weighted(chunk.rows.weights, i, chunk.nearest[i]));
    }
    km_cpu_merge(own, job->inertia, &sum);
}

/* A model that has assigned rows knows its squares, which would take a pass over k * d. */
static void measure_sparse(km_model *model, km_chunk *chunk, km_exact *inertia) {
    if (!model->scratch) {
        km_sparse_measure(model, chunk, inertia);
        return;
    }
    km_cpu_follow_centroids(model->scratch, model);
    workload rows = {.count = chunk->n, .each = 4 * chunk->rows.entries.width + ROW_OVERHEAD};
    km_cpu_share(model->ws, rows, measure_rows_turn, &(measuring_rows){model, chunk, inertia});
}

void sparse_assign_stages(km_stages *stages) {
    stages->assign = assign_sparse;
    stages->aggregate = NULL;
    stages->incremental = true;
    stages->iterate = iterate_sparse;
    stages->measure = measure_sparse;
    stages->nearest = nearest_sparse;
}
