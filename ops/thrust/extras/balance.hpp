// Balancing's stage: one `for_each` over the rules of core/extras/balance.h.
#pragma once

#include "core/extras/balance.h"
#include "ops/thrust/distance.hpp"

#include <thrust/for_each.h>

namespace km {
inline namespace KM_SYSTEM {

struct balance_item : rows_and_centroids {
    km_balance_pass pass;
    KM_FUNCTOR void operator()(int64_t i) const { km_balance_item(&model, &chunk, &pass, i); }
};

inline void apply_balance(km_model *m, km_chunk *chunk, const km_balance_pass *pass) {
    thrust::for_each(on(m->ws), counter(0), counter(pass->items),
                     balance_item{{*m, *chunk}, *pass});
}

} // namespace KM_SYSTEM
} // namespace km
