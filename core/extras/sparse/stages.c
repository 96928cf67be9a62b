#include "core/extras/sparse/stages.h"

#include "core/extras/sparse/pass.h"

enum { ROW_WORK = 16, HOST_RUN = 1024 };

/* Goes in slices of about a tenth of a second, if the caller wants to be heard. */
static void run(km_model *model, km_chunk *chunk, km_sparse_pass pass) {
    km_workspace *ws = model->ws;
    double work = ws->device->shares_host_memory ? 2e7 * ws->threads : 1e10;
    int64_t items = pass.end, step = ws->interrupt ? (int64_t)work / pass.work + 1 : items;
    for (; pass.begin < items && !km_interrupted(ws); pass.begin = pass.end) {
        pass.end = KM_MIN(pass.begin + step, items);
        model->sparse_loop(model, chunk ? chunk : &(km_chunk){0}, &pass);
        if (pass.end < items)
            ws->device->wait(ws, 0);
    }
}

static int64_t row_work(const km_model *model, const km_chunk *chunk) {
    return (chunk->rows.entries.columns ? chunk->rows.entries.width : model->d) + ROW_WORK;
}

static void run_on_rows(km_model *model, km_chunk *chunk, km_sparse_pass pass) {
    bool meets_all = pass.step == KM_SPARSE_ASSIGN || pass.step == KM_SPARSE_NEAREST;
    pass.end = chunk->n;
    pass.work = row_work(model, chunk) * (meets_all ? model->k : 1);
    run(model, chunk, pass);
}

static void *cleared(km_workspace *ws, int64_t bytes) {
    void *memory = km_alloc(ws, bytes);
    km_fill(ws, memory, 0, bytes);
    return memory;
}

static km_squares *squares_of(km_model *model) {
    km_squares *squares = cleared(model->ws, model->k * (int64_t)sizeof *squares);
    run(model, NULL,
        (km_sparse_pass){KM_SPARSE_SQUARE, .end = model->k * km_ceil_div(model->d, KM_BLOCK_TERMS),
                         .work = KM_MIN(model->d, KM_BLOCK_TERMS), .squares = squares});
    run(model, NULL,
        (km_sparse_pass){KM_SPARSE_FINISH, .end = model->k, .work = KM_EXACT_DIGITS,
                         .squares = squares});
    return squares;
}

static void run_with_squares(km_model *model, km_chunk *chunk, km_sparse_pass pass) {
    km_mark mark = km_take_mark(model->ws);
    pass.squares = squares_of(model);
    run_on_rows(model, chunk, pass);
    km_release(model->ws, mark);
}

static void add_terms(km_model *model, km_chunk *chunk, const double *terms, km_exact *total) {
    run(model, chunk,
        (km_sparse_pass){KM_SPARSE_TOTAL, .end = km_ceil_div(chunk->n, KM_BLOCK_TERMS),
                         .work = 4 * KM_BLOCK_TERMS, .terms = terms, .out = total});
}

/* Adds sums on the device to those on the host. */
static void hand_over(km_workspace *ws, const km_exact *sums, int64_t count, km_exact *totals) {
    km_exact *fetched = km_alloc_host(ws, count * (int64_t)sizeof *fetched);
    km_fetch(ws, fetched, sums, count * (int64_t)sizeof *fetched);
    for (int64_t t = 0; t < count && km_ok(ws); t++)
        km_exact_merge(&totals[t], &fetched[t]);
}

static void assign(km_model *model, km_chunk *chunk) {
    run_with_squares(model, chunk, (km_sparse_pass){.step = KM_SPARSE_ASSIGN});
}

static void aggregate(km_model *model, km_chunk *chunk) {
    run_on_rows(model, chunk, (km_sparse_pass){KM_SPARSE_ADD, .sums = model->sums});
}

/* Neighbouring threads of a GPU take neighbouring cells. */
static void update(km_model *model, const int64_t *sums) {
    int64_t cells = model->ws->device->shares_host_memory ? HOST_RUN : 1;
    run(model, NULL,
        (km_sparse_pass){KM_SPARSE_UPDATE, .end = km_ceil_div(model->k * model->d, cells),
                         .work = 4 * cells, .count = cells, .sums = (int64_t *)sums});
}

