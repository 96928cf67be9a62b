/* The operations of portable.h for AVX-512 (F, BW, DQ and VL). */
#ifndef KM_OPS_CPU_VECTOR_AVX512_H
#define KM_OPS_CPU_VECTOR_AVX512_H

#include <immintrin.h>

KM_FN vfloat v_fma(vfloat a, vfloat b, vfloat c) {
    return _mm512_fmadd_ps(a, b, c);
}

KM_FN vint v_where_less(vfloat a, vfloat b, vint then, vint otherwise) {
    __mmask16 less = _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
    return (vint)_mm512_mask_mov_epi32((__m512i)otherwise, less, (__m512i)then);
}

KM_FN vfloat v_min(vfloat a, vfloat b) {
    return _mm512_min_ps(a, b);
}

KM_FN vfloat v_max(vfloat a, vfloat b) {
    return _mm512_max_ps(a, b);
}

KM_FN vfloat v_sqrt(vfloat v) {
    return _mm512_sqrt_ps(v);
}

KM_FN vdouble v_fma_doubles(vdouble a, vdouble b, vdouble c) {
    return _mm512_fmadd_pd(a, b, c);
}

KM_FN vdouble v_sqrt_doubles(vdouble v) {
    return _mm512_sqrt_pd(v);
}

KM_FN uint32_t v_lanes(vint holds) {
    return _mm512_movepi32_mask((__m512i)holds);
}

KM_FN uint32_t v_not_above(vfloat a, vfloat b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_NGT_UQ);
}

KM_FN vint v_dot(vint sum, vint a, vint b) {
    return (vint)_mm512_add_epi32((__m512i)sum, _mm512_madd_epi16((__m512i)a, (__m512i)b));
}

/* The same, for a processor with VNNI. The compiler is not told of that, so one build serves. */
KM_FN vint v_vnni_dot(vint sum, vint a, vint b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* And for four unsigned bytes of a, with four signed ones of b. */
KM_FN vint v_vnni_byte_dot(vint sum, vint a, vint b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

KM_FN vfloat v_load_floats(const float *from, int count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

KM_FN vdouble v_load_doubles(const double *from, int count) {
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
}

KM_FN vdouble v_load_widened(const float *from, int count) {
    return _mm512_cvtps_pd(_mm256_maskz_loadu_ps((__mmask8)((1U << count) - 1), from));
}

KM_FN vfloat v_narrow(vdouble low, vdouble high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}

/* Interleaves each vector of the first half with its partner in the second. */
KM_FN void riffle(const vfloat in[WIDTH], vfloat out[WIDTH]) {
    const vint low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    UNROLLED
    for (int i = 0; i < HALF_WIDTH; i++) {
        out[2 * i] = _mm512_permutex2var_ps(in[i], (__m512i)low, in[i + HALF_WIDTH]);
        out[2 * i + 1] = _mm512_permutex2var_ps(in[i], (__m512i)(low + 8), in[i + HALF_WIDTH]);
    }
}

/* A riffle rotates the eight bits of (vector, lane) by one, so four of them swap the two. */
KM_FN void v_transpose(const vfloat in[WIDTH], vfloat out[WIDTH]) {
    vfloat between[WIDTH];
    riffle(in, between);
    riffle(between, out);
    riffle(out, between);
    riffle(between, out);
}

#endif
