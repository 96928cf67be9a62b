/* The search from one start for a least negative log-likelihood, and the errors there. */
#pragma once

#include "demos/likelihood/likelihood.h"

typedef enum fit_status {
    FIT_CONVERGED,
    FIT_FLAT,    /* the function does not rise on all sides, so there are no errors */
    FIT_STALLED, /* the search stopped short of the minimum that the Hessian points to */
    FIT_EMPTY    /* flat in the shape of a species, because its yield fell to 0 */
} fit_status;

typedef struct fit_result {
    fit_status status;
    int culprit; /* with FIT_FLAT: the parameter at which that showed; with FIT_EMPTY: the yield */
    double minimum;  /* the negative log-likelihood */
    double distance; /* how far that is estimated to lie over the true minimum */
    double values[MAX_PARAMETERS];
    double errors[MAX_PARAMETERS]; /* NaN where there is none */
    bool at_limit[MAX_PARAMETERS]; /* such a parameter is held still for the others' errors */
} fit_result;

/* The likelihood must be finite at the start values. */
void search_from(likelihood *function, const double *start, fit_result *result);
