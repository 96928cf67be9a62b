/* Floating-point numbers: taken apart and put together exactly, and in arrays of either size.
 * Like every header in core/, this compiles as C, as C++ and as CUDA device code. */
#ifndef KM_CORE_NUMBER_H
#define KM_CORE_NUMBER_H

#include "keymeans.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define KM_FN static __host__ __device__ __forceinline__
#define KM_COLD_FN static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define KM_FN static inline __attribute__((always_inline))
#define KM_COLD_FN static inline
#endif

#define KM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KM_MAX(a, b) ((a) > (b) ? (a) : (b))

KM_FN int64_t km_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* A *real* array is of float32 or float64, as centroids are. Points are read by core/rows.h. */
KM_FN double km_load_real(km_type type, const void *array, int64_t i) {
    return type == KM_FLOAT32 ? (double)((const float *)array)[i] : ((const double *)array)[i];
}

KM_FN void km_store(km_type type, void *array, int64_t i, double value) {
    if (type == KM_FLOAT32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

KM_FN double km_rounded(km_type type, double value) {
    return type == KM_FLOAT32 ? (double)(float)value : value;
}

/* A product that no compiler may fuse into a later sum. The host relies on -ffp-contract=off. */
KM_FN double km_product(double a, double b) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

/* Row i's term in a weighted sum. */
KM_FN double km_weighted(const double *weights, int64_t i, double value) {
    return weights ? km_product(weights[i], value) : value;
}

KM_FN uint64_t km_bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KM_FN double km_double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KM_FN int km_bit_length(uint64_t x) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)x);
#else
    return x ? 64 - __builtin_clzll(x) : 0;
#endif
}

#define KM_LEAST_EXPONENT (-1074)

/* A finite number as (-1)^negative * mantissa * 2^exponent, with a mantissa under 2^53. */
typedef struct km_parts {
    uint64_t mantissa;
    int exponent;
    bool negative;
} km_parts;

KM_FN km_parts km_parts_of(double value) {
    uint64_t bits = km_bits_of(value), hidden = UINT64_C(1) << 52;
    int field = (int)(bits >> 52) & 0x7ff;
    km_parts parts = {(bits & (hidden - 1)) | (field ? hidden : 0),
                      KM_LEAST_EXPONENT + (field ? field - 1 : 0), bits >> 63 != 0};
    return parts;
}

/* The `width` bits of |value| from the one worth 2^place upwards. */
KM_FN uint64_t km_bits_at(km_parts value, int place, int width) {
    int shift = value.exponent - place;
    if (shift >= width || shift <= -53)
        return 0;
    uint64_t moved = shift >= 0 ? value.mantissa << shift : value.mantissa >> -shift;
    return moved & ((UINT64_C(1) << width) - 1);
}

/* Rounds mantissa * 2^exponent to the type, ties to even. `inexact` says that the true value is a
 * little more, by under 2^exponent; the mantissa then has at least 55 bits. */
KM_FN double km_round(km_type type, uint64_t mantissa, int exponent, bool inexact) {
    int precision = type == KM_FLOAT32 ? 24 : 53;
    int least = type == KM_FLOAT32 ? -149 : KM_LEAST_EXPONENT;
    int excess = km_bit_length(mantissa) - precision;
    int drop = KM_MAX(excess, least - exponent);
    if (drop <= 0)
        return ldexp((double)mantissa, exponent);
    if (drop > 64)
        return 0;
    uint64_t half = UINT64_C(1) << (drop - 1), kept = mantissa >> (drop - 1) >> 1;
    bool past_half = inexact || (mantissa & (half - 1));
    kept += (mantissa & half) && (past_half || (kept & 1));
    return ldexp((double)kept, exponent + drop);
}

#endif
