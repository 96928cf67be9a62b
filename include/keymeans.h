/* keymeans: exact k-means, with the same bits on every engine.
 *
 *     km_context *context = km_context_create();
 *     km_points points = km_points_f32(rows, n, d);
 *     if (km_fit(context, &points, k, NULL, centroids, labels) != KM_OK)
 *         fprintf(stderr, "%s\n", km_error_message(context));
 *     km_context_destroy(context);
 *
 * One input and one seed give the same labels, centroids, iteration count and inertia on every
 * engine, device, thread count, memory limit and rank count. docs/numerics.md has the rules.
 *
 * A context serves one call at a time; calls on separate contexts may run at once. A call has
 * finished its work when it returns. The library never prints, exits or writes to its inputs.
 * Messages count rows and columns from 0.
 */
#ifndef KEYMEANS_H
#define KEYMEANS_H

#include <stddef.h>
#include <stdint.h>

#define KM_VERSION "0.1.0"

#define KM_MAX_N (INT64_C(1) << 40) /* points, over all ranks */
#define KM_MAX_D (INT64_C(1) << 20) /* coordinates of a point */
#define KM_MAX_K (INT64_C(1) << 24) /* clusters */
#define KM_MAX_TRIALS 64            /* candidates for one centre in k-means++ */
#define KM_MAX_SPARSE_D 16777216    /* the same as KM_MAX_D, for sparse rows */
#define KM_MAX_VALUE 1e100          /* magnitude of a coordinate */
#define KM_MAX_WEIGHT 1e50

#define KM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ------------------------------------------------------------------------------- */

typedef enum km_status {
    KM_OK = 0,
    KM_ERROR_ARGUMENT = 1,  /* a size, pointer or option that makes no sense */
    KM_ERROR_VALUE = 2,     /* a coordinate or weight that is refused; the report has its place */
    KM_ERROR_TOO_FEW = 3,   /* fewer than k points of positive weight */
    KM_ERROR_NO_DEVICE = 4, /* no such GPU, no driver, or a build without CUDA */
    KM_ERROR_NO_ENGINE = 5, /* the engine is not in this build, or not for that device */
    KM_ERROR_MEMORY = 6,    /* out of host or device memory, or past memory_limit */
    KM_ERROR_DEVICE = 7,    /* the CUDA runtime reported a failure */
    KM_ERROR_RANKS = 8,     /* the all-reduce callback failed */
    KM_CANCELLED = 9        /* the progress callback asked to stop */
} km_status;

/* A few fixed words for a status. km_error_message says more. */
KM_API const char *km_status_string(km_status status);

/* ---- Contexts ----------------------------------------------------------------------------- */

/* Holds the last call's message and report, and the streams and device memory that calls reuse. */
typedef struct km_context km_context;

/* NULL when out of memory. CUDA starts only when a call first needs a GPU. */
KM_API km_context *km_context_create(void);
KM_API void km_context_destroy(km_context *context);

/* Gives back the device memory that the context keeps between calls. */
KM_API void km_context_trim(km_context *context);

/* One line on why the context's last call failed, or "". Valid until its next call. */
KM_API const char *km_error_message(const km_context *context);

/* ---- Points ------------------------------------------------------------------------------- */

/* Points of every type are read where they lie. The last four give the bits of the same values as
 * float32. */
typedef enum km_type {
    KM_FLOAT32 = 1,
    KM_FLOAT64 = 2,
    KM_FLOAT16 = 3,
    KM_BFLOAT16 = 4,
    KM_INT8 = 5,
    KM_UINT8 = 6
} km_type;

/* The type of every array of centroids that goes with such points. */
static inline km_type km_centroid_type(km_type points) {
    return points == KM_FLOAT64 ? KM_FLOAT64 : KM_FLOAT32;
}

/* With KM_MEMORY_HOST every array of a call is in host memory. With KM_MEMORY_CUDA the points and
 * weights are on one GPU, which runs the call, and each other array may be there or on the host. */
