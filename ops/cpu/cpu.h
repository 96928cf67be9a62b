/* The `fused` engine on the CPU. docs/cpu.md has its design, and docs/numerics.md its bounds. */
#ifndef KM_OPS_CPU_H
#define KM_OPS_CPU_H

#include "core/seam.h"
#include "ops/cpu/build.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the engine's stages in the table, from the best build that this processor runs. */
void km_cpu_fused_stages(km_stages *stages);

/* Puts its faster ones into a table that km_sparse_stages has filled. */
void km_cpu_sparse_stages(km_stages *stages);

/* The host as a device for those stages: it clears and copies large arrays on many threads. */
void km_cpu_sparse_device(km_device_ops *device);

#ifdef __cplusplus
}
#endif
#endif
