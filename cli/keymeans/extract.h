/* Labelled rows as the files have them, in the columns' own units and with the cells that were left
 * out. Every rank must make these calls, and all get the same rows in the files' order. */
#ifndef KEYMEANS_CLI_EXTRACT_H
#define KEYMEANS_CLI_EXTRACT_H

#include "cli/keymeans/job.h"
#include "io/lookup.h"

enum { MOST_SPARES = 24 };

typedef struct column_set {
    int64_t count;
    int64_t *columns; /* [count] of the table's; NULL for its first ones */
    int spare_count;
    km_spare spares[MOST_SPARES];
} column_set;

typedef struct extracted_row {
    int32_t label, file;
    int64_t line;
    double weight;   /* its own, times the rows that it stands for */
    double distance; /* squared, when the job has them */
} extracted_row;

typedef struct extract {
    int64_t n, width; /* the set's columns, and then its spares */
    extracted_row *rows;
    double *values;     /* [n][width]; NaN where a spare has no number */
    const char **cells; /* [n][spare_count] */
    char *text;         /* that they point into */
} extract;

/* `points` are this rank's, rising. */
extract extract_points(const job *work, const column_set *set, const int64_t *points,
                       int64_t count);

/* Every row if there are at most `most`, or fewer of wide ones. Otherwise about that many, drawn so
 * that a small group gets its fair part. `group_of` gives each cluster one of `groups`. */
extract extract_sample(const job *work, const column_set *set, const int *group_of, int groups,
                       int64_t most);

void free_extract(extract *taken);

/* [groups + 1][count], to be freed: the weighted means of some columns in each group, and last in
 * all the rows. NaN where there is nothing to average. */
double *group_means(const extract *taken, const int *group_of, int groups, int64_t first,
                    int64_t count);
double column_deviation(const extract *taken, int64_t column, double mean);

#endif
