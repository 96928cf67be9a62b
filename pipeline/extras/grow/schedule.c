#include "pipeline/extras/grow/schedule.h"

#define LEAST_WORK 0x1p32 /* n k d */

enum { LEAST_K = 256, LEAST_D = 8, LEAST_ROWS_EACH = 8 };

static bool asks_for_lloyd(const km_options *o) {
    return o->init != KM_INIT_KMEANSPP || o->trials || o->tol != KM_TOL_AUTO ||
           o->empty != KM_EMPTY_REFILL || (o->refine && o->refine != KM_REFINE_AUTO);
}

bool km_grows(const km_options *options, int64_t n, int64_t d, int64_t k) {
    if (!options->max_iter || d > KM_MOST_CODED_D || n > INT64_C(1) << 32)
        return false;
    if (options->algorithm != KM_ALGORITHM_AUTO)
        return options->algorithm == KM_ALGORITHM_GROW;
    return !asks_for_lloyd(options) && k >= LEAST_K && d >= LEAST_D && n >= LEAST_ROWS_EACH * k &&
           (double)n * (double)k * (double)d >= LEAST_WORK;
}

/* A GPU takes this many buckets in the time of one. */
enum { USUAL_BUCKETS = 128, MOST_BUCKETS = 4 * USUAL_BUCKETS };

/* About that many, in whole grains, and no more than those buds can use. */
static int64_t buckets_for(double wanted, int64_t buds) {
    int64_t grain = wanted < USUAL_BUCKETS ? KM_BUCKET_GRAIN : USUAL_BUCKETS;
    int64_t whole = KM_MAX((int64_t)(wanted / (double)grain + 0.5), 1) * grain;
    return KM_MIN(whole, km_ceil_div(buds, KM_BUCKET_GRAIN) * KM_BUCKET_GRAIN);
}

km_schedule km_schedule_for(const km_options *options, int64_t k) {
    double breadth = sqrt(options->effort);
    km_schedule schedule = {k, km_ceil_div(k, 4), (int64_t)TUNE("T", 18 * breadth + 0.5),
                            buckets_for(TUNE("m", MOST_BUCKETS * breadth), k), breadth};
    schedule.steps = KM_MIN(schedule.steps, options->max_iter);
    while (schedule.first_buds > km_growing_pace(&schedule, k).buckets)
        schedule.first_buds = km_ceil_div(schedule.first_buds, 2);
    return schedule;
}

km_pace km_growing_pace(const km_schedule *schedule, int64_t buds) {
    return (km_pace){buckets_for(TUNE("m0", USUAL_BUCKETS * schedule->breadth), buds), TUNE("os0", 1.5), TUNE("r0", 4), 0, 0};
}

/* The less that more clusters help, the more dimensions the rows fill, and the more neighbours a
 * cluster has. */
km_pace km_settling_pace(const km_schedule *schedule, int64_t step, double fall) {
    int64_t left = schedule->steps - 1 - step;
    double ahead = (double)left / (double)schedule->steps;
    double wanted = fmin(fmax(TUNE("c", 1.4) / (fall * fall), USUAL_BUCKETS), MOST_BUCKETS);
    return (km_pace){buckets_for(TUNE("m", wanted * schedule->breadth), schedule->k),
                     left < 2 ? 1 : TUNE("os", 1.8), TUNE("r2", 1.5) + TUNE("r1", 6) * ahead,
                     left < 2 ? 0 : km_ceil_div(schedule->k, TUNE("mv", 16)), left < 3 ? 0 : TUNE("heat", 0) * (left - 2.) / schedule->steps};
}
