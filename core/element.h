/* The types in which points are stored. */
#ifndef KM_CORE_ELEMENT_H
#define KM_CORE_ELEMENT_H

#include "core/number.h"

#define KM_LAST_TYPE KM_UINT8

/* km_centroid_type, for device code too. */
KM_FN km_type km_real_type(km_type type) {
    return type == KM_FLOAT64 ? KM_FLOAT64 : KM_FLOAT32;
}

KM_FN int64_t km_type_bytes(km_type type) {
    return type == KM_FLOAT64 ? 8 : type == KM_FLOAT32 ? 4 : type <= KM_BFLOAT16 ? 2 : 1;
}

KM_FN bool km_is_whole_byte(km_type type) {
    return type == KM_INT8 || type == KM_UINT8;
}

/* The most significant bits that a value has. */
KM_FN int km_precision(km_type type) {
    return type == KM_FLOAT64 ? 53 : type == KM_FLOAT32 ? 24 : type == KM_FLOAT16 ? 11 : 8;
}

KM_FN double km_widen_float16(uint64_t bits) {
    uint64_t field = bits >> 10 & 31, mantissa = bits & 1023;
    uint64_t exponent = field == 31 ? 2047 : field + 1008;
    double size =
        field ? km_double_of(exponent << 52 | mantissa << 42) : (double)mantissa * 0x1p-24;
    return bits >> 15 ? -size : size;
}

KM_FN double km_widen_bfloat16(uint32_t bits) {
    float value;
    bits <<= 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KM_FN double km_load(km_type type, const void *array, int64_t i) {
    switch (type) {
    case KM_FLOAT32:
    case KM_FLOAT64:
        return km_load_real(type, array, i);
    case KM_FLOAT16:
        return km_widen_float16(((const uint16_t *)array)[i]);
    case KM_BFLOAT16:
        return km_widen_bfloat16(((const uint16_t *)array)[i]);
    case KM_INT8:
        return ((const int8_t *)array)[i];
    case KM_UINT8:
        return ((const uint8_t *)array)[i];
    }
    return NAN;
}

/* The address of row i, `stride` elements apart. */
KM_FN void *km_row(km_type type, const void *rows, int64_t stride, int64_t i) {
    return (char *)rows + i * stride * km_type_bytes(type);
}

#endif
