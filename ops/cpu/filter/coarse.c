#include "ops/cpu/filter/coarse.h"

#include "ops/cpu/filter/costs.h"
#include "ops/cpu/filter/ranking.h"
#include "ops/cpu/vector/amx.h"

/* ---- Memory. A tile's room holds its minima, by place and then by block, and a packed tile. That
 * has bfloat16 pairs up to a whole step, and its whole error in place of the residual. ---- */

static coarse_panel coarse_shape(const km_model *model) {
    return (coarse_panel){.blocks = km_ceil_div(model->k, TILE_ROWS),
                          .steps = km_ceil_div(model->d, 2 * WIDTH)};
}

KM_FN int64_t block_bytes(const coarse_panel *p) {
    return p->steps * TILE_ROWS * (int64_t)sizeof(vint);
}

KM_FN int64_t coarse_tile_bytes(const coarse_panel *p) {
    return (TILE_ROWS + p->blocks) * (int64_t)sizeof(tile_floats) +
           packed_bytes(p->steps * 2 * WIDTH);
}

KM_FN tile_floats *minima_in(const coarse_batch *batch, int t) {
    return (tile_floats *)(batch->room + t * coarse_tile_bytes(batch->panel));
}

KM_FN packed_tile *tile_in(const coarse_batch *batch, int t) {
    return (packed_tile *)(minima_in(batch, t) + TILE_ROWS + batch->panel->blocks);
}

bool has_coarse_filter(const km_model *model) {
    int64_t k = model->k, d = model->d;
    return d <= MOST_COARSE_D &&
           COARSE_ADVANTAGE * (double)coarse_cost(k, d) < (double)product_cost(k, d) &&
           (WIDTH == 16 ? km_cpu_claim_amx() : km_cpu_emulates_amx());
}

int64_t coarse_bytes(const km_model *model) {
    coarse_panel p = coarse_shape(model);
    return p.blocks * block_bytes(&p) +
           per_thread_bytes(model->ws, COARSE_TILES * coarse_tile_bytes(&p));
}

coarse_panel alloc_coarse(const km_model *model, const panel *fine) {
    coarse_panel p = coarse_shape(model);
    p.fine = fine;
    p.words = km_alloc(model->ws, p.blocks * block_bytes(&p));
    p.rooms = alloc_per_thread(model->ws, COARSE_TILES * coarse_tile_bytes(&p));
    return p;
}

/* ---- Rounding ---- */

/* From int16 pairs to bfloat16 pairs. Adds up the squares of what it keeps and what it drops. */
KM_FN vint coarsen(vint pairs, vfloat *kept, vfloat *dropped) {
    vfloat low = __builtin_convertvector((vint)((vuint)pairs << 16) >> 16, vfloat);
    vfloat high = __builtin_convertvector(pairs >> 16, vfloat);
    vint words = (vint)(((vuint)low + 0x8000) >> 16 | (((vuint)high + 0x8000) & 0xffff0000U));
    vfloat a = low_halves(words), b = high_halves(words);
    *kept += v_fma(a, a, b * b);
    *dropped += v_fma(low - a, low - a, (high - b) * (high - b));
    return words;
}

static void set_coarse_turn(void *state, const turn *own) {
    coarse_panel *p = state;
    int64_t pairs = pair_count(p->fine->d);
    float most = 0;
    for (int64_t c = own->begin; c < own->end; c++) {
        vint *words = p->words + c / TILE_ROWS * p->steps * TILE_ROWS + c % TILE_ROWS;
        vfloat kept = {0}, dropped = {0};
        for (int64_t step = 0, j = 0; step < p->steps; step++) {
            vint fine = {0};
            for (int l = 0; l < WIDTH && j < pairs && c < p->fine->k; l++, j++)
                fine[l] = pairs_of(p->fine, c)[j * CENTROID_BLOCK];
            words[step * TILE_ROWS] = coarsen(fine, &kept, &dropped);
        }
        float sum = 0;
        for (int l = 0; l < WIDTH; l++)
            sum += dropped[l];
        most = KM_MAX(most, sum);
    }
    km_cpu_lock(own);
    p->dropped = KM_MAX(p->dropped, most);
    km_cpu_unlock(own);
}

void set_coarse(coarse_panel *p, km_workspace *ws) {
    workload centroids = {p->blocks * TILE_ROWS, p->fine->d, .grain = TILE_ROWS};
    p->dropped = 0;
    km_cpu_share(ws, centroids, set_coarse_turn, p);
}

void add_to_batch(coarse_batch *batch, const row_list *list, filter_input in) {
    const coarse_panel *p = batch->panel;
    packed_tile *tile = tile_in(batch, batch->count);
    batch->rows[batch->count++] = *list;
    int64_t d = p->fine->d, pairs = pair_count(d);
    tile_floats kept = {{0}}, dropped = {{0}};
    for (int64_t j = 0; j < pairs; j++)
        EACH_VECTOR tile->pair[j][v] = coarsen(in.pairs->pair[j][v], &kept[v], &dropped[v]);
    memset(tile->pair + pairs, 0, (size_t)(p->steps * WIDTH - pairs) * sizeof(tile_floats));
    *tile = *in.packed;
    float rate = sqrtf(p->dropped) + 4 * sum_error(d) * MOST_PACKED_LENGTH;
    EACH_VECTOR {
        vfloat more = v_sqrt(dropped[v]) * MOST_PACKED_LENGTH + v_sqrt(kept[v]) * rate;
        tile->residual[v] = (product_error(p->fine, in.packed, v) + more) * (1 + 0x1p-8F);
    }
}

