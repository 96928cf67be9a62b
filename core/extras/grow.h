/* The seam for growing (rule 11 of docs/numerics.md): its state, its stages, and what a step does
 * with one row. core/extras/buds.h has what it does with one cluster. */
#ifndef KM_CORE_EXTRAS_GROW_H
#define KM_CORE_EXTRAS_GROW_H

#include "core/extras/codes.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KM_BUCKET_GRAIN 32 /* the number of buckets is a multiple of this */
#define KM_NO_CLOSENESS (-KM_MOST_LOSS)

/* A cluster is a *bud*: a plane parts its rows into two halves, into which it may split. */
typedef struct km_bud {
    int64_t copies; /* of its rows; 0 after a split, when those with its label are not its own */
    int32_t bias;   /* taken off a row's product with its centroid, to give its closeness */
    int32_t bar;    /* a row's product with its axis is over this in half 1 */
} km_bud;

/* Over a bud's rows, for every copy. */
typedef struct km_bud_tally {
    int64_t copies[2]; /* in each half */
    int64_t squares;   /* of the codes */
    int64_t margins;   /* of the rows that it had before the step */
} km_bud_tally;

/* In squared steps. */
typedef struct km_worth {
    float error, gain, cost; /* its rows', what its split would save, what its loss would add */
    float copies;            /* of its rows */
} km_worth;

/* Bud `from` keeps its half 0, and half 1 takes the place of bud `to`. */
typedef struct km_split {
    int32_t from, to;
} km_split;

typedef struct km_growth {
    km_grid grid;
    int64_t width;
    double row_copies;   /* on average */
    int64_t k;           /* buds so far */
    int64_t labels;      /* those of them that there were in the last step */
    int64_t buckets;     /* the length of a list */
    uint64_t key;        /* of this step's draws */
    double overshoot;    /* how many times the way to its mean a centroid moves */
    double restlessness; /* how many times a row discounts its own pull on its centroid */
    double heat;         /* a row leaves for a rival that is further by less than this */

    int8_t *centroids, *means, *axes; /* [k][width] */
    km_bud *buds;                     /* [k] */
    int32_t *lists;                   /* [labels][buckets] the buds that rows meet, or -1 */

    int64_t *sums;         /* [k][2][width] of each half's codes */
    km_bud_tally *tallies; /* [k] */
} km_growth;

/* The model has the final k, and no arrays. Its scratch is the engine's. */
typedef struct km_grow_stages {
    /* km_encode_row for each row. Adds their loss to *loss. */
    void (*encode)(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
                   km_cutoff *loss);

    /* km_neighbour for each place in the lists. */
    void (*link)(km_model *model, const km_growth *growth);

    /* Relabels each row by km_choose, and then adds it to its half's sums and its tallies. Between
     * two calls in a row for one chunk, its labels do not change. */
    void (*step)(km_model *model, const km_growth *growth, km_chunk *chunk, const km_codes *codes);

    /* km_update_bud for each bud, km_split_bud for each split, and km_decode_bud for each bud. */
    void (*update)(km_model *model, const km_growth *growth, km_worth *worths);
    void (*split)(km_model *model, const km_growth *growth, const km_split *splits, int64_t count);
    void (*decode)(km_model *model, const km_growth *growth, void *centroids);

    /* The most device memory that those take. */
    km_needs (*needs)(const km_workspace *ws, int64_t k, int64_t width);
} km_grow_stages;

/* Each run of `buckets` buds puts one in each bucket, from a random start. This is the bucket's bud
 * from that run, or -1. */
KM_FN int32_t km_bucket_member(const km_growth *growth, int32_t bucket, int32_t run) {
    int32_t buckets = (int32_t)growth->buckets;
    int32_t place = bucket + (int32_t)((km_mix(growth->key, (uint64_t)run) >> 32) * buckets >> 32);
    int32_t c = run * buckets + (place < buckets ? place : place - buckets);
    return c < growth->k ? c : -1;
}

KM_FN int32_t km_bucket_runs(const km_growth *growth) {
    return (int32_t)km_ceil_div(growth->k, growth->buckets);
}

/* A code's square, less twice this, is about its distance. */
KM_FN int32_t km_closeness(const km_growth *growth, const int8_t *code, int32_t c) {
    return km_dot(code, growth->centroids + c * growth->width, growth->width) -
           growth->buds[c].bias;
}

typedef struct km_closest {
    int32_t closeness, bud;
} km_closest;

/* The earliest wins a tie. */
KM_FN void km_meet(km_closest *best, const km_growth *growth, const int8_t *code, int32_t c) {
    int32_t closeness = c < 0 ? KM_NO_CLOSENESS : km_closeness(growth, code, c);
    if (closeness > best->closeness) {
        best->closeness = closeness;
        best->bud = c;
    }
}

/* The bucket's closest bud to the mean of the rows with that label. */
KM_FN int32_t km_neighbour(const km_growth *growth, int64_t label, int32_t bucket) {
    km_closest best = {KM_NO_CLOSENESS, -1};
    for (int32_t run = 0; run < km_bucket_runs(growth); run++)
        km_meet(&best, growth, growth->means + label * growth->width,
                km_bucket_member(growth, bucket, run));
    return best.bud;
}

/* The bud that rows with this label belong to, or -1. */
KM_FN int32_t km_home(const km_growth *growth, int32_t label) {
    return growth->buds[label].copies ? label : -1;
}

typedef struct km_choice_made {
    int32_t label;
    int64_t margin; /* how much further the rival is than home, for every copy; at least 0 */
} km_choice_made;

/* A row has drawn its own centroid towards itself, so that one counts as further than it is. */
KM_FN km_choice_made km_stay_or_go(const km_growth *growth, int32_t label, int64_t copies,
                                   int32_t square, int32_t home_closeness, km_closest rival) {
    km_choice_made choice = {rival.bud < 0 ? label : rival.bud, 0};
    int64_t others = growth->buds[label].copies - copies;
    if (rival.bud < 0 || km_home(growth, label) < 0)
        return choice;
    int64_t margin = 2 * ((int64_t)home_closeness - rival.closeness);
    double pull =
        km_product(growth->restlessness, (double)(copies * (square - 2 * home_closeness)));
    if (others <= 0 || km_product((double)margin - growth->heat, (double)others) >= pull)
        choice.label = label;
    choice.margin = copies * KM_MAX(margin, 0);
    return choice;
}

KM_FN km_choice_made km_choose(const km_growth *growth, const km_codes *codes, int64_t i,
                               int32_t label) {
    const int8_t *code = codes->values + i * growth->width;
    const int32_t *list = growth->lists + label * growth->buckets;
    km_closest rival = {KM_NO_CLOSENESS, -1};
    for (int64_t place = 0; place < growth->buckets; place++)
        if (list[place] != km_home(growth, label))
            km_meet(&rival, growth, code, list[place]);
    return km_stay_or_go(growth, label, km_copies(codes, i), codes->squares[i],
                         km_closeness(growth, code, label), rival);
}

KM_FN int km_half_of(const km_growth *growth, const int8_t *code, int32_t c) {
    return km_dot(code, growth->axes + c * growth->width, growth->width) > growth->buds[c].bar;
}

KM_FN int64_t *km_half_sums(const km_growth *growth, int64_t c, int half) {
    return growth->sums + (2 * c + half) * growth->width;
}

#ifdef __cplusplus
}
#endif
#endif
