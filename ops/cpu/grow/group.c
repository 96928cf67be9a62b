/* A counting sort of a chunk's rows by label. Each part of the rows has counts of its own. */
#include "ops/cpu/grow/grow.h"
#include "ops/cpu/share.h"

typedef struct sort_job {
    km_cpu_groups *groups;
    int64_t k, length;
    bool places;
} sort_job;

static void sort_turn(void *state, const turn *own) {
    const sort_job *job = state;
    const int32_t *labels = job->groups->chunk->labels;
    int32_t *counts = job->groups->counts + own->begin / job->length * job->k;
    int32_t *order = job->places ? job->groups->order : NULL;
    for (int64_t i = own->begin, end = own->end; i < end; i++) {
        int32_t place = counts[labels[i]]++;
        if (order)
            order[place] = (int32_t)i;
    }
}

km_cpu_groups *km_cpu_groups_of(km_model *model) {
    km_workspace *ws = model->ws;
    km_cpu_groups *groups = model->scratch;
    if (!groups && (groups = model->scratch = km_alloc_host(ws, sizeof *groups))) {
        groups->parts = KM_MIN(ws->threads, model->most_rows / (4 * model->k) + 1);
        groups->order = km_alloc(ws, model->most_rows * (int64_t)sizeof(int32_t));
        groups->starts = km_alloc(ws, (model->k + 1) * (int64_t)sizeof(int32_t));
        groups->counts = km_alloc(ws, groups->parts * model->k * (int64_t)sizeof(int32_t));
    }
    return km_ok(ws) ? groups : NULL;
}

void km_cpu_group(km_workspace *ws, km_cpu_groups *groups, const km_chunk *chunk, int64_t k) {
    sort_job job = {groups, k, km_ceil_div(chunk->n, groups->parts), false};
    workload rows = {.count = chunk->n, .each = 2, .length = job.length};
    groups->chunk = chunk;
    km_fill(ws, groups->counts, 0, groups->parts * k * (int64_t)sizeof(int32_t));
    km_cpu_share(ws, rows, sort_turn, &job);
    groups->starts[0] = 0;
    for (int32_t c = 0, start = 0; c < k && km_ok(ws); groups->starts[++c] = start) {
        for (int64_t part = 0; part < groups->parts; part++) {
            int32_t count = groups->counts[part * k + c];
            groups->counts[part * k + c] = start;
            start += count;
        }
    }
    job.places = true;
    km_cpu_share(ws, rows, sort_turn, &job);
}
