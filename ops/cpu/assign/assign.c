/* assign and aggregate in one pass: what is kept between passes, and which route a pass takes. */
#include "ops/cpu/assign/bisectors.h"
#include "ops/cpu/assign/boxes.h"
#include "ops/cpu/assign/copies.h"
#include "ops/cpu/assign/descent.h"
#include "ops/cpu/assign/in_order.h"
#include "ops/cpu/assign/rings.h"
#include "ops/cpu/assign/totals.h"
#include "ops/cpu/filter/costs.h"
#include "ops/cpu/stages.h"

/* The model's scratch. Each new set of centroids starts an epoch. */
typedef struct assigner {
    int64_t epoch;
    void *centroids; /* [k][d] as they are in this epoch */
    float *decay;    /* [k] of the margins, from the epoch before */
    panel panel;
    coarse_panel coarse;
    per_thread candidates; /* uint32_t [k] */
    per_thread workers, reading_rooms, pruners, bisector_rooms;
    neighbours neighbours;
    int64_t neighbours_epoch;
    thread_sums sums;
} assigner;

/* A chunk's cache. Where its rows repeat, all but the first field are about the distinct ones. */
typedef struct chunk_cache {
    repeats same;
    int64_t *totals; /* from total_copies */
    int64_t epoch;   /* that of the labels and margins; 0 for none */
    int64_t ranked;  /* the rows that margins did not skip in the last pass, or would not have */
    float *margins;  /* [n], or null */
    packed_copy copy;
    km_rows decoded; /* a copy of short scaled rows; or its values are null */
    tree tree;
    bool was_coarse;  /* the coarse filter paid in the last pass that tried it */
    bool in_tree;     /* the next pass takes the tree */
    bool has_margins; /* a pass through the tree leaves none */
} chunk_cache;

/* ---- The plan of a pass ---- */

typedef enum route { UNFILTERED, IN_ORDER, IN_BOXES, IN_RINGS, IN_TREE } route;

typedef struct plan {
    route route;
    int64_t turn; /* rows */
} plan;

static bool is_filtered(const km_model *model) {
    return model->k > 1 && model->d <= MOST_FILTERED_D;
}

static bool is_boxed(const km_model *model) {
    return model->d <= MOST_DIRECT_D && model->k >= LEAST_BOXED_K(model->d);
}

static bool has_tree(const km_model *model) {
    return model->d <= MOST_TREE_D && model->k >= LEAST_TREE_K(model->d);
}

/* Of a row that its margin leaves open, without rings or the tree. */
static int64_t ranking_cost(const km_model *model, const chunk_cache *cache) {
    int64_t k = model->k, d = model->d;
    return is_boxed(model)                    ? box_cost(k, d)
           : cache->was_coarse                ? coarse_cost(k, d) - packing_cost(d)
           : first_filter(d) == DIRECT_FILTER ? direct_cost(k, d)
                                              : product_cost(k, d) - packing_cost(d);
}

/* Rings need many rows for each cluster. */
static bool has_rings(const km_model *model, int64_t rows) {
    return model->k <= MOST_RING_K && rows >= model->k * LEAST_RING_ROWS_A_CLUSTER;
}

/* They also need the last labels, and few centroids within their reach. Gives the rows of a turn,
 * or 0 when they do not pay. */
static int64_t ring_turn(const worker *w, const chunk_cache *cache) {
    const km_model *model = w->model;
    int64_t k = model->k, d = model->d;
    if (!cache->epoch || !has_rings(model, cache->ranked))
        return 0;
    int64_t otherwise = ranking_cost(model, cache) - sorting_cost(d) -
                        k * neighbour_list_cost(k, d) / cache->ranked;
    if (otherwise <= direct_cost(1, d))
        return 0;

    /* A cluster's last tile in each turn is half empty. */
    int64_t met = guess_neighbours(w), cost = direct_cost(met, d);
    int64_t rows =
        turn_rows(model, w->chunk, 1, KM_MIN(most_ring_rows(model), MOST_TURN_CYCLES / cost));
    double turns = (double)w->chunk->n / (double)rows;
    double lanes_a_row = 1 + turns * (double)(k * WIDTH) / (double)cache->ranked;
    return met < MOST_NEIGHBOURS && lanes_a_row * (double)cost < (double)otherwise ? rows : 0;
}

