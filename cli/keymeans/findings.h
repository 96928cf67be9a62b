/* What fit and predict find out beyond the labels. Each part is made only for a result that shows
 * it. */
#ifndef KEYMEANS_CLI_FINDINGS_H
#define KEYMEANS_CLI_FINDINGS_H

#include "cli/keymeans/choice.h"
#include "cli/keymeans/drift.h"
#include "cli/keymeans/examples.h"
#include "cli/keymeans/plot.h"
#include "cli/keymeans/stability.h"

enum { MOST_CENTRE_COLUMNS = 64 };

/* The summary's table: the centroids of a fit, or the means of the rows that predict labelled. */
typedef struct centres {
    int64_t clusters, columns; /* the first ones */
    int64_t rows;              /* that they are the means of */
    double *values;            /* [clusters][columns]; NaN for a cluster with no rows */
} centres;

typedef struct findings {
    k_choice chosen;
    drift drifted; /* for predict */
    centres table;
    picture *plot;
    profile *printed, *reported;
    examples *rows;
    stability steady;
} findings;

/* Adds to what the command itself has found. Every rank must call it. */
bool complete_findings(job *work, findings *found);
void free_findings(findings *found);

/* report/: one HTML page that needs no other file. */
void write_report(const job *work, const findings *found, FILE *out);

#endif
