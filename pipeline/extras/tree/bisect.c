/* Bisecting k-means: one leaf at a time is split in two by Lloyd's loop. */
#include "pipeline/extras/sparse/narrow.h"
#include "pipeline/extras/tally.h"
#include "pipeline/extras/tasks.h"
#include "pipeline/extras/train.h"
#include "pipeline/extras/tree/sorter.h"
#include "pipeline/score.h"

typedef struct node {
    km_span span;
    double urge;    /* to be split: its error or its rows, and 0 once it is or if it cannot be */
    int64_t half;   /* the first of its two, or 0 for a leaf */
    int64_t leaves; /* from it down */
    int64_t label;  /* of the first of those */
} node;

/* Nodes are in the order of their making here: the root, and then the halves of each split. */
typedef struct bisection {
    km_sorter sorter;
    km_tree tree;
    node *nodes;
    char *centroids; /* [2k - 1][d], on the device */
    int64_t count, last_leaf;
} bisection;

static char *centroid_of(const bisection *b, int64_t at) {
    return b->centroids + at * km_bytes_a_centroid(&b->sorter.data);
}

static node leaf_of(const bisection *b, km_span span, double error) {
    return (node){span, b->tree.by_size && error > 0 ? (double)span.count : error, .leaves = 1};
}

/* The root's centroid is the mean: one iteration from a random row. */
static void plant(bisection *b) {
    km_job *job = &b->sorter.job;
    const km_options options = job->options;
    job->options.init = KM_INIT_RANDOM;
    job->options.max_iter = 1;
    int64_t row = 0;
    km_choose_start(&b->sorter.data, 1, b->centroids, &row);
    km_outcome mean =
        km_lloyd(&b->sorter.data, b->centroids, 1, &(km_rule){.stop = KM_STOP_DISTANCE});
    job->options = options;
    job->report->iterations = job->report->converged = 1;
    b->nodes[b->count++] =
        leaf_of(b, (km_span){0, b->sorter.data.total}, km_exact_round(&mean.inertia));
}

static void choose_pair(bisection *b, km_span span, km_data *rows, void *pair) {
    km_job *job = &b->sorter.job;
    if (b->tree.start) {
        void *given = km_alloc_host(job->ws, 2 * km_bytes_a_centroid(rows));
        const int64_t *listed = b->sorter.list + span.begin;
        if (given && b->tree.start(listed, span.count, given, b->tree.start_data))
            km_fail(job->ws, KM_CANCELLED, "cancelled by the tree's start");
        job->options.init = KM_INIT_GIVEN;
        job->options.start = given;
    }
    int64_t chosen[2] = {0, 0};
    if (km_ok(job->ws))
        km_choose_start(rows, 2, pair, chosen);
}

/* The best of the restarts, which the rows' labels and `nearest` are left for. */
static km_run fit_pair(bisection *b, km_span span, km_data *rows, void *best) {
    km_job *job = &b->sorter.job;
    int64_t bytes = 2 * km_bytes_a_centroid(rows);
    void *pair = job->options.n_init > 1 ? km_alloc(job->ws, bytes) : best;
    const km_rule first_rule = km_rule_for(rows);
    km_outcome least = {0};
    bool wins = true;
    for (job->restart = 0; job->restart < job->options.n_init && km_ok(job->ws); job->restart++) {
        km_rule rule = first_rule;
        choose_pair(b, span, rows, pair);
        km_outcome outcome = km_lloyd(rows, pair, 2, &rule);
        wins = job->restart == 0 || km_exact_compare(&outcome.inertia, &least.inertia) < 0;
        if (wins) {
            least = outcome;
            km_copy(job->ws, best, pair, bytes);
        }
    }
    if (!wins)
        km_score(rows, best, 2);
    return least.run;
}

static void attach(bisection *b, int64_t parent, const km_span spans[2], const double errors[2]) {
    b->nodes[parent].half = b->count;
    b->last_leaf = parent == b->last_leaf ? b->count + 1 : b->last_leaf;
    for (int side = 0; side < 2; side++)
        b->nodes[b->count++] = leaf_of(b, spans[side], errors[side]);
}

