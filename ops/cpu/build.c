#include "ops/cpu/build.h"

#include <stddef.h>

static int builds_passed_over;

static int best_build(void) {
#ifdef KM_CPU_X86
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return KM_CPU_PORTABLE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return KM_CPU_AVX2;
    return __builtin_cpu_supports("avx512vnni") ? KM_CPU_VNNI : KM_CPU_AVX512;
#else
    return KM_CPU_PORTABLE;
#endif
}

km_cpu_build km_cpu_chosen_build(void) {
    return (km_cpu_build)(best_build() - builds_passed_over);
}

const char *km_cpu_build_name(int build) {
    static const char *const names[] = {"portable", "avx2", "avx512", "avx512vnni"};
    return build <= best_build() ? names[best_build() - build] : NULL;
}

void km_cpu_use_build(int build) {
    builds_passed_over = build;
}
