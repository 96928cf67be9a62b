/* The passes over sparse rows, on many threads. */
#include "core/extras/sparse/pass.h"
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"

typedef struct loop_job {
    km_model model;
    km_chunk chunk;
    km_sparse_pass pass;
} loop_job;

static void loop_turn(void *state, const turn *own) {
    const loop_job job = *(const loop_job *)state;
    for (int64_t i = own->begin, end = own->end; i < end; i++)
        km_sparse_item(&job.model, &job.chunk, &job.pass, job.pass.begin + i);
}

void km_cpu_sparse_loop(km_model *model, km_chunk *chunk, const km_sparse_pass *pass) {
    workload items = {.count = pass->end - pass->begin, .each = pass->work};
    km_cpu_share(model->ws, items, loop_turn, &(loop_job){*model, *chunk, *pass});
}
