/* The seam between what is written once (pipeline/) and what each engine supplies: a table of
 * stages. A stage works on one chunk of rows and adds into exact sums that the pipeline owns.
 *
 * Arrays are in the device's memory unless marked "host". A stage may leave its work queued on
 * lane 0, unless it has a result for the host. It reports failure through the workspace. */
#ifndef KM_CORE_SEAM_H
#define KM_CORE_SEAM_H

#include "core/distance.h"
#include "core/exact.h"
#include "core/mean.h"
#include "core/stop.h"
#include "core/workspace.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KM_MAX_CHUNK_ROWS (INT64_C(1) << 30)

/* The arrays with a value for each row are *columns*. The pipeline owns them, and moves them with
 * their chunk. */
typedef struct km_chunk {
    km_rows rows;
    int64_t n;       /* from 1 to KM_MAX_CHUNK_ROWS */
    int64_t first;   /* the first row's number over all ranks */
    int32_t *labels; /* [n] */
    double *nearest; /* [n] D(x)^2 */

    /* When `keeps_cache` is set, the engine may hang what it derives from these rows on `cache`. It
     * is null at first, and lasts as long as the model. */
    bool keeps_cache;
    void *cache;
} km_chunk;

struct km_model;
struct km_sparse_pass; /* core/extras/sparse/pass.h */
typedef void km_sparse_loop_fn(struct km_model *, km_chunk *, const struct km_sparse_pass *);

/* The centroids of one run of Lloyd's loop, and what goes with them. Memory that a stage takes from
 * the workspace and does not release lasts as long as the model. */
typedef struct km_model {
    km_workspace *ws;
    km_type type; /* of the centroids: float32 or float64 */
    int64_t d, k;
    void *centroids; /* [k][d] */
    void *next;      /* [k][d] the update's result; the two are then swapped */
    km_layout layout;
    int64_t *sums;     /* [k][layout.entries]; null while assign is not followed by aggregate */
    bool fresh;        /* the run's first pass: the labels hold nothing, and the sums are 0 */
    bool spherical;    /* `normalize` follows each update */
    int64_t most_rows; /* in any chunk */
    void *scratch;     /* the engine's own; null at first */
    const char *route; /* an engine that has several names the one that it took */
    bool has_guesses;  /* though it is fresh, the labels are mostly right */
    km_sparse_loop_fn *sparse_loop;
} km_model;

/* The most device memory that an engine takes for a model, caches included. */
typedef struct km_needs {
    int64_t fixed, each_row; /* bytes */
} km_needs;

/* core/queries.h has these. */
struct km_scope;
struct km_ranking;
struct km_ranked;

struct km_grow_stages;    /* core/extras/grow.h */
struct km_balance_stages; /* core/extras/balance.h */
struct km_small_stages;   /* core/extras/small/batch.h */

