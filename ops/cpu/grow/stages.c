/* One build's table for growing. The work on each bud is core's own, on threads. */
#include "core/extras/buds.h"
#include "ops/cpu/grow/grow.h"
#include "ops/cpu/share.h"

static void step(km_model *model, const km_growth *growth, km_chunk *chunk, const km_codes *codes) {
    km_cpu_groups *groups = km_cpu_groups_of(model);
    if (!groups)
        return;
    if (groups->chunk != chunk)
        km_cpu_group(model->ws, groups, chunk, growth->labels);
    relabel_rows(model, growth, groups, codes);
    km_cpu_group(model->ws, groups, chunk, growth->k);
    add_to_halves(model, growth, groups, codes);
}

/* One of the last three is set. */
typedef struct bud_job {
    const km_model *model;
    const km_growth *growth;
    km_worth *worths;
    const km_split *splits;
    void *centroids;
} bud_job;

static void bud_turn(void *state, const turn *own) {
    const bud_job *job = state;
    const km_model model = *job->model; /* copies, which no store of a code can change */
    const km_growth growth = *job->growth;
    for (int64_t c = own->begin; c < own->end; c++) {
        if (job->worths)
            km_update_bud(&model, &growth, c, &job->worths[c], km_alone());
        else if (job->splits)
            km_split_bud(&model, &growth, job->splits[c], km_alone());
        else
            km_decode_bud(&model, &growth, c, job->centroids, km_alone());
    }
}

static void share_buds(bud_job job, int64_t count) {
    km_cpu_share(job.model->ws, (workload){.count = count, .each = 8 * job.model->d}, bud_turn,
                 &job);
}

static void update_buds(km_model *model, const km_growth *growth, km_worth *worths) {
    share_buds((bud_job){model, growth, .worths = worths}, growth->k);
}

static void split_buds(km_model *model, const km_growth *growth, const km_split *splits,
                       int64_t count) {
    share_buds((bud_job){model, growth, .splits = splits}, count);
}

static void decode_buds(km_model *model, const km_growth *growth, void *centroids) {
    share_buds((bud_job){model, growth, .centroids = centroids}, growth->k);
}

/* The widened centroids, the groups, and a thread's tile, list and sums. */
static km_needs grow_needs(const km_workspace *ws, int64_t k, int64_t width) {
    return (km_needs){k * (2 * width + 16) + ws->threads * (64 * width + 4 * k + (16 << 10)), 5};
}

const km_grow_stages grow_table = {encode_rows, link_buds,   step,      update_buds,
                                   split_buds,  decode_buds, grow_needs};
