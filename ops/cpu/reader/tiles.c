#include "ops/cpu/reader/tiles.h"

typedef const char *lane_rows[WIDTH];

KM_FN int32_t row_in_lane(const row_list *list, int v, int l) {
    return list->row[KM_MIN(v * WIDTH + l, list->count - 1)];
}

KM_FN void find_rows(const reader *r, const row_list *list, int v, lane_rows row) {
    const char *values = r->rows.values;
    if (r->rows.picks) {
        for (int l = 0; l < WIDTH; l++)
            row[l] = stored_row(r, row_in_lane(list, v, l));
    } else {
        for (int l = 0; l < WIDTH; l++)
            row[l] = values + row_in_lane(list, v, l) * r->pitch;
    }
}

/* ---- From real numbers ---- */

/* `count` coordinates of row - middle from j, rounded to float32. */
KM_FN vfloat load_centred(km_type type, const void *row, const void *middle, int64_t j, int count) {
    if (type == KM_FLOAT32)
        return v_load_floats((const float *)row + j, count) -
               v_load_floats((const float *)middle + j, count);
    vdouble half[2];
    UNROLLED
    for (int h = 0; h < 2; h++) {
        int64_t at = j + h * HALF_WIDTH, left = count - h * HALF_WIDTH;
        half[h] = v_load_wide(type, row, at, left) - v_load_wide(type, middle, at, left);
    }
    return v_narrow(half[0], half[1]);
}

/* Stores `count` columns from j in vector v, and zeros up to the constant `kept`. Gives the sum of
 * their squares. */
KM_FN vfloat load_block(km_type type, const lane_rows row, const void *middle, int64_t j, int count,
                        int kept, tile_floats *column, int v) {
    vfloat across[WIDTH], down[WIDTH], square = {0};
    UNROLLED
    for (int l = 0; l < WIDTH; l++)
        across[l] = load_centred(type, row[l], middle, j, count);
    v_transpose(across, down);
    UNROLLED
    for (int l = 0; l < kept; l++) {
        column[j + l][v] = down[l];
        square = v_fma(down[l], down[l], square);
    }
    return square;
}

KM_FN vfloat load_columns_as(km_type type, const lane_rows row, const void *middle, int64_t count,
                             tile_floats *column, int v) {
    vfloat square = {0};
    int64_t j = 0;
    for (; j + WIDTH <= count; j += WIDTH)
        square += load_block(type, row, middle, j, WIDTH, WIDTH, column, v);
    if (count - j > 4)
        square += load_block(type, row, middle, j, (int)(count - j), WIDTH, column, v);
    else if (j < count) /* most of the transposition falls away */
        square += load_block(type, row, middle, j, (int)(count - j), 4, column, v);
    return square;
}

static vfloat load_columns(km_type type, const char *const *restrict row, const void *middle,
                           int64_t count, tile_floats *restrict column, int v) {
    return type == KM_FLOAT32 ? load_columns_as(KM_FLOAT32, row, middle, count, column, v)
                              : load_columns_as(KM_FLOAT64, row, middle, count, column, v);
}

/* Scaled rows may be decoded first, as many columns at a time as the room holds. */
static vfloat load_decoded(const reader *r, const row_list *list, const origin *about,
                           plain_tile *tile, int v) {
    enum { BAND = READING_ROOM / WIDTH };
    int64_t size = km_type_bytes(r->type);
    vfloat square = {0};
    for (int64_t j = 0; j < r->d; j += BAND) {
        int64_t count = KM_MIN(r->d - j, BAND);
        lane_rows row;
        for (int l = 0; l < WIDTH; l++)
            row[l] =
                decode(r, row_in_lane(list, v, l), j, count, (char *)r->room + l * BAND * size);
        square +=
            load_columns(r->type, row, (char *)about->point + j * size, count, tile->column + j, v);
    }
    return square;
}

/* ---- From narrow types. Their words are transposed first, and then taken apart. ---- */

