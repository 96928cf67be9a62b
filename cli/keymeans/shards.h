/* The files of a command line, as one table. Each stays where the reader left it, perhaps mapped.
 * On many ranks, each rank holds its own stretch of the files. */
#ifndef KEYMEANS_CLI_SHARDS_H
#define KEYMEANS_CLI_SHARDS_H

#include "cli/keymeans/tool.h"
#include "io/packed/unpack.h"

typedef struct shards {
    int count;
    km_input *inputs; /* [count] */
    km_table *tables; /* [count] this rank's rows of each; all have the same columns */
    km_part *parts;   /* [count] the same for the library */
    int64_t *ends;    /* [count] this rank's points through each file */
    km_csr joined;    /* this rank's rows, when there are several sparse files */
    double *weights;  /* of all this rank's points, when there are several files */
    int64_t rows;     /* in all the files, on all ranks, the dropped ones included */
} shards;

/* `reading` says which rank this is. close_shards must follow either way. */
bool read_shards(shards *files, const settings *given, km_table_options reading,
                 km_io_error *error);
void close_shards(shards *files);

/* For messages. */
static inline const char *shards_name(const shards *files) {
    return files->count == 1 ? files->tables->path : "the table";
}

km_points shards_points(const shards *files);

/* The file that holds one of this rank's points, whose number then counts within that file. */
const km_table *shard_of(const shards *files, int64_t *point);

/* A walk over the rows of all the files. It starts zeroed. */
typedef struct row_walk {
    int file;
    int64_t row, dropped; /* of that file, so far */
    int64_t point;
} row_walk;

enum { DROPPED = -1, ELSEWHERE = -2 };

/* This rank's point for the next row, or one of those two. */
int64_t next_point(const shards *files, row_walk *walk);

#endif
