/* km_coordinate in vectors, with the same bits: widen, standardise, normalise. */
#include "ops/cpu/reader/reader.h"

#include "ops/cpu/reader/elements.h"

KM_FN void widen_all(km_type type, const char *from, int64_t count, float *to) {
    for (; count >= WIDTH; count -= WIDTH, from += WIDTH * km_type_bytes(type), to += WIDTH)
        v_store_floats(to, widen(type, from, WIDTH));
    if (count > 0)
        v_store_floats(to, widen(type, from, (int)count));
}

/* Up to WIDTH of (value - center) / scale from column j, or of value / length for a null center. */
KM_FN void divide_vector(km_type type, const void *from, const double *center, const double *scale,
                         double length, int64_t j, int64_t count, void *to) {
    vdouble half[2] = {{0}};
    UNROLLED
    for (int h = 0; h < 2; h++) {
        int64_t at = j + h * HALF_WIDTH, left = count - h * HALF_WIDTH;
        if (left <= 0)
            break;
        vdouble value = v_load_wide(type, from, at, left);
        half[h] = center ? (value - v_load_wide(KM_FLOAT64, center, at, left)) /
                               v_load_wide(KM_FLOAT64, scale, at, left)
                         : value / length;
        if (type == KM_FLOAT64)
            v_store_doubles((double *)to + at, half[h]);
    }
    if (type == KM_FLOAT32)
        v_store_floats((float *)to + j, v_narrow(half[0], half[1]));
}

KM_FN void divide_all(km_type type, const void *from, const double *center, const double *scale,
                      double length, int64_t j, int64_t count, void *to) {
    for (; j + WIDTH <= count; j += WIDTH)
        divide_vector(type, from, center, scale, length, j, WIDTH, to);
    if (j < count)
        divide_vector(type, from, center, scale, length, j, count - j, to);
}

/* Normalises whole vectors by float32 products just under and just over the quotient, which nearly
 * always round alike. docs/numerics.md has the bound. Gives the number that it did. */
KM_FN int64_t multiply_floats(const float *from, double length, int64_t count, float *to) {
    if (!HAS_FMA || count < 2 * WIDTH || !(length > 0x1p-60 && length < 0x1p60))
        return 0;
    double inverse = 1 / length;
    float most = (float)(inverse * (1 - 0x1p-22));
    float under = (float)(inverse - most - inverse * 0x1p-43);
    float over = (float)(inverse - most + inverse * 0x1p-43);
    int64_t j = 0;
    for (; j + WIDTH <= count; j += WIDTH) {
        vfloat x = v_load_floats(from + j, WIDTH);
        vfloat low = v_fma(x, v_all(most), x * under), high = v_fma(x, v_all(most), x * over);
        if (v_lanes((low != high) | ((v_abs(low) < 0x1p-100F) & (x != 0))))
            divide_vector(KM_FLOAT32, from, NULL, NULL, length, j, WIDTH, to);
        else
            v_store_floats(to + j, low);
    }
    return j;
}

KM_FN void scale_as(km_type type, const km_rows *rows, int64_t stored, const void *from, int64_t j,
                    int64_t count, void *to) {
    if (rows->center) {
        divide_all(type, from, rows->center + j, rows->scale + j, 0, 0, count, to);
        from = to;
    }
    if (rows->lengths) {
        double length = rows->lengths[stored];
        int64_t done = type == KM_FLOAT32 ? multiply_floats(from, length, count, to) : 0;
        divide_all(type, from, NULL, NULL, length, done, count, to);
    }
}

static __attribute__((noinline)) void scale(const reader *r, int64_t i, const void *from, int64_t j,
                                            int64_t count, void *to) {
    if (r->type == KM_FLOAT32)
        scale_as(KM_FLOAT32, &r->rows, km_stored_row(&r->rows, i), from, j, count, to);
    else
        scale_as(KM_FLOAT64, &r->rows, km_stored_row(&r->rows, i), from, j, count, to);
}

void *decode(const reader *r, int64_t i, int64_t j, int64_t count, void *to) {
    const char *from = stored_row(r, i) + (j ? j * km_type_bytes(r->rows.type) : 0);
    if (r->rows.type != r->type) {
        FOR_NARROW_TYPE(r->rows.type, widen_all, from, count, to);
        from = to;
    }
    if (km_is_scaled(&r->rows))
        scale(r, i, from, j, count, to);
    return to;
}

void *widen_row(const reader *r, int64_t i) {
    FOR_NARROW_TYPE(r->rows.type, widen_all, stored_row(r, i), r->d, r->room);
    return r->room;
}

KM_FN void widen_listed(km_type type, const reader r, const int32_t *rows, int count) {
    for (int at = 0; at < count; at++)
        widen_all(type, stored_row(&r, rows[at]), r.d, (float *)r.room + at * r.d);
}

KM_FN void normalize_rows(km_type type, int64_t d, const reader r, const int32_t *rows,
                          int64_t first, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        int64_t i = rows ? rows[at] : first + at;
        double length = r.rows.lengths[km_stored_row(&r.rows, i)];
        divide_all(type, stored_row(&r, i), NULL, NULL, length, 0, d, km_row(type, r.room, d, at));
    }
}

/* Into the room: the listed rows or, for null, those from `first`. */
static void decode_rows(const reader *r, const int32_t *rows, int64_t first, int64_t count) {
    if (r->rows.center || r->rows.type != r->type || r->d >= LEAST_LONG_ROW) {
        for (int64_t at = 0; at < count; at++)
            decode(r, rows ? rows[at] : first + at, 0, r->d, km_row(r->type, r->room, r->d, at));
    } else if (r->type == KM_FLOAT64) {
        normalize_rows(KM_FLOAT64, r->d, *r, rows, first, count);
    } else if (r->d <= HALF_WIDTH) { /* the compiler then drops the loop over d */
        normalize_rows(KM_FLOAT32, ((r->d - 1) & (HALF_WIDTH - 1)) + 1, *r, rows, first, count);
    } else {
        normalize_rows(KM_FLOAT32, r->d, *r, rows, first, count);
    }
}

void read_batch(const reader *r, const int32_t *rows, int count) {
    if (km_is_scaled(&r->rows))
        decode_rows(r, rows, 0, count);
    else
        FOR_NARROW_TYPE(r->rows.type, widen_listed, *r, rows, count);
}

row_run read_run(const reader *r, int64_t begin, int64_t end) {
    if (r->in_place)
        return (row_run){stored_row(r, begin), r->pitch, r->rows.picks ? begin + 1 : end};
    int64_t count = KM_MIN(end - begin, KM_MAX(READING_ROOM / r->d, 1));
    int64_t pitch = r->d * km_type_bytes(r->type);
    if (!r->rows.picks && !km_is_scaled(&r->rows) && r->rows.stride == r->d)
        decode(r, begin, 0, count * r->d, r->room);
    else
        decode_rows(r, NULL, begin, count);
    return (row_run){r->room, pitch, begin + count};
}
