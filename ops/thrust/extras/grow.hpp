// The stages of growing from stock primitives. A step is one more GroupBy-Aggregate.
#pragma once

#include "core/extras/buds.h"
#include "ops/thrust/group.hpp"

#include <thrust/for_each.h>

namespace km {
inline namespace KM_SYSTEM {
namespace growing {

// f(i) for each i under `count`, in slices between which the caller can be heard.
template <class Function>
void for_each_index(km_workspace *ws, int64_t count, Function f) {
    int64_t step = ws->device->shares_host_memory ? 1 << 14 : 1 << 22;
    for (int64_t first = 0; first < count && !km_interrupted(ws); first += step)
        thrust::for_each(on(ws), counter(first), counter(KM_MIN(first + step, count)), f);
}

KM_FUNCTOR inline void add_at_once(int64_t *cell, int64_t value) {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long *>(cell), value);
#else
    __atomic_fetch_add(cell, value, __ATOMIC_RELAXED);
#endif
}

struct encode_row {
    km_model model;
    km_grid grid;
    km_chunk chunk;
    km_codes codes;
    km_cutoff *total;
    KM_FUNCTOR void operator()(int64_t i) const {
        km_cutoff loss = km_encode_row(&model, &grid, &chunk, &codes, i);
        if (loss.squares || loss.far_rows) {
            add_at_once(&total->squares, loss.squares);
            add_at_once(&total->far_rows, loss.far_rows);
        }
    }
};

inline void encode(km_model *m, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
                   km_cutoff *loss) {
    for_each_index(m->ws, chunk->n, encode_row{*m, *grid, *chunk, *codes, loss});
}

struct link_place {
    km_growth growth;
    KM_FUNCTOR void operator()(int64_t at) const {
        growth.lists[at] = km_neighbour(&growth, at / growth.buckets, int32_t(at % growth.buckets));
    }
};

inline void link(km_model *m, const km_growth *growth) {
    for_each_index(m->ws, growth->labels * growth->buckets, link_place{*growth});
}

struct relabel_row {
    km_growth growth;
    km_codes codes;
    int32_t *labels;
    int8_t *halves;
    KM_FUNCTOR void operator()(int64_t i) const {
        km_choice_made choice = km_choose(&growth, &codes, i, labels[i]);
        add_at_once(&growth.tallies[labels[i]].margins, choice.margin);
        labels[i] = choice.label;
        halves[i] = int8_t(km_half_of(&growth, codes.values + i * growth.width, choice.label));
        km_bud_tally &tally = growth.tallies[choice.label];
        add_at_once(&tally.copies[halves[i]], km_copies(&codes, i));
        add_at_once(&tally.squares, km_copies(&codes, i) * codes.squares[i]);
    }
};

// One column of one bud.
struct add_column {
    km_growth growth;
    km_codes codes;
    groups sorted;
    const int8_t *halves;
    KM_FUNCTOR void operator()(int64_t cell) const {
        int64_t c = cell / growth.width, j = cell % growth.width;
        for (int64_t at = sorted.start(c), end = sorted.start(c + 1); at < end; at++) {
            int64_t i = sorted.rows[at];
            km_half_sums(&growth, c, halves[i])[j] +=
                km_copies(&codes, i) * codes.values[i * growth.width + j];
        }
    }
};

inline void step(km_model *m, const km_growth *growth, km_chunk *chunk, const km_codes *codes) {
    auto *halves = temporary<int8_t>(m->ws, chunk->n);
    for_each_index(m->ws, chunk->n, relabel_row{*growth, *codes, chunk->labels, halves});
    for_each_index(m->ws, growth->k * growth->width,
                   add_column{*growth, *codes, group(m->ws, *chunk), halves});
}

// One of the last three is set.
struct tend_bud {
    km_model model;
    km_growth growth;
    km_worth *worths;
    const km_split *splits;
    void *centroids;
    KM_FUNCTOR void operator()(int64_t c) const {
        if (worths)
            km_update_bud(&model, &growth, c, worths + c, km_alone());
        else if (splits)
            km_split_bud(&model, &growth, splits[c], km_alone());
        else
            km_decode_bud(&model, &growth, c, centroids, km_alone());
    }
};

inline void update(km_model *m, const km_growth *growth, km_worth *worths) {
    for_each_index(m->ws, growth->k, tend_bud{*m, *growth, worths, nullptr, nullptr});
}

inline void split(km_model *m, const km_growth *growth, const km_split *splits, int64_t count) {
    for_each_index(m->ws, count, tend_bud{*m, *growth, nullptr, splits, nullptr});
}

inline void decode(km_model *m, const km_growth *growth, void *centroids) {
    for_each_index(m->ws, growth->k, tend_bud{*m, *growth, nullptr, nullptr, centroids});
}

// A row has its half, and its label and number twice over while they are sorted.
inline km_needs needs(const km_workspace *, int64_t, int64_t) {
    return {0, 1 + 5 * sizeof(int32_t)};
}

inline const km_grow_stages stages = {
    guarded<encode>, guarded<link>,   guarded<step>, guarded<update>,
    guarded<split>,  guarded<decode>, needs};

} // namespace growing
} // namespace KM_SYSTEM
} // namespace km
