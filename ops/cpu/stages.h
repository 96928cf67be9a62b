/* The engine's stages. core/seam.h says what each does. */
#ifndef KM_OPS_CPU_STAGES_H
#define KM_OPS_CPU_STAGES_H

#include "core/queries.h"
#include "ops/cpu/build.h"

/* ---- With no vectors: clusters.c, tally.c, select.c and balance.c ---- */

void km_cpu_update(km_model *model, const int64_t *sums);
void km_cpu_normalize(km_model *model, const int64_t *sums);
km_step km_cpu_converge(km_model *model, const int64_t *sums, km_stop stop);
void km_cpu_count(km_model *model, km_chunk *chunk, int64_t *sizes);
void km_cpu_tally(km_model *model, km_chunk *chunk, const double *values, int64_t step,
                  km_exact *sums);
int64_t km_cpu_select(km_model *model, km_chunk *chunk, const km_ranking *ranking, int64_t most,
                      km_ranked *best);
void km_cpu_move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums);
extern const struct km_balance_stages km_cpu_balance_stages;
km_sparse_loop_fn km_cpu_sparse_loop; /* sparse/loop.c */

/* ---- In each build. table.c sets them all. ---- */

void km_cpu_portable_stages(km_stages *stages);
void km_cpu_avx2_stages(km_stages *stages);
void km_cpu_avx512_stages(km_stages *stages);
void km_cpu_portable_sparse_stages(km_stages *stages);
void km_cpu_avx2_sparse_stages(km_stages *stages);
void km_cpu_avx512_sparse_stages(km_stages *stages);

#ifdef KM_BUILD
void assign_stages(km_stages *stages) IN_BUILD(assign_stages);
void seeding_stages(km_stages *stages) IN_BUILD(seeding_stages);
void pass_stages(km_stages *stages) IN_BUILD(pass_stages);
void nearest_stages(km_stages *stages) IN_BUILD(nearest_stages);
void distance_stages(km_stages *stages) IN_BUILD(distance_stages);
void sparse_assign_stages(km_stages *stages) IN_BUILD(sparse_assign_stages);
void sparse_seeding_stages(km_stages *stages) IN_BUILD(sparse_seeding_stages);

/* The `gather` stage. */
void gather_rows(const km_model *model, const km_chunk *chunk, void *out) IN_BUILD(gather_rows);

/* What a model takes for Lloyd's loop, and for k-means++. */
km_needs assign_needs(const km_model *model, const km_rows *rows) IN_BUILD(assign_needs);
km_needs seeding_needs(const km_model *model, const km_rows *rows) IN_BUILD(seeding_needs);
#endif

#endif
