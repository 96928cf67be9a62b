#include "ops/cpu/grow/products.h"

#include "ops/cpu/vector/amx.h"

typedef struct bud_panel_job {
    const km_growth *growth;
    bud_panel *p;
} bud_panel_job;

/* VNNI takes one side unsigned, so the tile's codes are 128 too high. */
static void bud_panel_turn(void *state, const turn *own) {
    const bud_panel_job *job = state;
    int64_t width = job->growth->width;
    for (int64_t c = own->begin; c < own->end; c++) {
        const int8_t *restrict centroid = job->growth->centroids + c * width;
        int32_t sum = 0;
        if (job->p->vnni) {
            for (int64_t j = 0; j < width; j++)
                sum += centroid[j];
        } else {
            /* Word by word, as a tile's bytes come apart: 0 with 2, and 1 with 3. */
            int16_t *restrict pairs = (int16_t *)job->p->table + c * width;
            for (int64_t j = 0; j < width; j++)
                pairs[j] = (int16_t)centroid[(j & ~3) + (j & 1) * 2 + (j & 2) / 2];
        }
        job->p->starts[c] = -job->growth->buds[c].bias - 128 * sum;
    }
}

static bool repays_amx(int64_t buds, int64_t width) {
    return buds >= LEAST_AMX_BUDS && buds * width >= LEAST_AMX_BYTES;
}

bud_panel new_bud_panel(km_workspace *ws, const km_growth *growth) {
    bud_panel p = {.vnni = WIDTH == 16 && km_cpu_chosen_build() >= KM_CPU_VNNI};
    p.amx = p.vnni && repays_amx(growth->k, growth->width) && km_cpu_claim_amx();
    p.words = growth->width / (p.vnni ? 4 : 2);
    p.table = p.vnni ? (void *)growth->centroids : km_alloc(ws, growth->k * p.words * 4);
    p.starts = km_alloc(ws, growth->k * 4);
    p.tiles = alloc_per_thread(ws, CODE_TILE * p.words * 4);
    workload buds = {.count = growth->k, .each = growth->width / 4};
    km_cpu_share(ws, buds, bud_panel_turn, &(bud_panel_job){growth, &p});
    return p;
}

typedef int16_t vshort __attribute__((vector_size(4 * WIDTH)));
typedef uint16_t vushort __attribute__((vector_size(4 * WIDTH)));

const vint *fill_code_tile(const bud_panel *p, int member, const int8_t *const *codes, int count) {
    vint *tile = part_of(p->tiles, member);
    int64_t quads = p->vnni ? p->words : p->words / 2;
    for (int v = 0; v * WIDTH < count; v++) {
        for (int64_t first = 0; first < quads; first += WIDTH) {
            vfloat rows[WIDTH], columns[WIDTH];
            UNROLLED
            for (int l = 0; l < WIDTH; l++)
                rows[l] = (vfloat)v_load_ints(codes[KM_MIN(v * WIDTH + l, count - 1)] + 4 * first);
            v_transpose(rows, columns);
            UNROLLED
            for (int64_t l = 0, quad = first; l < WIDTH; l++, quad++) {
                if (WIDTH == 16 && p->vnni) {
                    tile[quad * CODE_VECTORS + v] = (vint)((vuint)columns[l] ^ 0x80808080U);
                } else {
                    tile[2 * quad * CODE_VECTORS + v] =
                        (vint)((vshort)((vushort)columns[l] << 8) >> 8);
                    tile[(2 * quad + 1) * CODE_VECTORS + v] = (vint)((vshort)columns[l] >> 8);
                }
            }
        }
    }
    return tile;
}

KM_FN vint add_word(bool vnni, vint sum, vint codes, vint word) {
#if WIDTH == 16
    if (vnni)
        return v_vnni_byte_dot(sum, codes, word);
#endif
    (void)vnni;
    return v_dot(sum, codes, word);
}

KM_FN void keep_closer(closest_lanes *best, int v, vint closeness, vint bud) {
    vint wins = closeness > best->closeness[v];
    best->closeness[v] = (wins & closeness) | (~wins & best->closeness[v]);
    best->bud[v] = (wins & bud) | (~wins & best->bud[v]);
}

