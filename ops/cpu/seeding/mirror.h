/* k-means++ on unweighted rows that repeat. The trials meet only the distinct rows, but draws go by
 * the order of all rows, so D(x)^2 and its spans' sums are kept for both. */
#ifndef KM_OPS_CPU_SEEDING_MIRROR_H
#define KM_OPS_CPU_SEEDING_MIRROR_H

#include "ops/cpu/reader/repeats.h"
#include "ops/cpu/seeding/spans.h"

typedef struct mirror {
    repeats same;    /* the distinct rows have D(x)^2, and their copies as weights */
    bool *fell;      /* [distinct rows] their D(x)^2 may be under that of their copies */
    km_exact *spans; /* of all rows */
} mirror;

/* Its `same.of` is null when the rows have weights, or few repeat. */
mirror km_cpu_new_mirror(const km_model *model, const km_chunk *chunk);

/* Sets the distinct rows' D(x)^2, and their `spans`, from those of all rows. */
void km_cpu_reflect(const mirror *m, const km_chunk *chunk, km_exact *spans);

/* Lowers the copies of the rows that fell, and clears `fell`. */
void km_cpu_lower_copies(km_workspace *ws, const mirror *m, const km_chunk *chunk);

#endif
