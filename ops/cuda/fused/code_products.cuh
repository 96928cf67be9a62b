// The 8-bit tensor cores, whose sums are exact.
#pragma once

namespace km {

// Adds the products of a warp's 8 upper and 8 lower vectors with 8 others, over 32 coordinates.
__device__ inline void add_code_products(int (&sums)[4], int2 upper, int2 lower, int2 right) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(right.x), "r"(right.y));
#else
    auto add = [](int &even, int &odd, int a, int b) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(even), "+r"(odd)
            : "r"(a), "r"(b));
    };
    add(sums[0], sums[1], upper.x, right.x);
    add(sums[2], sums[3], lower.x, right.x);
    add(sums[0], sums[1], upper.y, right.y);
    add(sums[2], sums[3], lower.y, right.y);
#endif
}

} // namespace km
