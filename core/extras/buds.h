/* What growing does with one cluster. A *crew* shares the coordinates: one thread, or a GPU's warp.
 * Only integers are added across it, so its size changes no bit. */
#ifndef KM_CORE_EXTRAS_BUDS_H
#define KM_CORE_EXTRAS_BUDS_H

#include "core/extras/grow.h"

typedef struct km_crew {
    int member, size;
} km_crew;

// NOLINTNEXTLINE(bugprone-macro-parentheses): j is a name
#define KM_EACH_OWN(j, crew, count) for (int64_t j = (crew).member; j < (count); j += (crew).size)

KM_FN km_crew km_alone(void) {
    km_crew crew = {0, 1};
    return crew;
}

/* The sum of the members' values, or the greatest. */
KM_FN int64_t km_join(km_crew crew, int64_t value, bool greatest) {
#ifdef __CUDA_ARCH__
    for (int step = crew.size / 2; step; step /= 2) {
        int64_t other = __shfl_xor_sync(0xffffffff, value, step);
        value = greatest ? KM_MAX(value, other) : value + other;
    }
#endif
    (void)crew, (void)greatest;
    return value;
}

/* The mean of one half of a bud's rows, or of both. It is 0 when there are none. */
typedef struct km_portion {
    const int64_t *sums, *more;
    double share; /* of a copy */
} km_portion;

enum { KM_BOTH_HALVES = 2 };

KM_FN km_portion km_portion_of(const km_growth *growth, int64_t c, int half) {
    const int64_t *copies = growth->tallies[c].copies;
    bool both = half == KM_BOTH_HALVES;
    int64_t count = both ? copies[0] + copies[1] : copies[half];
    km_portion part = {km_half_sums(growth, c, both ? 0 : half),
                       both ? km_half_sums(growth, c, 1) : NULL, count ? 1 / (double)count : 0};
    return part;
}

KM_FN double km_portion_mean(km_portion part, int64_t j) {
    return km_product((double)(part.sums[j] + (part.more ? part.more[j] : 0)), part.share);
}

/* The origin's distance from the grid's centre, in steps. */
KM_FN double km_origin(const km_model *model, const km_grid *grid, int64_t j) {
    return -km_product(km_load_real(model->type, grid->centre, j), grid->scale);
}

/* By how much of its length a mean must be stretched to reach the sphere. 0 without cosine. */
KM_FN double km_outwards(const km_model *model, const km_grid *grid, km_portion part,
                         km_crew crew) {
    int64_t square = 0;
    KM_EACH_OWN(j, crew, model->spherical ? model->d : 0) {
        double value = (km_portion_mean(part, j) - km_origin(model, grid, j)) / grid->scale;
        square += (int64_t)KM_MIN(km_product(value, value) * 0x1p50, 0x1p50);
    }
    square = model->spherical ? km_join(crew, square, false) : 0;
    return square ? 0x1p25 / sqrt((double)square) - 1 : 0;
}

/* Moves centroid c that many times the way to a mean, and completes its bud, but for the bar. */
KM_FN void km_move_centroid(const km_model *model, const km_growth *growth, int64_t c,
                            km_portion to, double times, km_crew crew) {
    int8_t *centroid = growth->centroids + c * growth->width;
    double outwards = km_outwards(model, &growth->grid, to, crew);
    int64_t square = 0;
    KM_EACH_OWN(j, crew, model->d) {
        double aim = km_portion_mean(to, j), from = times == 1 ? 0 : centroid[j];
        if (model->spherical)
            aim += km_product(outwards, aim - km_origin(model, &growth->grid, j));
        int32_t code = km_whole(from + km_product(times, aim - from), KM_MOST_CODE);
        centroid[j] = (int8_t)code;
        square += (int64_t)code * code;
    }
    square = km_join(crew, square, false);
    if (crew.member == 0)
        growth->buds[c].bias = (int32_t)(square / 2);
}

#define KM_SQUARE_UNIT 0x1p-30 /* of the terms of a sum of squared steps */

KM_FN int64_t km_in_units(double a, double b) {
    return (int64_t)(km_product(a, b) * (1 / KM_SQUARE_UNIT));
}

/* From a step's sums: the bud's mean, its next centroid, and the plane halfway between its halves'
 * means. If those are one, the next plane is a random one through the mean. */
