#include "ops/cpu/tile.h"

/* Rounds to whole numbers, which are the low 16 bits of the result, and adds up what it dropped. */
KM_FN vuint round_units(vfloat units, vfloat *dropped) {
    vfloat rounded = units + 0x1.8p23F, rest = units - (rounded - 0x1.8p23F);
    *dropped = v_fma(rest, rest, *dropped);
    return (vuint)rounded;
}

void pack_tile(const plain_tile *plain, int64_t d, packed_tile *packed) {
    vfloat most[TILE_VECTORS] = {{0}}, dropped[TILE_VECTORS][2] = {{{0}}};
    vfloat scale[TILE_VECTORS], inverse[TILE_VECTORS];
    for (int64_t j = 0; j < d; j += 2) {
        EACH_VECTOR {
            vfloat greater = v_max(v_abs(plain->column[j][v]), v_abs(plain->column[j + 1][v]));
            most[v] = v_max(most[v], greater);
        }
    }
    EACH_VECTOR {
        scale[v] = v_max(v_sqrt(plain->square[v]) * (1 / 45700.0F), most[v] * (1 / 32700.0F));
        inverse[v] = 1 / scale[v];
    }
    for (int64_t j = 0; j < d; j += 2) {
        EACH_VECTOR {
            vuint low = round_units(plain->column[j][v] * inverse[v], &dropped[v][0]);
            vuint high = round_units(plain->column[j + 1][v] * inverse[v], &dropped[v][1]);
            packed->pair[j / 2][v] = (vint)((low & 0xffff) | high << 16);
        }
    }
    EACH_VECTOR {
        vint tame = plain->square[v] <= MOST_SQUARE;
        vfloat residual = v_sqrt(dropped[v][0] + dropped[v][1]) * (1 + 0x1p-8F) + 0.01F;
        packed->square[v] = v_select(tame, plain->square[v], v_all(INFINITY));
        packed->scale[v] = v_select(tame, scale[v], v_all(0));
        packed->residual[v] = v_select(tame, residual, v_all(0));
    }
}
