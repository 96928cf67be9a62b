/* Vectors of WIDTH 32-bit lanes. Arithmetic is the compiler's own, and one header for each
 * instruction set adds what has no operator. portable.h says what each of those does. */
#ifndef KM_OPS_CPU_VECTOR_VECTOR_H
#define KM_OPS_CPU_VECTOR_VECTOR_H

#include "core/number.h"
#include "ops/cpu/build.h"

#define WIDTH KM_WIDTH
#define HALF_WIDTH (WIDTH / 2)
#define HAS_FMA (WIDTH > 4 || HAS_NEON) /* v_fma rounds once */

typedef float vfloat __attribute__((vector_size(4 * WIDTH), may_alias));
typedef int32_t vint __attribute__((vector_size(4 * WIDTH), may_alias));
typedef uint32_t vuint __attribute__((vector_size(4 * WIDTH), may_alias));
typedef double vdouble __attribute__((vector_size(4 * WIDTH), may_alias));
typedef uint64_t vulong __attribute__((vector_size(4 * WIDTH), may_alias));

/* For loops over registers, whose counts are known once their function is inlined. With ASan's
 * checks in every copy, they would take three times as long to compile. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#if WIDTH == 16
#include "ops/cpu/vector/avx512.h"
#elif WIDTH == 8
#include "ops/cpu/vector/avx2.h"
#elif HAS_NEON
#include "ops/cpu/vector/neon.h"
#else
#include "ops/cpu/vector/portable.h"
#endif

KM_FN vfloat v_all(float value) {
    return value - (vfloat){0};
}

KM_FN vint v_all_ints(int32_t value) {
    return value - (vint){0};
}

KM_FN vint v_load_ints(const void *from) {
    vint v;
    memcpy(&v, from, sizeof v);
    return v;
}

KM_FN void v_store_floats(float *to, vfloat v) {
    memcpy(to, &v, sizeof v);
}

KM_FN void v_store_doubles(double *to, vdouble v) {
    memcpy(to, &v, sizeof v);
}

/* Rounds down to a whole number from 0 to `most`. NaN gives 0. */
KM_FN vint v_clamped(vfloat value, float most) {
    return __builtin_convertvector(v_min(v_max(value, v_all(0)), v_all(most)), vint);
}

/* Numbers that are not negative order as their bits do, which AVX2 and NEON compare sooner. */
KM_FN vfloat v_min_positive(vfloat a, vfloat b) {
#if WIDTH == 8
    return (vfloat)_mm256_min_epi32((__m256i)a, (__m256i)b);
#elif HAS_NEON
    return (vfloat)vminq_s32((vint)a, (vint)b);
#else
    return v_min(a, b);
#endif
}

KM_FN vfloat v_max_positive(vfloat a, vfloat b) {
#if WIDTH == 8
    return (vfloat)_mm256_max_epi32((__m256i)a, (__m256i)b);
#elif HAS_NEON
    return (vfloat)vmaxq_s32((vint)a, (vint)b);
#else
    return v_max(a, b);
#endif
}

KM_FN vfloat v_abs(vfloat v) {
    return (vfloat)((vint)v & INT32_MAX);
}

/* In each lane, `then` where `holds` is set and `otherwise` elsewhere. */
KM_FN vfloat v_select(vint holds, vfloat then, vfloat otherwise) {
    return (vfloat)((holds & (vint)then) | (~holds & (vint)otherwise));
}

/* The least lane, of a vector with no NaN. */
KM_FN float v_least(vfloat v) {
    UNROLLED
    for (int step = WIDTH / 2; step; step /= 2) {
        vfloat other = {0};
        UNROLLED
        for (int l = 0; l < WIDTH; l++)
            other[l] = v[l ^ step];
        v = v_min(v, other);
    }
    return v[0];
}

KM_FN vfloat v_gather(const float *table, vint index) {
    vfloat v = {0};
    UNROLLED
    for (int l = 0; l < WIDTH; l++)
        v[l] = table[index[l]];
    return v;
}

/* Stores the lanes whose bit is set side by side, and may write anything in the rest of a vector's
 * room. Gives the place after them. */
KM_FN int32_t *v_store_chosen(int32_t *to, vint items, uint32_t lanes) {
#if WIDTH == 16
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32((__mmask16)lanes, (__m512i)items));
    return to + __builtin_popcount(lanes & 0xffff);
#elif WIDTH == 8
    /* For each set of four lanes, their numbers side by side, a byte each. */
    static const uint32_t in_set[16] = {0,     0,       1,       0x100,    2,     0x200,
                                        0x201, 0x20100, 3,       0x300,    0x301, 0x30100,
                                        0x302, 0x30200, 0x30201, 0x3020100};
    uint64_t upper = in_set[lanes >> 4 & 15] + 0x4040404;
    uint64_t chosen = in_set[lanes & 15] | upper << 8 * __builtin_popcount(lanes & 15);
    __m256i from = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)chosen));
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32((__m256i)items, from));
    return to + __builtin_popcount(lanes & 255);
#else
    UNROLLED
    for (int l = 0; l < WIDTH; l++) {
        *to = items[l];
        to += lanes >> l & 1;
    }
    return to;
#endif
}

/* Up to HALF_WIDTH elements from element `at`, as float64. The lanes past `count` are 0. */
KM_FN vdouble v_load_wide(km_type type, const void *array, int64_t at, int64_t count) {
    int lanes = (int)KM_MIN(count, HALF_WIDTH);
    if (lanes <= 0)
        return (vdouble){0};
    return type == KM_FLOAT32 ? v_load_widened((const float *)array + at, lanes)
                              : v_load_doubles((const double *)array + at, lanes);
}

/* Up to WIDTH float64 elements from element `at`, rounded to float32. */
KM_FN vfloat v_load_narrowed(const double *array, int64_t at, int64_t count) {
    return v_narrow(v_load_wide(KM_FLOAT64, array, at, count),
                    v_load_wide(KM_FLOAT64, array, at + HALF_WIDTH, count - HALF_WIDTH));
}

#endif
