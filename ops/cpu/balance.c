/* Balancing's stage, and the `move` that it needs, on many threads. */
#include "core/extras/balance.h"
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"

typedef struct apply_job {
    km_model model;
    km_chunk chunk;
    km_balance_pass pass;
} apply_job;

static void apply_turn(void *state, const turn *own) {
    const apply_job job = *(const apply_job *)state;
    for (int64_t i = own->begin, end = own->end; i < end; i++)
        km_balance_item(&job.model, &job.chunk, &job.pass, i);
}

static void apply(km_model *model, km_chunk *chunk, const km_balance_pass *pass) {
    int64_t more = pass->step == KM_OFFER_CHEAPEST ? 4 * model->k : 0;
    workload items = {.count = pass->items, .each = 2 * ROW_OVERHEAD + more};
    km_cpu_share(model->ws, items, apply_turn, &(apply_job){*model, *chunk, *pass});
}

const struct km_balance_stages km_cpu_balance_stages = {apply};

typedef struct move_job {
    const km_layout *layout;
    const km_chunk *chunk;
    const int32_t *to;
    int64_t *sums;
} move_job;

/* A turn has a range of clusters, and looks through all the rows for theirs. */
static void move_turn(void *state, const turn *own) {
    const move_job job = *(const move_job *)state;
    for (int64_t i = 0; i < job.chunk->n; i++) {
        const int64_t ends[2] = {job.chunk->labels[i], job.to[i]};
        for (int end = 0; end < 2 && ends[0] != ends[1]; end++)
            if (ends[end] >= own->begin && ends[end] < own->end)
                km_add_point(job.layout, km_point_at(&job.chunk->rows, i), end ? 1 : -1,
                             job.sums + ends[end] * job.layout->entries);
    }
}

void km_cpu_move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums) {
    workload clusters = {.count = model->k,
                         .each = km_ceil_div(chunk->n * model->d, model->k),
                         .length = km_ceil_div(model->k, model->ws->threads)};
    km_cpu_share(model->ws, clusters, move_turn, &(move_job){&model->layout, chunk, to, sums});
}
