#include "ops/cpu/assign/rings.h"

#include "ops/cpu/filter/sweep.h"

/* A code is a score cut to 16 bits, so rounded down, with 256 steps to a power of two. */
enum { CODE_SHIFT = 15, CODES_A_RING = 64, RINGS = 16 };

KM_FN int32_t code_of(float score) {
    int32_t bits;
    memcpy(&bits, &score, sizeof bits);
    return (bits & INT32_MAX) >> CODE_SHIFT;
}

static int64_t list_width(int64_t k) {
    return KM_MIN(k - k / 8, MOST_NEIGHBOURS);
}

static int64_t room_bytes(const km_model *model) {
    int64_t k = model->k, rows = longest_turn(model, most_ring_rows(model));
    return 4 * KM_MAX(2 * k * TILE_ROWS, k * RINGS + 3 * rows + TILE_ROWS);
}

int64_t neighbours_bytes(const km_model *model) {
    return model->k * list_width(model->k) * 6 + per_thread_bytes(model->ws, room_bytes(model));
}

neighbours alloc_neighbours(const km_model *model) {
    km_workspace *ws = model->ws;
    int64_t k = model->k, width = list_width(k);
    return (neighbours){width, km_alloc(ws, k * width * 4), km_alloc(ws, k * width * 2),
                        alloc_per_thread(ws, room_bytes(model))};
}

/* ---- The lists ---- */

/* A key is a code above a 16-bit label. NaN, from centroids past float32, gives the code 0. */
KM_FN void store_keys(void *keys, int64_t place, int32_t c, const tile_floats score) {
    EACH_VECTOR {
        vuint bits = (vuint)v_min(v_max(score[v], v_all(0)), v_all(FLT_MAX));
        ((vuint *)keys)[place * TILE_VECTORS + v] = bits >> CODE_SHIFT << 16 | (uint32_t)c;
    }
}

typedef uint32_t tile_keys[TILE_ROWS];

/* One step of a radix sort, for each lane's keys. Side by side, no count waits for the last. */
static void sort_by_byte(tile_keys *keys, int64_t count, int shift, tile_keys *sorted) {
    tile_keys places[256] = {{0}}, place = {0};
    for (int64_t i = 0; i < count; i++)
        for (int l = 0; l < TILE_ROWS; l++)
            places[keys[i][l] >> shift & 255][l]++;
    for (int byte = 0; byte < 256; byte++) {
        for (int l = 0; l < TILE_ROWS; l++) {
            place[l] += places[byte][l];
            places[byte][l] = place[l] - places[byte][l];
        }
    }
    for (int64_t i = 0; i < count; i++)
        for (int l = 0; l < TILE_ROWS; l++)
            sorted[places[keys[i][l] >> shift & 255][l]++][l] = keys[i][l];
}

typedef struct lists_job {
    const neighbours *near;
    const panel *panel;
    const km_model *model;
} lists_job;

static void lists_turn(void *state, const turn *own) {
    const lists_job *job = state;
    const neighbours *near = job->near;
    const panel *p = job->panel;
    reader centroids = centroid_reader(job->model, job->model->centroids, own->member);
    tile_keys *keys = part_of(near->room, own->member);
    for (int64_t first = own->begin, k = p->k; first < own->end; first += TILE_ROWS) {
        row_list list = rows_from(first, k);
        sweep(DIRECT_FILTER, p, load_input(DIRECT_FILTER, p, &centroids, &list), store_keys, keys);
        sort_by_byte(keys, k, 16, keys + k);
        sort_by_byte(keys + k, k, 24, keys);
        for (int l = 0; l < list.count; l++) {
            for (int64_t i = 0; i < near->width; i++) {
                near->labels[(first + l) * near->width + i] = (int32_t)(keys[i][l] & 0xffff);
                near->codes[(first + l) * near->width + i] = (uint16_t)(keys[i][l] >> 16);
            }
        }
    }
}

void set_neighbours(const neighbours *near, const panel *p, const km_model *model) {
    workload lists = {.count = p->k, .each = p->k * (p->d / 16 + 4), .grain = TILE_ROWS};
    km_cpu_share(model->ws, lists, lists_turn, &(lists_job){near, p, model});
}

/* ---- The rows ---- */

/* The squared distance from a row's centroid within which another could take the row. */
KM_FN float squared_reach(const worker *w, int64_t i) {
    const km_model *model = w->model;
    const void *centroid = km_centroid(model, model->centroids, w->chunk->labels[i]);
    return (float)(4 * exact_distance(model->type, read_row(&w->rows, i), centroid, model->d));
}

