/* A second job, for fits that only advise: choosing k, and other seeds. It has the whole job's rows
 * when those are few, and otherwise a copy of some from all over the table. */
#ifndef KEYMEANS_CLI_EXCERPT_H
#define KEYMEANS_CLI_EXCERPT_H

#include "cli/keymeans/job.h"

/* It has labels, and room for k centroids. close_excerpt must follow either way. */
bool open_excerpt(job *part, const job *whole, int64_t k);
void close_excerpt(job *part);

/* The rows that a fit would train on, over all ranks. */
int64_t rows_that_count(const job *work);

#endif