/* False when memory runs out. */
static bool list_neighbours(const km_model *model, assigner *shared) {
    if (!shared->neighbours_epoch)
        shared->neighbours = alloc_neighbours(model);
    if (km_ok(model->ws) && shared->neighbours_epoch != shared->epoch)
        set_neighbours(&shared->neighbours, &shared->panel, model);
    shared->neighbours_epoch = shared->epoch;
    return km_ok(model->ws);
}

static plan plan_pass(const worker *w, const chunk_cache *cache) {
    const km_model *model = w->model;
    int64_t most = KM_MIN(MOST_TURN_ROWS, MOST_TURN_CYCLES / (model->k * exact_cost(model->d)) + 1);
    int64_t rows = turn_rows(model, w->chunk, LEAST_TURNS, most);
    if (!is_filtered(model))
        return (plan){UNFILTERED, rows};
    if (cache->in_tree)
        return (plan){IN_TREE, node_rows(level_count(model, w->chunk->n) - 1)};
    int64_t ring_rows = ring_turn(w, cache);
    if (ring_rows && list_neighbours(model, model->scratch))
        return (plan){IN_RINGS, ring_rows};
    if (is_boxed(model))
        return (plan){IN_BOXES, turn_rows(model, w->chunk, 1, MOST_BOX_ROWS)};
    return (plan){IN_ORDER, rows};
}

/* ---- The pass ---- */

typedef struct pass {
    const assigner *shared;
    const chunk_cache *cache;
    route route;
} pass;

static void pass_turn(void *state, const turn *rows) {
    const pass *p = state;
    const assigner *shared = p->shared;
    worker *w = part_of(shared->workers, rows->member);
    if (p->route == UNFILTERED)
        assign_unfiltered(w, rows);
    else if (p->route == IN_ORDER)
        assign_in_order(w, &p->cache->copy, rows);
    else if (p->route == IN_BOXES)
        assign_in_boxes(w, part_of(shared->pruners, rows->member), rows);
    else if (p->route == IN_RINGS)
        assign_in_rings(w, &shared->neighbours, rows);
    else
        assign_in_tree(w, &p->cache->tree, part_of(shared->bisector_rooms, rows->member), rows);
}

/* A worker has its own rooms, so any thread may finish its work. */
static void finish_turn(void *workers, const turn *members) {
    for (int64_t member = members->begin; member < members->end; member++)
        finish_work(part_of(*(const per_thread *)workers, (int)member));
}

static worker *new_worker(const km_model *model, const km_chunk *chunk, const chunk_cache *cache,
                          int member) {
    const assigner *shared = model->scratch;
    const km_rows *rows = cache->decoded.values ? &cache->decoded : &chunk->rows;
    worker *w = part_of(shared->workers, member);
    *w = (worker){
        .model = model,
        .chunk = chunk,
        .panel = &shared->panel,
        .rows = reader_of(model, rows, shared->reading_rooms, member),
        .candidates = part_of(shared->candidates, member),
        .margins = cache->margins,
        .decay = cache->epoch ? shared->decay : NULL,
        .skips = cache->epoch && cache->has_margins,
        .is_coarse = shared->coarse.words != NULL,
        .moves = {model, chunk, &w->rows, shared->sums, cache->same.copies, cache->totals}};
    if (w->is_coarse)
        w->batch = (coarse_batch){&shared->coarse, .room = part_of(shared->coarse.rooms, member)};
    return w;
}

static const char *route_name(route taken, filter_kind kind, bool is_coarse) {
    static const char *const names[] = {"exact", "direct", "boxes", "rings", "tree"};
    return kind == DIRECT_FILTER ? names[taken] : is_coarse ? "amx" : "product";
}

