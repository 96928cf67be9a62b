#include "ops/cpu/filter/panel.h"

#include "ops/cpu/filter/origin.h"
#include "ops/cpu/reader/tiles.h"
#include "ops/cpu/vector/distance.h"

static int64_t pairs_bytes(int64_t k, int64_t d) {
    return km_ceil_div(k, CENTROID_BLOCK) * CENTROID_BLOCK * pair_count(d) * 4;
}

int64_t panel_bytes(const km_model *model, int64_t k) {
    int64_t d = model->d;
    return origin_bytes(model) + (k * (d + 3) + WIDTH) * 4 + pairs_bytes(k, d) +
           per_thread_bytes(model->ws, plain_bytes(d)) +
           per_thread_bytes(model->ws, packed_bytes(d));
}

panel alloc_panel(const km_model *model, int64_t k, const reader *r, int64_t n) {
    km_workspace *ws = model->ws;
    int64_t d = model->d;
    panel p = {.k = k, .d = d, .origin = alloc_origin(model, r, n)};
    p.vnni = km_cpu_chosen_build() >= KM_CPU_VNNI;
    p.share = (int64_t)TILE_ROWS * 4 / k + (k <= (int64_t)TILE_ROWS * 4);
    p.labels = km_alloc(ws, km_ceil_div(k, WIDTH) * WIDTH * 4);
    p.plain = km_alloc(ws, k * d * 4);
    p.pairs = km_alloc(ws, pairs_bytes(k, d));
    p.square = km_alloc(ws, k * 4);
    p.factor = km_alloc(ws, k * 4);
    p.plain_tiles = alloc_per_thread(ws, plain_bytes(d));
    p.packed_tiles = alloc_per_thread(ws, packed_bytes(d));
    return p;
}

/* Sets the centroids of one tile, and gives their greatest residual. */
static float set_panel_tile(const panel *p, const reader *centroids, int64_t first) {
    plain_tile *plain = part_of(p->plain_tiles, centroids->member);
    packed_tile *packed = part_of(p->packed_tiles, centroids->member);
    row_list list = rows_from(first, p->k);
    read_packed_tile(centroids, &list, &p->origin, plain, packed);
    float residual = 0;
    for (int64_t c = first; c < first + list.count; c++) {
        int64_t v = (c - first) / WIDTH, l = c % WIDTH, pairs = pair_count(p->d);
        for (int64_t j = 0; j < p->d; j++)
            p->plain[c * p->d + j] = plain->column[j][v][l];
        for (int64_t j = 0; j < pairs; j++)
            pairs_of(p, c)[j * CENTROID_BLOCK] = packed->pair[j][v][l];
        double square =
            exact_distance(centroids->type, read_row(centroids, c), p->origin.point, p->d);
        p->square[c] = packed->scale[v][l] > 0 ? (float)(square * (1 - 0x1p-22)) : -INFINITY;
        p->labels[c] = (int32_t)c;
        p->factor[c] = -2 * packed->scale[v][l];
        residual = KM_MAX(residual, packed->residual[v][l]);
    }
    return residual;
}

typedef struct panel_job {
    const panel *panel;
    const km_model *model;
    const void *centroids;
    float residual; /* the greatest */
} panel_job;

static void set_panel_turn(void *state, const turn *own) {
    panel_job *job = state;
    reader centroids = centroid_reader(job->model, job->centroids, own->member);
    float residual = 0;
    for (int64_t first = own->begin; first < own->end; first += TILE_ROWS) {
        float more = set_panel_tile(job->panel, &centroids, first);
        residual = KM_MAX(residual, more);
    }
    km_cpu_lock(own);
    job->residual = KM_MAX(job->residual, residual);
    km_cpu_unlock(own);
}

void set_panel(panel *p, const km_model *model, const void *centroids) {
    workload rows = {.count = p->k, .each = 2 * p->d + ROW_OVERHEAD, .grain = TILE_ROWS};
    panel_job job = {p, model, centroids, 0};
    km_cpu_share(model->ws, rows, set_panel_turn, &job);
    p->error_rate = p->origin.is_whole ? job.residual + 0.04F : MOST_PACKED_LENGTH;
    p->least_error = p->origin.is_whole ? 1 : job.residual * MOST_PACKED_LENGTH + 1024;
}