/* ---- Scoring ---- */

static void keep_minima(const panel *p, const packed_tile *tile, int64_t b,
                        tile_floats *restrict products, tile_floats *restrict minima) {
    int64_t first = b * TILE_ROWS, count = KM_MIN(p->k - first, TILE_ROWS);
    const float *factor = p->factor + first, *square = p->square + first;
    tile_floats scale, error, least;
    EACH_VECTOR {
        scale[v] = tile->scale[v];
        error[v] = tile->residual[v] * scale[v];
        least[v] = v_all(FLT_MAX);
    }
    for (int64_t c = 0; c < count; c++) {
        EACH_VECTOR {
            vfloat scaled = v_fma(products[c][v], scale[v], error[v]);
            vfloat score = v_fma(scaled, v_all(factor[c]), v_all(square[c]));
            minima[c][v] = v_min(score, minima[c][v]);
            least[v] = v_min(score, least[v]);
        }
    }
    EACH_VECTOR minima[TILE_ROWS + b][v] = least[v];
}

/* Scores tile t against the blocks from `begin` to `end`, and fetches its share of the next band.
 * The vector units take each block's products while the next is multiplied. */
static void score_band(const coarse_batch *batch, int t, int64_t begin, int64_t end) {
    enum { SHARE = TILE_ROWS / COARSE_TILES };
    const coarse_panel *p = batch->panel;
    const packed_tile *tile = tile_in(batch, t);
    const int64_t steps = p->steps;
    const vint *words = p->words + begin * steps * TILE_ROWS;
    uintptr_t ahead = (uintptr_t)p->words + end % p->blocks * block_bytes(p) +
                      t * (end - begin) * block_bytes(p) / COARSE_TILES;
    tile_floats products[TILE_ROWS];
    amx_unit unit = {0};
    for (int64_t b = begin; b < end; b++) {
        amx_clear(&unit);
        for (int64_t step = 0; step < steps; step++, words += TILE_ROWS) {
            amx_step(&unit, words, tile->pair[step * WIDTH]);
            UNROLLED
            for (int line = 0; line < SHARE; line++, ahead += sizeof(vint))
                __builtin_prefetch((const void *)ahead, 0, 2);
        }
        if (b > begin)
            keep_minima(p->fine, tile, b - 1, products, minima_in(batch, t));
        amx_store(&unit, products);
    }
    keep_minima(p->fine, tile, end - 1, products, minima_in(batch, t));
}

void score_batch(const coarse_batch *batch) {
    const coarse_panel *p = batch->panel;
    for (int t = 0; t < batch->count; t++)
        for (int place = 0; place < TILE_ROWS; place++)
            EACH_VECTOR minima_in(batch, t)[place][v] = v_all(FLT_MAX);
    int64_t band = km_ceil_div(COARSE_BAND_BYTES, block_bytes(p));
    amx_configure();
    for (int64_t begin = 0; begin < p->blocks; begin += band)
        for (int t = 0; t < batch->count; t++)
            score_band(batch, t, begin, KM_MIN(begin + band, p->blocks));
    amx_release();
}

/* ---- What the minima prove ---- */

/* The second-best centroid differs from the best in its block or its place. A tie in both hides
 * which centroid is the best, and with that its slack, so it leaves no threshold. */
void coarse_verdict(const coarse_batch *batch, int t, verdict *out) {
    const packed_tile *tile = tile_in(batch, t);
    tile_floats *minima = minima_in(batch, t);
    ranking by_place = empty_ranking(), r = empty_ranking();
    for (int32_t place = 0; place < TILE_ROWS; place++)
        rank_scores(&by_place, place, place, minima[place]);
    for (int32_t b = 0; b < batch->panel->blocks; b++)
        rank_scores(&r, b, b * TILE_ROWS, minima[TILE_ROWS + b]);
    EACH_VECTOR {
        vint is_known = v_max(r.second[v], by_place.second[v]) > r.best[v];
        r.label[v] += by_place.label[v];
        r.second[v] = v_min(r.second[v], by_place.second[v]);
        judge_products(batch->panel->fine, tile, &r, v, tile->residual[v], out);
        out->threshold[v] = v_select(is_known, out->threshold[v], v_all(INFINITY));
    }
}

int64_t coarse_candidates(const coarse_batch *batch, int t, int lane, float threshold, int64_t most,
                          uint32_t *list) {
    const float *least = (const float *)minima_in(batch, t) + lane;
    uint32_t places = 0;
    for (int place = 0; place < TILE_ROWS; place++, least += TILE_ROWS)
        places |= (uint32_t) !(*least > threshold) << place;
    int64_t count = 0, k = batch->panel->fine->k;
    for (int64_t first = 0; first < k; first += TILE_ROWS, least += TILE_ROWS) {
        if (*least > threshold)
            continue;
        for (uint32_t left = places & first_lanes(KM_MIN(k - first, TILE_ROWS)); left;)
            list[count++] = (uint32_t)(first + take_lane(&left));
        if (count > most)
            return 0;
    }
    return count;
}
