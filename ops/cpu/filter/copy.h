/* The copy of a chunk: its packed tiles, in order. The first pass to read a tile packs it.
 * Without memory for the copy, every pass does. */
#ifndef KM_OPS_CPU_FILTER_COPY_H
#define KM_OPS_CPU_FILTER_COPY_H

#include "ops/cpu/filter/filter.h"

typedef struct packed_copy {
    char *tiles; /* or null */
    int64_t pitch;
    bool is_squeezed, filled;
} packed_copy;

/* For each row. */
KM_FN int64_t copy_bytes(const km_rows *rows, int64_t d) {
    return kept_tile_bytes(rows, d) / TILE_ROWS;
}

KM_FN packed_copy alloc_copy(const km_model *model, const km_chunk *chunk) {
    int64_t rows = km_ceil_div(chunk->n, TILE_ROWS) * TILE_ROWS;
    int64_t bytes = rows * copy_bytes(&chunk->rows, model->d);
    return (packed_copy){bytes ? km_cpu_try_alloc_large(model->ws, bytes) : NULL,
                         kept_tile_bytes(&chunk->rows, model->d), is_squeezed(&chunk->rows), false};
}

/* The tile that starts at row `first` of n, for the product filter. */
KM_FN filter_input copied_input(const packed_copy *copy, const panel *p, const reader *r,
                                int64_t first, int64_t n) {
    int64_t bytes = copy->pitch;
    packed_tile *kept =
        copy->tiles ? (packed_tile *)(copy->tiles + first / TILE_ROWS * bytes) : NULL;
    packed_tile *tile = kept && !copy->is_squeezed ? kept : part_of(p->packed_tiles, r->member);
    if (kept && copy->filled) {
        if (tile != kept)
            unsqueeze_tile(r, kept, &p->origin, tile);
        return (filter_input){NULL, kept, tile,
                              (const char *)kept + (first + TILE_ROWS < n ? bytes : 0)};
    }
    row_list list = rows_from(first, n);
    read_packed_tile(r, &list, &p->origin, part_of(p->plain_tiles, r->member), tile);
    if (kept && tile != kept)
        squeeze_tile(tile, &p->origin, p->d, kept);
    return (filter_input){NULL, tile, tile, (const char *)tile};
}

#endif
