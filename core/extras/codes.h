/* Rows as 8-bit codes on a grid, with whole weights. Growing sees nothing else of them, so its
 * products and sums are small integers, which every engine gets exactly. */
#ifndef KM_CORE_EXTRAS_CODES_H
#define KM_CORE_EXTRAS_CODES_H

#include "core/random.h"
#include "core/seam.h"

enum {
    KM_MOST_CODE = 127,
    KM_CODE_ALIGNMENT = 64,  /* a code is padded with zeros to a multiple of this */
    KM_MOST_CODED_D = 4096,  /* so that the distance of two codes is under KM_MOST_LOSS */
    KM_MOST_REACH = 1 << 16, /* that a coordinate counts as */
    KM_MOST_LOSS = 1 << 30
};

typedef struct km_grid {
    const void *centre;  /* [d], in the centroids' type */
    double scale;        /* steps in a unit; it is a number of that type too */
    double weight_scale; /* copies of a row for a unit of weight */
    uint64_t key;        /* of the draws that round those */
} km_grid;

/* Of a chunk's rows. */
typedef struct km_codes {
    int8_t *values;   /* [n][km_code_width(d)] */
    int32_t *squares; /* [n] each one's product with itself */
    int32_t *copies;  /* [n], or null for 1 each */
} km_codes;

/* What codes lost of the rows that reach past the grid. */
typedef struct km_cutoff {
    int64_t squares;  /* of the steps that were cut off, for every copy */
    int64_t far_rows; /* that lost too many to count */
} km_cutoff;

KM_FN void km_add_cutoff(km_cutoff *loss, km_cutoff more) {
    loss->squares += more.squares;
    loss->far_rows += more.far_rows;
}

KM_FN int32_t km_dot(const int8_t *a, const int8_t *b, int64_t width) {
    int32_t sum = 0;
    for (int64_t j = 0; j < width; j++)
        sum += a[j] * b[j];
    return sum;
}

KM_FN int64_t km_code_width(int64_t d) {
    return km_ceil_div(d, KM_CODE_ALIGNMENT) * KM_CODE_ALIGNMENT;
}

/* The nearest whole number, ties to even, within a limit under 2^31. */
KM_FN int32_t km_whole(double value, double limit) {
    double within = value < -limit ? -limit : value < limit ? value : limit;
    return (int32_t)(within + 0x1.8p52 - 0x1.8p52);
}

KM_FN int8_t km_clipped(int32_t steps) {
    return (int8_t)(steps < -KM_MOST_CODE ? -KM_MOST_CODE : KM_MIN(steps, KM_MOST_CODE));
}

/* How far a coordinate is from the centre's. The arithmetic is that of their type. */
KM_FN int32_t km_steps(const km_grid *grid, km_type type, double value, int64_t j) {
    double offset = km_rounded(type, value - km_load_real(type, grid->centre, j));
    return km_whole(km_rounded(type, km_product(offset, grid->scale)), KM_MOST_REACH);
}

KM_FN int64_t km_lost(int32_t steps) {
    int64_t excess = steps - km_clipped(steps);
    return excess * excess;
}

KM_FN int64_t km_copies(const km_codes *codes, int64_t i) {
    return codes->copies ? codes->copies[i] : 1;
}

/* Completes row i, whose coordinates lost that much in all. */
KM_FN km_cutoff km_weigh_code(const km_grid *grid, const km_chunk *chunk, const km_codes *codes,
                              int64_t i, int64_t lost) {
    const double *weights = chunk->rows.weights;
    if (weights)
        codes->copies[i] = (int32_t)(km_product(weights[i], grid->weight_scale) +
                                     km_draw(grid->key, chunk->first + i));
    km_cutoff loss = {km_copies(codes, i) * KM_MIN(lost, (int64_t)KM_MOST_LOSS),
                      lost >= KM_MOST_LOSS && km_counts(weights ? weights + i : NULL)};
    return loss;
}

KM_FN km_cutoff km_encode_row(const km_model *model, const km_grid *grid, const km_chunk *chunk,
                              const km_codes *codes, int64_t i) {
    km_point point = km_point_at(&chunk->rows, i);
    int64_t width = km_code_width(model->d), lost = 0;
    for (int64_t j = 0; j < width; j++) {
        int32_t steps = j < model->d ? km_steps(grid, model->type, km_coordinate(point, j), j) : 0;
        codes->values[i * width + j] = km_clipped(steps);
        lost += km_lost(steps);
    }
    codes->squares[i] = km_dot(codes->values + i * width, codes->values + i * width, width);
    return km_weigh_code(grid, chunk, codes, i, lost);
}

#endif
