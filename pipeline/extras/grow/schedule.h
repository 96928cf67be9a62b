/* Whether a job grows, in how many steps, and how bold each is. Shape and options alone decide. */
#ifndef KM_PIPELINE_EXTRAS_GROW_SCHEDULE_H
#define KM_PIPELINE_EXTRAS_GROW_SCHEDULE_H

#include "core/extras/grow.h"

#ifdef __cplusplus
extern "C" {
#endif

bool km_grows(const km_options *options, int64_t n, int64_t d, int64_t k);

/* Of one step. km_growth tells of the first four. */
typedef struct km_pace {
    int64_t buckets;
    double overshoot, restlessness;
    double heat;         /* in mean margins of a row */
    double least_saving; /* of a move after it, in mean errors of a bud */
} km_pace;

typedef struct km_schedule {
    int64_t k, first_buds;
    int64_t steps; /* once there are k */
    int64_t most_buckets;
    double breadth; /* the root of the effort */
} km_schedule;

km_schedule km_schedule_for(const km_options *options, int64_t n, int64_t k);

/* While there are fewer than k buds. */
km_pace km_growing_pace(const km_schedule *schedule, int64_t buds);

/* For each of the schedule's steps. `fall` is the share of the error that doubling the buds took.
 */
km_pace km_settling_pace(const km_schedule *schedule, int64_t step, double fall);

#ifdef __cplusplus
}
#endif
#endif
