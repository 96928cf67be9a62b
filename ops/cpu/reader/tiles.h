/* Rows into tiles. The lanes past a list's end repeat its last row. */
#ifndef KM_OPS_CPU_READER_TILES_H
#define KM_OPS_CPU_READER_TILES_H

#include "ops/cpu/reader/elements.h"
#include "ops/cpu/reader/reader.h"
#include "ops/cpu/tile.h"

void read_tile(const reader *r, const row_list *list, const origin *about, plain_tile *tile)
    IN_BUILD(read_tile);

/* `spare` is overwritten. */
void read_packed_tile(const reader *r, const row_list *list, const origin *about, plain_tile *spare,
                      packed_tile *tile) IN_BUILD(read_packed_tile);

/* Moves an origin to where these rows pack soonest. */
void suit_origin(const reader *r, origin *about) IN_BUILD(suit_origin);

/* ---- Packed tiles that are kept. Those of 8-bit rows would be twice the rows' size, so they are
 * kept *squeezed*, as bytes. ---- */

KM_FN bool is_squeezed(const km_rows *rows) {
    return km_is_whole_byte(rows->type);
}

/* 0 when these rows' tiles cannot be kept: standardised bytes are no longer whole numbers. */
KM_FN int64_t kept_tile_bytes(const km_rows *rows, int64_t d) {
    return !is_squeezed(rows) ? packed_bytes(d) : rows->center ? 0 : packed_bytes(pair_count(d));
}

void squeeze_tile(const packed_tile *tile, const origin *about, int64_t d, packed_tile *kept)
    IN_BUILD(squeeze_tile);

KM_FN void unsqueeze_pair(km_type type, const vint words[TILE_VECTORS], int part, uint32_t middle,
                          vint pair[TILE_VECTORS]) {
    vshort centre = (vshort)v_all_ints((int32_t)middle);
    EACH_VECTOR pair[v] = (vint)(alternate_bytes_in(type, (vuint)words[v], part) - centre);
}

KM_FN void unsqueeze_as(km_type type, const packed_tile *kept, const uint32_t *middle,
                        int64_t pairs, packed_tile *tile) {
    for (int64_t j = 0; j < pairs; j += 2) {
        vint words[TILE_VECTORS];
        EACH_VECTOR words[v] = kept->pair[j / 2][v];
        unsqueeze_pair(type, words, 0, middle[j], tile->pair[j]);
        if (j + 1 < pairs)
            unsqueeze_pair(type, words, 1, middle[j + 1], tile->pair[j + 1]);
    }
}

/* Sets only the pairs. */
KM_FN void unsqueeze_tile(const reader *r, const packed_tile *kept, const origin *about,
                          packed_tile *tile) {
    if (r->rows.type == KM_INT8)
        unsqueeze_as(KM_INT8, kept, about->pairs, pair_count(r->d), tile);
    else
        unsqueeze_as(KM_UINT8, kept, about->pairs, pair_count(r->d), tile);
}

#endif
