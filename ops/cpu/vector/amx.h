/* Products of bfloat16 matrices. A 32-bit word holds two coordinates, and a step takes WIDTH words
 * of each of TILE_ROWS centroids and TILE_ROWS rows. The AVX-512 build does that with AMX. The
 * others do it in plain C, which says what each operation does and lets any processor test it. */
#ifndef KM_OPS_CPU_VECTOR_AMX_H
#define KM_OPS_CPU_VECTOR_AMX_H

#include "ops/cpu/tile.h"

/* The two float32 numbers of each word. */
KM_FN vfloat low_halves(vint words) {
    return (vfloat)((vuint)words << 16);
}

KM_FN vfloat high_halves(vint words) {
    return (vfloat)((vuint)words & 0xffff0000U);
}

#if WIDTH < 16

typedef struct amx_unit {
    tile_floats sum[TILE_ROWS]; /* of each centroid */
} amx_unit;

/* These two bracket a thread's use of the rest. */
KM_FN void amx_configure(void) {}
KM_FN void amx_release(void) {}

KM_FN void amx_clear(amx_unit *unit) {
    *unit = (amx_unit){0};
}

KM_FN void amx_step(amx_unit *unit, const vint centroids[TILE_ROWS],
                    const vint rows[WIDTH * TILE_VECTORS]) {
    for (int c = 0; c < TILE_ROWS; c++) {
        for (int j = 0; j < WIDTH; j++) {
            vint word = v_all_ints(centroids[c][j]);
            EACH_VECTOR {
                vint pair = rows[j * TILE_VECTORS + v];
                unit->sum[c][v] += low_halves(word) * low_halves(pair);
                unit->sum[c][v] += high_halves(word) * high_halves(pair);
            }
        }
    }
}

KM_FN void amx_store(const amx_unit *unit, tile_floats sum[TILE_ROWS]) {
    memcpy(sum, unit->sum, sizeof unit->sum);
}

#else

/* Registers 0 to 3 hold the sums, 4 and 5 the centroids, and 6 and 7 the rows. The compiler is not
 * told of AMX, so one build serves, and it leaves those registers alone. */
typedef char amx_unit;

KM_FN void amx_configure(void) {
    static const struct {
        uint8_t palette, unused[15];
        uint16_t bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
}

KM_FN void amx_release(void) {
    __asm__ volatile("tilerelease" : :);
}

KM_FN void amx_clear(const amx_unit *unit) {
    (void)unit;
    __asm__ volatile("tilezero %%tmm0; tilezero %%tmm1; tilezero %%tmm2; tilezero %%tmm3" : :);
}

/* The centroids only pass through, so they are loaded with the hint that keeps the rows in L1. */
#define AMX_STEP(product, centroids, rows)                                                         \
    __asm__ volatile("tileloaddt1 (%0,%2), %%tmm4\n"                                               \
                     "tileloadd (%1,%2,2), %%tmm6\n" product " %%tmm6, %%tmm4, %%tmm0\n"           \
                     "tileloadd 64(%1,%2,2), %%tmm7\n" product " %%tmm7, %%tmm4, %%tmm1\n"         \
                     "tileloaddt1 1024(%0,%2), %%tmm5\n" product                                   \
                     " %%tmm6, %%tmm5, %%tmm2\n" product " %%tmm7, %%tmm5, %%tmm3"                 \
                     :                                                                             \
                     : "r"(centroids), "r"(rows), "r"(INT64_C(64))                                 \
                     : "memory")

KM_FN void amx_step(const amx_unit *unit, const vint centroids[TILE_ROWS],
                    const vint rows[WIDTH * TILE_VECTORS]) {
    (void)unit;
    AMX_STEP("tdpbf16ps", centroids, rows);
}

/* With int32 sums, for words of four bytes: signed in the centroids, and unsigned in the rows. */
KM_FN void amx_byte_step(const amx_unit *unit, const vint centroids[TILE_ROWS],
                         const vint rows[WIDTH * TILE_VECTORS]) {
    (void)unit;
    AMX_STEP("tdpbsud", centroids, rows);
}

KM_FN void amx_store(const amx_unit *unit, tile_floats sum[TILE_ROWS]) {
    (void)unit;
    __asm__ volatile("tilestored %%tmm0, (%0,%1)\n"
                     "tilestored %%tmm1, 64(%0,%1)\n"
                     "tilestored %%tmm2, 2048(%0,%1)\n"
                     "tilestored %%tmm3, 2112(%0,%1)"
                     :
                     : "r"(sum), "r"(INT64_C(128))
                     : "memory");
}

#endif
#endif