typedef enum km_memory { KM_MEMORY_HOST = 0, KM_MEMORY_CUDA = 1 } km_memory;

typedef struct km_part {
    const void *data; /* in [n][d], on the host */
    int64_t n, stride;
} km_part;

typedef struct km_points {
    size_t size;           /* sizeof(km_points), so that the struct can grow */
    const void *data;      /* in [n][d], row after row */
    int64_t n, d;          /* points, and coordinates of each */
    int64_t stride;        /* elements from one row to the next; 0 means d */
    const double *weights; /* in [n], each from 0 to KM_MAX_WEIGHT; NULL means 1 for all */
    km_type type;
    km_memory memory;

    /* in [d] each, on the host, or both NULL. Column j is read as (x - center[j]) / scale[j], and
     * centroids and distances are in those units. */
    const double *center, *scale;

    /* With `data` NULL, the n rows may lie in several parts. They give the bits of one array. */
    const km_part *parts; /* in [part_count] */
    int64_t part_count;

    /* Sparse rows (CSR), on the host, of float32 or float64. Row i has data[e] in columns[e], for e
     * from row_starts[i] up to row_starts[i + 1]: in any order, and repeated columns add up. */
    const void *row_starts, *columns; /* in [n + 1] and [row_starts[n]], as signed integers */
    int64_t index_bytes;              /* of one of those: 4 or 8. 0 means dense points */
} km_points;

/* Dense, unweighted points in host memory. Set the other fields on the result. */
static inline km_points km_points_of(km_type type, const void *data, int64_t n, int64_t d) {
    km_points p = {sizeof p, data, n,    d, 0,    NULL, type, KM_MEMORY_HOST,
                   NULL,     NULL, NULL, 0, NULL, NULL, 0};
    return p;
}
static inline km_points km_points_csr(km_type type, const void *data, const void *columns,
                                      const void *row_starts, int64_t index_bytes, int64_t n,
                                      int64_t d) {
    km_points p = km_points_of(type, data, n, d);
    p.row_starts = row_starts, p.columns = columns, p.index_bytes = index_bytes;
    return p;
}
static inline km_points km_points_f32(const float *data, int64_t n, int64_t d) {
    return km_points_of(KM_FLOAT32, data, n, d);
}
static inline km_points km_points_f64(const double *data, int64_t n, int64_t d) {
    return km_points_of(KM_FLOAT64, data, n, d);
}

/* ---- Options ------------------------------------------------------------------------------ */

typedef enum km_engine {
    KM_ENGINE_FUSED = 0,  /* CPU or GPU: fused and tuned */
    KM_ENGINE_SEQ = 1,    /* CPU: the sequential baseline in plain C */
    KM_ENGINE_THRUST = 2, /* CPU or GPU: stock Thrust primitives */
    KM_ENGINE_BASIC = 3,  /* GPU: one thread a point, atomics in global memory */
    KM_ENGINE_SHMEM = 4   /* GPU: the same, with centroids and sums in shared memory */
} km_engine;

typedef enum km_device {
    KM_DEVICE_AUTO = 0, /* a GPU when there is one and the job repays starting it */
    KM_DEVICE_CPU = 1,
    KM_DEVICE_CUDA = 2
} km_device;

typedef enum km_init {
    KM_INIT_KMEANSPP = 0, /* k-means++ */
    KM_INIT_RANDOM = 1,   /* distinct random rows, heavier ones more often */
    KM_INIT_GIVEN = 2,    /* the centroids in `start` */
    KM_INIT_SCALABLE = 3  /* k-means||: a few passes over the data, whatever k is */
} km_init;

typedef enum km_algorithm {
    KM_ALGORITHM_AUTO = 0,   /* grow a large job, and solve one with d = 1 and n * k <= 2^24, unless
                                an option that only Lloyd has is set */
    KM_ALGORITHM_LLOYD = 1,  /* a start, then Lloyd's loop */
    KM_ALGORITHM_GROW = 2,   /* split clusters until there are k, while rows meet only the
                                neighbours of their centroid: a lower error, much sooner */
    KM_ALGORITHM_OPTIMAL = 3 /* for d = 1: the least inertia there is, with sorted centroids */
} km_algorithm;

