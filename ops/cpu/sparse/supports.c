#include "ops/cpu/sparse/supports.h"

enum { AHEAD = 16 }; /* columns, since each is a miss in every cache */

/* One column of a support, and the mean there. */
typedef struct listed {
    int64_t column;
    double mean;
} listed;

typedef struct support_job {
    supports *kept;
    const km_model *model;
} support_job;

supports *km_cpu_new_supports(const km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    supports *kept = km_alloc_host(ws, sizeof *kept);
    if (!kept)
        return NULL;
    int64_t k = model->k;
    kept->words = km_ceil_div(model->d, 64);
    kept->squares = km_alloc(ws, k * (int64_t)sizeof *kept->squares);
    kept->bits = km_alloc_host(ws, k * kept->words * (int64_t)sizeof *kept->bits);
    kept->changed = km_alloc_host(ws, k);
    kept->movements = km_alloc_host(ws, k * (int64_t)sizeof *kept->movements);
    int64_t list_bytes = model->d * (int64_t)sizeof(listed); /* of which few pages get used */
    if (model->sums)
        kept->lists = (per_thread){km_alloc_host(ws, ws->threads * list_bytes), list_bytes};

    kept->pitch = k < MOST_LANES ? k : km_ceil_div(k, MOST_LANES) * MOST_LANES;
    int64_t bytes = (model->d * kept->pitch + MOST_LANES) * (int64_t)sizeof(float);
    if (2 * KM_MAX(chunk->n, model->most_rows) * chunk->rows.entries.width >= model->d)
        kept->table = km_try_alloc(ws, bytes);
    km_fill(ws, kept->table, 0, kept->table ? bytes : 0);
    return km_ok(ws) ? kept : NULL;
}

/* The least column of a word of the support, which it takes out of `left`. */
static inline int64_t take_column(int64_t word, uint64_t *left) {
    int64_t column = word * 64 + __builtin_ctzll(*left);
    *left &= *left - 1;
    return column;
}

/* Neighbouring clusters share the table's cache lines, so it writes only what differs. A value
 * that float32 cannot hold leaves the whole table unused, and need only stay finite. */
static inline void copy_to_table(const supports *kept, int64_t c, int64_t j, double value) {
    float narrow = fabs(value) < FLT_MAX ? (float)value : 0;
    if (kept->table && kept->table[j * kept->pitch + c] != narrow)
        kept->table[j * kept->pitch + c] = narrow;
}

/* A bit for each of up to 64 coordinates that is not +0. */
static inline uint64_t bits_in_use(km_type type, const void *values, int64_t count) {
    uint64_t any = 0, bits = 0;
    for (int64_t j = 0; j < count; j++)
        any |= km_bits_of(km_load_real(type, values, j));
    for (int64_t j = 0; any && j < count; j++)
        bits |= (uint64_t)(km_bits_of(km_load_real(type, values, j)) != 0) << j;
    return bits;
}

static void follow_turn(void *state, const turn *own) {
    const support_job *job = state;
    const supports *kept = job->kept;
    const km_model *model = job->model;
    for (int64_t c = own->begin; c < own->end; c++) {
        const void *centroid = km_centroid(model, model->centroids, c);
        uint64_t *bits = kept->bits + c * kept->words;
        km_squares squares = {.high = 0};
        for (int64_t word = 0; word < kept->words; word++) {
            const void *part = km_row(model->type, centroid, 64, word);
            int64_t count = KM_MIN(64, model->d - word * 64);
            bits[word] |= model->type == KM_FLOAT32 ? bits_in_use(KM_FLOAT32, part, count)
                                                    : bits_in_use(KM_FLOAT64, part, count);
            for (uint64_t left = bits[word]; left;) {
                int64_t j = take_column(word, &left);
                double value = km_load_real(model->type, centroid, j);
                km_exact_add(&squares.exact, value * value);
                copy_to_table(kept, c, j, value);
            }
        }
        km_finish_squares(&squares);
        kept->squares[c] = squares;
        kept->changed[c] = true;
    }
}

void km_cpu_follow_centroids(supports *kept, const km_model *model) {
    if (kept->centroids == model->centroids)
        return;
    kept->centroids = model->centroids;
    km_cpu_share(model->ws, (workload){.count = model->k, .each = model->d + KM_EXACT_DIGITS},
                 follow_turn, &(support_job){kept, model});
}

KM_FN void fetch_sum(const km_layout *layout, const int64_t *column) {
    for (int64_t digit = 0; digit < layout->digits; digit++)
        __builtin_prefetch(column + digit * layout->columns, 1);
}