/* The last block repeats its last bud, which cannot win again. */
KM_FN void meet_buds(bool vnni, int vectors, int at_once, const bud_panel *p, const vint *tile,
                     const int32_t *buds, int64_t count, closest_lanes *best) {
    const int64_t words = p->words;
    for (int64_t first = 0; first < count; first += at_once) {
        const int32_t *centroids[BUD_BLOCK];
        vint sums[BUD_BLOCK][CODE_VECTORS];
        UNROLLED
        for (int b = 0; b < at_once; b++) {
            int32_t c = buds[KM_MIN(first + b, count - 1)];
            centroids[b] = p->table + c * words;
            sums[b][0] = sums[b][1] = v_all_ints(p->starts[c]);
        }
        for (int64_t w = 0; w < words; w++) {
            UNROLLED
            for (int b = 0; b < at_once; b++) {
                int32_t word;
                memcpy(&word, centroids[b] + w, sizeof word);
                UNROLLED
                for (int v = 0; v < vectors; v++)
                    sums[b][v] =
                        add_word(vnni, sums[b][v], tile[w * CODE_VECTORS + v], v_all_ints(word));
            }
        }
        UNROLLED
        for (int b = 0; b < at_once; b++) {
            vint c = v_all_ints(buds[KM_MIN(first + b, count - 1)]);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                keep_closer(best, v, sums[b][v], c);
        }
    }
}

KM_FN void meet_as(bool vnni, const bud_panel *p, const vint *tile, int rows, const int32_t *buds,
                   int64_t count, closest_lanes *best) {
    if (count <= 2)
        meet_buds(vnni, CODE_VECTORS, 1, p, tile, buds, count, best);
    else if (rows <= WIDTH)
        meet_buds(vnni, 1, BUD_BLOCK, p, tile, buds, count, best);
    else
        meet_buds(vnni, CODE_VECTORS, BUD_BLOCK, p, tile, buds, count, best);
}

#if WIDTH == 16
/* AMX reads a matrix from evenly spaced rows, so up to TILE_ROWS buds are gathered first. */
KM_FN void multiply_buds(const bud_panel *p, const vint *tile, const int32_t *buds, int64_t count,
                         tile_floats sums[TILE_ROWS]) {
    vint gathered[GATHERED_STEPS][TILE_ROWS];
    amx_unit unit = {0};
    amx_clear(&unit);
    for (int64_t word = 0; word < p->words; word += GATHERED_STEPS * WIDTH) {
        int64_t steps = KM_MIN((p->words - word) / WIDTH, GATHERED_STEPS);
        for (int64_t b = 0; b < count; b++) {
            const int32_t *centroid = p->table + buds[b] * p->words + word;
            UNROLLED
            for (int step = 0; step < GATHERED_STEPS; step++)
                if (step < steps)
                    gathered[step][b] = v_load_ints(centroid + step * WIDTH);
        }
        for (int64_t step = 0; step < steps; step++)
            amx_byte_step(&unit, gathered[step], tile + (word + step * WIDTH) * CODE_VECTORS);
    }
    amx_store(&unit, sums);
}

KM_FN void meet_on_amx(const bud_panel *p, const vint *tile, const int32_t *buds, int64_t count,
                       closest_lanes *best) {
    amx_configure();
    for (int64_t first = 0; first < count; first += TILE_ROWS) {
        int64_t taken = KM_MIN(count - first, TILE_ROWS);
        tile_floats sums[TILE_ROWS];
        multiply_buds(p, tile, buds + first, taken, sums);
        for (int64_t b = 0; b < taken; b++) {
            int32_t c = buds[first + b];
            EACH_VECTOR keep_closer(best, v, (vint)((vuint)sums[b][v] + (uint32_t)p->starts[c]),
                                    v_all_ints(c));
        }
    }
    amx_release();
}
#endif

void find_closest(const bud_panel *p, const vint *tile, int rows, const int32_t *buds,
                  int64_t count, closest_lanes *best) {
    vint none = v_all_ints(KM_NO_CLOSENESS), nobody = v_all_ints(-1);
    closest_lanes found = {{none, none}, {nobody, nobody}};
#if WIDTH == 16
    if (p->amx && repays_amx(count, 4 * p->words))
        meet_on_amx(p, tile, buds, count, &found);
    else if (p->vnni)
        meet_as(true, p, tile, rows, buds, count, &found);
    else
#endif
        meet_as(false, p, tile, rows, buds, count, &found);
    *best = found;
}