/* A run also stops when no label changed, and at max_iter. */
typedef enum km_stop {
    KM_STOP_VARIANCE = 0, /* summed squared movement <= tol * mean column variance */
    KM_STOP_DISTANCE = 1  /* no centroid moved further than tol */
} km_stop;

/* The default `tol`. With KM_STOP_VARIANCE the movement is then compared with the error of a
 * typical point, which no outlier inflates. With KM_STOP_DISTANCE it means 1e-4. */
#define KM_TOL_AUTO (-1e300)

/* The default `refine`: yes for a small problem, unless the start is given. */
#define KM_REFINE_AUTO INT32_MIN

typedef enum km_empty {
    KM_EMPTY_REFILL = 0, /* an empty cluster takes the point furthest from its own centroid */
    KM_EMPTY_KEEP = 1    /* an empty cluster keeps its centroid */
} km_empty;

typedef enum km_metric {
    KM_METRIC_EUCLIDEAN = 0,
    KM_METRIC_COSINE = 1 /* points and centroids are scaled to length 1; a zero row is refused */
} km_metric;

typedef enum km_phase {
    KM_PHASE_SEED = 0,   /* `done` counts centres, or the rounds of k-means|| */
    KM_PHASE_LLOYD = 1,  /* `done` counts iterations */
    KM_PHASE_REFINE = 2, /* `done` counts steps down in the depth of a breath */
    KM_PHASE_BISECT = 3  /* `done` counts splits */
} km_phase;

typedef struct km_progress {
    km_phase phase;
    int64_t restart, restarts; /* this restart, from 0, and how many there are */
    int64_t done, total;       /* steps of this phase so far, and the most it can take */
} km_progress;

/* Called on the calling thread. A result other than 0 ends the call with KM_CANCELLED. */
typedef int (*km_progress_fn)(const km_progress *progress, void *data);

/* Replaces values[count] on every rank by their sum over the ranks, modulo 2^64. 0 is success. */
typedef int (*km_allreduce_fn)(int64_t *values, int64_t count, void *data);

typedef struct km_options {
    size_t size; /* sizeof(km_options), so that the struct can grow */

    /* What to compute. The defaults are in brackets. */
    uint64_t seed;     /* [0] */
    const void *start; /* in [k][d], for KM_INIT_GIVEN; it may be the output array */
    int64_t trials;    /* candidates a centre in k-means++; [0] means 2 + floor(ln k) */
    int64_t n_init;    /* [1] restarts; the lowest inertia wins. A given start runs once */
    int64_t max_iter;  /* [300] iterations of a run; with 0 the start is the result */
    double tol;        /* [KM_TOL_AUTO] see km_stop */
    int64_t sample;    /* [0] if from 1 to n - 1, train on that many rows, then label all */
    km_init init;      /* [KM_INIT_KMEANSPP] */
    km_stop stop;      /* [KM_STOP_VARIANCE] */
    km_empty empty;    /* [KM_EMPTY_REFILL] */
    km_metric metric;  /* [KM_METRIC_EUCLIDEAN] */
    int32_t refine;    /* [KM_REFINE_AUTO] if not 0, improve each restart by breathing k-means */

    /* Where to compute it. None of these changes a result. */
    km_engine engine;     /* [KM_ENGINE_FUSED] */
    km_device device;     /* [KM_DEVICE_AUTO] */
    int32_t device_index; /* [-1] which GPU, which must exist; -1 is the thread's current one */
    int64_t threads;      /* CPU threads at most; [0] is the cores that the process may use */
    int64_t memory_limit; /* bytes of GPU memory, past which points stream from the host; [0] is
                             what is free. On the CPU it sets the size of a chunk */
    void *stream;         /* a cudaStream_t that the call runs on; [NULL] is the default stream for
                             points on a GPU, and one of the context's own otherwise */

    km_progress_fn progress; /* [NULL] */
    void *progress_data;

    /* Many processes (keymeans_mpi.h fills these in). Each rank makes the same call with its own
     * rows, perhaps none; rank 0 holds the first rows. All get the same centroids and status. */
    km_allreduce_fn allreduce; /* [NULL] */
    void *allreduce_data;
    int32_t rank, ranks; /* [0] of [1] */

    /* [NULL] Called with progress_data on the calling thread, several times a second and inside a
     * long pass too. A result other than 0 ends the call with KM_CANCELLED. */
    int (*interrupt)(void *data);

    /* More of what to compute. */
    km_algorithm algorithm; /* [KM_ALGORITHM_AUTO] */
    int32_t centroids_only; /* [0] if not 0, a fit may skip its last labelling. `labels` is then
                               NULL, and the report has no inertia (NaN) and no sizes */
    double effort;          /* [1] from 1/8 to 64: growing takes about that many times as long */

    /* With either of these, a fit's label is not always the nearest centroid. */
    int64_t max_size; /* [0] if not 0, no cluster gets more rows than this */
    double balance;   /* [0] from 0 to 1: how hard the clusters' sizes are evened out */
} km_options;

