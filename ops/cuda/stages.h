/* The stages that are written as kernels. Each function sets its own in the table. */
#ifndef KM_OPS_CUDA_STAGES_H
#define KM_OPS_CUDA_STAGES_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `update` and `converge`, for all three engines. The stages left over are the thrust engine's. */
void km_cuda_update_stages(km_stages *stages);

void km_cuda_basic_stages(km_stages *stages);
void km_cuda_shmem_stages(km_stages *stages);
void km_cuda_fused_stages(km_stages *stages);
void km_cuda_grow_stages(km_stages *stages);   /* in extras/, for all three too */
void km_cuda_select_stages(km_stages *stages); /* in extras/, for fused alone */
void km_cuda_small_stages(km_stages *stages);  /* likewise */

#ifdef __cplusplus
}
#endif
#endif