static void run_pass(km_model *model, const km_chunk *chunk, chunk_cache *cache) {
    assigner *shared = model->scratch;
    km_workspace *ws = model->ws;
    plan p = plan_pass(new_worker(model, chunk, cache, 0), cache);
    filter_kind kind = p.route == IN_ORDER ? first_filter(model->d) : DIRECT_FILTER;
    for (int member = 0; member < ws->threads; member++)
        new_worker(model, chunk, cache, member)->kind = kind;

    workload rows = {chunk->n, (model->d + ROW_OVERHEAD) * km_ceil_div(model->k, 16),
                     .length = p.turn};
    km_cpu_share(ws, rows, pass_turn, &(pass){shared, cache, p.route});
    km_cpu_share(ws, (workload){.count = ws->threads, .each = rows.each * TILE_ROWS}, finish_turn,
                 &shared->workers);
    if (model->sums)
        merge_thread_sums(model, shared->sums);

    int64_t ranked = 0, cycles = 0;
    int coarse = 0;
    for (int member = 0; member < ws->threads; member++) {
        const worker *w = part_of(shared->workers, member);
        ranked += w->ranked + (int64_t)w->unskippable;
        cycles += w->cycles;
        coarse += w->is_coarse && w->kind == PRODUCT_FILTER;
        kind = w->kind == DIRECT_FILTER ? DIRECT_FILTER : kind;
    }
    model->route = route_name(p.route, kind, coarse == ws->threads);
    if (p.route == IN_ORDER)
        cache->was_coarse = 2 * coarse > ws->threads;
    cache->ranked = ranked;
    cache->has_margins = !cache->in_tree;
    cache->in_tree &= cycles < ranked * (ranking_cost(model, cache) + packing_cost(model->d));
    cache->copy.filled |= cache->copy.tiles && p.route == IN_ORDER;
}

/* ---- What lasts from pass to pass ---- */

static assigner *new_assigner(const km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    assigner *shared = km_alloc_host(ws, sizeof *shared);
    if (!shared)
        return NULL;
    shared->centroids = km_alloc(ws, km_centroid_bytes(model));
    shared->workers = alloc_per_thread(ws, sizeof(worker));
    shared->reading_rooms = alloc_reading_rooms(model);
    shared->candidates = alloc_per_thread(ws, model->k * 4);
    if (model->sums)
        shared->sums = alloc_thread_sums(model);
    if (is_filtered(model)) {
        shared->decay = km_alloc(ws, model->k * 4);
        reader r = reader_of(model, &chunk->rows, shared->reading_rooms, 0);
        shared->panel = alloc_panel(model, model->k, &r, chunk->n);
    }
    if (has_coarse_filter(model))
        shared->coarse = alloc_coarse(model, &shared->panel);
    if (is_boxed(model))
        shared->pruners = alloc_per_thread(ws, pruner_bytes(model));
    return shared;
}

/* Starts an epoch if the centroids have changed since the last chunk. */
static void follow_centroids(const km_model *model, assigner *shared) {
    size_t bytes = (size_t)km_centroid_bytes(model);
    if (shared->epoch && memcmp(shared->centroids, model->centroids, bytes) == 0)
        return;
    if (is_filtered(model)) {
        set_panel(&shared->panel, model, model->centroids);
        if (shared->coarse.words)
            set_coarse(&shared->coarse, model->ws);
        if (shared->epoch)
            set_decay(model, shared->centroids, shared->decay);
    }
    memcpy(shared->centroids, model->centroids, bytes);
    shared->epoch++;
}

/* Builds the tree if there is none, and forgets its labels. False when memory is short. */
static bool prepare_tree(const km_model *model, const km_chunk *chunk, assigner *shared, tree *t) {
    if (!shared->bisector_rooms.memory)
        shared->bisector_rooms = alloc_per_thread(model->ws, bisector_bytes(model));
    if (!t->steps)
        *t = new_tree(&shared->panel, model, chunk, shared->reading_rooms);
    if (t->steps)
        memset(t->labels, -1, (size_t)chunk->n * sizeof *t->labels);
    return t->steps != NULL;
}

/* Outside the tree the direct filter keeps no tiles, so it would scale rows in every pass. */
static km_rows decode_once(const km_model *model, const km_chunk *chunk) {
    int64_t bytes = chunk->n * model->d * km_type_bytes(model->type);
    char *values = km_cpu_try_alloc_large(model->ws, bytes);
    if (values)
        gather_rows(model, chunk, values);
    km_rows rows = km_dense_rows(model->type, values, model->d);
    rows.weights = chunk->rows.weights;
    return rows;
}

