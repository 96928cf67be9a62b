/* The vector operations in plain C, for 128-bit units such as SSE2. See vector.h. */
#ifndef KM_OPS_CPU_VECTOR_PORTABLE_H
#define KM_OPS_CPU_VECTOR_PORTABLE_H

#define EACH_LANE for (int l = 0; l < WIDTH; l++)

/* a * b + c, rounded once or twice: the filters' bounds allow for both. */
KM_FN vfloat v_fma(vfloat a, vfloat b, vfloat c) {
    return a * b + c;
}

/* `then` where a < b, and `otherwise` elsewhere. */
KM_FN vint v_where_less(vfloat a, vfloat b, vint then, vint otherwise) {
    vint less = a < b;
    return (less & then) | (~less & otherwise);
}

/* Both give b where either is NaN. */
KM_FN vfloat v_min(vfloat a, vfloat b) {
    return (vfloat)v_where_less(a, b, (vint)a, (vint)b);
}

KM_FN vfloat v_max(vfloat a, vfloat b) {
    return (vfloat)v_where_less(b, a, (vint)a, (vint)b);
}

KM_FN vfloat v_sqrt(vfloat v) {
    EACH_LANE v[l] = sqrtf(v[l]);
    return v;
}

KM_FN vdouble v_fma_doubles(vdouble a, vdouble b, vdouble c) {
    return a * b + c;
}

KM_FN vdouble v_sqrt_doubles(vdouble v) {
    return (vdouble){sqrt(v[0]), sqrt(v[1])};
}

/* One bit a lane, from a comparison's result. */
KM_FN uint32_t v_lanes(vint holds) {
    vint bits = holds & (vint){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

/* Set unless a > b. So NaN sets it. */
KM_FN uint32_t v_not_above(vfloat a, vfloat b) {
    return v_lanes(~(a > b));
}

/* Each lane of a and of b is a pair of int16. Adds the pairs' dot product to `sum`. */
KM_FN vint v_dot(vint sum, vint a, vint b) {
    vint a_low = (vint)((vuint)a << 16) >> 16, b_low = (vint)((vuint)b << 16) >> 16;
    return (vint)((vuint)sum + (vuint)(a_low * b_low) + (vuint)((a >> 16) * (b >> 16)));
}

/* These read `count` elements, at least one, and set the other lanes to 0. */
KM_FN vfloat v_load_floats(const float *from, int count) {
    vfloat v = {0};
    EACH_LANE v[l] = l < count ? from[l] : 0;
    return v;
}

KM_FN vdouble v_load_doubles(const double *from, int count) {
    return (vdouble){from[0], count > 1 ? from[1] : 0};
}

KM_FN vdouble v_load_widened(const float *from, int count) {
    return (vdouble){from[0], count > 1 ? from[1] : 0};
}

KM_FN vfloat v_narrow(vdouble low, vdouble high) {
    return (vfloat){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}

/* Lane l of out[j] is lane j of in[l]. */
KM_FN void v_transpose(const vfloat in[WIDTH], vfloat out[WIDTH]) {
    EACH_LANE out[l] = (vfloat){in[0][l], in[1][l], in[2][l], in[3][l]};
}

#endif
