/* A table in memory, and the options that io/table.h reads it with. */
#ifndef KM_IO_TABLE_DATA_H
#define KM_IO_TABLE_DATA_H

#include "io/format.h"
#include "io/sparse.h"

typedef enum km_header { KM_HEADER_AUTO = 0, KM_HEADER_YES, KM_HEADER_NO } km_header;

/* Lines to pass over at the end, blank ones aside. Unless it is given, rows of totals are. */
typedef struct km_footer {
    bool given;
    int64_t lines;
} km_footer;

/* The columns of an earlier table, to be found again in this one. They are matched by name when
 * both have a header, and by place when neither has and the files are equally wide. Failing that,
 * the table must have just `count` columns of numbers. */
typedef struct km_known_columns {
    const char *const *names; /* [count] */
    int64_t count;
    bool named;
    int64_t width;
} km_known_columns;

/* The indices of libsvm files. They count from 1, unless one is 0. */
typedef struct km_features {
    bool from_zero;
    int64_t last;
} km_features;

/* All zeros means: guess everything, and take every column of numbers. */
typedef struct km_table_options {
    km_format format; /* 0 goes by the first bytes and the name. With xlsx or Parquet, the bytes
                         are the CSV that io/packed/ made of such a file, and with PNG or JPEG
                         its pixels */
    km_type type; /* of the centroids: float32 or float64. 0 gives float32 for an array of float32,
 float16, int8 or uint8, whose points then keep their own type, and otherwise float64 */

    /* Overrides of the guesses about text. */
    char delimiter; /* ' ' is any run of spaces and tabs */
    char decimal;   /* '.' or ','; the other one may then group thousands */
    km_header header;
    int64_t skip; /* lines to pass over first */
    km_footer footer;
    bool comments;  /* a line that opens with # is a comment, even with the shape of a row */
    const char *na; /* more words for a missing value, between commas */

    /* Which columns, and in what order. */
    const char *columns;           /* names, numbers from 1 and ranges, between commas; after a
 first +, they join the usual ones */
    const char *exclude;           /* the same, of columns to leave out */
    const km_known_columns *known; /* used when `columns` is NULL */
    km_features features;          /* that a libsvm file has, even where it holds no such index */
    const char *weights;           /* the name or number of a column of weights */
    bool every_column;             /* leave none out: text is an error, and row numbers are data */

    bool drop_missing; /* leave out the rows with a missing value, which is otherwise an error */
    bool may_be_empty; /* a header of the `known` names, with no rows under it, gives n = 0 */
    bool keeps_sparse; /* the rows of a libsvm file are not made dense */
    bool flags_absent; /* the program has no --drop-missing, --header and so on to suggest */

    int part, parts; /* with parts > 0: only that share of the rows, perhaps none */
    int more_parts;  /* so many of the shares that follow it too; -1 takes no rows at all */
    int threads;     /* for converting text; 0 is one, and below 0 is OpenMP's default */

    void (*progress)(int64_t done, int64_t total, void *data);
    void *progress_data;
} km_table_options;

typedef struct km_table {
    const void *data; /* [n][d], read-only: it may be the mapped file */
    int64_t n, d;
    int64_t stride; /* elements from one row to the next; d, except in some mapped files */
    km_type type;
    km_csr sparse;   /* in place of `data`, when its starts are not NULL */
    double *weights; /* [n], or NULL */

    char **names;  /* [d]; without a header, "x" and the column's number in the file */
    bool named;    /* the names come from a header */
    int64_t width; /* columns in the file, the lab's row numbers aside */

    km_format format; /* what the file turned out to be */
    char *path;       /* for messages: the path, or "standard input" */

    int64_t first_row;  /* rows of the file before this part */
    int64_t total_rows; /* rows of the file, in all parts, the dropped ones included */
    int64_t *dropped;   /* [dropped_count] rows left out, rising, from 0 within this part */
    int64_t dropped_count;

    char **notes; /* [note_count] what the user should hear: columns left out, and the like */
    int note_count;

    struct km_table_source *source;
} km_table;

static inline double km_table_at(const km_table *table, int64_t row, int64_t column) {
    if (table->sparse.starts)
        return km_csr_at(&table->sparse, row, column);
    return km_load(table->type, table->data, row * table->stride + column);
}

static inline km_points km_table_points(const km_table *table) {
    km_points points = km_points_of(table->type, table->data, table->n, table->d);
    points.stride = table->stride;
    points = table->sparse.starts ? km_csr_points(&table->sparse, table->d) : points;
    points.weights = table->weights;
    return points;
}

#endif