KM_FN void transpose_bytes(const lane_rows row, int64_t at, int bytes, vuint words[WIDTH]) {
    vfloat across[WIDTH];
    UNROLLED
    for (int l = 0; l < WIDTH; l++)
        across[l] = (vfloat)load_words(row[l] + at, bytes);
    v_transpose(across, (vfloat *)words);
}

KM_FN vuint gather_words(const lane_rows row, int64_t at, int64_t bytes) {
    vuint words = {0};
    UNROLLED
    for (int l = 0; l < WIDTH; l++)
        words[l] = load_word(row[l] + at, bytes);
    return words;
}

/* words[w] = each row's word w from byte `at`, as far as the `left` bytes from there reach. */
static void transpose_words(const char *const *restrict row, int64_t at, int64_t left,
                            vuint *restrict words) {
    if (left >= 4 * WIDTH) {
        transpose_bytes(row, at, 4 * WIDTH, words);
    } else if (left > 8) {
        transpose_bytes(row, at, (int)left, words);
    } else {
        for (; left >= 4; left -= 4, at += 4)
            *words++ = gather_words(row, at, 4);
        if (left)
            *words = left == 3   ? gather_words(row, at, 3)
                     : left == 2 ? gather_words(row, at, 2)
                                 : gather_words(row, at, 1);
    }
}

KM_FN vfloat load_narrow(km_type type, const lane_rows row, const float *middle, int64_t d,
                         plain_tile *tile, int v) {
    const int size = (int)km_type_bytes(type), parts = 4 / size;
    vfloat square[4] = {{0}};
    for (int64_t j = 0; j < d;) {
        vuint words[WIDTH];
        transpose_words(row, j * size, (d - j) * size, words);
        for (int w = 0; w < WIDTH && j < d; w++, j += parts) {
            UNROLLED
            for (int part = 0; part < parts; part++) {
                vfloat x = element_in(type, words[w], part) - middle[j + part];
                tile->column[j + part][v] = x;
                square[part] = v_fma(x, x, square[part]);
            }
        }
    }
    return (square[0] + square[1]) + (square[2] + square[3]);
}

/* ---- Any rows ---- */

/* Their stored values, less `middle`. */
KM_FN vfloat load_stored(const reader *r, const row_list *list, const void *middle,
                         plain_tile *tile, int v) {
    lane_rows row;
    find_rows(r, list, v, row);
    if (r->rows.type == r->type)
        return load_columns(r->type, row, middle, r->d, tile->column, v);
    return FOR_NARROW_TYPE(r->rows.type, load_narrow, row, middle, r->d, tile, v);
}

KM_FN vfloat divided(vfloat x, double center, const double scale[WIDTH]) {
    vdouble half[2];
    UNROLLED
    for (int h = 0; h < 2; h++)
        half[h] = (v_load_wide(KM_FLOAT32, &x, h * HALF_WIDTH, HALF_WIDTH) - center) /
                  v_load_wide(KM_FLOAT64, scale, h * HALF_WIDTH, HALF_WIDTH);
    return v_narrow(half[0], half[1]);
}

/* Short float32 rows are scaled once they are in the tile, where they fill whole vectors. */
static vfloat scale_columns(const reader *r, const row_list *list, const float *middle,
                            plain_tile *tile, int v) {
    double length[WIDTH] = {0}, scale[WIDTH];
    for (int l = 0; r->rows.lengths && l < WIDTH; l++)
        length[l] = r->rows.lengths[km_stored_row(&r->rows, row_in_lane(list, v, l))];
    vfloat square = {0};
    for (int64_t j = 0; j < r->d; j++) {
        vfloat x = tile->column[j][v];
        if (r->rows.center) {
            for (int l = 0; l < WIDTH; l++)
                scale[l] = r->rows.scale[j];
            x = divided(x, r->rows.center[j], scale);
        }
        if (r->rows.lengths)
            x = divided(x, 0, length);
        tile->column[j][v] = x -= middle[j];
        square = v_fma(x, x, square);
    }
    return square;
}

