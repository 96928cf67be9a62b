// The passes over sparse rows: one `for_each` over the rules of core/extras/sparse/pass.h.
#pragma once

#include "core/extras/sparse/pass.h"
#include "ops/thrust/distance.hpp"

#include <thrust/for_each.h>

namespace km {
inline namespace KM_SYSTEM {

struct sparse_item : rows_and_centroids {
    km_sparse_pass pass;
    KM_FUNCTOR void operator()(int64_t i) const { km_sparse_item(&model, &chunk, &pass, i); }
};

inline void sparse_loop(km_model *m, km_chunk *chunk, const km_sparse_pass *pass) {
    thrust::for_each(on(m->ws), counter(pass->begin), counter(pass->end),
                     sparse_item{{*m, *chunk}, *pass});
}

} // namespace KM_SYSTEM
} // namespace km