/* Fills the first `size` bytes with the defaults. C and C++ call km_default_options instead. */
KM_API void km_options_init(km_options *options, size_t size);

static inline km_options km_default_options(void) {
    km_options options;
    km_options_init(&options, sizeof options);
    return options;
}

/* Set the engine from "fused", "seq", "thrust", "basic" or "shmem", and the device from "auto",
 * "cpu", "cuda" or "cuda:N". Any other name gives KM_ERROR_ARGUMENT. */
KM_API km_status km_options_set_engine(km_options *options, const char *name);
KM_API km_status km_options_set_device(km_options *options, const char *name);

/* ---- Clustering --------------------------------------------------------------------------- */
/* `options` may be NULL for the defaults. An output marked optional may be NULL. */

/* Clusters the points. Labels and inertia belong to the centroids returned.
 *   centroids  out [k][d]
 *   labels     out [n], optional */
KM_API km_status km_fit(km_context *context, const km_points *points, int64_t k,
                        const km_options *options, void *centroids, int32_t *labels);

/* Finds each point's nearest centroid and D(x)^2, its squared distance to it. The report's inertia
 * is the score. k may exceed n. With KM_METRIC_COSINE, pass centroids of length 1, as km_fit gives.
 *   centroids          in  [k][d]
 *   labels             out [n], optional
 *   squared_distances  out [n], optional */
KM_API km_status km_predict(km_context *context, const km_points *points, const void *centroids,
                            int64_t k, const km_options *options, int32_t *labels,
                            double *squared_distances);

/* The m nearest of the k centroids to each point, the nearest first and the lowest index on a tie.
 *   centroids          in  [k][d]
 *   labels             out [n][m], optional
 *   squared_distances  out [n][m], optional */
KM_API km_status km_nearest_m(km_context *context, const km_points *points, const void *centroids,
                              int64_t k, int64_t m, const km_options *options, int32_t *labels,
                              double *squared_distances);

/* The Euclidean distance from each point to each centroid, rounded to the centroids' type.
 *   centroids  in  [k][d]
 *   distances  out [n][k] */
KM_API km_status km_distances(km_context *context, const km_points *points, const void *centroids,
                              int64_t k, const km_options *options, void *distances);

/* The start that km_fit's first restart takes when it trains on every row.
 *   centroids  out [k][d]
 *   rows       out [k], optional: the row of each centroid, counted over all ranks */
KM_API km_status km_seed(km_context *context, const km_points *points, int64_t k,
                         const km_options *options, void *centroids, int64_t *rows);

/* Each column's unweighted mean, and its variance about that mean (over n), from exact sums over
 * all ranks. The points are in host memory.
 *   means, variances  out [d] */
KM_API km_status km_column_moments(km_context *context, const km_points *points,
                                   const km_options *options, double *means, double *variances);

/* ---- Data that arrives in pieces ---------------------------------------------------------- */

