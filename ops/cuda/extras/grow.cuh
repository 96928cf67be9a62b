// The parts of the fused engine's growing that call one another. core/extras/grow.h states the
// stages.
#pragma once

#include "core/extras/grow.h"
#include "ops/cuda/launch.cuh"

namespace km {

constexpr int most_tile_rows = 64;

struct tile_head {
    int32_t label, rows;
};

// A chunk's rows in tiles, each of one label. The tiles and their rows are in no fixed order.
struct tiling {
    int tile_rows;    // at most, and a multiple of 8
    int32_t *order;   // [tiles][tile_rows]
    tile_head *heads; // [tiles]
    int32_t *tiles;   // how many there are

    // While they are made.
    int32_t *counts, *first_tiles, *ranks;
    const km_chunk *chunk; // that they were last made for

    int64_t most_tiles(int64_t n, int64_t labels) const {
        return n / tile_rows + KM_MIN(labels, n);
    }
};

// The rows that fit in a block's shared memory.
int tile_rows_for(const km_workspace *ws, int64_t width);

// The model's scratch, or null on failure.
tiling *tiling_of(km_model *model);
km_needs tiling_needs(const km_workspace *ws, int64_t k, int64_t width);
void make_tiles(km_workspace *ws, tiling &tiles, const km_chunk *chunk, int64_t labels);

void encode(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
            km_cutoff *loss);
void link_buds(km_model *model, const km_growth *growth);

// The two halves of a step, each for rows that are tiled by the labels that it reads.
void relabel(km_workspace *ws, const km_growth &growth, const tiling &tiles, const km_codes &codes);
void add_to_halves(km_workspace *ws, const km_growth &growth, const tiling &tiles,
                   const km_codes &codes);

} // namespace km
