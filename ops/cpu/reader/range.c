/* Magnitudes order as their bits do. One less than 0 wraps to the top, out of a minimum's way. */
#include "ops/cpu/reader/reader.h"

/* Defines name(values, count, ends), which sets the least magnitude over 0 and the greatest. */
#define DEFINE_ENDS(name, word, magnitude)                                                         \
    static void name(const char *values, int64_t count, void *ends) {                              \
        word below_least = (word)UINT32_MAX, greatest = 0;                                         \
        for (int64_t i = 0; i < count; i++) {                                                      \
            word bits;                                                                             \
            memcpy(&bits, values + i * sizeof bits, sizeof bits);                                  \
            word size = (word)(magnitude), below = (word)(size - 1);                               \
            below_least = KM_MIN(below_least, below);                                              \
            greatest = KM_MAX(greatest, size);                                                     \
        }                                                                                          \
        word both[] = {(word)(below_least + 1), greatest};                                         \
        memcpy(ends, both, sizeof both);                                                           \
    }

DEFINE_ENDS(ends_of_floats, uint32_t, (bits & INT32_MAX))
DEFINE_ENDS(ends_of_halves, uint16_t, (bits & INT16_MAX))
DEFINE_ENDS(ends_of_signed_bytes, uint8_t, KM_MIN(bits, (uint8_t)-bits))
DEFINE_ENDS(ends_of_bytes, uint8_t, bits)

/* The same in signed integers, which are all that AVX2 can compare at this size. */
static km_range range_of_doubles(const char *values, int64_t count) {
    int64_t below_least = INT64_MAX, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, values + i * sizeof bits, sizeof bits);
        bits &= INT64_MAX;
        int64_t below = (bits - 1) & INT64_MAX;
        below_least = KM_MIN(below_least, below);
        greatest = KM_MAX(greatest, bits);
    }
    return greatest ? (km_range){(uint64_t)below_least + 1, (uint64_t)greatest} : km_range_empty();
}

static km_range range_of(km_type type, const char *values, int64_t count) {
    if (type == KM_FLOAT64)
        return range_of_doubles(values, count);
    union {
        float floats[2];
        uint16_t halves[2];
    } ends;
    if (type == KM_FLOAT32)
        ends_of_floats(values, count, &ends);
    else if (type == KM_FLOAT16 || type == KM_BFLOAT16)
        ends_of_halves(values, count, &ends);
    else if (km_is_whole_byte(type))
        (type == KM_INT8 ? ends_of_signed_bytes : ends_of_bytes)(values, count, &ends);
    else
        return km_range_of_point(km_point_of(type, values), count);
    return km_range_union(km_range_of(km_load(type, &ends, 0)),
                          km_range_of(km_load(type, &ends, 1)));
}

/* Normalising keeps the order of a row's magnitudes, unless the least becomes 0. */
static km_range normalized_range(const reader *r, int64_t i) {
    km_point point = km_point_at(&r->rows, i);
    km_range stored = range_of(point.type, point.values, r->d);
    double least = km_scaled(point, 0, km_double_of(stored.least));
    if (!(least > 0))
        return range_of(r->type, read_row(r, i), r->d);
    return km_range_union(km_range_of(least),
                          km_range_of(km_scaled(point, 0, km_double_of(stored.greatest))));
}

km_range read_range(const reader *r, int64_t begin, int64_t end) {
    km_range range = km_range_empty();
    for (int64_t i = begin, past; i < end; i = past) {
        km_range more;
        if (!km_is_scaled(&r->rows)) {
            past = !r->rows.picks && r->rows.stride == r->d ? end : i + 1;
            more = range_of(r->rows.type, stored_row(r, i), (past - i) * r->d);
        } else if (!r->rows.center && r->d >= LEAST_LONG_ROW) {
            past = i + 1;
            more = normalized_range(r, i);
        } else {
            row_run run = read_run(r, i, end);
            past = run.end;
            more = range_of(r->type, run.first, (past - i) * r->d);
        }
        range = km_range_union(range, more);
    }
    return range;
}
