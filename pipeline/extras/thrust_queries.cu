// The seam's queries from stock primitives, for the GPU and the CPU.
#include "core/queries.h"
#include "ops/thrust/distance.hpp"
#include "ops/thrust/extras/balance.hpp"
#include "ops/thrust/extras/grow.hpp"
#include "ops/thrust/extras/sparse.hpp"
#include "ops/thrust/group.hpp"
#include "pipeline/engines.h"

#include <thrust/for_each.h>
#include <thrust/sort.h>

namespace km {
inline namespace KM_SYSTEM {

struct store_nearest_few : rows_and_centroids {
    km_scope scope;
    int64_t m;
    int32_t *labels;
    double *distances;
    KM_FUNCTOR void operator()(int64_t i) const {
        km_nearest_few(&model, &chunk, &scope, i, m, labels + i * m, distances + i * m);
    }
};

static void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m,
                    int32_t *labels, double *distances) {
    thrust::for_each(on(model->ws), counter(0), counter(chunk->n),
                     store_nearest_few{{*model, *chunk}, *scope, m, labels, distances});
}

// Fills one cell of the n-by-k table of Euclidean distances.
struct store_distance : rows_and_centroids {
    void *table;
    KM_FUNCTOR void operator()(int64_t cell) const {
        km_store(model.type, table, cell, sqrt(distance(cell / model.k, cell % model.k)));
    }
};

static void distances(km_model *m, km_chunk *chunk, void *out) {
    thrust::for_each(on(m->ws), counter(0), counter(chunk->n * m->k),
                     store_distance{{*m, *chunk}, out});
}

struct add_group {
    groups sorted;
    const double *weights, *values;
    int64_t step;
    km_exact *sums;
    KM_FUNCTOR void operator()(int64_t label) const {
        for (int64_t at = sorted.start(label), end = sorted.start(label + 1); at < end; at++) {
            int64_t i = sorted.rows[at];
            km_exact_add(&sums[label], km_weighted(weights, i, values ? values[i * step] : 1));
        }
        km_exact_carry(&sums[label]);
    }
};

static void tally(km_model *m, km_chunk *chunk, const double *values, int64_t step,
                  km_exact *sums) {
    thrust::for_each(on(m->ws), counter(0), counter(m->k),
                     add_group{group(m->ws, *chunk), chunk->rows.weights, values, step, sums});
}

// One entry of every cluster's sums, so that no two threads meet.
struct move_entry : rows_and_centroids {
    const int32_t *to;
    int64_t *sums;
    KM_FUNCTOR void operator()(int64_t entry) const {
        int64_t entries = model.layout.entries;
        for (int64_t i = 0; i < chunk.n; i++) {
            if (chunk.labels[i] == to[i])
                continue;
            int64_t value = km_entry(&model.layout, point(i), int(entry));
            sums[chunk.labels[i] * entries + entry] -= value;
            sums[to[i] * entries + entry] += value;
        }
    }
};

static void move(km_model *m, km_chunk *chunk, const int32_t *to, int64_t *sums) {
    thrust::for_each(on(m->ws), counter(0), counter(m->layout.entries),
                     move_entry{{*m, *chunk}, to, sums});
}

struct store_key {
    km_ranking ranking;
    km_chunk chunk;
    uint64_t *keys;
    int32_t *rows;
    KM_FUNCTOR void operator()(int64_t i) const {
        keys[i] = km_key(&ranking, &chunk, i);
        rows[i] = int32_t(i);
    }
};

static int64_t select_rows(km_model *m, km_chunk *chunk, const km_ranking *ranking, int64_t most,
                           km_ranked *best) {
    km_workspace *ws = m->ws;
    uint64_t *keys = temporary<uint64_t>(ws, chunk->n);
    int32_t *rows = temporary<int32_t>(ws, chunk->n);
    thrust::for_each(on(ws), counter(0), counter(chunk->n),
                     store_key{*ranking, *chunk, keys, rows});
    thrust::stable_sort_by_key(on(ws), keys, keys + chunk->n, rows);

    most = KM_MIN(most, chunk->n);
    auto *least_keys = static_cast<uint64_t *>(km_alloc_host(ws, most * 8));
    auto *their_rows = static_cast<int32_t *>(km_alloc_host(ws, most * 4));
    km_copy(ws, least_keys, keys, most * 8);
    km_fetch(ws, their_rows, rows, most * 4);
    int64_t count = 0;
    for (; km_ok(ws) && count < most && least_keys[count] != KM_LEFT_OUT; count++)
        best[count] = {least_keys[count], chunk->first + their_rows[count]};
    return count;
}

} // namespace KM_SYSTEM
} // namespace km

void KM_ON_SYSTEM(km_thrust_queries)(km_stages *stages) {
    using namespace km;
    stages->grow = &growing::stages;
    stages->nearest = guarded<nearest>;
    stages->distances = guarded<distances>;
    stages->tally = guarded<tally>;
    stages->move = guarded<km::move>;
    stages->select = guarded<select_rows>;
    static const km_balance_stages balance = {guarded<apply_balance>};
    stages->balance = &balance;
    stages->sparse_loop = guarded<km::sparse_loop>;
}
