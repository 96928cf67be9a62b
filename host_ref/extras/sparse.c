/* The passes over sparse rows as a plain loop. */
#include "core/extras/sparse/pass.h"
#include "host_ref/host_ref.h"

void km_ref_sparse_loop(km_model *model, km_chunk *chunk, const km_sparse_pass *pass) {
    km_sparse_pass literal = *pass;
    literal.is_literal = true;
    for (int64_t i = pass->begin; i < pass->end; i++)
        km_sparse_item(model, chunk, &literal, i);
}
