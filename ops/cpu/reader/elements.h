/* The narrow types in vectors: float16, bfloat16, int8 and uint8. Each is exact in float32. */
#ifndef KM_OPS_CPU_READER_ELEMENTS_H
#define KM_OPS_CPU_READER_ELEMENTS_H

#include "core/element.h"
#include "ops/cpu/vector/vector.h"

typedef int16_t vshort __attribute__((vector_size(4 * WIDTH), may_alias));

/* Runs `function(type, ...)` with the narrow type as a constant. */
#define FOR_NARROW_TYPE(type, function, ...)                                                       \
    ((type) == KM_FLOAT16    ? function(KM_FLOAT16, __VA_ARGS__)                                   \
     : (type) == KM_BFLOAT16 ? function(KM_BFLOAT16, __VA_ARGS__)                                  \
     : (type) == KM_INT8     ? function(KM_INT8, __VA_ARGS__)                                      \
                             : function(KM_UINT8, __VA_ARGS__))

/* A *word* is four bytes of a row, the first in its lowest bits. This one has `bytes` of them, at
 * least one, and then zeros. */
KM_FN uint32_t load_word(const void *from, int64_t bytes) {
    const uint8_t *byte = from;
    if (bytes >= 4)
        return byte[0] | byte[1] << 8 | byte[2] << 16 | (uint32_t)byte[3] << 24;
    return bytes == 1 ? byte[0] : byte[0] | byte[1] << 8 | (bytes == 3 ? byte[2] << 16 : 0);
}

#if WIDTH == 8
/* From 1 to 16 bytes, and then zeros. AVX2 cannot mask bytes, so two loads overlap. */
KM_FN __m128i load_bytes(const char *from, int bytes) {
    if (bytes == 16)
        return _mm_loadu_si128((const void *)from);
    if (bytes <= 4)
        return _mm_cvtsi32_si128((int)load_word(from, bytes));
    if (bytes < 8) {
        uint64_t last = load_word(from + bytes - 4, 4);
        return _mm_cvtsi64_si128((int64_t)(load_word(from, 4) | last << 8 * (bytes - 4)));
    }
    __m128i first = _mm_loadl_epi64((const void *)from);
    if (bytes == 8)
        return first;
    __m128i last = _mm_loadl_epi64((const void *)(from + bytes - 8));
    return _mm_unpacklo_epi64(first, _mm_srli_epi64(last, 8 * (16 - bytes)));
}
#endif

/* A vector of words, from at least one byte. It reads nothing past those bytes. */
KM_FN vuint load_words(const char *from, int bytes) {
    vuint words = {0};
    if (bytes == 4 * WIDTH && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        return (vuint)v_load_ints(from);
#if WIDTH == 16
    words = (vuint)_mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from);
#elif WIDTH == 8
    words = (vuint)(bytes > 16
                        ? _mm256_set_m128i(load_bytes(from + 16, bytes - 16), load_bytes(from, 16))
                        : _mm256_zextsi128_si256(load_bytes(from, bytes)));
#else
    for (int at = 0; at < bytes; at += 4)
        words[at / 4] = load_word(from + at, bytes - at);
#endif
    return words;
}

/* `count` elements, at least one, and then zeros. */
KM_FN vfloat widen(km_type type, const char *from, int count) {
#if WIDTH == 16
    __mmask16 lanes = (__mmask16)((1U << count) - 1);
    if (type == KM_FLOAT16)
        return _mm512_cvtph_ps(_mm256_maskz_loadu_epi16(lanes, from));
    if (type == KM_BFLOAT16)
        return (vfloat)((vuint)_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(lanes, from)) << 16);
    __m128i raw = _mm_maskz_loadu_epi8(lanes, from);
    return _mm512_cvtepi32_ps(type == KM_INT8 ? _mm512_cvtepi8_epi32(raw)
                                              : _mm512_cvtepu8_epi32(raw));