/* An atomic addition waits for its cache line alone, so they are all fetched first. */
void km_cpu_shift_row(supports *kept, const km_model *model, km_sparse_row row, int64_t c,
                      int64_t sign) {
    int64_t *sums = model->sums + c * model->layout.entries;
    for (int64_t e = 0; e < row.count; e++)
        fetch_sum(&model->layout, sums + row.columns[e]);
    for (int64_t e = 0; e < row.count; e++) {
        uint64_t *word = &kept->bits[c * kept->words + row.columns[e] / 64];
        uint64_t bit = UINT64_C(1) << row.columns[e] % 64;
        if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit))
            __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
    }
    if (!__atomic_load_n(&kept->changed[c], __ATOMIC_RELAXED))
        __atomic_store_n(&kept->changed[c], true, __ATOMIC_RELAXED);
    km_add_sparse_row(&model->layout, row, sign, sums);
}

static int64_t list_support(const supports *kept, int64_t c, listed *list) {
    int64_t count = 0;
    for (int64_t word = 0; word < kept->words; word++)
        for (uint64_t left = kept->bits[c * kept->words + word]; left;)
            list[count++].column = take_column(word, &left);
    return count;
}

/* Returns their length, which km_length would give. */
static double find_means(const km_model *model, const int64_t *sums, listed *list, int64_t count) {
    const km_layout layout = model->layout;
    double lane[KM_LANES] = {0};
    for (int64_t at = 0; at < count; at++) {
        fetch_sum(&layout, sums + list[KM_MIN(at + AHEAD, count - 1)].column);
        int64_t j = list[at].column;
        double mean =
            km_sum_is_blank(&layout, sums + j) ? 0 : km_mean(&layout, model->type, sums, (int)j);
        lane[j % KM_LANES] += mean * mean;
        list[at].mean = mean;
    }
    return sqrt(km_fold_lanes(lane));
}

/* Returns the squared movement. Columns outside the support would add 0 to their lanes. */
static double update_cluster(const support_job *job, int64_t c, listed *list) {
    const km_model *model = job->model;
    const supports *kept = job->kept;
    const int64_t *sums = model->sums + c * model->layout.entries;
    int64_t count = list_support(kept, c, list);
    double length = find_means(model, sums, list, count), lane[KM_LANES] = {0};
    if (model->spherical && length == 0)
        return 0;
    void *centroid = km_centroid(model, model->centroids, c);
    km_squares squares = {.high = 0};
    for (int64_t at = 0; at < count; at++) {
        int64_t j = list[at].column, later = list[KM_MIN(at + AHEAD, count - 1)].column;
        __builtin_prefetch(km_row(model->type, centroid, 1, later), 1);
        if (kept->table)
            __builtin_prefetch(kept->table + later * kept->pitch + c, 1);
        double value = list[at].mean;
        value = model->spherical ? km_rounded(model->type, value / length) : value;
        lane[j % KM_LANES] += km_squared_difference(km_load_real(model->type, centroid, j), value);
        km_store(model->type, centroid, j, value);
        km_exact_add(&squares.exact, value * value);
        copy_to_table(kept, c, j, value);
        if (value == 0 && km_sum_is_blank(&model->layout, sums + j))
            kept->bits[c * kept->words + j / 64] &= ~(UINT64_C(1) << j % 64);
    }
    km_finish_squares(&squares);
    kept->squares[c] = squares;
    return km_fold_lanes(lane);
}

static void update_turn(void *state, const turn *own) {
    const support_job *job = state;
    const km_model *model = job->model;
    supports *kept = job->kept;
    for (int64_t c = own->begin; c < own->end; c++) {
        bool moves =
            kept->changed[c] && km_members(&model->layout, model->sums + c * model->layout.entries);
        kept->movements[c] = moves ? update_cluster(job, c, part_of(kept->lists, own->member)) : 0;
        kept->changed[c] = false;
    }
}

double km_cpu_update_supports(supports *kept, const km_model *model, km_stop stop) {
    km_cpu_share(model->ws, (workload){.count = model->k, .each = 4 * model->d + KM_EXACT_DIGITS},
                 update_turn, &(support_job){kept, model});
    km_exact total = {{0}};
    double greatest = 0;
    for (int64_t c = 0; c < model->k; c++) {
        km_exact_add(&total, kept->movements[c]);
        greatest = KM_MAX(greatest, kept->movements[c]);
    }
    km_exact_carry(&total);
    return stop == KM_STOP_VARIANCE ? km_exact_round(&total) : greatest;
}
