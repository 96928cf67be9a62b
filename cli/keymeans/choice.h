/* The number of clusters, for a fit that was given none, or a list. */
#ifndef KEYMEANS_CLI_CHOICE_H
#define KEYMEANS_CLI_CHOICE_H

#include "cli/keymeans/curves.h"

typedef struct k_choice {
    curves *tried; /* to be freed; NULL when k was given */
    int64_t k;
    int64_t rows;        /* that the sweep fitted */
    const char *clarity; /* "clear", "fair", "close" or "weak" */
    char words[400];     /* all that for the user, in a few lines */
} k_choice;

bool choose_k(const job *work, k_choice *made);

#endif
