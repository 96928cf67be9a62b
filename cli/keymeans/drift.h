/* How far rows lie from their centroids: fit keeps that in the model, and predict compares. */
#ifndef KEYMEANS_CLI_DRIFT_H
#define KEYMEANS_CLI_DRIFT_H

#include "cli/keymeans/job.h"

typedef struct drift {
    double median;    /* of the new rows' distances */
    double far_share; /* of those rows; NaN when the model does not know its own rows' reach */
    bool warned;
} drift;

km_saved_reach measure_reach(const job *work);

/* Warns when the rows lie much further out than the fitted ones did. */
drift measure_drift(const job *work);

#endif
