#include "ops/cpu/build.h"

#include <stddef.h>

#ifdef KM_CPU_X86
#include <cpuid.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_amx;

/* Only once, since a virtual machine traps the instruction. */
static void detect_amx(void) {
    enum { FEATURES = 1 << 22 | 1 << 24 | 1 << 25 }; /* bfloat16, tiles and int8 */
    unsigned a = 0, b = 0, c = 0, d = 0;
    has_amx = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & FEATURES) == FEATURES;
}
#endif

static int builds_passed_over;
static bool emulates_amx;

static int best_build(void) {
#ifdef KM_CPU_X86
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return KM_CPU_PORTABLE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return KM_CPU_AVX2;
    if (!__builtin_cpu_supports("avx512vnni"))
        return KM_CPU_AVX512;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_amx);
    return has_amx ? KM_CPU_AMX : KM_CPU_VNNI;
#else
    return KM_CPU_PORTABLE;
#endif
}

km_cpu_build km_cpu_chosen_build(void) {
    return (km_cpu_build)(best_build() - builds_passed_over);
}

bool km_cpu_claim_amx(void) {
#ifdef SYS_arch_prctl
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 }; /* older headers lack them */
    return km_cpu_chosen_build() == KM_CPU_AMX &&
           syscall(SYS_arch_prctl, (long)REQUEST_PERMISSION, (long)TILE_DATA) == 0;
#else
    return false;
#endif
}

const char *km_cpu_build_name(int build) {
    static const char *const names[] = {HAS_NEON ? "neon" : "portable", "avx2", "avx512",
                                        "avx512vnni", "amx"};
    return build <= best_build() ? names[best_build() - build] : NULL;
}

void km_cpu_use_build(int build) {
    builds_passed_over = build;
}

void km_cpu_emulate_amx(bool emulates) {
    emulates_amx = emulates;
}

bool km_cpu_emulates_amx(void) {
    return emulates_amx;
}
