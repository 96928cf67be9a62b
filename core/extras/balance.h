/* What balancing does to one row (docs/balance.md). No row's result depends on another's, so an
 * engine supplies a single stage: a loop over km_balance_item. */
#ifndef KM_CORE_EXTRAS_BALANCE_H
#define KM_CORE_EXTRAS_BALANCE_H

#include "core/seam.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KM_OFFERS 7

/* A centroid that a row may take. The cost is the upper half of a float64. */
typedef struct km_offer {
    int32_t label;
    uint32_t cost;
} km_offer;

/* A row of the column KM_CHOICES. A place that is not used has an infinite cost. */
typedef struct __attribute__((aligned(16))) km_offers {
    km_offer offer[KM_OFFERS];
    int32_t held; /* the label when the offers were made, which is among them */
    int32_t kept; /* the label in the best result so far */
} km_offers;

/* What the host says of a cluster. Each step reads its own few fields. */
typedef struct km_tariff {
    double price;
    double probe;   /* a margin under this is narrow */
    double wanted;  /* a row's rank is its margin over this; 0 leaves the row out */
    int64_t outlet; /* where the cluster's excess would spill, or -1 */
} km_tariff;

typedef struct km_relabelling {
    int64_t row; /* over all ranks */
    int64_t label;
} km_relabelling;

typedef enum km_balance_step {
    KM_OFFER_NEAREST,  /* offers from `labels` and `distances`, as the `nearest` stage left them */
    KM_OFFER_CHEAPEST, /* offers from `distances`, as the `distances` stage left them */
    KM_PROBE,          /* label = twice the cheapest offer's, plus 1 if its margin is narrow */
    KM_CHOOSE,         /* label = the cheapest offer's */
    KM_RANK_BY_MARGIN, /* sets `nearest` so that KM_FURTHEST_FIRST takes the least first */
    KM_RANK_BY_OUTLET, /* the same, by the cost of going to the outlet */
    KM_RELABEL,        /* the items are `changes`, not rows */
    KM_RECALL_HELD,    /* labels[i] = held, in the pass's own array */
    KM_KEEP,           /* kept = label */
    KM_RESTORE         /* label = kept */
} km_balance_step;

typedef struct km_balance_pass {
    km_balance_step step;
    int64_t items;
    km_offers *offers;        /* [n] */
    const km_tariff *tariffs; /* [k] */
    double least_weight;      /* which a row of weight 0 counts as */
    int32_t *labels;
    const void *distances;
    const km_relabelling *changes;
} km_balance_pass;

struct km_balance_stages {
    void (*apply)(km_model *model, km_chunk *chunk, const km_balance_pass *pass);
};

KM_FN km_offer km_offer_of(int64_t label, double cost) {
    km_offer offer = {(int32_t)label, (uint32_t)(km_bits_of(cost) >> 32)};
    return offer;
}

KM_FN double km_cost(km_offer offer) {
    return km_double_of((uint64_t)offer.cost << 32);
}

KM_FN double km_priced(const km_tariff *tariffs, km_offer offer) {
    return km_cost(offer) + tariffs[offer.label].price;
}

/* Row i's weight times the amount by which one distance exceeds another. */
KM_FN double km_loss(const km_chunk *chunk, const km_balance_pass *pass, int64_t i, double distance,
                     double other) {
    double weight = km_weighted(chunk->rows.weights, i, 1);
    return km_product(weight > 0 ? weight : pass->least_weight, distance - other);
}

KM_FN double km_row_distance(const km_model *model, const km_chunk *chunk, int64_t i, int64_t c) {
    return km_distance_to(km_point_at(&chunk->rows, i), km_centroid(model, model->centroids, c),
                          model->d);
}

/* The square of a root from the `distances` stage, which may have overflowed in float32. */
KM_FN double km_tabled_distance(const km_model *model, const km_balance_pass *pass, int64_t cell) {
    double root = km_load_real(model->type, pass->distances, cell);
    root = KM_MIN(root, 1e110);
    return km_product(root, root);
}

/* These two fill row i's offers, and return its least distance. */
KM_FN double km_offer_nearest(const km_chunk *chunk, const km_balance_pass *pass, int64_t i) {
    const double *distances = (const double *)pass->distances + i * KM_OFFERS;
    for (int place = 0; place < KM_OFFERS; place++)
        pass->offers[i].offer[place] =
            km_offer_of(pass->labels[i * KM_OFFERS + place],
                        km_loss(chunk, pass, i, distances[place], distances[0]));
    return distances[0];
}

