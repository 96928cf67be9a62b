/* The two stages in which codes meet centroids: linking the buds, and relabelling the rows. */
#include "ops/cpu/grow/products.h"

typedef struct meet_job {
    const km_growth *growth;
    bud_panel panel;
    const km_cpu_groups *groups;
    const km_codes *codes;
    int32_t *members; /* [buckets][runs], the missing ones last */
    per_thread lists;
} meet_job;

static void link_turn(void *state, const turn *own) {
    const meet_job *job = state;
    const km_growth *growth = job->growth;
    int64_t runs = km_bucket_runs(growth);
    for (int64_t first = own->begin; first < own->end; first += CODE_TILE) {
        int rows = (int)KM_MIN(own->end - first, CODE_TILE);
        const int8_t *means[CODE_TILE];
        for (int row = 0; row < rows; row++)
            means[row] = growth->means + (first + row) * growth->width;
        const vint *tile = fill_code_tile(&job->panel, own->member, means, rows);
        for (int64_t bucket = 0; bucket < growth->buckets; bucket++) {
            const int32_t *members = job->members + bucket * runs;
            closest_lanes best;
            find_closest(&job->panel, tile, rows, members, runs - (members[runs - 1] < 0), &best);
            for (int row = 0; row < rows; row++)
                growth->lists[(first + row) * growth->buckets + bucket] =
                    closest_in_lane(&best, row).bud;
        }
    }
}

void link_buds(km_model *model, const km_growth *growth) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    int32_t runs = km_bucket_runs(growth);
    meet_job job = {growth, new_bud_panel(ws, growth),
                    .members = km_alloc(ws, growth->buckets * runs * (int64_t)sizeof(int32_t))};
    for (int32_t at = 0; at < growth->buckets * runs && km_ok(ws); at++)
        job.members[at] = km_bucket_member(growth, at / runs, at % runs);
    workload labels = {growth->labels, growth->k * growth->width / 32, .grain = CODE_TILE};
    km_cpu_share(ws, labels, link_turn, &job);
    km_release(ws, mark);
}

/* The rows from place `begin` up to `end` in the order, which all have that label. */
static void relabel_run(const meet_job *job, int32_t label, int64_t begin, int64_t end,
                        int member) {
    const km_growth *growth = job->growth;
    const km_chunk *chunk = job->groups->chunk;
    const int32_t *list = growth->lists + label * growth->buckets, *order = job->groups->order;
    int32_t *rivals = part_of(job->lists, member), home = km_home(growth, label);
    int64_t count = 0, margins = 0, width = growth->width;
    for (int64_t place = 0; place < growth->buckets; place++) {
        rivals[count] = list[place];
        count += list[place] >= 0 && list[place] != home;
    }
    for (int64_t first = begin; first < end; first += CODE_TILE) {
        int rows = (int)KM_MIN(end - first, CODE_TILE);
        const int8_t *codes[CODE_TILE];
        for (int row = 0; row < rows; row++)
            codes[row] = job->codes->values + order[first + row] * width;
        const vint *tile = fill_code_tile(&job->panel, member, codes, rows);
        for (int64_t next = first + rows; next < KM_MIN(first + rows + CODE_TILE, chunk->n);
             next++) {
            prefetch_code(job->codes->values + order[next] * width, width);
            __builtin_prefetch(&chunk->labels[order[next]]);
        }
        closest_lanes own, best;
        find_closest(&job->panel, tile, rows, &label, 1, &own);
        find_closest(&job->panel, tile, rows, rivals, count, &best);
        for (int row = 0; row < rows; row++) {
            int64_t i = order[first + row];
            km_choice_made choice =
                km_stay_or_go(growth, label, km_copies(job->codes, i), job->codes->squares[i],
                              closest_in_lane(&own, row).closeness, closest_in_lane(&best, row));
            if (choice.label != label)
                chunk->labels[i] = choice.label;
            margins += choice.margin;
        }
    }
    __atomic_fetch_add(&growth->tallies[label].margins, margins, __ATOMIC_RELAXED);
}

static void relabel_turn(void *state, const turn *own) {
    const meet_job *job = state;
    for (int64_t begin = own->begin, end = 0; begin < own->end; begin = end) {
        int32_t label = km_cpu_label_at(job->groups, begin, job->growth->labels);
        end = KM_MIN(job->groups->starts[label + 1], own->end);
        relabel_run(job, label, begin, end, own->member);
    }
}

void relabel_rows(km_model *model, const km_growth *growth, const km_cpu_groups *groups,
                  const km_codes *codes) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    meet_job job = {growth, new_bud_panel(ws, growth), groups, codes,
                    .lists = alloc_per_thread(ws, growth->buckets * (int64_t)sizeof(int32_t))};
    workload rows = {groups->chunk->n, growth->buckets * growth->width / 128,
                     .grain = 16 * CODE_TILE};
    km_cpu_share(ws, rows, relabel_turn, &job);
    km_release(ws, mark);
}
