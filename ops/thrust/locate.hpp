// The first row whose exact prefix sum of weight * D(x)^2 exceeds a target.
//
// Exact prefix sums would take 544 bytes a row, so the scan keeps each term's bits among the top 62
// of the total. A prefix is then short by under one unit a row, which brackets the answer. The
// bracket is nearly always one row; when it is not, exact sums bisect it.
#pragma once

#include "ops/thrust/exact_sum.hpp"

namespace km {
inline namespace KM_SYSTEM {

inline int coarse_shift(const km_exact *total) {
    int length = km_exact_length(total);
    return KM_MAX(length - 62, 0);
}

struct coarse_term {
    km_chunk chunk;
    int shift;
    KM_FUNCTOR int64_t operator()(int64_t i) const {
        km_parts term = km_parts_of(km_weighted(chunk.rows.weights, i, chunk.nearest[i]));
        return static_cast<int64_t>(km_bits_at(term, KM_LEAST_EXPONENT + shift, 62));
    }
};

// The answer is from row `first` to row `last`.
inline int64_t bisect(km_workspace *ws, const km_chunk *chunk, const km_exact *target,
                      int64_t first, int64_t last) {
    while (first < last) {
        int64_t middle = first + (last - first) / 2;
        km_exact prefix = {};
        add_exactly(ws, chunk->nearest, chunk->rows.weights, middle + 1, &prefix);
        if (km_exact_compare(&prefix, target) > 0)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

} // namespace KM_SYSTEM
} // namespace km