/* It stays a leaf unless both halves get some weight. Equal rows may have an error by rounding. */
static void try_to_split(bisection *b, int64_t leaf) {
    km_job *job = &b->sorter.job;
    km_mark mark = km_take_mark(job->ws);
    km_span span = b->nodes[leaf].span, spans[2];
    km_data *rows = km_open_span(&b->sorter, span);
    km_run run = {0};
    double weights[2] = {0, 0}, errors[2] = {0, 0};
    b->nodes[leaf].urge = 0;
    if (rows && rows->weights.positive > 1) {
        run = fit_pair(b, span, rows, centroid_of(b, b->count));
        km_tally(rows, KM_TALLY_WEIGHT, NULL, 2, weights);
    }
    if (weights[0] > 0 && weights[1] > 0) {
        km_tally(rows, KM_TALLY_ERROR, NULL, 2, errors);
        km_divide_span(&b->sorter, span, rows, spans);
        attach(b, leaf, spans, errors);
        job->report->iterations = KM_MAX(job->report->iterations, run.iterations);
        job->report->converged &= run.converged;
    }
    km_release(job->ws, mark);
}

/* With no leaf left to split, the last gets a twin, which loses every tie and so stays empty. */
static void add_twin(bisection *b) {
    km_span span = b->nodes[b->last_leaf].span;
    for (int side = 0; side < 2; side++)
        km_copy(b->sorter.job.ws, centroid_of(b, b->count + side), centroid_of(b, b->last_leaf),
                km_bytes_a_centroid(&b->sorter.data));
    attach(b, b->last_leaf, (km_span[]){span, {span.begin + span.count, 0}}, (double[]){0, 0});
}

/* The leaf with the greatest urge, and on a tie the one that will have the lowest label. */
static int64_t neediest(const bisection *b) {
    const node *best = b->nodes;
    for (const node *at = b->nodes; at < b->nodes + b->count; at++)
        if (at->urge > best->urge || (at->urge == best->urge && at->span.begin < best->span.begin))
            best = at;
    return best - b->nodes;
}

/* Leaves are labelled from the first half to the second. A node's halves come after it. */
static void label_leaves(bisection *b) {
    node *nodes = b->nodes;
    for (int64_t at = b->count - 1; at >= 0; at--)
        if (nodes[at].half)
            nodes[at].leaves = nodes[nodes[at].half].leaves + nodes[nodes[at].half + 1].leaves;
    for (const node *at = nodes; at < nodes + b->count; at++) {
        if (at->half) {
            nodes[at->half].label = at->label;
            nodes[at->half + 1].label = at->label + nodes[at->half].leaves;
        } else {
            km_label_span(&b->sorter, at->span, (int32_t)at->label);
        }
    }
}

/* Numbers the nodes as km_tree does. */
static void hand_over(bisection *b, const km_request *request) {
    km_workspace *ws = b->sorter.job.ws;
    int64_t k = request->k, bytes = km_bytes_a_centroid(&b->sorter.data);
    char *numbered = km_alloc(ws, b->count * bytes);
    for (int64_t at = 0; at < b->count && km_ok(ws); at++) {
        const node *own = &b->nodes[at];
        int64_t number = own->half ? k + own->half / 2 : own->label;
        km_copy(ws, numbered + number * bytes, centroid_of(b, at), bytes);
        if (at)
            b->tree.halves[at - 1] = (int32_t)number;
    }
    km_report_leaves(&b->sorter, request, numbered);
    km_export_centroids(&b->sorter.data, b->tree.nodes, numbered, b->count);
    km_export_centroids(&b->sorter.data, request->centroids, numbered, k);
}

void km_task_fit_tree(km_job *job, const km_request *request) {
    const km_options *options = &job->options;
    int64_t k = request->k, most = 2 * k - 1;
    bisection b = {.tree = km_read_tree(job, request)};
    if (options->init == KM_INIT_GIVEN || options->max_size || options->balance > 0)
        km_fail(job->ws, KM_ERROR_ARGUMENT, "bisecting takes no given start, max_size or balance");
    if (!km_open_sorter(&b.sorter, job, request, !b.tree.start) ||
        !km_has_enough_points(&b.sorter.data, k))
        return;
    b.nodes = km_alloc_host(job->ws, most * (int64_t)sizeof *b.nodes);
    b.centroids = km_alloc(job->ws, most * km_bytes_a_centroid(&b.sorter.data));
    if (!km_ok(job->ws))
        return;

    job->options.n_init = 1; /* as progress counts them; the splits have their own job */
    job->report->algorithm = KM_ALGORITHM_LLOYD;
    plant(&b);
    while (b.count < most && km_ok(job->ws)) {
        int64_t leaf = neediest(&b);
        b.sorter.job.options.seed = options->seed + (uint64_t)(b.count / 2);
        if (b.nodes[leaf].urge > 0)
            try_to_split(&b, leaf);
        else
            add_twin(&b);
        km_report_progress(job, KM_PHASE_BISECT, b.count / 2, k - 1);
    }
    if (!km_ok(job->ws))
        return;
    label_leaves(&b);
    hand_over(&b, request);
}
