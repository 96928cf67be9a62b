/* The aggregate stage, as part of assign: a row that changes its label leaves one cluster's sums
 * and joins another's. Member 0 changes the model's sums, and each other member its own, which are
 * merged at the end. */
#ifndef KM_OPS_CPU_ASSIGN_MOVES_H
#define KM_OPS_CPU_ASSIGN_MOVES_H

#include "ops/cpu/reader/reader.h"

typedef struct thread_sums {
    per_thread sums;    /* [k][entries]; a cluster's are cleared when it is first touched */
    per_thread touched; /* bool [k] */
} thread_sums;

typedef struct move {
    int32_t row, from, to;
} move;

/* One member's. Moves wait here while their rows come from memory. */
typedef struct mover {
    const km_model *model;
    const km_chunk *chunk;
    const reader *rows;
    thread_sums sums;
    const int32_t *copies; /* [n] how many unweighted rows each stands for, or null */
    const int64_t *totals; /* [n][entries] the sums of the weighted ones, or null */
    int count;
    int32_t row[QUEUED_MOVES], from[QUEUED_MOVES], to[QUEUED_MOVES];
} mover;

int64_t thread_sums_bytes(const km_model *model) IN_BUILD(thread_sums_bytes);
thread_sums alloc_thread_sums(const km_model *model) IN_BUILD(alloc_thread_sums);

void make_moves(mover *m) IN_BUILD(make_moves);

/* Once every member has made its moves. */
void merge_thread_sums(const km_model *model, thread_sums own) IN_BUILD(merge_thread_sums);

/* For a model with sums. `from` is the row's label, unless the model is fresh. */
KM_FN void queue_move(mover *m, move next) {
    prefetch_weight(m->rows, next.row);
    m->row[m->count] = next.row;
    m->from[m->count] = next.from;
    m->to[m->count] = next.to;
    if (++m->count == QUEUED_MOVES)
        make_moves(m);
}

KM_FN void set_label(mover *m, int32_t row, int32_t label) {
    int32_t from = m->model->fresh ? -1 : m->chunk->labels[row];
    if (from == label)
        return;
    if (!m->model->sums) {
        m->chunk->labels[row] = label;
        return;
    }
    if (!m->model->fresh)
        prefetch_row(m->rows, row);
    queue_move(m, (move){row, from, label});
}

#endif
