/* What the parts of balancing share. Every rank has the same copy of all that is on the host. */
#ifndef KM_PIPELINE_EXTRAS_BALANCER_H
#define KM_PIPELINE_EXTRAS_BALANCER_H

#include "core/extras/balance.h"
#include "pipeline/data.h"

typedef struct km_balancer {
    km_data *data;
    km_model model; /* its sums are those of this rank's rows */
    int64_t cap;    /* with no cap, the number of rows */
    double mean_size;
    double unit;    /* a cost of the usual magnitude */
    double slope;   /* of a cluster's least price against its size */
    bool meets_all; /* offers are the cheapest of all centroids, not the nearest */

    km_tariff *tariffs, *device_tariffs; /* [k] */
    int64_t *sizes;                      /* [k], over all ranks */
    int64_t *counts;                     /* [2 k] */
} km_balancer;

/* ---- passes.c ---- */

/* One step over all rows, for any that needs only the columns and the tariffs. */
void km_balance_rows(km_balancer *b, km_balance_step step);

/* Makes every row's offers for the model's centroids. */
void km_make_offers(km_balancer *b);

void km_relabel(km_balancer *b, const km_relabelling *changes, int64_t count);

/* Labels the rows by their nearest centroids, and sets the sums from that. */
void km_sum_nearest(km_balancer *b);

/* Has the sums follow the rows from their held labels, and moves the centroids to the means. */
void km_recentre(km_balancer *b);

/* ---- prices.c ---- */

void km_clear_prices(km_balancer *b);

/* Brings the prices near those that keep the cap, and sets the labels and sizes by them. */
void km_find_prices(km_balancer *b);

/* ---- repair.c ---- */

/* The rows over the cap, in all clusters. 0 once the call has failed. */
int64_t km_excess(const km_balancer *b);

/* Changes labels and sizes until there is no excess. True when some rows had to spill. */
bool km_repair(km_balancer *b);

/* ---- chains.c ---- */

/* Takes excess to clusters with room, along the cheapest chains of moves among `count` rows on the
 * host. It changes their labels, the sizes and the prices, and may leave some excess. */
void km_follow_chains(km_balancer *b, const km_offers *offers, int32_t *labels, int64_t count);

#endif
