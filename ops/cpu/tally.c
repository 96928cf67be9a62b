/* Sums over each cluster's rows. The caller adds straight into the result. Each other thread has
 * sums of its own, and there are only as many of those as the rows repay. */
#include "ops/cpu/share.h"
#include "ops/cpu/stages.h"

typedef struct tally_job {
    const km_chunk *chunk;
    const double *values;
    int64_t step;
    void *result;
    per_thread others; /* from member 1 on */
    int helpers;
} tally_job;

static void *sums_of(const tally_job *job, int member) {
    return member ? part_of(job->others, member - 1) : job->result;
}

/* The helpers' sums take about a byte a row, and last until the workspace's mark is released. */
static void add_rows(km_workspace *ws, tally_job *job, int64_t bytes, int64_t each, turn_fn *add) {
    int64_t pitch = km_ceil_div(bytes, 256) * 256;
    job->helpers = (int)KM_MIN(ws->threads - 1, job->chunk->n / pitch);
    job->others = (per_thread){km_try_alloc(ws, job->helpers * pitch), pitch};
    job->helpers = job->others.memory ? job->helpers : 0;
    km_fill(ws, job->others.memory, 0, job->helpers * pitch);
    workload rows = {.count = job->chunk->n, .each = each, .threads = job->helpers + 1};
    km_cpu_share(ws, rows, add, job);
}

static void count_turn(void *state, const turn *own) {
    const tally_job *job = state;
    int64_t *sizes = sums_of(job, own->member);
    for (int64_t i = own->begin, end = own->end; i < end; i++)
        sizes[job->chunk->labels[i]]++;
}

void km_cpu_count(km_model *model, km_chunk *chunk, int64_t *sizes) {
    km_mark mark = km_take_mark(model->ws);
    tally_job job = {.chunk = chunk, .result = sizes};
    add_rows(model->ws, &job, model->k * (int64_t)sizeof *sizes, 2, count_turn);
    for (int member = 1; member <= job.helpers; member++)
        for (int64_t c = 0; c < model->k; c++)
            sizes[c] += ((const int64_t *)sums_of(&job, member))[c];
    km_release(model->ws, mark);
}

static void tally_turn(void *state, const turn *own) {
    const tally_job job = *(const tally_job *)state;
    km_exact *sums = sums_of(&job, own->member);
    for (int64_t i = own->begin, end = own->end; i < end; i++) {
        double value = job.values ? job.values[i * job.step] : 1;
        km_exact_add(&sums[job.chunk->labels[i]], km_weighted(job.chunk->rows.weights, i, value));
    }
}

void km_cpu_tally(km_model *model, km_chunk *chunk, const double *values, int64_t step,
                  km_exact *sums) {
    km_mark mark = km_take_mark(model->ws);
    tally_job job = {.chunk = chunk, .values = values, .step = step, .result = sums};
    add_rows(model->ws, &job, model->k * (int64_t)sizeof *sums, ROW_OVERHEAD / 2, tally_turn);
    for (int64_t c = 0; c < model->k; c++) {
        km_exact_carry(&sums[c]);
        for (int member = 1; member <= job.helpers; member++)
            km_exact_merge(&sums[c], (const km_exact *)sums_of(&job, member) + c);
    }
    km_release(model->ws, mark);
}
