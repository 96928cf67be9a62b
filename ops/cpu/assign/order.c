#include "ops/cpu/assign/order.h"

#include "ops/cpu/filter/filter.h"

enum { SIDE_SAMPLES = 16, MOST_SIDE_BINS = 256, RADIUS_SAMPLES = 256, RADIUS_OUTLIERS = 4 };

/* A key holds a row's coordinates, in so many bits each. It spares the sort any scattered reads. */
KM_FN int key_bits(int64_t d) {
    return (int)KM_MIN(64 / d, 21);
}

typedef struct keyed_rows {
    uint64_t *keys;
    int32_t *rows;
} keyed_rows;

KM_FN keyed_rows from_place(keyed_rows list, int64_t first) {
    return (keyed_rows){list.keys + first, list.rows + first};
}

/* ---- Keys ---- */

/* No coordinate of most rows is further than this from the origin. */
static float key_radius(const panel *p, const reader *r, int64_t n) {
    double greatest[RADIUS_OUTLIERS + 1] = {0};
    for (int64_t i = 0; i < RADIUS_SAMPLES; i++) {
        const void *row = read_row(r, n * i / RADIUS_SAMPLES);
        double radius = 0;
        for (int64_t j = 0; j < p->d; j++)
            radius = KM_MAX(radius, fabs(km_load_real(r->type, row, j) -
                                         km_load_real(r->type, p->origin.point, j)));
        for (int place = 0; place <= RADIUS_OUTLIERS; place++) {
            double less = KM_MIN(radius, greatest[place]);
            greatest[place] = KM_MAX(radius, greatest[place]);
            radius = less;
        }
    }
    return (float)(2 * greatest[RADIUS_OUTLIERS]);
}

/* It writes a whole tile of keys, whatever the list's count. */
static void set_keys(const plain_tile *tile, int64_t d, float radius, uint64_t *keys) {
    int bits = key_bits(d);
    float half = (float)(1 << (bits - 1)), scale = half / radius;
    memset(keys, 0, (size_t)TILE_ROWS * sizeof *keys);
    for (int64_t j = 0; j < d; j++) {
        EACH_VECTOR {
            vint field = v_clamped(tile->column[j][v] * scale + half, 2 * half - 1);
            for (int l = 0; l < WIDTH; l++)
                keys[v * WIDTH + l] |= (uint64_t)field[l] << j * bits;
        }
    }
}

/* ---- Sorting ---- */

typedef struct extent {
    int shift;
    int32_t mask, low, length;
} extent;

/* As a sample of the keys shows it. */
static extent longest_side(const uint64_t *keys, int64_t count, int64_t d) {
    uint64_t sample[SIDE_SAMPLES];
    for (int i = 0; i < SIDE_SAMPLES; i++)
        sample[i] = keys[(count - 1) * i / SIDE_SAMPLES];
    int bits = key_bits(d);
    extent longest = {.mask = (1 << bits) - 1};
    for (int shift = 0; shift < d * bits; shift += bits) {
        int32_t low = longest.mask, high = 0;
        for (int i = 0; i < SIDE_SAMPLES; i++) {
            int32_t x = (int32_t)(sample[i] >> shift) & longest.mask;
            low = KM_MIN(low, x);
            high = KM_MAX(high, x);
        }
        if (high - low >= longest.length)
            longest = (extent){shift, longest.mask, low, high - low};
    }
    return longest;
}

/* A counting sort, by where the rows lie along their longest side. */
static void sort_along_side(keyed_rows from, keyed_rows to, uint8_t *restrict bins, int64_t count,
                            int64_t d) {
    extent along = longest_side(from.keys, count, d);
    int32_t places[MOST_SIDE_BINS], last = (int32_t)KM_MIN(count / 2, MOST_SIDE_BINS) - 1;
    float scale = (float)(last - 1) / (float)(along.length + 1);
    for (int64_t i = 0; i < count; i++) {
        int32_t x = ((int32_t)(from.keys[i] >> along.shift) & along.mask) - along.low;
        int32_t bin = (int32_t)((float)x * scale + 1);
        bins[i] = (uint8_t)KM_MIN(KM_MAX(bin, 0), last);
    }
    memset(places, 0, (size_t)(last + 1) * sizeof *places);
    for (int64_t i = 0; i < count; i++)
        places[bins[i]]++;
    for (int32_t bin = 0, place = 0; bin <= last; bin++) {
        place += places[bin];
        places[bin] = place - places[bin];
    }
    for (int64_t i = 0; i < count; i++) {
        int32_t place = places[bins[i]]++;
        to.keys[place] = from.keys[i];
        to.rows[place] = from.rows[i];
    }
}

