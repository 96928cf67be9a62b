/* A crew works on one problem: it is a GPU's block, or one thread of the host. All its members make
 * the same calls with the same arguments, and they meet before a call returns, so that the next may
 * change what this one read. Only integers are joined, so a crew's size changes no bit. */
#ifndef KM_CORE_EXTRAS_CREW_H
#define KM_CORE_EXTRAS_CREW_H

#include "core/number.h"

#define KM_MOST_MEMBERS 256

#ifdef __CUDA_ARCH__
#define KM_MEMBER ((int)threadIdx.x)
#define KM_MEMBERS ((int)blockDim.x) /* whole warps */
#else
#define KM_MEMBER 0
#define KM_MEMBERS 1
#endif

KM_FN void km_meet(void) {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* The sum of the members' values, or the least. */
KM_COLD_FN uint64_t km_pool(uint64_t value, bool least) {
#ifdef __CUDA_ARCH__
    __shared__ uint64_t of_warp[KM_MOST_MEMBERS / 32];
    for (int step = 16; step; step /= 2) {
        uint64_t other = __shfl_xor_sync(0xffffffff, value, step);
        value = least ? KM_MIN(value, other) : value + other;
    }
    if (KM_MEMBER % 32 == 0)
        of_warp[KM_MEMBER / 32] = value;
    km_meet();
    value = of_warp[0];
    for (int warp = 1; warp < KM_MEMBERS / 32; warp++)
        value = least ? KM_MIN(value, of_warp[warp]) : value + of_warp[warp];
    km_meet();
#endif
    (void)least;
    return value;
}

/* For a cell that other members may be adding to. */
KM_FN void km_add_to(int64_t *cell, int64_t value) {
#ifdef __CUDA_ARCH__
    if (value)
        atomicAdd((unsigned long long *)cell, (unsigned long long)value);
#else
    *cell += value;
#endif
}

#endif
