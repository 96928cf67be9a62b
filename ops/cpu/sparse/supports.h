/* What the engine keeps of the centroids of sparse rows. Most of their coordinates are 0, so each
 * has a *support*: a bit for every column in which it, or its cluster's sum, may be anything else.
 * An update then visits only those, and only in the clusters whose rows changed. */
#ifndef KM_OPS_CPU_SPARSE_SUPPORTS_H
#define KM_OPS_CPU_SPARSE_SUPPORTS_H

#include "core/extras/sparse/distance.h"
#include "ops/cpu/share.h"

#define MOST_LANES 16 /* of float32, in any build */

typedef struct supports {
    const void *centroids; /* the array that all this describes; Lloyd's loop swaps two */
    km_squares *squares;   /* [k] */
    uint64_t *bits;        /* [k][words] */
    int64_t words;
    bool *changed;     /* [k] the sums, since the centroid was last their mean */
    double *movements; /* [k] */
    per_thread lists;  /* room for a support's columns and means */

    /* The filter's float32 copy, or null: table[j][c] is coordinate j of centroid c. A whole vector
     * can be read from any place in it. */
    float *table;
    int64_t pitch;
} supports;

/* With a table if the chunk has entries enough to repay one. Null on failure. */
supports *km_cpu_new_supports(const km_model *model, const km_chunk *chunk);

/* Reads all of the model's centroids, unless those are the ones that it describes. */
void km_cpu_follow_centroids(supports *kept, const km_model *model);

/* Takes a row into cluster c when `sign` is 1, and out when it is -1, from any thread. */
void km_cpu_shift_row(supports *kept, const km_model *model, km_sparse_row row, int64_t c,
                      int64_t sign);

/* `update`, `normalize` and `converge` in one, and in place. Returns the movement. */
double km_cpu_update_supports(supports *kept, const km_model *model, km_stop stop);

#endif
