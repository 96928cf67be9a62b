/* Prediction by a tree: at each split a row takes the nearer half, and the first on a tie. */
#include "pipeline/check.h"
#include "pipeline/extras/tasks.h"
#include "pipeline/extras/tree/sorter.h"
#include "pipeline/score.h"

typedef struct visit {
    int64_t node;
    km_span span;
} visit;

/* With 2k - 2 distinct halves that all lead down, every node is reached once. */
static void check_halves(km_workspace *ws, const int32_t *halves, int64_t k) {
    bool *taken = km_alloc_host(ws, 2 * k - 1);
    for (int64_t at = 0; at < 2 * k - 2 && km_ok(ws); at++) {
        int64_t node = halves[at], parent = k + at / 2;
        if (node < 0 || node > 2 * k - 2 || (node >= k && node <= parent) || taken[node])
            km_fail(ws, KM_ERROR_ARGUMENT,
                    "the tree is damaged: node %lld cannot be a half of %lld", (long long)node,
                    (long long)parent);
        else
            taken[node] = true;
    }
}

static void take_sides(km_sorter *sorter, km_span span, void *pair, km_span halves[2]) {
    km_mark mark = km_take_mark(sorter->job.ws);
    km_data *rows = km_open_span(sorter, span);
    if (rows) {
        km_model model = km_new_model(rows, 2);
        model.centroids = pair;
        km_assign(rows, &model);
        km_note_route(&sorter->job, &model);
        km_divide_span(sorter, span, rows, halves);
    }
    km_release(sorter->job.ws, mark);
}

/* Depth first, so that a node's rows are still in the cache for those below it. */
static void descend(km_sorter *sorter, const int32_t *halves, const char *nodes, int64_t k) {
    km_workspace *ws = sorter->job.ws;
    int64_t bytes = km_bytes_a_centroid(&sorter->data), waiting = 0;
    char *pair = km_alloc(ws, 2 * bytes);
    visit *stack = km_alloc_host(ws, k * (int64_t)sizeof *stack);
    if (stack && sorter->data.total)
        stack[waiting++] = (visit){k > 1 ? k : 0, {0, sorter->data.total}};
    while (waiting && km_ok(ws)) {
        visit at = stack[--waiting];
        if (at.node < k) {
            km_label_span(sorter, at.span, (int32_t)at.node);
            continue;
        }
        const int32_t *below = halves + 2 * (at.node - k);
        for (int side = 0; side < 2; side++)
            km_copy(ws, pair + side * bytes, nodes + below[side] * bytes, bytes);
        km_span spans[2] = {{0, 0}, {0, 0}};
        take_sides(sorter, at.span, pair, spans);
        for (int side = 0; side < 2; side++)
            if (spans[side].count)
                stack[waiting++] = (visit){below[side], spans[side]};
    }
}

void km_task_predict_tree(km_job *job, const km_request *request) {
    int64_t k = request->k;
    km_tree tree = km_read_tree(job, request);
    check_halves(job->ws, tree.halves, k);
    km_sorter sorter;
    if (!km_open_sorter(&sorter, job, request, false))
        return;
    char *nodes = km_alloc(job->ws, (2 * k - 1) * km_bytes_a_centroid(&sorter.data));
    km_take_centroids(&sorter.data, tree.nodes, 2 * k - 1, false, nodes);
    descend(&sorter, tree.halves, nodes, k);
    if (km_ok(job->ws))
        km_report_leaves(&sorter, request, nodes);
}
