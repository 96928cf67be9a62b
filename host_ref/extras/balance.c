/* Balancing's stage as a plain loop. */
#include "core/extras/balance.h"

static void apply(km_model *model, km_chunk *chunk, const km_balance_pass *pass) {
    for (int64_t i = 0; i < pass->items; i++)
        km_balance_item(model, chunk, pass, i);
}

const struct km_balance_stages km_ref_balance_stages = {apply};