/* `out` may be the chunk's own `nearest`, for one trial. */
static void try_centres(const km_model *model, km_chunk *chunk, const void *centres, int64_t trials,
                        double *out, km_exact *totals) {
    km_mark mark = km_take_mark(model->ws);
    km_model tried = *model;
    tried.centroids = (void *)centres;
    tried.k = trials;
    km_exact *sums = cleared(model->ws, trials * (int64_t)sizeof *sums);
    km_sparse_pass pass = {KM_SPARSE_LOWER, .squares = squares_of(&tried), .out = out};
    for (; pass.centre < trials && km_ok(model->ws); pass.centre++) {
        run_on_rows(&tried, chunk, pass);
        add_terms(&tried, chunk, out, &sums[pass.centre]);
    }
    hand_over(model->ws, sums, trials, totals);
    km_release(model->ws, mark);
}

static void lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total) {
    try_centres(model, chunk, centre, 1, chunk->nearest, total);
}

static void potentials(km_model *model, km_chunk *chunk, const void *centres, int64_t trials,
                       km_exact *totals) {
    km_mark mark = km_take_mark(model->ws);
    double *lowered = km_alloc(model->ws, chunk->n * (int64_t)sizeof *lowered);
    try_centres(model, chunk, centres, trials, lowered, totals);
    km_release(model->ws, mark);
}

/* Each row's part is what Thrust's `select` takes. */
static km_needs needs(const km_model *model, const km_rows *rows) {
    (void)rows;
    return (km_needs){model->k * (int64_t)sizeof(km_squares) + (256 << 10), 32};
}

static void lengths(km_model *model, km_chunk *chunk, double *out) {
    run_on_rows(model, chunk, (km_sparse_pass){KM_SPARSE_LENGTH, .out = out});
}

static km_range scan(km_model *model, km_chunk *chunk) {
    km_mark mark = km_take_mark(model->ws);
    km_range range = {0, 0}, *on_device = cleared(model->ws, sizeof range);
    run_on_rows(model, chunk, (km_sparse_pass){KM_SPARSE_SCAN, .out = on_device});
    km_fetch(model->ws, &range, on_device, sizeof range);
    km_release(model->ws, mark);
    range.least = ~range.least;
    return range;
}

/* Dense rows may be `out` themselves. */
static void gather(km_model *model, km_chunk *chunk, void *out) {
    if (chunk->rows.entries.columns)
        km_fill(model->ws, out, 0, chunk->n * model->d * km_type_bytes(model->type));
    run_on_rows(model, chunk, (km_sparse_pass){KM_SPARSE_GATHER, .out = out});
}

void km_sparse_measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    km_mark mark = km_take_mark(model->ws);
    km_exact *sum = cleared(model->ws, sizeof *sum);
    run_with_squares(model, chunk, (km_sparse_pass){.step = KM_SPARSE_MEASURE});
    add_terms(model, chunk, chunk->nearest, sum);
    hand_over(model->ws, sum, 1, inertia);
    km_release(model->ws, mark);
}

static void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m,
                    int32_t *labels, double *distances) {
    (void)scope;
    run_with_squares(
        model, chunk,
        (km_sparse_pass){KM_SPARSE_NEAREST, .count = m, .labels = labels, .out = distances});
}

static void distances(km_model *model, km_chunk *chunk, void *out) {
    km_mark mark = km_take_mark(model->ws);
    run(model, chunk,
        (km_sparse_pass){KM_SPARSE_DISTANCE, .end = chunk->n * model->k,
                         .work = 4 * row_work(model, chunk), .squares = squares_of(model),
                         .out = out});
    km_release(model->ws, mark);
}

static void move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums) {
    run_on_rows(model, chunk,
                (km_sparse_pass){KM_SPARSE_MOVE, .labels = (int32_t *)to, .sums = sums});
}

void km_sparse_stages(km_stages *stages) {
    *stages = (km_stages){.assign = assign,
                          .aggregate = aggregate,
                          .hears_interrupts = true,
                          .update = update,
                          .lower = lower,
                          .potentials = potentials,
                          .needs = needs,
                          .lengths = lengths,
                          .scan = scan,
                          .gather = gather,
                          .measure = km_sparse_measure,
                          .nearest = nearest,
                          .distances = distances,
                          .move = move,

                          .normalize = stages->normalize,
                          .converge = stages->converge,
                          .locate = stages->locate,
                          .weigh = stages->weigh,
                          .count = stages->count,
                          .tally = stages->tally,
                          .select = stages->select,
                          .sparse_loop = stages->sparse_loop};
}