/* Some places of the order. Their list and its spare change places at each step. */
typedef struct stretch {
    keyed_rows list, spare;
    int64_t first, count;
} stretch;

/* Once it is sorted. One that fits a leaf is its own first half. */
static stretch half_of(stretch whole, bool second) {
    if (whole.count <= LEAF_ROWS)
        return (stretch){whole.list, whole.spare, whole.first, second ? 0 : whole.count};
    int64_t half = INT64_C(1) << (63 - __builtin_clzll((uint64_t)whole.count - 1));
    return second ? (stretch){whole.spare, whole.list, whole.first + half, whole.count - half}
                  : (stretch){whole.spare, whole.list, whole.first, half};
}

typedef struct sorter {
    const panel *panel;
    const km_model *model;
    const km_chunk *chunk;
    per_thread reading_rooms;
    float radius;
    stretch all; /* its list's rows are the result */
    uint8_t *bins;
    int depth;    /* of the stretches that are now the turns */
    bool is_last; /* they are sorted all the way down */
} sorter;

static void keys_turn(void *state, const turn *own) {
    const sorter *s = state;
    reader r = reader_of(s->model, &s->chunk->rows, s->reading_rooms, own->member);
    for (int64_t first = own->begin; first < own->end; first += TILE_ROWS) {
        row_list list = rows_from(first, own->end);
        set_keys(load_input(DIRECT_FILTER, s->panel, &r, &list).plain, r.d, s->radius,
                 s->all.list.keys + first);
        memcpy(s->all.list.rows + first, list.row, sizeof list.row);
    }
}

static void sort_stretch(const sorter *s, stretch part) {
    keyed_rows list = from_place(part.list, part.first);
    if (part.count > LEAF_ROWS) {
        sort_along_side(list, from_place(part.spare, part.first), s->bins + part.first, part.count,
                        s->model->d);
        for (int second = 0; s->is_last && second < 2; second++)
            sort_stretch(s, half_of(part, second));
    } else if (s->is_last) {
        memmove(s->all.list.rows + part.first, list.rows, (size_t)part.count * sizeof *list.rows);
    }
}

/* The bits of a turn's number lead to its stretch. */
static void sort_turn(void *state, const turn *own) {
    const sorter *s = state;
    stretch part = s->all;
    for (int bit = s->depth - 1; bit >= 0; bit--)
        part = half_of(part, own->begin >> bit & 1);
    sort_stretch(s, part);
}

bool order_rows(const panel *p, const km_model *model, const km_chunk *chunk,
                per_thread reading_rooms, int32_t *order, int32_t *spare) {
    km_workspace *ws = model->ws;
    int64_t n = chunk->n, room = n + TILE_ROWS;
    km_mark before = km_take_mark(ws);
    uint64_t *keys = (uint64_t *)km_cpu_try_alloc_large(ws, room * SORTING_BYTES);
    if (!keys)
        return false;
    reader r = reader_of(model, &chunk->rows, reading_rooms, 0);
    sorter s = {p,
                model,
                chunk,
                reading_rooms,
                key_radius(p, &r, n),
                {{keys, order}, {keys + room, spare}, 0, n},
                .bins = (uint8_t *)(keys + 2 * room)};
    workload rows = row_pass(model, chunk);
    rows.grain = TILE_ROWS;
    km_cpu_share(ws, rows, keys_turn, &s);
    for (; !s.is_last; s.depth++) {
        workload stretches = {INT64_C(1) << s.depth, (n >> s.depth) * ROW_OVERHEAD, .length = 1};
        s.is_last = n >> s.depth <= MOST_SORTED_ROWS;
        km_cpu_share(ws, stretches, sort_turn, &s);
    }
    km_release(ws, before);
    return km_ok(ws);
}
