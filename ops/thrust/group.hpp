// The GroupBy. Rows sorted by label make a table with a line for each entry of a cluster's sums
// (core/digits.h) and a column for each row. Read line by line, equal keys are neighbours, so one
// reduce_by_key adds up every entry of every cluster. The table is never stored.
//
// reduce_by_key leaves out a cluster with no rows, so its results are placed by key, not in order.
#pragma once

#include "ops/thrust/system.hpp"

#include <thrust/binary_search.h>

namespace km {
inline namespace KM_SYSTEM {

struct groups {
    int32_t *labels; // [n] sorted
    int32_t *rows;   // [n] the row that each came from
    uint32_t n;

    // Where a label's rows start, and so where those of the one before end.
    KM_FUNCTOR int64_t start(int64_t label) const {
        return thrust::lower_bound(thrust::seq, labels, labels + n, label) - labels;
    }
};

groups group(km_workspace *ws, const km_chunk &chunk);

// The rows whose table is reduced at once. It keeps the cells' numbers within 32 bits, and bounds
// the temporaries, of which the OpenMP system takes four as long as the table.
inline int64_t slice_rows(const km_model *model) {
    int64_t cells = model->ws->device->shares_host_memory ? 1 << 17 : 1 << 24;
    if (model->ws->limit)
        cells = KM_MIN(cells, model->ws->limit / 256);
    return KM_MAX(cells / model->layout.entries, 1);
}

// A cell's key: the place in the sums that it adds to.
struct place_of_cell {
    groups sorted;
    int64_t entries;
    KM_FUNCTOR int64_t operator()(uint32_t cell) const {
        return sorted.labels[cell % sorted.n] * entries + cell / sorted.n;
    }
};

struct value_of_cell {
    groups sorted;
    km_model model;
    km_chunk chunk;
    KM_FUNCTOR int64_t operator()(uint32_t cell) const {
        km_point point = km_point_at(&chunk.rows, sorted.rows[cell % sorted.n]);
        return km_entry(&model.layout, point, static_cast<int>(cell / sorted.n));
    }
};

struct add_by_place {
    const int64_t *places, *totals;
    int64_t *sums;
    KM_FUNCTOR void operator()(int64_t i) const { sums[places[i]] += totals[i]; }
};

struct add_group_size {
    groups sorted;
    int64_t *sizes;
    KM_FUNCTOR void operator()(int64_t label) const {
        sizes[label] += sorted.start(label + 1) - sorted.start(label);
    }
};

} // namespace KM_SYSTEM
} // namespace km
