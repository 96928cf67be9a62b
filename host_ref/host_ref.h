/* The sequential baseline in plain C: the `seq` engine, and the oracle for every other one.
 * core/seam.h states what each stage does. */
#ifndef KM_HOST_REF_H
#define KM_HOST_REF_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each sets its own stages in the table. */
void km_ref_lloyd_stages(km_stages *stages);
void km_ref_seeding_stages(km_stages *stages);
void km_ref_row_stages(km_stages *stages);
void km_ref_query_stages(km_stages *stages);
void km_ref_grow_stages(km_stages *stages);
km_sparse_loop_fn km_ref_sparse_loop;

/* All but those of host_ref/extras. */
static inline km_stages km_ref_stages(void) {
    km_stages stages;
    memset(&stages, 0, sizeof stages);
    km_ref_lloyd_stages(&stages);
    km_ref_seeding_stages(&stages);
    km_ref_row_stages(&stages);
    return stages;
}

/* The first of n rows at which the prefix sum of weights[i] * values[i] exceeds the target, or n.
 * `weights` may be null. */
int64_t km_ref_locate(const double *values, const double *weights, int64_t n,
                      const km_exact *target);

#ifdef __cplusplus
}
#endif
#endif