typedef struct km_minibatch {
    size_t size;         /* sizeof(km_minibatch), so that the struct can grow */
    double *weights;     /* in, out [k], on the host: the weight that each centroid stands for */
    int64_t steps, rows; /* in, out: pieces so far, and their rows of positive weight */
    double starved;      /* [0.01] a cluster under this share of the heaviest starts anew */
    int64_t start_rows;  /* that the start is chosen from; [0] goes by k and piece_rows */
    int64_t piece_rows;  /* in a step of km_fit_minibatch; [0] goes by k */
    int64_t patience;    /* [10] its steps with no fall in the error that end it; 0 is no limit */
} km_minibatch;

static inline km_minibatch km_minibatch_of(double *weights) {
    km_minibatch state = {sizeof(km_minibatch), weights, 0, 0, 0.01, 0, 0, 10};
    return state;
}

/* km_partial_fit moves centroids[k][d] towards one more piece, and when `steps` is 0 first chooses
 * a start. km_fit_minibatch starts afresh, and draws its own pieces for up to max_iter passes. Both
 * then label the points as km_fit does. A failure leaves the state and the centroids alone. */
KM_API km_status km_partial_fit(km_context *context, const km_points *piece, int64_t k,
                                const km_options *options, km_minibatch *state, void *centroids,
                                int32_t *labels);
KM_API km_status km_fit_minibatch(km_context *context, const km_points *points, int64_t k,
                                  const km_options *options, km_minibatch *state, void *centroids,
                                  int32_t *labels);

/* ---- Bisecting ---------------------------------------------------------------------------- */

typedef struct km_tree {
    size_t size;     /* sizeof(km_tree), so that the struct can grow */
    void *nodes;     /* [2k - 1][d] centroids: the leaves, then what each split divided */
    int32_t *halves; /* [k - 1][2], on the host: the two nodes that node k + s was split into */
    int64_t by_size; /* if not 0, split the leaf with the most rows, not the most inertia */
    /* If not NULL, it puts the start for splitting those rows in pair[2][d]. 0 is success. */
    int (*start)(const int64_t *rows, int64_t count, void *pair, void *data);
    void *start_data;
} km_tree;

/* km_fit by k - 1 splits, which fill the tree; and km_predict by the nearer half of each split. */
KM_API km_status km_fit_tree(km_context *context, const km_points *points, int64_t k,
                             const km_options *options, const km_tree *tree, void *centroids,
                             int32_t *labels);
KM_API km_status km_predict_tree(km_context *context, const km_points *points, const km_tree *tree,
                                 int64_t k, const km_options *options, int32_t *labels,
                                 double *squared_distances);

/* ---- Many problems at once ---------------------------------------------------------------- */

typedef struct km_batch {
    size_t size;           /* sizeof(km_batch), so that the struct can grow */
    int64_t count;         /* B, the number of problems */
    int64_t stride;        /* elements from one problem's first point to the next one's: n * d for
                              a (B, n, d) array; d for (n, B, d), whose row stride is B * d */
    int64_t weight_stride; /* the same for the weights; with 0 the problems share them */
    const uint64_t *seeds; /* in [B], on the host; NULL gives problem b the options' seed + b */

    /* in [B], on the host, or NULL: problem b is only its first lengths[b] rows, from 0 to n. The
     * rest may hold anything, and get the label -1 and the squared distance NaN. */
    const int64_t *lengths;

    /* [1] If not 0, a problem with fewer than k points of positive weight does not fail the call.
     * Its report has the status, and its spare centroids repeat the last, or are 0 if all are. */
    int64_t carries_on;
} km_batch;

static inline km_batch km_batch_of(int64_t count, int64_t stride) {
    km_batch batch = {sizeof(km_batch), count, stride, 0, NULL, NULL, 1};
    return batch;
}

/* The bits of B calls of km_fit or km_predict. `points` describes the first problem. Centroids and
 * a given start are [B][k][d]; labels and squared distances are [B][n]. */
