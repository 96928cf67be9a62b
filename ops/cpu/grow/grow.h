/* The stages of growing. core/extras/grow.h says what each does. */
#ifndef KM_OPS_CPU_GROW_GROW_H
#define KM_OPS_CPU_GROW_GROW_H

#include "core/extras/grow.h"
#include "ops/cpu/build.h"

/* A chunk's rows by label: those of label c are order[starts[c]] up to order[starts[c + 1]]. */
typedef struct km_cpu_groups {
    int32_t *order, *starts;
    int32_t *counts; /* [parts][k], while they are sorted */
    int64_t parts;
    const km_chunk *chunk; /* that they were last made for */
} km_cpu_groups;

/* The model's scratch, or null on failure. */
km_cpu_groups *km_cpu_groups_of(km_model *model);
void km_cpu_group(km_workspace *ws, km_cpu_groups *groups, const km_chunk *chunk, int64_t k);

/* The label of the row at that place in the order. */
KM_FN int32_t km_cpu_label_at(const km_cpu_groups *groups, int64_t place, int64_t k) {
    int64_t label = 0;
    for (int64_t past = k; past - label > 1;) {
        int64_t middle = (label + past) / 2;
        *(place < groups->starts[middle] ? &past : &label) = middle;
    }
    return (int32_t)label;
}

#ifdef KM_BUILD
extern const km_grow_stages grow_table IN_BUILD(grow_table);

void encode_rows(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
                 km_cutoff *loss) IN_BUILD(encode_rows);
void link_buds(km_model *model, const km_growth *growth) IN_BUILD(link_buds);

/* The two halves of a step, each for rows that are grouped by the labels that it reads. */
void relabel_rows(km_model *model, const km_growth *growth, const km_cpu_groups *groups,
                  const km_codes *codes) IN_BUILD(relabel_rows);
void add_to_halves(km_model *model, const km_growth *growth, const km_cpu_groups *groups,
                   const km_codes *codes) IN_BUILD(add_to_halves);
#endif

#endif
