/* When Lloyd's loop stops (rule 7 of docs/numerics.md). */
#ifndef KM_CORE_STOP_H
#define KM_CORE_STOP_H

#include "core/number.h"

typedef struct km_rule {
    km_stop stop;
    double limit;  /* a distance, or for KM_STOP_VARIANCE a sum of squared ones */
    bool refill;   /* empty clusters are refilled */
    double enough; /* a movement over this and within `limit` only has the pipeline take a look */
} km_rule;

/* What one update did. */
typedef struct km_step {
    /* Over the centroids' squared movements: the greatest for KM_STOP_DISTANCE, and their exact
     * sum, rounded once, for KM_STOP_VARIANCE. If it is past the limit, any such value will do. */
    double movement;
    int64_t empty; /* clusters with no point of positive weight */
} km_step;

/* How far a run has come. */
typedef struct km_run {
    int64_t iterations;
    double movement; /* of the last one */
    bool converged;
    bool needs_refill; /* the sums are those of the next iteration, and a cluster is empty */
} km_run;

/* "No label changed" needs no test of its own: the same labels give the same exact sums, and so a
 * movement of 0, unless a refill still has a point to move. */
KM_FN bool km_converged(const km_rule *rule, double movement) {
    return (rule->stop == KM_STOP_DISTANCE ? sqrt(movement) : movement) <= rule->limit;
}

/* The end of an iteration, in every loop. True when the update stands, so that the caller swaps
 * the centroids. */
KM_FN bool km_take_step(km_run *run, const km_rule *rule, km_step step) {
    run->needs_refill = step.empty && rule->refill;
    if (run->needs_refill)
        return false;
    run->iterations++;
    run->movement = step.movement;
    run->converged = km_converged(rule, step.movement);
    return true;
}

/* Whether a loop that may go as far as iteration `last` takes another. */
KM_FN bool km_goes_on(const km_run *run, int64_t last) {
    return !run->converged && !run->needs_refill && run->iterations < last;
}

#endif
