/* A rank's points, cut into chunks that the stages can work on. The first chunks stay on the
 * device. The rest, if memory is short, stream from the host in every pass:
 *
 *     for (km_chunk *c = km_first_chunk(data, KM_READS_ROWS); c; c = km_next_chunk(data))
 *
 * Everything here is held by the workspace, and goes when an earlier mark is released. */
#ifndef KM_PIPELINE_DATA_H
#define KM_PIPELINE_DATA_H

#include "pipeline/job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a pass touches, so that a streamed chunk moves no more than that. */
enum {
    KM_READS_ROWS = 1,
    KM_READS_LABELS = 2,
    KM_WRITES_LABELS = 4,
    KM_READS_NEAREST = 8,
    KM_WRITES_NEAREST = 16
};

/* The arrays of a run of rows. */
typedef struct km_storage {
    void *rows;
    int64_t stride;
    double *weights;
    int32_t *labels;
    double *nearest;
} km_storage;

typedef struct km_data {
    km_job *job;
    km_points points;      /* as the caller gave them, with the stride filled in */
    bool normalizes;       /* the chunks hold the rows scaled to length 1 */
    const double *weights; /* on the host, or null */
    bool ignores_weights;  /* while set, chunks come unweighted */

    /* Over all ranks. */
    int64_t first, total, positive; /* this rank's first row; all rows; those of weight over 0 */
    km_range value_range, weight_range;

    km_chunk *chunks;
    int64_t chunk_count, chunk_rows, resident_rows;
    km_storage resident;             /* on the device: the first `resident_rows` rows */
    km_storage spilled;              /* on the host: the labels and `nearest` of the others */
    km_storage slots[KM_COPY_LANES]; /* on the device: room for a streamed chunk on each lane */

    struct {
        int needs;
        int64_t at, loaded, end;
    } pass;
} km_data;

/* What else the call will put on the device. */
typedef struct km_demand {
    int64_t centroids;  /* in its largest model */
    int64_t other_rows; /* in a second km_data, such as a sample */
} km_demand;

/* Lays the points out on the device and checks every value. False on failure. */
bool km_data_open(km_data *data, km_job *job, const km_points *points, bool normalizes,
                  km_demand demand);

/* Parts of km_data_open, which find the ranges and refuse what rule 10 refuses. The first takes
 * the resident rows as they arrive. The second takes streamed rows, weights and other ranks. */
void km_check_rows(km_data *data, km_model *model, km_chunk *rows);
void km_finish_check(km_data *data);

/* Puts the caller's centroids[k][d] on the device, and refuses bad values in them likewise. */
void km_load_centroids(km_data *data, const void *given, int64_t k, bool normalize,
                       void *centroids);

/* A pass runs to its end: the last km_next_chunk completes its writes. */
km_chunk *km_first_chunk(km_data *data, int needs);
km_chunk *km_only_chunk(km_data *data, int64_t index, int needs);
km_chunk *km_next_chunk(km_data *data);

/* All the data as one resident chunk, or null when there are more chunks or ranks. */
km_chunk *km_whole_chunk(km_data *data);

/* A model with nothing but what the seeding and preparing stages use. It drops the caches. */
km_model km_bare_model(km_data *data, int64_t k);

km_layout km_data_layout(const km_data *data);

/* Copy this rank's labels or `nearest` to host or device memory, queued on lane 0. */
void km_export_labels(km_data *data, int32_t *to);
void km_export_nearest(km_data *data, double *to);

/* The same for the host to read: perhaps new memory, valid until the next pass. Null on failure. */
const int32_t *km_host_labels(km_data *data);
const double *km_host_nearest(km_data *data);

/* Sets every D(x)^2 above any distance. */
void km_reset_nearest(km_data *data);

/* The listed rows, from whichever rank holds each, as the chunks have them: in new host memory on
 * every rank, with their weights. */
km_points km_gather_rows(km_data *data, const int64_t *rows, int64_t count);

/* Whether the chunk of that index stays on the host between passes. */
static inline bool km_is_streamed(const km_data *data, int64_t index) {
    return index * data->chunk_rows >= data->resident_rows;
}

static inline int64_t km_row_bytes(const km_data *data) {
    return data->points.d * km_type_bytes(data->points.type);
}

/* The transfer of n of the caller's rows, from this rank's row `begin`. */
static inline km_transfer km_rows_transfer(const km_data *data, void *to, int64_t begin,
                                           int64_t n) {
    const km_points *points = &data->points;
    km_transfer rows = {to, km_row(points->type, points->data, points->stride, begin),
                        points->stride * km_type_bytes(points->type), km_row_bytes(data), n};
    return rows;
}

static inline double km_host_weight(const km_data *data, int64_t i) {
    return data->weights ? data->weights[i] : 1;
}

static inline bool km_holds_row(const km_data *data, int64_t row) {
    return row >= data->first && row < data->first + data->points.n;
}

#ifdef __cplusplus
}
#endif
#endif
