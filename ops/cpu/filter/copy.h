/* The int16 copy of a chunk: its packed tiles, in order. The first pass to read a tile packs it.
 * Without memory for the copy, every pass does. */
#ifndef KM_OPS_CPU_FILTER_COPY_H
#define KM_OPS_CPU_FILTER_COPY_H

#include "ops/cpu/filter/filter.h"

typedef struct packed_copy {
    char *tiles; /* or null */
    bool filled;
} packed_copy;

/* For each row. */
KM_FN int64_t copy_bytes(const km_rows *rows, int64_t d) {
    return has_room_for_copy(rows) ? packed_bytes(d) / TILE_ROWS : 0;
}

KM_FN packed_copy alloc_copy(const km_model *model, const km_chunk *chunk) {
    int64_t rows = km_ceil_div(chunk->n, TILE_ROWS) * TILE_ROWS;
    int64_t bytes = rows * copy_bytes(&chunk->rows, model->d);
    return (packed_copy){bytes ? km_cpu_try_alloc_large(model->ws, bytes) : NULL, false};
}

/* The tile that starts at row `first` of n, for the product filter. The pass that fills the copy
 * gets the plain tile too. */
KM_FN filter_input copied_input(const packed_copy *copy, const panel *p, const reader *r,
                                int64_t first, int64_t n) {
    int64_t bytes = packed_bytes(p->d);
    char *tile =
        copy->tiles ? copy->tiles + first / TILE_ROWS * bytes : part_of(p->packed_tiles, r->member);
    if (copy->tiles && copy->filled)
        return (filter_input){NULL, (packed_tile *)tile,
                              first + TILE_ROWS < n ? tile + bytes : tile};
    row_list list = rows_from(first, n);
    plain_tile *plain = part_of(p->plain_tiles, r->member);
    read_packed_tile(r, &list, &p->origin, plain, (packed_tile *)tile);
    return (filter_input){plain, (packed_tile *)tile, tile};
}

#endif
