/* The operations of portable.h for the NEON of aarch64. */
#ifndef KM_OPS_CPU_VECTOR_NEON_H
#define KM_OPS_CPU_VECTOR_NEON_H

#include <arm_neon.h>

KM_FN vfloat v_fma(vfloat a, vfloat b, vfloat c) {
    return vfmaq_f32(c, a, b);
}

KM_FN vint v_where_less(vfloat a, vfloat b, vint then, vint otherwise) {
    return vbslq_s32(vcltq_f32(a, b), then, otherwise);
}

/* NEON's own minimum and maximum do not always give b for a NaN. */
KM_FN vfloat v_min(vfloat a, vfloat b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

KM_FN vfloat v_max(vfloat a, vfloat b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

KM_FN vfloat v_sqrt(vfloat v) {
    return vsqrtq_f32(v);
}

KM_FN vdouble v_fma_doubles(vdouble a, vdouble b, vdouble c) {
    return vfmaq_f64(c, a, b);
}

KM_FN vdouble v_sqrt_doubles(vdouble v) {
    return vsqrtq_f64(v);
}

KM_FN uint32_t v_lanes(vint holds) {
    return (uint32_t)vaddvq_s32(holds & (vint){1, 2, 4, 8});
}

KM_FN uint32_t v_not_above(vfloat a, vfloat b) {
    return v_lanes(a > b) ^ 15;
}

/* In a block of products each operand is taken apart only once. */
KM_FN vint v_dot(vint sum, vint a, vint b) {
    return vmlal_s16(vmlal_s16(sum, vmovn_s32(a), vmovn_s32(b)), vshrn_n_s32(a, 16),
                     vshrn_n_s32(b, 16));
}

KM_FN vfloat v_load_floats(const float *from, int count) {
    if (count == WIDTH)
        return vld1q_f32(from);
    return (vfloat){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

KM_FN vdouble v_load_doubles(const double *from, int count) {
    return count > 1 ? (vdouble)vld1q_f64(from) : (vdouble){from[0], 0};
}

KM_FN vdouble v_load_widened(const float *from, int count) {
    return vcvt_f64_f32(count > 1 ? vld1_f32(from) : (float32x2_t){from[0], 0});
}

KM_FN vfloat v_narrow(vdouble low, vdouble high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

KM_FN void v_transpose(const vfloat in[WIDTH], vfloat out[WIDTH]) {
    float32x4x2_t even = vzipq_f32(in[0], in[2]), odd = vzipq_f32(in[1], in[3]);
    UNROLLED
    for (int i = 0; i < WIDTH; i += 2) {
        out[i] = vzip1q_f32(even.val[i / 2], odd.val[i / 2]);
        out[i + 1] = vzip2q_f32(even.val[i / 2], odd.val[i / 2]);
    }
}

#endif
