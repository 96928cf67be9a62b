/* The library's random numbers: a hash of what the number is for, with no state. */
#ifndef KM_CORE_RANDOM_H
#define KM_CORE_RANDOM_H

#include "core/number.h"

/* These values are part of every seeded result. */
typedef enum km_purpose {
    KM_DRAW_KMEANSPP = 0, /* by centre and trial */
    KM_DRAW_START = 1,    /* by row */
    KM_DRAW_SAMPLE = 2,   /* by row */
    KM_DRAW_SCALABLE = 3, /* by round and row */
    KM_DRAW_BREATH = 4,   /* by breath and coordinate */
    KM_DRAW_GROW = 5,     /* by step, and by row or cluster */
    KM_DRAW_PIECE = 6,    /* by piece and row */
    KM_DRAW_BALANCE = 7   /* by retry and row */
} km_purpose;

/* Output number `index` of the SplitMix64 generator that starts at `key`. */
KM_FN uint64_t km_mix(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

KM_FN uint64_t km_draw_key(uint64_t seed, km_purpose purpose, int64_t restart, int64_t round) {
    return km_mix(km_mix(km_mix(seed, (uint64_t)purpose), (uint64_t)restart), (uint64_t)round);
}

/* A multiple of 2^-53 in [0, 1). */
KM_FN double km_draw(uint64_t key, int64_t index) {
    return (double)(km_mix(key, (uint64_t)index) >> 11) * 0x1p-53;
}

#endif
