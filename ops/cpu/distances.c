/* The distance from every row to every centroid. A *band* of rows meets a *block* of centroids in
 * registers, a centroid in each lane, all in float64.
 *
 * A float32 result nearly always follows from |x|^2 + |c|^2 - 2 x.c, since all the values within
 * that form's error round alike. The exact distance gives the rest. See docs/numerics.md. */
#include "ops/cpu/filter/origin.h"
#include "ops/cpu/stages.h"
#include "ops/cpu/vector/distance.h"

#define EACH_ROW UNROLLED for (int r = 0; r < BAND_ROWS; r++)
#define EACH_HALF UNROLLED for (int h = 0; h < 2; h++)

typedef vdouble block[2]; /* a value for each of WIDTH centroids */

typedef struct table {
    const km_model *model;
    const km_chunk *chunk;
    void *out;
    bool by_products;
    const void *middle; /* [d] what coordinates are taken about: zeros without products */
    block *centroids;   /* [blocks][d + 1]: the coordinates, and then the squared lengths */
    int64_t batch;      /* the rows that a thread holds at once: whole bands */
    per_thread reading_rooms, batches;
} table;

/* Rows are held this many numbers apart: the coordinates, room for a vector, and the last one is
 * the squared length. */
KM_FN int64_t held_pitch(int64_t d) {
    return d + HALF_WIDTH + 1;
}

KM_FN void hold_as(km_type type, const void *row, const void *middle, int64_t d, double *held) {
    vdouble square = {0};
    for (int64_t j = 0; j < d; j += HALF_WIDTH) {
        vdouble x = v_load_wide(type, row, j, d - j) - v_load_wide(type, middle, j, d - j);
        v_store_doubles(held + j, x);
        square = v_fma_doubles(x, x, square);
    }
    double sum = 0;
    for (int l = 0; l < HALF_WIDTH; l++)
        sum += square[l];
    held[held_pitch(d) - 1] = sum;
}

static void hold(const table *t, const void *row, double *held) {
    if (t->model->type == KM_FLOAT32)
        hold_as(KM_FLOAT32, row, t->middle, t->model->d, held);
    else
        hold_as(KM_FLOAT64, row, t->middle, t->model->d, held);
}

/* The lanes past the last centroid repeat it. */
static void blocks_turn(void *state, const turn *own) {
    const table *t = state;
    const km_model *model = t->model;
    double *held = part_of(t->batches, own->member);
    for (int64_t c = own->begin, d = model->d; c < own->end; c++) {
        hold(t, km_centroid(model, model->centroids, KM_MIN(c, model->k - 1)), held);
        held[d] = held[held_pitch(d) - 1];
        for (int64_t j = 0; j <= d; j++)
            t->centroids[c / WIDTH * (d + 1) + j][c % WIDTH / HALF_WIDTH][c % HALF_WIDTH] = held[j];
    }
}

/* Sums products, or squared differences, over every `step`th coordinate from j. */
KM_FN void sum_band(bool products, const double *band, const block *centroids, int64_t d, int64_t j,
                    int64_t step, block out[BAND_ROWS]) {
    block sum[BAND_ROWS];
    EACH_ROW EACH_HALF sum[r][h] = (vdouble){0};
    for (int64_t pitch = held_pitch(d); j < d; j += step) {
        EACH_ROW {
            vdouble x = band[r * pitch + j] - (vdouble){0};
            EACH_HALF {
                vdouble difference = x - centroids[j][h];
                if (products)
                    sum[r][h] = v_fma_doubles(x, centroids[j][h], sum[r][h]);
                else
                    sum[r][h] += difference * difference;
            }
        }
    }
    EACH_ROW EACH_HALF out[r][h] = sum[r][h];
}

/* Writes the first `count` of a block's results. */
KM_FN void put(void *to, const void *values, int64_t size, int64_t count) {
    if (count >= WIDTH)
        memcpy(to, values, (size_t)(WIDTH * size));
    else
        memcpy(to, values, (size_t)(count * size));
}

/* The exact distance, one of its eight lanes after the other, for `rows` rows from row i. */
static void exact_band(const table *t, const double *band, int64_t i, int64_t rows, int64_t c) {
    int64_t d = t->model->d, k = t->model->k;
    block lane[KM_LANES][BAND_ROWS];
    for (int l = 0; l < KM_LANES; l++)
        sum_band(false, band, t->centroids + c / WIDTH * (d + 1), d, l, KM_LANES, lane[l]);
    for (int64_t r = 0; r < rows; r++) {
        block root;
        EACH_HALF root[h] =
            v_sqrt_doubles(((lane[0][r][h] + lane[4][r][h]) + (lane[2][r][h] + lane[6][r][h])) +
                           ((lane[1][r][h] + lane[5][r][h]) + (lane[3][r][h] + lane[7][r][h])));
        vfloat rounded = v_narrow(root[0], root[1]);
        if (t->model->type == KM_FLOAT32)
            put((float *)t->out + (i + r) * k + c, &rounded, sizeof(float), k - c);
        else
            put((double *)t->out + (i + r) * k + c, root, sizeof(double), k - c);
    }
}