KM_FN double km_offer_cheapest(const km_model *model, const km_chunk *chunk,
                               const km_balance_pass *pass, int64_t i) {
    km_offer *offers = pass->offers[i].offer;
    double least = INFINITY, priced[KM_OFFERS];
    for (int64_t c = 0; c < model->k; c++) {
        double distance = km_tabled_distance(model, pass, i * model->k + c);
        least = KM_MIN(distance, least);
    }
    for (int place = 0; place < KM_OFFERS; place++) {
        offers[place] = km_offer_of(0, INFINITY);
        priced[place] = INFINITY;
    }
    for (int64_t c = 0; c < model->k; c++) {
        double distance = km_tabled_distance(model, pass, i * model->k + c);
        km_offer offer = km_offer_of(c, km_loss(chunk, pass, i, distance, least));
        double total = km_priced(pass->tariffs, offer);
        int place = KM_OFFERS - 1;
        if (total >= priced[place])
            continue;
        for (; place && total < priced[place - 1]; place--) {
            offers[place] = offers[place - 1];
            priced[place] = priced[place - 1];
        }
        offers[place] = offer;
        priced[place] = total;
    }
    return least;
}

/* The row's label takes the last place unless it has one, so labels that kept the cap remain. */
KM_FN void km_offer_held(const km_model *model, const km_chunk *chunk, const km_balance_pass *pass,
                         int64_t i, double least) {
    km_offers *own = &pass->offers[i];
    own->held = chunk->labels[i];
    for (int place = 0; place < KM_OFFERS; place++)
        if (own->offer[place].label == own->held)
            return;
    double distance = km_row_distance(model, chunk, i, own->held);
    own->offer[KM_OFFERS - 1] =
        km_offer_of(own->held, km_loss(chunk, pass, i, KM_MAX(distance, least), least));
}

/* A label, and how much more the cheapest other offer costs, prices included. */
typedef struct km_pick {
    int32_t label;
    double margin;
} km_pick;

/* The earliest place wins a tie. */
KM_FN km_pick km_cheapest(km_offers own, const km_tariff *tariffs) {
    double least = INFINITY, second = INFINITY;
    int32_t label = 0;
    for (int place = 0; place < KM_OFFERS; place++) {
        double total = km_priced(tariffs, own.offer[place]), greater = KM_MAX(total, least);
        second = KM_MIN(greater, second);
        label = total < least ? own.offer[place].label : label;
        least = KM_MIN(total, least);
    }
    km_pick pick = {label, second - least};
    return pick;
}

/* A positive number that falls as the value rises. */
KM_FN double km_reversed(double value) {
    uint64_t bits = km_bits_of(value), falling = bits >> 63 ? bits : ~bits << 1 >> 1;
    return km_double_of(falling >> 2 | 1);
}

KM_FN double km_rank_by_margin(const km_chunk *chunk, const km_balance_pass *pass, int64_t i) {
    double wanted = pass->tariffs[chunk->labels[i]].wanted;
    return wanted > 0 ? km_reversed(km_cheapest(pass->offers[i], pass->tariffs).margin / wanted)
                      : 0;
}

KM_FN double km_rank_by_outlet(const km_model *model, const km_chunk *chunk,
                               const km_balance_pass *pass, int64_t i) {
    int64_t label = chunk->labels[i], outlet = pass->tariffs[label].outlet;
    if (outlet < 0)
        return 0;
    return km_reversed(km_loss(chunk, pass, i, km_row_distance(model, chunk, i, outlet),
                               km_row_distance(model, chunk, i, label)));
}

KM_FN void km_balance_item(const km_model *model, const km_chunk *chunk,
                           const km_balance_pass *pass, int64_t i) {
    switch (pass->step) {
    case KM_OFFER_NEAREST:
        km_offer_held(model, chunk, pass, i, km_offer_nearest(chunk, pass, i));
        break;
    case KM_OFFER_CHEAPEST:
        km_offer_held(model, chunk, pass, i, km_offer_cheapest(model, chunk, pass, i));
        break;
    case KM_PROBE: {
        km_pick pick = km_cheapest(pass->offers[i], pass->tariffs);
        chunk->labels[i] = 2 * pick.label + (pick.margin < pass->tariffs[pick.label].probe);
        break;
    }
    case KM_CHOOSE:
        chunk->labels[i] = km_cheapest(pass->offers[i], pass->tariffs).label;
        break;
    case KM_RANK_BY_MARGIN:
        chunk->nearest[i] = km_rank_by_margin(chunk, pass, i);
        break;
    case KM_RANK_BY_OUTLET:
        chunk->nearest[i] = km_rank_by_outlet(model, chunk, pass, i);
        break;
    case KM_RELABEL: {
        int64_t row = pass->changes[i].row - chunk->first;
        if (row >= 0 && row < chunk->n)
            chunk->labels[row] = (int32_t)pass->changes[i].label;
        break;
    }
    case KM_RECALL_HELD:
        pass->labels[i] = pass->offers[i].held;
        break;
    case KM_KEEP:
        pass->offers[i].kept = chunk->labels[i];
        break;
    case KM_RESTORE:
        chunk->labels[i] = pass->offers[i].kept;
        break;
    }
}

/* host_ref/extras/balance.c */
extern const struct km_balance_stages km_ref_balance_stages;

#ifdef __cplusplus
}
#endif
#endif
