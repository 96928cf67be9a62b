/* The stages that work cluster by cluster: core's own arithmetic, on threads. */
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"

typedef struct step_job {
    const km_model *model;
    const int64_t *sums;
    km_step step;
    km_exact movement;
} step_job;

static void update_turn(void *state, const turn *own) {
    const step_job *job = state;
    const km_model *model = job->model;
    for (int64_t cell = own->begin; cell < own->end; cell++)
        km_store(model->type, model->next, cell, km_next_coordinate(model, job->sums, cell));
}

void km_cpu_update(km_model *model, const int64_t *sums) {
    workload cells = {.count = model->k * model->d, .each = MEAN_WORK};
    km_cpu_share(model->ws, cells, update_turn, &(step_job){.model = model, .sums = sums});
}

static void normalize_turn(void *state, const turn *own) {
    const step_job *job = state;
    for (int64_t c = own->begin; c < own->end; c++)
        km_normalize_next(job->model, job->sums, c);
}

void km_cpu_normalize(km_model *model, const int64_t *sums) {
    workload clusters = {.count = model->k, .each = model->d * MEAN_WORK / 4};
    km_cpu_share(model->ws, clusters, normalize_turn, &(step_job){.model = model, .sums = sums});
}

static void converge_turn(void *state, const turn *own) {
    step_job *job = state;
    const km_model *model = job->model;
    km_exact movement = {{0}};
    km_step step = {0, 0};
    for (int64_t c = own->begin; c < own->end; c++) {
        double way = km_distance(model->type, km_centroid(model, model->centroids, c),
                                 km_centroid(model, model->next, c), model->d);
        km_exact_add(&movement, way);
        step.movement = KM_MAX(step.movement, way);
        step.empty += !km_members(&model->layout, job->sums + c * model->layout.entries);
    }
    km_cpu_lock(own);
    km_exact_merge(&job->movement, &movement);
    job->step = (km_step){KM_MAX(job->step.movement, step.movement), job->step.empty + step.empty};
    km_cpu_unlock(own);
}

km_step km_cpu_converge(km_model *model, const int64_t *sums, km_stop stop) {
    step_job job = {.model = model, .sums = sums};
    km_cpu_share(model->ws, (workload){.count = model->k, .each = model->d}, converge_turn, &job);
    if (stop == KM_STOP_VARIANCE)
        job.step.movement = km_exact_round(&job.movement);
    return job.step;
}
