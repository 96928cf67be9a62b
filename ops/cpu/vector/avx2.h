/* The operations of portable.h for AVX2 with FMA and F16C. */
#ifndef KM_OPS_CPU_VECTOR_AVX2_H
#define KM_OPS_CPU_VECTOR_AVX2_H

#include <immintrin.h>

KM_FN vfloat v_fma(vfloat a, vfloat b, vfloat c) {
    return _mm256_fmadd_ps(a, b, c);
}

KM_FN vint v_where_less(vfloat a, vfloat b, vint then, vint otherwise) {
    return (vint)_mm256_blendv_ps((__m256)otherwise, (__m256)then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

KM_FN vfloat v_min(vfloat a, vfloat b) {
    return _mm256_min_ps(a, b);
}

KM_FN vfloat v_max(vfloat a, vfloat b) {
    return _mm256_max_ps(a, b);
}

KM_FN vfloat v_sqrt(vfloat v) {
    return _mm256_sqrt_ps(v);
}

KM_FN vdouble v_fma_doubles(vdouble a, vdouble b, vdouble c) {
    return _mm256_fmadd_pd(a, b, c);
}

KM_FN vdouble v_sqrt_doubles(vdouble v) {
    return _mm256_sqrt_pd(v);
}

KM_FN uint32_t v_lanes(vint holds) {
    return (uint32_t)_mm256_movemask_ps((__m256)holds);
}

KM_FN uint32_t v_not_above(vfloat a, vfloat b) {
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NGT_UQ));
}

KM_FN vint v_dot(vint sum, vint a, vint b) {
    return (vint)_mm256_add_epi32((__m256i)sum, _mm256_madd_epi16((__m256i)a, (__m256i)b));
}

KM_FN __m256i first_words(int count) {
    return (__m256i)((vint){0, 1, 2, 3, 4, 5, 6, 7} < count);
}

KM_FN vfloat v_load_floats(const float *from, int count) {
    return count == WIDTH ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, first_words(count));
}

KM_FN vdouble v_load_doubles(const double *from, int count) {
    return count == HALF_WIDTH ? _mm256_loadu_pd(from)
                               : _mm256_maskload_pd(from, first_words(2 * count));
}

KM_FN vdouble v_load_widened(const float *from, int count) {
    __m128i mask = _mm256_castsi256_si128(first_words(count));
    return _mm256_cvtps_pd(count == HALF_WIDTH ? _mm_loadu_ps(from) : _mm_maskload_ps(from, mask));
}

KM_FN vfloat v_narrow(vdouble low, vdouble high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

KM_FN void v_transpose(const vfloat in[WIDTH], vfloat out[WIDTH]) {
    __m256 pairs[WIDTH], fours[WIDTH];
    UNROLLED
    for (int i = 0; i < WIDTH; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(in[i], in[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(in[i], in[i + 1]);
    }
    UNROLLED
    for (int i = 0; i < WIDTH; i += 2) {
        int first = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        out[i] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20);
        out[i + 4] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31);
    }
}

#endif
