/* All clusters at once take Newton steps towards the prices at which their sizes are right. Each
 * learns how many rows a change of price would move from how many have a margin under its probe. */
#include "pipeline/extras/balance/balancer.h"

#include "pipeline/score.h"

#define MOST_STEP 4.0   /* in probes */
#define MOST_GROWTH 3.0 /* of a probe in one step, up or down */
#define PROGRESS 0.95   /* a step is idle unless it brings the least misfit down to this share */

enum {
    MOST_STEPS = 256,
    MOST_IDLE_STEPS = 8,
    MOST_IDLE_STEPS_AFAR = 64, /* while the misfit is over one row in FAR */
    FAR = 64
};

void km_clear_prices(km_balancer *b) {
    for (int64_t c = 0; c < b->model.k && km_ok(b->model.ws); c++)
        b->tariffs[c] = (km_tariff){.probe = b->unit / 16};
}

static double clamped(double value, double least, double most) {
    return KM_MAX(least, KM_MIN(value, most));
}

/* Takes cluster c's step, and returns its misfit: the rows that it should lose or gain. Its price
 * is to be the least that keeps the cap and is not under the floor that its size sets. */
static double take_step(km_balancer *b, int64_t c, double momentum, double *last_step) {
    km_tariff *own = &b->tariffs[c];
    double narrow = (double)b->counts[2 * c + 1], size = (double)b->counts[2 * c] + narrow;
    double each_row = own->probe / (narrow + 1), floor = b->slope * (size - b->mean_size);
    double to_cap = size - (double)b->cap, to_floor = (floor - own->price) / (each_row + b->slope);
    double rows = KM_MAX(to_cap, to_floor), reach = MOST_STEP * own->probe;
    double step = clamped((1.25 - momentum) * rows * each_row, -reach, reach);
    double price = own->price + step + momentum * *last_step;
    price = KM_MAX(price, -b->slope * b->mean_size);
    *last_step = price - own->price;
    own->price = price;

    double aim = KM_MIN(KM_MAX(fabs(rows), size / 16 + 2), size / 2 + 1);
    double growth = clamped(aim / (narrow + 1), 1 / MOST_GROWTH, MOST_GROWTH);
    own->probe = clamped(own->probe * growth, 0x1p-40 * b->unit, 0x1p40 * b->unit);
    return fabs(rows);
}

/* Momentum builds up, since what is left after a few steps is a whole region's price rising. */
static double take_steps(km_balancer *b, int step, double *last_steps) {
    double misfit = 0, momentum = fmin(0.25 + step / 48.0, 0.8);
    for (int64_t c = 0; c < b->model.k; c++)
        misfit += take_step(b, c, momentum, &last_steps[c]);
    return misfit;
}

void km_find_prices(km_balancer *b) {
    km_workspace *ws = b->model.ws;
    km_mark mark = km_take_mark(ws);
    int64_t k = b->model.k, bytes = k * (int64_t)sizeof(km_tariff);
    km_tariff *tried = km_alloc_host(ws, bytes), *best = km_alloc_host(ws, bytes);
    double *last_steps = km_alloc_host(ws, k * (int64_t)sizeof *last_steps);
    double n = (double)b->data->total, least = INFINITY;
    for (int step = 0, idle = 0; step < MOST_STEPS && least > (double)k / 4 + n / 8192; step++) {
        km_balance_rows(b, KM_PROBE);
        km_count_rows(b->data, 2 * k, b->counts);
        if (!km_ok(ws))
            break;
        memcpy(tried, b->tariffs, (size_t)bytes);
        double misfit = take_steps(b, step, last_steps);
        idle = misfit < PROGRESS * least ? 0 : idle + 1;
        if (!step || misfit < least) {
            least = misfit;
            memcpy(best, tried, (size_t)bytes);
            for (int64_t c = 0; c < k; c++)
                b->sizes[c] = b->counts[2 * c] + b->counts[2 * c + 1];
        }
        if (idle >= (least > n / FAR ? MOST_IDLE_STEPS_AFAR : MOST_IDLE_STEPS))
            break;
    }
    if (km_ok(ws))
        memcpy(b->tariffs, best, (size_t)bytes);
    km_balance_rows(b, KM_CHOOSE);
    km_release(ws, mark);
}