int64_t guess_neighbours(const worker *w) {
    const panel *p = w->panel;
    row_list labels = {.count = TILE_ROWS};
    tile_floats threshold;
    for (int l = 0; l < TILE_ROWS; l++) {
        int64_t i = w->chunk->n * l / TILE_ROWS;
        labels.row[l] = w->chunk->labels[i];
        threshold[l / WIDTH][l % WIDTH] = 1.25F * squared_reach(w, i);
    }
    reader centroids = centroid_reader(w->model, w->model->centroids, w->rows.member);
    sift(DIRECT_FILTER, p, load_input(DIRECT_FILTER, p, &centroids, &labels), threshold,
         w->candidates);
    int64_t pairs = 0;
    for (int64_t c = 0; c < p->k; c++)
        pairs += __builtin_popcount(w->candidates[c]);
    return pairs / TILE_ROWS;
}

/* One thread's rows. Once they are sorted, those of bin b end at sorted[ends[b]]. */
typedef struct ring_sort {
    int32_t *ends; /* [k][RINGS] */
    int32_t *rows, *bins, *sorted;
} ring_sort;

KM_FN ring_sort ring_sort_in(void *room, int64_t k, int64_t most_rows) {
    int32_t *ends = room, *rows = ends + k * RINGS;
    return (ring_sort){ends, rows, rows + most_rows, rows + 2 * most_rows};
}

/* Ring 0 reaches the end of its list, and each further ring 8% less far. */
static void sort_into_rings(const neighbours *near, const worker *w, ring_sort s, int32_t count) {
    const km_model *model = w->model;
    memset(s.ends, 0, (size_t)model->k * RINGS * sizeof(int32_t));
    for (int32_t r = 0; r < count; r++) {
        int64_t label = w->chunk->labels[s.rows[r]];
        int32_t last = near->codes[(label + 1) * near->width - 1];
        int32_t ring = (last - code_of(squared_reach(w, s.rows[r]))) / CODES_A_RING;
        s.bins[r] = (int32_t)label * RINGS + KM_MIN(KM_MAX(ring, 0), RINGS - 1);
    }
    for (int32_t r = 0; r < count; r++) /* apart, so that no distance waits for a count */
        s.ends[s.bins[r]]++;
    for (int32_t bin = 0, place = 0; bin < model->k * RINGS; bin++) {
        place += s.ends[bin];
        s.ends[bin] = place - s.ends[bin];
    }
    for (int32_t r = 0; r < count; r++)
        s.sorted[s.ends[s.bins[r]]++] = s.rows[r];
}

/* ---- A tile whose rows all had the label c ---- */

/* How much of c's list the tile needs: at least 1, and under its width unless all is too little. */
KM_FN int64_t neighbours_needed(const neighbours *near, int64_t c, const tile_floats own_score) {
    float most = 0;
    for (int l = 0; l < TILE_ROWS; l++)
        most = KM_MAX(most, own_score[l / WIDTH][l % WIDTH]);
    const uint16_t *codes = near->codes + c * near->width;
    uint16_t limit = (uint16_t)code_of(4.1F * most), count = 0;
    for (int64_t i = 0; i < near->width; i++)
        count += codes[i] <= limit;
    return KM_MAX(count, 1);
}

/* No centroid that was left out has a score under `code` against c. */
KM_FN void cap_margins(const panel *p, const plain_tile *tile, const tile_floats own_score,
                       uint16_t code, verdict *found) {
    vfloat apart = v_sqrt((vfloat)v_all_ints(code << CODE_SHIFT)) * (1 - sum_error(p->d));
    EACH_VECTOR {
        vfloat slack = direct_slack(tile, v);
        vfloat outside = apart - slack - direct_reach(p, own_score[v], slack);
        found->margin[v] = v_min(found->margin[v], outside - v_sqrt(found->threshold[v]));
    }
}

static void ring_verdict(const neighbours *near, const panel *p, filter_input in, int64_t c,
                         verdict *found) {
    tile_floats own_score[1];
    direct_scores(p, in.plain, c, 1, own_score);
    int64_t needed = neighbours_needed(near, c, own_score[0]);
    if (needed == near->width) {
        direct_verdict(p, in, found);
        return;
    }
    panel few = part_of_panel(p, near->labels + c * near->width, needed);
    direct_verdict(&few, in, found);
    cap_margins(p, in.plain, own_score[0], near->codes[c * near->width + needed], found);
}

void assign_in_rings(worker *w, const neighbours *near, const turn *rows) {
    ring_sort s =
        ring_sort_in(part_of(near->room, rows->member), w->model->k, rows->end - rows->begin);
    int32_t count = list_open_rows(w, rows->begin, rows->end, s.rows), first = 0;
    sort_into_rings(near, w, s, count);
    for (int64_t c = 0; c < w->model->k && (c % 16 || !km_cpu_stopped(rows)); c++) {
        for (int32_t last = s.ends[(c + 1) * RINGS - 1]; first < last;) {
            row_list list = listed_rows(s.sorted + first, last - first);
            first += list.count;
            prefetch_listed(w, s.sorted + first, KM_MIN(list.count, count - first));
            verdict found;
            ring_verdict(near, w->panel, load_rows(w, &list), c, &found);
            follow_verdict(w, &list, &found, (int32_t)c);
        }
    }
}
