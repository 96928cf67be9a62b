/* The inertia and the silhouette against k, for sweep and for a fit that chooses k. */
#ifndef KEYMEANS_CLI_CURVES_H
#define KEYMEANS_CLI_CURVES_H

#include "cli/keymeans/sample.h"

typedef struct curves {
    int count, best; /* the place of the highest silhouette, or -1 */
    bool gaps;       /* between the clusters of that one, when k is being chosen */
    bool lopsided;   /* likewise: one of them has nearly all the rows */
    double k[MOST_SWEPT], inertia[MOST_SWEPT], silhouette[MOST_SWEPT];
    int64_t iterations[MOST_SWEPT];
    bool converged[MOST_SWEPT];
    sample rows;       /* among which the silhouettes are taken */
    double *distances; /* between those */
} curves;

curves *begin_curves(const job *work);
void free_curves(curves *found);

/* Fits k clusters, for which the job has room. */
bool extend_curves(job *work, curves *found, int64_t k);

/* A whole SVG picture. */
void draw_curves(const job *work, const curves *found, FILE *out);

#endif
