/* What ranks tell each other, all through the options' all-reduce. Every rank must make the same
 * calls. With one process they cost nothing. */
#ifndef KEYMEANS_CLI_RANKS_H
#define KEYMEANS_CLI_RANKS_H

#include "io/error.h"
#include "keymeans.h"

/* Gives every rank the bytes that one rank or another has set, where the rest left zeros. The
 * memory comes from allocate(). */
void ranks_merge(const km_options *ranks, void *bytes, size_t size);

/* Replaces the counts by their sums over the ranks. */
void ranks_add(const km_options *ranks, int64_t *counts, int64_t length);

/* The sum of the ranks' counts, and that of the ranks before this one. */
int64_t ranks_total(const km_options *ranks, int64_t count, int64_t *before);

int64_t ranks_largest(const km_options *ranks, int64_t value);

/* Whether every rank is done. If not, all get the error of the first that failed with a message. */
bool ranks_agree(const km_options *ranks, bool done, km_io_error *error);

#endif
