/* The most typical and the oddest rows of each portrait, out of all the rows. */
#ifndef KEYMEANS_CLI_EXAMPLES_H
#define KEYMEANS_CLI_EXAMPLES_H

#include "cli/keymeans/profile.h"

enum { NEAREST_ROWS, FURTHEST_ROWS, ENDS };

typedef struct examples {
    extract rows;                       /* in the profile's set of columns */
    leaders ends[MOST_PORTRAITS][ENDS]; /* of those rows; one row may be at both ends */
} examples;

/* Gives the job its errors, if it has none. NULL at a failure. */
examples *find_examples(job *work, const profile *found);
void free_examples(examples *chosen);

#endif
