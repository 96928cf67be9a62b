/* The stages before and after the loop: each is one pass over the rows. */
#include "ops/cpu/reader/reader.h"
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

static void lengths_turn(void *state, const turn *own) {
    const pass_job *job = state;
    const reader r = reader_for(job, own);
    double *out = job->out;
    for (int64_t i = own->begin; i < own->end;) {
        for (row_run run = read_run(&r, i, own->end); i < run.end; i++, run.first += run.pitch) {
            /* Such a length shows that every coordinate is allowed. */
            out[i] = sqrt(exact_distance(r.type, run.first, job->zeros, r.d));
            if (!(out[i] > 0 && out[i] < KM_MAX_VALUE / 2))
                out[i] = km_length(km_point_of(r.type, run.first), r.d);
        }
    }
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
    for (int64_t i = own->begin; i < own->end; i++)
        memcpy(km_centroid(job->model, job->out, i), read_row(&r, i),
               (size_t)(r.d * km_type_bytes(r.type)));
}

static void gather(km_model *model, km_chunk *chunk, void *out) {
    pass_over_rows((pass_job){model, chunk, .out = out}, gather_turn);
}

static void measure_turn(void *state, const turn *own) {
    const pass_job *job = state;
    const reader r = reader_for(job, own);
    const km_chunk chunk = *job->chunk;
    const char *centroids = job->model->centroids;
    int64_t pitch = r.d * km_type_bytes(r.type);
    km_exact inertia = {{0}};
    for (int64_t i = own->begin; i < own->end;) {
        for (row_run run = read_run(&r, i, own->end); i < run.end; i++, run.first += run.pitch) {
            chunk.nearest[i] =
                exact_distance(r.type, run.first, centroids + chunk.labels[i] * pitch, r.d);
            km_exact_add(&inertia, km_weighted(chunk.rows.weights, i, chunk.nearest[i]));
        }
    }
    km_cpu_merge(own, job->out, &inertia);
}

static void measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    pass_over_rows((pass_job){model, chunk, .out = inertia}, measure_turn);
}

void pass_stages(km_stages *stages) {
    stages->scan = scan;
    stages->lengths = lengths;
    stages->gather = gather;
    stages->measure = measure;
}
