/* The kernels are compiled once for each instruction set, with KM_BUILD set to its name and
 * KM_WIDTH to its float32 lanes. Functions whose names start with km_cpu_ are compiled once. */
#ifndef KM_OPS_CPU_BUILD_H
#define KM_OPS_CPU_BUILD_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every aarch64 has NEON, so there it takes the place of the portable build's plain C. */
#ifdef __AARCH64EL__
#define HAS_NEON 1
#else
#define HAS_NEON 0
#endif

#define AS_TEXT(tokens) #tokens
#define SYMBOL_PREFIX(prefix) AS_TEXT(prefix)

/* Ends the declaration of a function that each build has, and gives it a symbol of its own. */
#define IN_BUILD(name) __asm__(SYMBOL_PREFIX(__USER_LABEL_PREFIX__) "km_cpu_" KM_BUILD "_" #name)

/* Each needs all that the one before it needs. The last two are the AVX-512 build, with more
 * instructions in its products. */
typedef enum km_cpu_build {
    KM_CPU_PORTABLE,
    KM_CPU_AVX2,
    KM_CPU_AVX512,
    KM_CPU_VNNI,
    KM_CPU_AMX
} km_cpu_build;

/* The best that this processor runs. */
km_cpu_build km_cpu_chosen_build(void);

/* Whether that has AMX and the kernel lets this process use it. Its consent makes the frames of
 * signals larger, so ask only for a shape that gains. */
bool km_cpu_claim_amx(void);

/* Names the builds that this processor runs, the best first, and gives null past the last. */
const char *km_cpu_build_name(int build);

/* For tests: later calls use that one of them. No call may be running. */
void km_cpu_use_build(int build);

/* For tests too: the builds under AVX-512 then take AMX's route, with its products in plain C. */
void km_cpu_emulate_amx(bool emulates);
bool km_cpu_emulates_amx(void);

#ifdef __cplusplus
}
#endif
#endif
