/* The seam's stages for sparse rows. They are written once, as passes of an engine's loop. */
#ifndef KM_CORE_EXTRAS_SPARSE_STAGES_H
#define KM_CORE_EXTRAS_SPARSE_STAGES_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces all those of an engine's table that read rows. `nearest` takes no segments. */
void km_sparse_stages(km_stages *stages);

/* One of those, for an engine whose own needs what `assign` kept. */
void km_sparse_measure(km_model *model, km_chunk *chunk, km_exact *inertia);

#ifdef __cplusplus
}
#endif
#endif
