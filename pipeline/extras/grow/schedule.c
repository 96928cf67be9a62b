#include "pipeline/extras/grow/schedule.h"

#include "core/extras/rules.h"

#define LEAST_WORK 0x1p32 /* n k d */

enum { LEAST_K = 256, LEAST_D = 8, LEAST_ROWS_EACH = 8 };

bool km_grows(const km_options *options, int64_t n, int64_t d, int64_t k) {
    if (!options->max_iter || d > KM_MOST_CODED_D || n > INT64_C(1) << 32)
        return false;
    if (options->algorithm != KM_ALGORITHM_AUTO)
        return options->algorithm == KM_ALGORITHM_GROW;
    return !km_asks_for_lloyd(options) && k >= LEAST_K && d >= LEAST_D &&
           n >= LEAST_ROWS_EACH * k && (double)n * (double)k * (double)d >= LEAST_WORK;
}

/* These were chosen on SIFT descriptors, sentence embeddings and token states. */
#define STEPS 16
#define NEIGHBOURS 1.4 /* over the square of the fall */
#define GROWING_OVERSHOOT 1.5
#define GROWING_RESTLESSNESS 4
#define OVERSHOOT 1.8
#define LAST_RESTLESSNESS 1.5
#define MORE_RESTLESSNESS 6
#define HEAT 0.4
#define CALM_SAVING 2

enum {
    USUAL_BUCKETS = 128, /* a GPU takes so many in the time of one */
    MOST_BUCKETS = 4 * USUAL_BUCKETS,
    MANY_ROWS = 256, /* in a cluster, which then takes more steps to settle */
    CALM_STEPS = 2   /* at the end, with no overshoot or heat, and few moves */
};

/* About that many, in whole grains, and no more than those buds can use. */
static int64_t buckets_for(double wanted, int64_t buds) {
    int64_t grain = wanted < USUAL_BUCKETS ? KM_BUCKET_GRAIN : USUAL_BUCKETS;
    int64_t whole = KM_MAX((int64_t)(wanted / (double)grain + 0.5), 1) * grain;
    return KM_MIN(whole, km_ceil_div(buds, KM_BUCKET_GRAIN) * KM_BUCKET_GRAIN);
}

km_schedule km_schedule_for(const km_options *options, int64_t n, int64_t k) {
    double breadth = sqrt(options->effort);
    int doublings = km_bit_length((uint64_t)(n / k / MANY_ROWS));
    int64_t steps = (int64_t)((STEPS + 4 * KM_MIN(doublings, 4)) * breadth + 0.5);
    km_schedule schedule = {k, km_ceil_div(k, 4), KM_MIN(steps, options->max_iter),
                            buckets_for(MOST_BUCKETS * breadth, k), breadth};
    while (schedule.first_buds > km_growing_pace(&schedule, k).buckets)
        schedule.first_buds = km_ceil_div(schedule.first_buds, 2);
    return schedule;
}

km_pace km_growing_pace(const km_schedule *schedule, int64_t buds) {
    return (km_pace){.buckets = buckets_for(USUAL_BUCKETS * schedule->breadth, buds),
                     .overshoot = GROWING_OVERSHOOT,
                     .restlessness = GROWING_RESTLESSNESS};
}

/* The less that more clusters help, the more dimensions the rows fill, and the more neighbours a
 * cluster has. */
km_pace km_settling_pace(const km_schedule *schedule, int64_t step, double fall) {
    int64_t left = schedule->steps - 1 - step;
    double steps = (double)schedule->steps;
    double wanted = fmin(fmax(NEIGHBOURS / (fall * fall), USUAL_BUCKETS), MOST_BUCKETS);
    km_pace pace = {.buckets = buckets_for(wanted * schedule->breadth, schedule->k),
                    .overshoot = 1,
                    .least_saving = CALM_SAVING,
                    .restlessness = LAST_RESTLESSNESS + MORE_RESTLESSNESS * ((double)left / steps)};
    if (left >= CALM_STEPS) {
        pace.overshoot = OVERSHOOT;
        pace.heat = HEAT * schedule->breadth * ((double)(left - CALM_STEPS) / steps);
        pace.least_saving = 0;
    }
    return pace;
}
