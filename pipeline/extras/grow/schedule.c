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

static int64_t buckets_for(double wanted, int64_t k) {
    return km_ceil_div((int64_t)fmin(wanted, (double)k), KM_BUCKET_GRAIN) * KM_BUCKET_GRAIN;
}

km_schedule km_schedule_for(const km_options *options, int64_t k) {
    int64_t buckets = buckets_for(TUNE("m0", 32), k);
    return (km_schedule){.k = k,
                         .first_buds = KM_MIN(km_ceil_div(k, 4), TUNE("k0", buckets)),
                         .growing = {buckets, TUNE("os0", 1.5), TUNE("r0", 2), 0},
                         .steps = KM_MIN(options->max_iter, TUNE("T", ceil(16 * sqrt(options->effort)))),
                         .most_buckets = KM_MAX(buckets, buckets_for(fmax(TUNE("m", 128 * sqrt(options->effort)), TUNE("mw", 0)), k))};
}

km_pace km_settling_pace(const km_schedule *schedule, int64_t step) {
    int64_t left = schedule->steps - 1 - step;
    double t = (double)step / KM_MAX(schedule->steps - 1, 1);
    bool wide = TUNE("mw", 0) && (left + (int)TUNE("woff", 1)) % (int)TUNE("we", 3) == 0;
    return (km_pace){buckets_for(wide ? TUNE("mw", 0) : TUNE("m", schedule->most_buckets), schedule->k),
                     left < TUNE("plain", 2) ? 1 : TUNE("os", 1.7), TUNE("r1", 5) + t * (TUNE("r2", 2) - TUNE("r1", 5)),
                     left < TUNE("tail", 3) ? 0 : ceil(schedule->k * TUNE("mv", 1. / 16))};
}
