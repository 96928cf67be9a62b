/* The constants of rules 7 and 8 of docs/numerics.md, and the options that ask for those rules. The
 * pipeline and the kernel for small batches share them. */
#ifndef KM_CORE_EXTRAS_RULES_H
#define KM_CORE_EXTRAS_RULES_H

#include "core/number.h"

/* Of the typical error: what a centroid's squared movement may be on average. */
#define KM_STOP_SHARE 2e-5

/* In root mean square errors: how far a new centroid lands from its parent, and the span of a jolt
 * in each column. */
#define KM_BREATH_OFFSET 0.01
#define KM_JOLT 2.0

/* The share of the inertia that a breath must win to keep its depth. */
#define KM_LEAST_GAIN 1e-4

/* n (k + 16) (d + 8) of a problem that is refined unasked, and of one that is jolted. */
#define KM_MOST_REFINED_WORK 0x1p25
#define KM_MOST_JOLTED_WORK 0x1p22

#define KM_WIDE_D                                                                                  \
    128 /* sparse rows with more columns get shorter breaths, and a start of their own */

#define KM_PROBES 255 /* rows that the typical error is taken from */
#define KM_FIRST_CYCLE_CHECK 16
#define KM_BREATH_DEPTH 5 /* the most centroids that a breath adds */
#define KM_JOLTS 8
#define KM_MOST_JOLTED_K 16 /* among more centroids, a jolt's gains and losses cancel */

static inline bool km_asks_for_lloyd(const km_options *o) {
    return o->init != KM_INIT_KMEANSPP || o->trials || o->tol != KM_TOL_AUTO ||
           o->empty != KM_EMPTY_REFILL || (o->refine && o->refine != KM_REFINE_AUTO);
}

#endif