/* Null when no pass can follow this one, or a cache would not pay. */
static chunk_cache *new_cache(const km_model *model, const km_chunk *chunk) {
    if (!chunk->keeps_cache || !model->sums || !is_filtered(model) || chunk->n < LEAST_CACHED_ROWS)
        return NULL;
    chunk_cache *cache = km_alloc_host(model->ws, sizeof *cache);
    if (!cache)
        return NULL;
    if (model->fresh) /* or the copies might have different labels */
        cache->same = km_cpu_find_repeats(model, chunk);
    if (cache->same.of) {
        const assigner *shared = model->scratch;
        if (chunk->rows.weights)
            cache->totals = total_copies(model, chunk, &cache->same, shared->reading_rooms);
        chunk = &cache->same.distinct;
        cache->same.distinct.labels = km_alloc(model->ws, chunk->n * 4);
    }
    cache->margins = km_alloc(model->ws, chunk->n * 4);
    cache->in_tree = has_tree(model) && chunk->n >= LEAST_CACHED_ROWS;
    if (first_filter(model->d) == PRODUCT_FILTER)
        cache->copy = alloc_copy(model, chunk);
    else if (km_is_scaled(&chunk->rows) && !cache->in_tree)
        cache->decoded = decode_once(model, chunk);
    return cache;
}

/* Rooms that grow with a turn are counted for the longest. */
km_needs assign_needs(const km_model *model, const km_rows *rows) {
    const km_workspace *ws = model->ws;
    km_needs needs = {
        km_centroid_bytes(model) + thread_sums_bytes(model) + per_thread_bytes(ws, sizeof(worker)) +
            per_thread_bytes(ws, reading_room_bytes(model)) + per_thread_bytes(ws, model->k * 4),
        0};
    if (!is_filtered(model))
        return needs;
    needs.each_row =
        4 + (first_filter(model->d) == PRODUCT_FILTER ? copy_bytes(rows, model->d)
                                                      : model->d * km_type_bytes(model->type));
    needs.fixed += model->k * 4 + panel_bytes(model, model->k) + TILE_ROWS * needs.each_row;
    if (repeats_bytes(model))
        needs.each_row += repeats_bytes(model) + MOST_TOTALS_BYTES;
    if (has_coarse_filter(model))
        needs.fixed += coarse_bytes(model);
    if (is_boxed(model))
        needs.fixed += per_thread_bytes(ws, pruner_bytes(model));
    if (has_rings(model, model->most_rows))
        needs.fixed += neighbours_bytes(model);
    if (has_tree(model)) {
        needs.fixed += tree_needs(model).fixed + per_thread_bytes(ws, bisector_bytes(model));
        needs.each_row += tree_needs(model).each_row;
    }
    return needs;
}

/* Copies move between the sums with their distinct row, or else after it. */
static void assign_distinct(km_model *model, const km_chunk *chunk, chunk_cache *cache) {
    const assigner *shared = model->scratch;
    km_model labelling = *model;
    labelling.sums = NULL;
    bool together = !chunk->rows.weights || cache->totals;
    km_model *first = together ? model : &labelling, *then = together ? &labelling : model;
    run_pass(first, &cache->same.distinct, cache);
    model->route = first->route;
    label_copies(then, chunk, &cache->same, shared->reading_rooms, shared->sums);
}

static void assign(km_model *model, km_chunk *chunk) {
    if (!model->scratch)
        model->scratch = new_assigner(model, chunk);
    if (!chunk->cache)
        chunk->cache = new_cache(model, chunk);
    if (!km_ok(model->ws) || (model->k == 1 && !model->fresh))
        return;

    assigner *shared = model->scratch;
    chunk_cache none = {0}, *cache = chunk->cache ? chunk->cache : &none;
    follow_centroids(model, shared);
    if (model->fresh || cache->epoch < shared->epoch - 1)
        cache->epoch = 0;
    const km_chunk *ranked = cache->same.of ? &cache->same.distinct : chunk;
    if (cache->in_tree && !cache->epoch)
        cache->in_tree = prepare_tree(model, ranked, shared, &cache->tree);
    if (km_ok(model->ws) && cache->epoch != shared->epoch) {
        if (cache->same.of)
            assign_distinct(model, chunk, cache);
        else
            run_pass(model, chunk, cache);
    }
    cache->epoch = shared->epoch;
}

void assign_stages(km_stages *stages) {
    stages->assign = assign;
    stages->aggregate = NULL;
    stages->incremental = true;
}
