/* A rank's points, as a table of columns cut into chunks. The first chunks stay on the device. The
 * rest, if memory is short, stream from the host in every pass:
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

/* The first two go by stored row, and the others by row. */
typedef enum km_column_name {
    KM_VALUES,
    KM_LENGTHS,
    KM_WEIGHTS,
    KM_LABELS,
    KM_NEAREST,
    KM_CHOICES, /* what balancing keeps of a row */
    KM_COLUMNS
} km_column_name;

/* What a pass touches, so that a streamed chunk moves no more than that. */
#define KM_READS(column) (1 << (column))
#define KM_WRITES(column) (1 << (KM_COLUMNS + (column)))
#define KM_READS_ROWS (KM_READS(KM_VALUES) | KM_READS(KM_LENGTHS) | KM_READS(KM_WEIGHTS))

/* Rows that lie together on the host, up to row `end`. */
typedef struct km_stretch {
    char *start;
    int64_t pitch, end;
} km_stretch;

typedef struct km_data_column {
    int64_t bytes;  /* of a row; 0 when there is no such column */
    char *resident; /* on the device: the first `resident_rows` rows */
    char *host;     /* the rows from `host_first` on, which include the streamed ones; or null */
    int64_t resident_pitch, host_pitch, host_first;
    char *slots[KM_COPY_LANES]; /* on the device: room for a streamed chunk on each lane */
    km_stretch *parts;          /* of points in parts, whose `host` is only the first; or null */
    int64_t part_count;
} km_data_column;

typedef struct km_data {
    km_job *job;
    km_points points;         /* as the caller gave them, with the stride filled in */
    km_rows rows;             /* how the device reads them, but for the columns */
    const int32_t *picks;     /* a host copy of rows.picks */
    bool ignores_weights;     /* while set, chunks come unweighted */
    struct km_sparse *sparse; /* null for dense rows */
    int64_t entry_bytes;      /* of an average sparse row */
    int64_t dropped_d;        /* unused columns, which points.d leaves out */

    /* Over all ranks. */
    int64_t first, total; /* this rank's first row, and all rows */
    km_range value_range;
    km_census weights; /* with none, every row is positive */

    km_data_column columns[KM_COLUMNS];
    km_chunk *chunks;
    int64_t chunk_count, chunk_rows, resident_rows;
    int64_t buffer_bytes; /* of device memory that a task may take for results on their way out */

    struct {
        int touches;
        int64_t at, loaded, end;
    } pass;
} km_data;

/* Where a column has this rank's row while that is on the device. Null with no such column. */
void *km_device_cell(const km_data *data, km_column_name name, int64_t row);

/* Up to n rows from row `begin`, as far as they lie together while they are on the device. */
km_chunk km_cut_chunk(const km_data *data, int64_t begin, int64_t n);

/* A pass runs to its end: the last km_next_chunk completes its writes. */
km_chunk *km_first_chunk(km_data *data, int touches);
km_chunk *km_only_chunk(km_data *data, int64_t index, int touches);
km_chunk *km_next_chunk(km_data *data);

/* All the data as one resident chunk, or null when there are more chunks or ranks. */
km_chunk *km_whole_chunk(km_data *data);

/* A model of k centroids that has no arrays yet. A new one also drops the chunks' caches, which
 * went with the one before. */
km_model km_bare_model(const km_data *data, int64_t k);
km_model km_new_model(km_data *data, int64_t k);

km_layout km_data_layout(const km_data *data);

/* Copies this rank's labels or `nearest` to host or device memory, if any, queued on lane 0. */
void km_export_column(km_data *data, km_column_name name, void *to);

/* Sets every byte of this rank's labels or `nearest`. */
void km_fill_column(km_data *data, km_column_name name, int byte);

/* This rank's weights, perhaps in new host memory. Null without any, and on failure. */
const double *km_host_weights(km_data *data);

/* The column's rows on the host, from that one on. */
km_stretch km_host_rows(const km_data_column *column, int64_t row);

/* Queues the copy of n of them to the device. */
void km_send_rows(km_data *data, km_column_name name, int64_t begin, int64_t n, int lane);

static inline char *km_host_cell(const km_data_column *column, int64_t row) {
    return km_host_rows(column, row).start;
}

static inline int64_t km_stated_d(const km_data *data) {
    return data->points.d + data->dropped_d;
}

static inline int64_t km_bytes_a_centroid(const km_data *data) {
    return data->points.d * km_type_bytes(km_real_type(data->points.type));
}

static inline bool km_holds_row(const km_data *data, int64_t row) {
    return row >= data->first && row < data->first + data->points.n;
}

#ifdef __cplusplus
}
#endif
#endif
