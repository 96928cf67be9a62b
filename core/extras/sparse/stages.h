/* The seam's stages for sparse rows. They are written once, as passes of an engine's loop. */
#ifndef KM_CORE_EXTRAS_SPARSE_STAGES_H
#define KM_CORE_EXTRAS_SPARSE_STAGES_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces all those of an engine's table that read rows. `nearest` takes no segments. */
void km_sparse_stages(km_stages *stages);

#ifdef __cplusplus
}
#endif
#endif