KM_API km_status km_fit_batch(km_context *context, const km_points *points, const km_batch *batch,
                              int64_t k, const km_options *options, void *centroids,
                              int32_t *labels);
KM_API km_status km_predict_batch(km_context *context, const km_points *points,
                                  const km_batch *batch, const void *centroids, int64_t k,
                                  const km_options *options, int32_t *labels,
                                  double *squared_distances);

/* ---- Reports ------------------------------------------------------------------------------ */

/* What a call found. The library owns it, and later versions add fields at its end. */
typedef struct km_report {
    double inertia;        /* the weighted sum of squared distances to the labels' centroids */
    int64_t iterations;    /* of the winning restart, its refinement left out */
    int64_t clusters_used; /* clusters that hold a point; under k, warn the user */
    const int64_t *sizes;  /* [k] points in each cluster over all ranks, after a fit or predict */
    int64_t error_row;     /* after KM_ERROR_VALUE in the points or weights: the row, else -1 */
    int64_t error_column;  /* its column, or -1 for a weight or a whole row */
    int64_t device_bytes;  /* the most working memory held at once on the device that ran */
    int32_t converged;     /* 0 when the run stopped at max_iter */
    km_engine engine;      /* what ran */
    km_device device;      /* KM_DEVICE_CPU or KM_DEVICE_CUDA */
    int32_t device_index;  /* which GPU, or -1 */

    /* Milliseconds in each phase, over all restarts. On a GPU they come from CUDA events, but
     * from the host's clock, and so are rough, for problems of a batch that run at once. */
    double upload_ms;   /* points to the device, with the checking that overlaps it */
    double prepare_ms;  /* checking the values, choosing digits, the variance */
    double seed_ms;     /* choosing starts */
    double loop_ms;     /* iterations, convergence checks and refinement */
    double finish_ms;   /* the last assignment and the inertia */
    double download_ms; /* results to the caller's arrays */

    /* How the call ran. Only `refined` and `algorithm` have a bearing on the result. */
    const char *route;         /* how the engine found the labels, such as "hopper"; never NULL */
    int64_t engine_iterations; /* that the engine ran in a loop of its own, over all restarts */
    int64_t streamed_rows;     /* that came from the host in every pass */
    int32_t refined;           /* 1 when the winning restart was refined */

    km_algorithm algorithm; /* that trained the winning restart; KM_ALGORITHM_AUTO when none did */
    km_status status;       /* KM_ERROR_TOO_FEW for a problem that its batch carried on past */
    const char *fallback;   /* why KM_DEVICE_AUTO wanted a GPU and ran on the CPU; else "" */
} km_report;

/* The report of the context's last call, valid until its next one. Never NULL. */
KM_API const km_report *km_last_report(const km_context *context);

/* The report of one problem of the last batched call, or NULL when there is no such problem. */
KM_API const km_report *km_batch_report(const km_context *context, int64_t problem);

/* ---- This build and this machine ---------------------------------------------------------- */

KM_API const char *km_version(void);

/* "fused", "seq" and so on; NULL past the last engine. */
KM_API const char *km_engine_name(km_engine engine);

/* 1 when this build has the engine for KM_DEVICE_CPU or KM_DEVICE_CUDA, else 0. */
KM_API int km_engine_built(km_engine engine, km_device device);

/* The threads that a call takes by default. When all of a machine's processes call it with an
 * all-reduce among them, each gets its share of the cores that it may use, or 0 if that fails. */
KM_API int km_cpu_threads(km_allreduce_fn allreduce, void *data);

/* The GPUs that the driver shows: 0 with no driver, and in a build without CUDA. */
KM_API int km_gpu_count(void);

typedef struct km_gpu_info {
    size_t size; /* set to sizeof(km_gpu_info) before the call */
    char name[256];
    int64_t memory_bytes;
    int32_t major, minor; /* compute capability */
    int32_t multiprocessors, threads_per_multiprocessor;
} km_gpu_info;

KM_API km_status km_gpu_describe(int index, km_gpu_info *info);

#ifdef __cplusplus
}
#endif
#endif
