/* Rows from all over the table, for plots, silhouettes and advice. They are the same rows on every
 * rank and for any number of ranks, and every rank must make these calls. */
#ifndef KEYMEANS_CLI_SAMPLE_H
#define KEYMEANS_CLI_SAMPLE_H

#include "cli/keymeans/job.h"

typedef struct sample {
    int64_t n, d;
    int64_t *rows;   /* [n] over all ranks, rising */
    double *values;  /* [n][d] where the clustering saw them: standardised, or on the sphere */
    int32_t *labels; /* [n], after label_sample */
} sample;

/* [count] such rows, to be freed. */
int64_t *spread_rows(const job *work, int64_t count);

/* One of this rank's points as a sample has it. */
void copy_as_clustered(const job *work, int64_t row, double *values);

double squared_distance(const double *a, const double *b, int64_t d);

/* All the rows when there are no more than `most`, and fewer of very wide ones. */
sample take_sample(const job *work, int64_t most);

/* The same, but the columns of wide sparse rows are folded into a few hundred, which keeps
 * distances to within a few percent and leaves room for thousands of rows. */
sample take_sketch(const job *work, int64_t most);

/* [k][rows->d] the model's centroids where the rows are, to be freed. */
double *sketch_centroids(const job *work, const sample *rows);

void label_sample(const job *work, sample *rows);
void free_sample(sample *rows);

/* [d], to be freed. */
double *sample_means(const sample *rows);

/* The state of erand48 for a seed. POSIX fixes that generator, so its numbers never vary. */
typedef struct random_state {
    unsigned short words[3];
} random_state;

random_state random_from(uint64_t seed);

#endif
