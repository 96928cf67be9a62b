/* A tile is TILE_ROWS rows about an origin, transposed, so that each row has one lane and no step
 * ever crosses lanes. A plain tile holds float32 coordinates. A packed tile holds int16 ones, with
 * a scale for each row. docs/numerics.md derives the constants. */
#ifndef KM_OPS_CPU_TILE_H
#define KM_OPS_CPU_TILE_H

#include "ops/cpu/build.h"
#include "ops/cpu/tuning.h"
#include "ops/cpu/vector/vector.h"

#define TILE_ROWS (TILE_VECTORS * WIDTH)
#define EACH_VECTOR UNROLLED for (int v = 0; v < TILE_VECTORS; v++)

/* The error bounds hold up to this d. Longer rows are not filtered. */
#define MOST_FILTERED_D 32768

/* No packed row is longer than this, so a product of two fits int32 with room to spare. */
#define MOST_PACKED_LENGTH 46000.0F

/* Squared lengths gain the first, which outweighs any underflow. Past the second a row is wild: it
 * has the scale 0 and an infinite length, and the product filter decides nothing about it. */
#define LEAST_SQUARE 0x1p-80F
#define MOST_SQUARE 0x1p100F

typedef vfloat tile_floats[TILE_VECTORS];

/* Both arrays have zeros past d, up to a multiple of 4. */
typedef struct origin {
    void *point;     /* in the centroids' type */
    uint32_t *pairs; /* the same as int16, if it `is_whole` */
    bool is_whole;
} origin;

typedef struct plain_tile {
    vfloat square[TILE_VECTORS];   /* each row's squared length */
    vfloat column[][TILE_VECTORS]; /* [d], and zeros up to an even number; room for a multiple of
                                      WIDTH */
} plain_tile;

/* About an origin that `is_whole`, rows are not rounded, and `residual` is their length instead. */
typedef struct packed_tile {
    vfloat square[TILE_VECTORS];
    vfloat scale[TILE_VECTORS];    /* what one unit stands for */
    vfloat residual[TILE_VECTORS]; /* at least the length of what rounding dropped, in units */
    vint pair[][TILE_VECTORS];     /* [pair_count(d)] */
} packed_tile;

/* Which rows of an array make a tile. */
typedef struct row_list {
    int count;
    int32_t row[TILE_ROWS];
} row_list;

KM_FN int64_t pair_count(int64_t d) {
    return (d + 1) / 2;
}

KM_FN int64_t plain_bytes(int64_t d) {
    return (int64_t)sizeof(plain_tile) + km_ceil_div(d, WIDTH) * WIDTH * TILE_ROWS * 4;
}

KM_FN int64_t packed_bytes(int64_t d) {
    return (int64_t)sizeof(packed_tile) + pair_count(d) * TILE_ROWS * 4;
}

/* The rows of the tile that starts at row `first` of n. */
KM_FN row_list rows_from(int64_t first, int64_t n) {
    row_list list = {.count = (int)KM_MIN(n - first, TILE_ROWS)};
    for (int l = 0; l < TILE_ROWS; l++)
        list.row[l] = (int32_t)first + l;
    return list;
}

/* The first tile of those rows. It reads a whole tile of the array, whatever the count. */
KM_FN row_list listed_rows(const int32_t *rows, int64_t count) {
    row_list list = {.count = (int)KM_MIN(count, TILE_ROWS)};
    memcpy(list.row, rows, sizeof list.row);
    return list;
}

KM_FN uint32_t first_lanes(int64_t count) {
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

/* Removes the lowest bit from a set of rows, and gives its lane. */
KM_FN int take_lane(uint32_t *rows) {
    int lane = __builtin_ctz(*rows);
    *rows &= *rows - 1;
    return lane;
}

void pack_tile(const plain_tile *plain, int64_t d, packed_tile *packed) IN_BUILD(pack_tile);

#endif
