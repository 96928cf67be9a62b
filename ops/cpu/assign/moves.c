#include "ops/cpu/assign/moves.h"

#include "ops/cpu/assign/sums.h"

/* Until the layout is known, this counts the three digits that ordinary data has at most. */
static int64_t own_sum_bytes(const km_model *model) {
    int64_t entries = model->layout.entries ? model->layout.entries : 3 * (model->d + 1) + 1;
    return model->ws->threads > 1 ? model->k * entries * (int64_t)sizeof(int64_t) : 0;
}

int64_t thread_sums_bytes(const km_model *model) {
    return per_thread_bytes(model->ws, own_sum_bytes(model)) +
           per_thread_bytes(model->ws, model->k);
}

thread_sums alloc_thread_sums(const km_model *model) {
    km_workspace *ws = model->ws;
    thread_sums own = {alloc_per_thread(ws, own_sum_bytes(model)), alloc_per_thread(ws, model->k)};
    km_fill(ws, own.touched.memory, 0, own.touched.pitch * ws->threads);
    return own;
}

KM_FN int64_t *touch_sums(const km_model *model, const thread_sums *own, int member, int64_t c) {
    int64_t entries = model->layout.entries;
    if (member == 0)
        return model->sums + c * entries;
    int64_t *sums = (int64_t *)part_of(own->sums, member) + c * entries;
    bool *touched = part_of(own->touched, member);
    if (!touched[c])
        memset(sums, 0, (size_t)entries * sizeof(int64_t));
    touched[c] = true;
    return sums;
}

KM_FN void add_totals(int64_t entries, const int64_t *totals, int64_t sign, int64_t *sums) {
    for (int64_t e = 0; e < entries; e++)
        sums[e] += sign * totals[e];
}

/* Its digits differ from move_point's, but a row always takes the same way. */
static void move_copies(const km_layout *layout, km_point point, int64_t copies, int64_t *from,
                        int64_t *to) {
    if (from)
        km_add_point(layout, point, -copies, from);
    km_add_point(layout, point, copies, to);
}

void make_moves(mover *m) {
    const km_model *model = m->model;
    const km_layout *layout = &model->layout;
    const double *weights = m->chunk->rows.weights;
    int member = m->rows->member;
    for (int at = 0; at < m->count; at++) {
        int64_t row = m->row[at];
        int64_t *from = model->fresh ? NULL : touch_sums(model, &m->sums, member, m->from[at]);
        int64_t *to = touch_sums(model, &m->sums, member, m->to[at]);
        m->chunk->labels[row] = m->to[at];
        if (m->totals) {
            const int64_t *totals = m->totals + row * layout->entries;
            if (!model->fresh)
                add_totals(layout->entries, totals, -1, from);
            add_totals(layout->entries, totals, 1, to);
            continue;
        }
        const void *point = read_listed(m->rows, m->row, m->count, at);
        if (m->copies && m->copies[row] > 1)
            move_copies(layout, km_point_of(model->type, point), m->copies[row], from, to);
        else
            move_point(layout, model->type, point, weights ? weights + row : NULL, from, to);
    }
    m->count = 0;
}

typedef struct merge_job {
    const km_model *model;
    thread_sums own;
} merge_job;

static void merge_turn(void *state, const turn *clusters) {
    const merge_job *job = state;
    int64_t entries = job->model->layout.entries, *total = job->model->sums;
    for (int member = 1; member < job->model->ws->threads; member++) {
        bool *touched = part_of(job->own.touched, member);
        const int64_t *sums = part_of(job->own.sums, member);
        for (int64_t c = clusters->begin; c < clusters->end; c++) {
            if (!touched[c])
                continue;
            for (int64_t e = c * entries; e < (c + 1) * entries; e++)
                total[e] += sums[e];
            touched[c] = false;
        }
    }
}

void merge_thread_sums(const km_model *model, thread_sums own) {
    workload clusters = {.count = model->k,
                         .each = (int64_t)model->layout.entries * (model->ws->threads - 1)};
    if (clusters.each)
        km_cpu_share(model->ws, clusters, merge_turn, &(merge_job){model, own});
}