KM_FN void km_update_bud(const km_model *model, const km_growth *growth, int64_t c, km_worth *worth,
                         km_crew crew) {
    const km_bud_tally tally = growth->tallies[c];
    km_portion all = km_portion_of(growth, c, KM_BOTH_HALVES);
    km_portion low = km_portion_of(growth, c, 0), high = km_portion_of(growth, c, 1);
    int64_t copies = tally.copies[0] + tally.copies[1], square = 0, gap = 0, widest = 0, bar = 0;
    int8_t *mean = growth->means + c * growth->width, *axis = growth->axes + c * growth->width;
    KM_EACH_OWN(j, crew, model->d) {
        double value = km_portion_mean(all, j),
               across = km_portion_mean(high, j) - km_portion_mean(low, j);
        mean[j] = (int8_t)km_whole(value, KM_MOST_CODE);
        square += km_in_units(value, value);
        gap += km_in_units(across, across);
        widest = KM_MAX(widest, km_in_units(fabs(across), 1));
    }
    square = km_join(crew, square, false);
    gap = tally.copies[0] && tally.copies[1] ? km_join(crew, gap, false) : 0;
    double scale = gap ? KM_MOST_CODE / KM_SQUARE_UNIT / (double)km_join(crew, widest, true) : 0;

    uint64_t key = km_mix(~growth->key, (uint64_t)c);
    KM_EACH_OWN(j, crew, model->d) {
        double from = km_portion_mean(gap ? low : all, j),
               to = km_portion_mean(gap ? high : all, j);
        axis[j] = gap ? (int8_t)km_whole(km_product(to - from, scale), KM_MOST_CODE)
                      : (int8_t)((int)(km_mix(key, (uint64_t)j) >> 57) - 64);
        bar += km_in_units(axis[j], (from + to) / 2);
    }
    bar = km_join(crew, bar, false);
    if (copies)
        km_move_centroid(model, growth, c, all, growth->overshoot, crew);
    if (crew.member)
        return;
    growth->buds[c].copies = copies;
    growth->buds[c].bar = km_whole((double)bar * KM_SQUARE_UNIT, KM_MOST_LOSS);
    double both = km_product((double)tally.copies[0], (double)tally.copies[1]);
    worth->gain = (float)km_product(km_product(both, all.share), (double)gap * KM_SQUARE_UNIT);
    worth->error = (float)((double)tally.squares -
                           km_product((double)copies, (double)square * KM_SQUARE_UNIT));
    worth->cost = copies ? (float)tally.margins : 0;
    worth->copies = (float)copies;

    /* A row that joins would draw the centroid towards itself, the more the fewer rows it has. */
    double pull = km_product(worth->error, all.share) / ((double)copies / growth->row_copies + 1);
    growth->buds[c].bias -= km_whole(pull / 2, KM_MOST_LOSS);
}

/* Both new buds keep the axis, with the plane through their own centroid. */
KM_FN void km_split_bud(const km_model *model, const km_growth *growth, km_split split,
                        km_crew crew) {
    for (int half = 0; half < 2; half++) {
        int64_t c = half ? split.to : split.from, bar = 0;
        km_move_centroid(model, growth, c, km_portion_of(growth, split.from, half), 1, crew);
        KM_EACH_OWN(j, crew, model->d) {
            int8_t along = growth->axes[split.from * growth->width + j];
            growth->axes[c * growth->width + j] = along;
            bar += (int64_t)along * growth->centroids[c * growth->width + j];
        }
        bar = km_join(crew, bar, false);
        if (crew.member == 0) {
            growth->buds[c].copies = 0;
            growth->buds[c].bar = (int32_t)bar;
        }
    }
}

/* The bud's mean in the points' own units, or its centroid if it has no rows. Cosine normalises
 * it, and takes the first axis for a mean of 0. */
KM_FN void km_decode_bud(const km_model *model, const km_growth *growth, int64_t c, void *centroids,
                         km_crew crew) {
    km_portion all = km_portion_of(growth, c, KM_BOTH_HALVES);
    double limit = model->type == KM_FLOAT32 ? FLT_MAX : KM_MAX_VALUE;
    KM_EACH_OWN(j, crew, model->d) {
        double steps =
            all.share ? km_portion_mean(all, j) : growth->centroids[c * growth->width + j];
        double value =
            km_load_real(model->type, growth->grid.centre, j) + steps / growth->grid.scale;
        km_store(model->type, centroids, c * model->d + j, fmax(-limit, fmin(value, limit)));
    }
#ifdef __CUDA_ARCH__
    if (crew.size > 1)
        __syncwarp();
#endif
    if (!model->spherical || crew.member)
        return;
    void *centroid = km_centroid(model, centroids, c);
    if (isnan(km_length(km_point_of(model->type, centroid), model->d)))
        km_store(model->type, centroid, 0, 1);
    km_normalize(model->type, centroid, model->d, NULL);
}

#endif
