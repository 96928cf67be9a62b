/* The point about which the filters round. Any point gives the same results. One near the middle
 * of the data gives the smallest errors, and so the fewest exact distances. */
#ifndef KM_OPS_CPU_FILTER_ORIGIN_H
#define KM_OPS_CPU_FILTER_ORIGIN_H

#include "ops/cpu/reader/reader.h"
#include "ops/cpu/tile.h"

KM_FN int64_t origin_bytes(const km_model *model) {
    return (model->d + 4) * (km_type_bytes(model->type) + 2);
}

/* The mean of a sample of the reader's first n rows, less its far outliers. */
origin alloc_origin(const km_model *model, const reader *r, int64_t n) IN_BUILD(alloc_origin);

#endif
