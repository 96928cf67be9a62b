/* Whether other seeds find the same clusters. */
#ifndef KEYMEANS_CLI_STABILITY_H
#define KEYMEANS_CLI_STABILITY_H

#include "cli/keymeans/profile.h"

enum { OTHER_SEEDS = 5 };

typedef struct stability {
    int64_t rows; /* that were fitted again; 0 when they would be too few for so many clusters */

    /* For each portrait, the mean over the seeds of its Jaccard index with the most similar
     * cluster: the rows in both over the rows in either. NaN when none of its rows were fitted. */
    double overlaps[MOST_PORTRAITS];
} stability;

bool measure_stability(const job *work, const profile *found, stability *measured);

#endif
