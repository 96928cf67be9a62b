/* Rows into tiles. The lanes past a list's end repeat its last row. */
#ifndef KM_OPS_CPU_READER_TILES_H
#define KM_OPS_CPU_READER_TILES_H

#include "ops/cpu/reader/reader.h"
#include "ops/cpu/tile.h"

void read_tile(const reader *r, const row_list *list, const origin *about, plain_tile *tile)
    IN_BUILD(read_tile);

/* `spare` may be overwritten. It holds the plain tile afterwards if the rows have room for a copy.
 */
void read_packed_tile(const reader *r, const row_list *list, const origin *about, plain_tile *spare,
                      packed_tile *tile) IN_BUILD(read_packed_tile);

/* Moves an origin to where these rows pack soonest. */
void suit_origin(const reader *r, origin *about) IN_BUILD(suit_origin);

/* Packed tiles are twice the size of 8-bit rows. */
KM_FN bool has_room_for_copy(const km_rows *rows) {
    return km_type_bytes(rows->type) > 1;
}

#endif
