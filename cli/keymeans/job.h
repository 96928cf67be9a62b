/* A table on its way through the library: what fit, predict and sweep share. On many ranks, every
 * rank calls each function, and all get the same answer. */
#ifndef KEYMEANS_CLI_JOB_H
#define KEYMEANS_CLI_JOB_H

#include "cli/keymeans/shards.h"
#include "io/model.h"

/* What job_note has said. */
typedef struct note_list {
    int count;
    char **lines;
} note_list;

typedef struct job {
    const settings *given;
    km_io_error *error;
    km_options options;
    km_context *context;
    note_list *notes;

    shards files;
    bool in_place;         /* --output replaces the input */
    const km_table *table; /* the first file's, for the columns */
    km_points points; /* this rank's rows, for the library, which standardises them as it reads */
    int64_t n;        /* points on all ranks */
    int64_t first;    /* points on the ranks before this one */
    double read_seconds;

    km_saved_model model; /* its names are the table's, unless it was loaded */
    void *centroids;      /* [k][d] in the model's type, for the library */
    int32_t *labels;      /* [points.n], unless only centroids are asked for */

    int32_t *nearest;  /* [points.n][m] with --nearest */
    double *distances; /* the same, squared */
    double
        *errors; /* [points.n] squared distances to the labels' centroids, if a result needs them */

    /* Of an excerpt. */
    const struct job *whole;
    int64_t *picked; /* [points.n] the whole's point for each, or NULL when it has them all */
} job;

/* Checks that the outputs can be written, then reads the table. job_end must follow either way. */
bool job_begin(job *work, const settings *given, const km_table_options *reading,
               km_io_error *error);
void job_end(job *work);

/* Gives the job a model of the table's columns, with no centroids yet, and standardises if asked.
 */
bool job_prepare(job *work);

/* Has `points` read in the units of the model's scaling, if it has one. */
void job_scale(job *work);

/* Room for k centroids, or an error when there are too few points. */
bool job_size(job *work, int64_t k);
void job_make_room(job *work, int64_t k);

/* Runs km_fit, and leaves its centroids in the model too. */
bool job_fit(job *work);

/* Whether a library call succeeded. If not, the error names the place in the user's file. */
bool job_check(job *work, km_status status);

static inline bool job_speaks(const job *work) {
    return work->options.rank == 0;
}

/* Whether a point, counted over all ranks, is this rank's. */
static inline bool job_holds(const job *work, int64_t point) {
    return point >= work->first && point < work->first + work->points.n;
}

/* [k] over all ranks. */
static inline const int64_t *job_sizes(const job *work) {
    return km_last_report(work->context)->sizes;
}

static inline bool job_is_balanced(const job *work) {
    return work->options.max_size || work->options.balance > 0;
}

/* One line on stderr, from the first rank, which keeps it for the report. */
void job_note(const job *work, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same after a file's path, unless that is "". The report does not get its folders. */
void job_note_file(const job *work, const char *path, const char *note);

/* With --verbose: where the last library call ran, and how long it took. */
void job_note_times(const job *work);

#endif