void read_tile(const reader *r, const row_list *list, const origin *about, plain_tile *tile) {
    static const float zeros[LEAST_LONG_ROW];
    bool scaled = km_is_scaled(&r->rows);
    for (int v = 0; v < TILE_VECTORS; v++) {
        vfloat square;
        if (scaled && (r->type == KM_FLOAT64 || r->d >= LEAST_LONG_ROW)) {
            square = load_decoded(r, list, about, tile, v);
        } else {
            square = load_stored(r, list, scaled ? zeros : about->point, tile, v);
            if (scaled)
                square = scale_columns(r, list, about->point, tile, v);
        }
        tile->square[v] = square + LEAST_SQUARE;
    }
}

/* ---- 8-bit rows are whole numbers already, and are packed as they are. ---- */

static bool packs_as_stored(const reader *r) {
    return is_squeezed(&r->rows) && !r->rows.center;
}

/* Normalised rows keep their stored direction only about the origin 0. */
void suit_origin(const reader *r, origin *about) {
    float *middle = about->point;
    about->is_whole = packs_as_stored(r);
    for (int64_t j = 0; about->is_whole && j < r->d; j++) {
        middle[j] = r->rows.lengths ? 0 : rintf(middle[j]);
        about->pairs[j / 2] |= (uint32_t)(uint16_t)(int)middle[j] << j % 2 * 16;
    }
}

/* Gives the rows' squared lengths, in units. */
KM_FN vint pack_bytes(km_type type, const lane_rows row, const uint32_t *middle, int64_t d,
                      packed_tile *tile, int v) {
    vint square = {0};
    for (int64_t j = 0, pairs = pair_count(d); j < pairs;) {
        vuint words[WIDTH];
        transpose_words(row, 2 * j, d - 2 * j, words);
        for (int w = 0; w < WIDTH && j < pairs; w++) {
            UNROLLED
            for (int part = 0; part < 2 && j < pairs; part++, j++) {
                vshort centre = (vshort)v_all_ints((int32_t)middle[j]);
                vint pair = (vint)(byte_pair_in(type, words[w], part) - centre);
                tile->pair[j][v] = pair;
                square = v_dot(square, pair, pair);
            }
        }
    }
    return square;
}

static void pack_as_stored(const reader *r, const row_list *list, const origin *about,
                           packed_tile *tile, int v) {
    lane_rows row;
    find_rows(r, list, v, row);
    vint units = r->rows.type == KM_INT8 ? pack_bytes(KM_INT8, row, about->pairs, r->d, tile, v)
                                         : pack_bytes(KM_UINT8, row, about->pairs, r->d, tile, v);
    vfloat square = __builtin_convertvector(units, vfloat), scale = v_all(1);
    for (int l = 0; r->rows.lengths && l < WIDTH; l++)
        scale[l] = (float)(1 / r->rows.lengths[km_stored_row(&r->rows, row_in_lane(list, v, l))]);
    tile->square[v] = square * scale * scale + LEAST_SQUARE;
    tile->scale[v] = scale;
    tile->residual[v] = v_sqrt(square) * (1 + 0x1p-20F);
}

void read_packed_tile(const reader *r, const row_list *list, const origin *about, plain_tile *spare,
                      packed_tile *tile) {
    if (packs_as_stored(r)) {
        for (int v = 0; v < TILE_VECTORS; v++)
            pack_as_stored(r, list, about, tile, v);
    } else {
        read_tile(r, list, about, spare);
        pack_tile(spare, r->d, tile);
    }
}

/* Each word gets four of the stored bytes back: the low ones from one pair, the high from the next.
 */
void squeeze_tile(const packed_tile *tile, const origin *about, int64_t d, packed_tile *kept) {
    *kept = *tile;
    for (int64_t j = 0; j < pair_count(d); j++) {
        EACH_VECTOR {
            vuint stored =
                (vuint)((vshort)tile->pair[j][v] + (vshort)v_all_ints((int32_t)about->pairs[j]));
            vint bytes = (vint)(stored & 0x00ff00ff);
            if (j % 2)
                kept->pair[j / 2][v] |= (vint)((vuint)bytes << 8);
            else
                kept->pair[j / 2][v] = bytes;
        }
    }
}
