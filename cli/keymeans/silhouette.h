/* Rousseeuw's silhouette, among the rows of a sample. */
#ifndef KEYMEANS_CLI_SILHOUETTE_H
#define KEYMEANS_CLI_SILHOUETTE_H

#include "cli/keymeans/sample.h"

/* [n][n] Euclidean distances, to be freed. They serve every k. */
double *pair_distances(const sample *rows);

/* The mean of (b - a) / max(a, b), where a is a row's mean distance within its cluster and b that
 * to the nearest other one. A row alone counts 0. NaN when the sample has only one cluster. */
double silhouette(const sample *rows, const double *distances, int64_t k);

/* Whether rows thin out between the clusters. The silhouette cannot tell: it is 0.6 for the halves
 * of one long cloud. */
bool have_gaps(const sample *rows, int64_t k);

#endif
