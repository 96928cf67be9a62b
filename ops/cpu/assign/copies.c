#include "ops/cpu/assign/copies.h"

typedef struct copies_job {
    const km_model *model;
    const km_chunk *chunk;
    const repeats *same;
    per_thread reading_rooms;
    thread_sums sums;
} copies_job;

static void copies_turn(void *state, const turn *own) {
    const copies_job *job = state;
    const km_chunk *chunk = job->chunk;
    const int32_t *labels = job->same->distinct.labels, *of = job->same->of;
    if (!job->model->sums) {
        for (int64_t i = own->begin; i < own->end; i++)
            chunk->labels[i] = labels[of[i]];
        return;
    }
    reader r = reader_of(job->model, &chunk->rows, job->reading_rooms, own->member);
    mover m = {job->model, chunk, &r, .sums = job->sums};
    const bool is_fresh = job->model->fresh;
    const int32_t *last = chunk->labels;
    for (int64_t i = own->begin; i < own->end; i++)
        if (is_fresh || last[i] != labels[of[i]])
            set_label(&m, (int32_t)i, labels[of[i]]);
    make_moves(&m);
}

void label_copies(const km_model *model, const km_chunk *chunk, const repeats *same,
                  per_thread reading_rooms, thread_sums sums) {
    km_cpu_share(model->ws, (workload){.count = chunk->n, .each = 2}, copies_turn,
                 &(copies_job){model, chunk, same, reading_rooms, .sums = sums});
    if (model->sums)
        merge_thread_sums(model, sums);
}