static double exact_root(const km_model *model, const void *row, int64_t c) {
    return sqrt(
        exact_distance(model->type, row, km_centroid(model, model->centroids, c), model->d));
}

static void product_band(const table *t, const reader *from, const double *band, int64_t i,
                         int64_t rows, int64_t c) {
    int64_t d = t->model->d, k = t->model->k;
    const block *centroids = t->centroids + c / WIDTH * (d + 1);
    double error = (double)(3 * d + 32) * 0x1p-45;
    block dot[BAND_ROWS];
    sum_band(true, band, centroids, d, 0, 1, dot);
    for (int64_t r = 0; r < rows; r++) {
        block low, high;
        EACH_HALF {
            /* Where too much has cancelled, the two are 0 and 1. */
            vdouble squares = centroids[d][h] + band[(r + 1) * held_pitch(d) - 1];
            vdouble square = squares - 2 * dot[r][h];
            vulong apart = (vulong)(square * 256 >= squares);
            vdouble root = v_sqrt_doubles((vdouble)((vulong)square & apart));
            low[h] = root * (1 - error);
            high[h] = root * (1 + error) + (vdouble)(~apart & km_bits_of(1));
        }
        vfloat rounded = v_narrow(low[0], low[1]);
        float *out = (float *)t->out + (i + r) * k + c;
        put(out, &rounded, sizeof(float), k - c);
        uint32_t open =
            v_lanes(rounded != v_narrow(high[0], high[1])) & first_lanes(KM_MIN(k - c, WIDTH));
        while (open) {
            int l = take_lane(&open);
            out[l] = (float)exact_root(t->model, read_row(from, i + r), c + l);
        }
    }
}

static void bands_turn(void *state, const turn *own) {
    const table *t = state;
    const reader from = reader_of(t->model, &t->chunk->rows, t->reading_rooms, own->member);
    double *held = part_of(t->batches, own->member);
    for (int64_t first = own->begin, pitch = held_pitch(from.d); first < own->end;
         first += t->batch) {
        int64_t count = KM_MIN(own->end - first, t->batch);
        for (int64_t r = 0; r < km_ceil_div(count, BAND_ROWS) * BAND_ROWS; r++)
            hold(t, read_row(&from, first + KM_MIN(r, count - 1)), held + r * pitch);
        for (int64_t c = 0; c < t->model->k; c += WIDTH) {
            for (int64_t r = 0; r < count; r += BAND_ROWS) {
                if (t->by_products)
                    product_band(t, &from, held + r * pitch, first + r,
                                 KM_MIN(count - r, BAND_ROWS), c);
                else
                    exact_band(t, held + r * pitch, first + r, KM_MIN(count - r, BAND_ROWS), c);
            }
        }
    }
}

static void pairs_turn(void *state, const turn *own) {
    const table *t = state;
    const km_model *model = t->model;
    const reader from = reader_of(model, &t->chunk->rows, t->reading_rooms, own->member);
    for (int64_t i = own->begin; i < own->end; i++) {
        const void *row = read_row(&from, i);
        for (int64_t c = 0; c < model->k; c++)
            km_store(model->type, t->out, i * model->k + c, exact_root(model, row, c));
    }
}

/* False when there is no memory for the blocks. */
static bool prepare_bands(table *t) {
    const km_model *model = t->model;
    km_workspace *ws = model->ws;
    int64_t d = model->d, lanes = km_ceil_div(model->k, WIDTH) * WIDTH;
    t->by_products = model->type == KM_FLOAT32 && d >= LEAST_PRODUCT_D;
    reader r = reader_of(model, &t->chunk->rows, t->reading_rooms, 0);
    t->middle =
        t->by_products ? alloc_origin(model, &r, t->chunk->n).point : km_alloc_host(ws, d * 8);
    t->batch = (int64_t)BAND_ROWS * (d > READING_ROOM ? 1 : MOST_BANDS);
    t->batches.pitch = km_ceil_div(t->batch * held_pitch(d) * 8, 256) * 256;
    t->batches.memory = km_try_alloc(ws, t->batches.pitch * ws->threads);
    t->centroids = km_try_alloc(ws, lanes * (d + 1) * 8);
    if (!t->batches.memory || !t->centroids)
        return false;
    km_cpu_share(ws, (workload){lanes, 2 * d + ROW_OVERHEAD, .grain = WIDTH}, blocks_turn, t);
    return true;
}

static void distances(km_model *model, km_chunk *chunk, void *out) {
    km_mark mark = km_take_mark(model->ws);
    table t = {model, chunk, out, .reading_rooms = alloc_reading_rooms(model)};
    workload rows = {.count = chunk->n,
                     .each = (model->d + ROW_OVERHEAD) * km_ceil_div(model->k, 4)};
    bool in_bands =
        model->k > 2 && chunk->n >= BAND_ROWS && model->d <= MOST_FILTERED_D && prepare_bands(&t);
    rows.grain = in_bands ? t.batch : 1;
    km_cpu_share(model->ws, rows, in_bands ? bands_turn : pairs_turn, &t);
    km_release(model->ws, mark);
}

void distance_stages(km_stages *stages) {
    stages->distances = distances;
}
