/* The stages before and after the loop: each is one pass over the rows. */
#include "ops/cpu/reader/reader.h"
#include "ops/cpu/seeding/spans.h"
#include "ops/cpu/stages.h"
#include "ops/cpu/vector/distance.h"

typedef struct pass_job {
    const km_model *model;
    const km_chunk *chunk;
    void *out;
    const void *zeros; /* [d] */
    per_thread reading_rooms;
} pass_job;

static void pass_over_rows(pass_job job, turn_fn *take) {
    km_mark mark = km_take_mark(job.model->ws);
    job.reading_rooms = alloc_reading_rooms(job.model);
    km_cpu_share(job.model->ws, row_pass(job.model, job.chunk), take, &job);
    km_release(job.model->ws, mark);
}

static reader reader_for(const pass_job *job, const turn *own) {
    return reader_of(job->model, &job->chunk->rows, job->reading_rooms, own->member);
}

static void scan_turn(void *state, const turn *own) {
    const pass_job *job = state;
    reader r = reader_for(job, own);
    km_range *range = job->out, more = read_range(&r, own->begin, own->end);
    km_cpu_lock(own);
    *range = km_range_union(*range, more);
    km_cpu_unlock(own);
}

static km_range scan(km_model *model, km_chunk *chunk) {
    km_range range = km_range_empty();
    pass_over_rows((pass_job){model, chunk, .out = &range}, scan_turn);
    return range;
}

static void weigh_turn(void *state, const turn *own) {
    const pass_job *job = state;
    km_census *census = job->out, more = km_census_of(0);
    for (int64_t i = own->begin; i < own->end; i++)
        more = km_census_union(more, km_census_of(job->chunk->rows.weights[i]));
    km_cpu_lock(own);
    *census = km_census_union(*census, more);
    km_cpu_unlock(own);
}

static km_census weigh(km_model *model, km_chunk *chunk) {
    km_census census = km_census_of(0);
    km_cpu_share(model->ws, (workload){.count = chunk->n, .each = 2}, weigh_turn,
                 &(pass_job){model, chunk, .out = &census});
    return census;
}

KM_FN void measure_as(km_type type, int64_t d, const reader *r, const turn *own,
                      const void *centres, const int32_t *labels, double *out) {
    for (int64_t i = own->begin; i < own->end;) {
        for (row_run run = read_run(r, i, own->end); i < run.end; i++, run.first += run.pitch) {
            const void *centre = km_row(type, centres, d, labels ? labels[i] : 0);
            out[i] = exact_distance_as(type, run.first, centre, d);
        }
    }
}

/* out[i] = the distance from row i to centres[labels[i]] or, for null, to the first. */
static void measure_rows(const reader *r, const turn *own, const void *centres,
                         const int32_t *labels, double *out) {
    if (r->type == KM_FLOAT64)
        measure_as(KM_FLOAT64, r->d, r, own, centres, labels, out);
    else if (r->d < KM_LANES) /* the compiler then drops the loop over d */
        measure_as(KM_FLOAT32, r->d & (KM_LANES - 1), r, own, centres, labels, out);
    else
        measure_as(KM_FLOAT32, r->d, r, own, centres, labels, out);
}

static void lengths_turn(void *state, const turn *own) {
    const pass_job *job = state;
    const reader r = reader_for(job, own);
    double *out = job->out;
    measure_rows(&r, own, job->zeros, NULL, out);
    for (int64_t i = own->begin; i < own->end; i++)
        out[i] = sqrt(out[i]);
    /* A length in this range shows that every coordinate is allowed. */
    for (int64_t i = own->begin; i < own->end; i++)
        if (!(out[i] > 0 && out[i] < KM_MAX_VALUE / 2))
            out[i] = km_length(km_point_of(r.type, read_row(&r, i)), r.d);
}

static void lengths(km_model *model, km_chunk *chunk, double *out) {
    km_mark mark = km_take_mark(model->ws);
    const void *zeros = km_alloc_host(model->ws, model->d * km_type_bytes(model->type));
    pass_over_rows((pass_job){model, chunk, out, .zeros = zeros}, lengths_turn);
    km_release(model->ws, mark);
}

static void gather_turn(void *state, const turn *own) {
    const pass_job *job = state;
    const reader r = reader_for(job, own);
    int64_t bytes = r.d * km_type_bytes(r.type);
    for (int64_t i = own->begin; i < own->end;) {
        row_run run = read_run(&r, i, own->end);
        int64_t end = run.pitch == bytes ? run.end : i + 1;
        memcpy(km_centroid(job->model, job->out, i), run.first, (size_t)((end - i) * bytes));
        i = end;
    }
}

void gather_rows(const km_model *model, const km_chunk *chunk, void *out) {
    pass_over_rows((pass_job){model, chunk, .out = out}, gather_turn);
}

static void gather(km_model *model, km_chunk *chunk, void *out) {
    gather_rows(model, chunk, out);
}

static void measure_turn(void *state, const turn *own) {
    const pass_job *job = state;
    const reader r = reader_for(job, own);
    measure_rows(&r, own, job->model->centroids, job->chunk->labels, job->chunk->nearest);
    km_exact inertia = {{0}};
    km_cpu_add_nearest(&inertia, job->chunk, own->begin, own->end);
    km_cpu_merge(own, job->out, &inertia);
}

static void measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    pass_over_rows((pass_job){model, chunk, .out = inertia}, measure_turn);
}

void pass_stages(km_stages *stages) {
    stages->scan = scan;
    stages->weigh = weigh;
    stages->lengths = lengths;
    stages->gather = gather;
    stages->measure = measure;
}