typedef struct km_stages {
    /* ---- An iteration ---- */

    /* labels[i] = the nearest centroid to row i. */
    void (*assign)(km_model *model, km_chunk *chunk);

    /* Adds each row to its cluster's sums. It follows `assign` of the same chunk at once, so an
     * engine may do it there and leave this null. The pipeline clears the sums before each pass,
     * unless the engine is `incremental`: that one takes out and adds only the rows that moved. */
    void (*aggregate)(km_model *model, km_chunk *chunk);
    bool incremental;
    bool hears_interrupts; /* it calls km_interrupted in a long pass, or has none that is long */

    /* next[c] = the mean of cluster c in `sums`, or centroids[c] when it is empty. */
    void (*update)(km_model *model, const int64_t *sums);

    /* km_normalize_next for each cluster. */
    void (*normalize)(km_model *model, const int64_t *sums);

    /* The movement from `centroids` to `next`, and the empty clusters in `sums`. */
    km_step (*converge)(km_model *model, const int64_t *sums, km_stop stop);

    /* Optional, for data in one chunk: whole iterations while km_goes_on(run, last), or fewer. It
     * leaves the result in model->centroids and clears model->fresh. False means "not for this
     * problem". */
    bool (*iterate)(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t last,
                    km_run *run);

    /* ---- k-means++. Its model's centroids are free room, for a centre a trial. ---- */

    /* Lowers nearest[i] to the distance from `centre`[d]. Adds their weighted sum to `total`. Like
     * every km_exact but those of `tally`, that is on the host, and it is left carried. */
    void (*lower)(km_model *model, km_chunk *chunk, const void *centre, km_exact *total);

    /* Adds to totals[t] what `lower` would for centres[t][d], and changes nothing. */
    void (*potentials)(km_model *model, km_chunk *chunk, const void *centres, int64_t trials,
                       km_exact *totals);

    /* rows[t] = the first row at which the weighted prefix sum of `nearest` exceeds targets[t].
     * Each target is under `total`, the whole sum. All three are on the host. */
    void (*locate)(km_model *model, km_chunk *chunk, const km_exact *total, const km_exact *targets,
                   int64_t trials, int64_t *rows);

    /* Optional, for data in one chunk: up to `steps` more centres, by draws[steps][trials], into
     * picks[1], picks[2] and so on (both on the host). On entry and on return, `nearest` covers
     * every centre so far, except perhaps the last, which on entry is row picks[0]. Returns how
     * many it picked. It may stop at any round, and must when the total is 0: the pipeline takes
     * that round through the stages above. */
    int64_t (*seed)(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks);

    /* ---- Before and after the loop ---- */

    /* For rows of that kind, whose arrays are not there yet, and a model with no arrays. */
    km_needs (*needs)(const km_model *model, const km_rows *rows);

    /* out[i] = km_length of row i. */
    void (*lengths)(km_model *model, km_chunk *chunk, double *out);

    /* The range of the coordinates' magnitudes. */
    km_range (*scan)(km_model *model, km_chunk *chunk);

    /* km_census_of the rows' weights. */
    km_census (*weigh)(km_model *model, km_chunk *chunk);

    /* out[i][d] = row i's coordinates, in the model's type. */
    void (*gather)(km_model *model, km_chunk *chunk, void *out);

    /* nearest[i] = the distance to row i's own centroid. Adds their weighted sum to `inertia`. */
    void (*measure)(km_model *model, km_chunk *chunk, km_exact *inertia);

    /* Adds the number of rows with label c to sizes[c]. */
    void (*count)(km_model *model, km_chunk *chunk, int64_t *sizes);

    /* ---- Queries, for pipeline/extras. They use no cache or scratch, and release all. ---- */

    /* km_nearest_few for row i, into labels[i][m] and distances[i][m]. */
    void (*nearest)(km_model *model, km_chunk *chunk, const struct km_scope *scope, int64_t m,
                    int32_t *labels, double *distances);

    /* out[i][c] = the root of the distance from row i to centroid c, in the model's type. */
    void (*distances)(km_model *model, km_chunk *chunk, void *out);

    /* Adds row i's weight times values[i * step], or times 1 for null, to sums[labels[i]], and
     * leaves those carried. */
    void (*tally)(km_model *model, km_chunk *chunk, const double *values, int64_t step,
                  km_exact *sums);

    /* Takes row i out of the sums of cluster labels[i], and adds it to those of cluster to[i]. */
    void (*move)(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums);

    /* Up to `most` rows by rising km_key and then by row, into `best` on the host. Returns how
     * many. */
    int64_t (*select)(km_model *model, km_chunk *chunk, const struct km_ranking *ranking,
                      int64_t most, struct km_ranked *best);

    /* Optional: the same, or -1 for "not for this problem". */
    int64_t (*select_few)(km_model *model, km_chunk *chunk, const struct km_ranking *ranking,
                          int64_t most, struct km_ranked *best);

    /* ---- Tables of their own, also for pipeline/extras ---- */

    const struct km_grow_stages *grow;
    const struct km_balance_stages *balance;
    const struct km_small_stages *small; /* optional */
    km_sparse_loop_fn *sparse_loop;
} km_stages;

KM_FN void *km_centroid(const km_model *model, const void *centroids, int64_t c) {
    return km_row(model->type, centroids, model->d, c);
}

KM_FN int64_t km_centroid_bytes(const km_model *model) {
    return model->k * model->d * km_type_bytes(model->type);
}

KM_FN int64_t km_sum_bytes(const km_model *model) {
    return model->k * model->layout.entries * (int64_t)sizeof(int64_t);
}

KM_FN void km_swap_centroids(km_model *model) {
    void *old = model->centroids;
    model->centroids = model->next;
    model->next = old;
}

/* What `update` gives one of the k * d coordinates. It is rounded to their type already. */
KM_FN double km_next_coordinate(const km_model *model, const int64_t *sums, int64_t cell) {
    const int64_t *own = sums + cell / model->d * model->layout.entries;
    return km_members(&model->layout, own)
               ? km_mean(&model->layout, model->type, own, (int)(cell % model->d))
               : km_load_real(model->type, model->centroids, cell);
}

/* Scales next[c] to length 1, unless the cluster is empty. A mean of 0 keeps the old centroid. */
KM_FN void km_normalize_next(const km_model *model, const int64_t *sums, int64_t c) {
    if (km_members(&model->layout, sums + c * model->layout.entries))
        km_normalize(model->type, km_centroid(model, model->next, c), model->d,
                     km_centroid(model, model->centroids, c));
}

/* Up to n rows of a chunk, from row `begin`. The part has no cache. */
KM_FN km_chunk km_slice(const km_chunk *chunk, int64_t begin, int64_t n) {
    km_chunk part = {km_rows_from(chunk->rows, begin),
                     KM_MIN(n, chunk->n - begin),
                     chunk->first + begin,
                     chunk->labels + begin,
                     chunk->nearest + begin,
                     false,
                     NULL};
    return part;
}

#ifdef __cplusplus
}
#endif
#endif
