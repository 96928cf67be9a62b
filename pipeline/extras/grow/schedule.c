#include "pipeline/extras/grow/schedule.h"

static int64_t buckets_for(double wanted, int64_t k) {
    return km_ceil_div((int64_t)fmin(wanted, (double)k), KM_BUCKET_GRAIN) * KM_BUCKET_GRAIN;
}

km_schedule km_schedule_for(const km_options *options, int64_t k) {
    int64_t buckets = buckets_for(P("m0", 32), k);
    return (km_schedule){.k = k,
                         .first_buds = KM_MIN(km_ceil_div(k, 4), P("k0", buckets)),
                         .growing = {buckets, P("os0", 1.5), P("r0", 2), 0},
                         .steps = KM_MIN(options->max_iter, P("T", 16)),
                         .most_buckets = KM_MAX(buckets, buckets_for(fmax(P("m", 128), P("mw", 0)), k))};
}

km_pace km_settling_pace(const km_schedule *schedule, int64_t step) {
    int64_t left = schedule->steps - 1 - step;
    double t = (double)step / KM_MAX(schedule->steps - 1, 1);
    bool wide = P("mw", 0) && (left + (int)P("woff", 1)) % (int)P("we", 3) == 0;
    return (km_pace){buckets_for(wide ? P("mw", 0) : P("m", 128), schedule->k),
                     left < P("plain", 2) ? 1 : P("os", 1.7), P("r1", 5) + t * (P("r2", 2) - P("r1", 5)),
                     left < P("tail", 3) ? 0 : ceil(schedule->k * P("mv", 1. / 16))};
}