#elif WIDTH == 8
    int bytes = count * (int)km_type_bytes(type);
    __m128i raw = load_bytes(from, bytes);
    if (type == KM_FLOAT16)
        return _mm256_cvtph_ps(raw);
    if (type == KM_BFLOAT16)
        return (vfloat)((vuint)_mm256_cvtepu16_epi32(raw) << 16);
    return _mm256_cvtepi32_ps(type == KM_INT8 ? _mm256_cvtepi8_epi32(raw)
                                              : _mm256_cvtepu8_epi32(raw));
#elif HAS_NEON
    uint32x2_t raw = vget_low_u32(load_words(from, count * (int)km_type_bytes(type)));
    if (type == KM_FLOAT16)
        return vcvt_f32_f16((float16x4_t)raw);
    if (type == KM_BFLOAT16)
        return (vfloat)vshll_n_u16((uint16x4_t)raw, 16);
    int16x8_t halves =
        type == KM_INT8 ? vmovl_s8((int8x8_t)raw) : (int16x8_t)vmovl_u8((uint8x8_t)raw);
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(halves)));
#else
    vfloat v = {0};
    for (int l = 0; l < count; l++)
        v[l] = (float)km_load(type, from, l);
    return v;
#endif
}

/* The float16 number in half `part` of each word. */
KM_FN vfloat float16_in(vuint words, int part) {
#if WIDTH == 16
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)(words >> 16 * part)));
#elif WIDTH == 8
    const vuint apart = {0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a,
                         0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a};
    __m256i quarters = _mm256_shuffle_epi8((__m256i)words, (__m256i)apart);
    return _mm256_cvtph_ps(_mm256_castsi256_si128(part ? _mm256_permute4x64_epi64(quarters, 0xd)
                                                       : _mm256_permute4x64_epi64(quarters, 0x8)));
#elif HAS_NEON
    return vcvt_f32_f16((float16x4_t)vmovn_u32(words >> 16 * part));
#else
    vfloat v = {0};
    EACH_LANE v[l] = (float)km_widen_float16(words[l] >> 16 * part & 0xffff);
    return v;
#endif
}

/* Element `part` of each word. */
KM_FN vfloat element_in(km_type type, vuint words, int part) {
    if (km_type_bytes(type) == 2 && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        words = (words & 0x00ff00ff) << 8 | (words >> 8 & 0x00ff00ff);
    if (type == KM_FLOAT16)
        return float16_in(words, part);
    if (type == KM_BFLOAT16)
        return (vfloat)(words << (part ? 0 : 16) & 0xffff0000);
    vuint top = words << (24 - 8 * part);
    if (type == KM_INT8)
        return __builtin_convertvector((vint)top >> 24, vfloat);
    return __builtin_convertvector((vint)(top >> 24), vfloat);
}

/* The two 8-bit elements in half `part` of each word, as a pair of int16. */
KM_FN vshort byte_pair_in(km_type type, vuint words, int part) {
    /* A signed byte goes to the top of its 16 bits, and is shifted down. */
#if WIDTH > 4
    vuint places = {0};
    UNROLLED
    for (int l = 0; l < WIDTH; l++) {
        uint32_t at = l % 4 * 4 + 2 * part, both = at | (at + 1) << 16;
        places[l] = type == KM_INT8 ? both << 8 | 0x00800080 : both | 0x80008000;
    }
#endif
#if WIDTH == 16
    vshort pair = (vshort)_mm512_shuffle_epi8((__m512i)words, (__m512i)places);
#elif WIDTH == 8
    vshort pair = (vshort)_mm256_shuffle_epi8((__m256i)words, (__m256i)places);
#else
    vuint half = words >> 16 * part, both = (half & 0xff) | (half & 0xff00) << 8;
    vshort pair = (vshort)(type == KM_INT8 ? both << 8 : both);
#endif
    return pair >> (type == KM_INT8 ? 8 : 0);
}

/* The same for the low byte, or the high one, of both halves of each word. */
KM_FN vshort alternate_bytes_in(km_type type, vuint words, int part) {
    if (type == KM_INT8)
        return (vshort)(words << (part ? 0 : 8)) >> 8;
    return (vshort)(words >> 8 * part & 0x00ff00ff);
}

#endif
