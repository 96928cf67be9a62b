/* The kernels are compiled once for each instruction set, with KM_BUILD set to its name and
 * KM_WIDTH to its float32 lanes. Functions whose names start with km_cpu_ are compiled once. */
#ifndef KM_OPS_CPU_BUILD_H
#define KM_OPS_CPU_BUILD_H

#ifdef __cplusplus
extern "C" {
#endif

/* Ends the declaration of a function that each build has, and gives it a symbol of its own. */
#define IN_BUILD(name) __asm__("km_cpu_" KM_BUILD "_" #name)

/* Each needs all that the one before it needs. The last is the one before, with one instruction
 * more in its products. */
typedef enum km_cpu_build { KM_CPU_PORTABLE, KM_CPU_AVX2, KM_CPU_AVX512, KM_CPU_VNNI } km_cpu_build;

/* The best that this processor runs. */
km_cpu_build km_cpu_chosen_build(void);

/* Names the builds that this processor runs, the best first, and gives null past the last. */
const char *km_cpu_build_name(int build);

/* For tests: later calls use that one of them. No call may be running. */
void km_cpu_use_build(int build);

#ifdef __cplusplus
}
#endif
#endif
