/* Whether a job grows, in how many steps, and how bold each is. Shape and options alone decide. */
#ifndef KM_PIPELINE_EXTRAS_GROW_SCHEDULE_H
#define KM_PIPELINE_EXTRAS_GROW_SCHEDULE_H

#include "core/extras/grow.h"

#ifdef __cplusplus
extern "C" {
#endif

bool km_grows(const km_options *options, int64_t n, int64_t d, int64_t k);

/* Of one step. km_growth has the first three. */
typedef struct km_pace {
    int64_t buckets;
    double overshoot, restlessness;
    int64_t moves; /* the most buds that may give up their places after it */
} km_pace;

typedef struct km_schedule {
    int64_t k, first_buds;
    km_pace growing; /* until there are k */
    int64_t steps, most_buckets;
} km_schedule;

km_schedule km_schedule_for(const km_options *options, int64_t k);

/* For each of the schedule's steps, once there are k buds. */
km_pace km_settling_pace(const km_schedule *schedule, int64_t step);

#ifdef __cplusplus
}
#endif
#endif
