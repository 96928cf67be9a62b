// The thrust engine: k-means as a GroupBy-Aggregate of stock primitives, for the GPU and the CPU.
// core/seam.h states what each stage does, and ops/thrust has the functors.
#include "ops/thrust/distance.hpp"
#include "ops/thrust/exact_sum.hpp"
#include "ops/thrust/group.hpp"
#include "ops/thrust/locate.hpp"
#include "ops/thrust/update.hpp"
#include "pipeline/engines.h"

#include <thrust/binary_search.h>
#include <thrust/for_each.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

namespace km {
inline namespace KM_SYSTEM {

// ---- One iteration: assign, group, aggregate, update, converge ----------------------------------

static void assign(km_model *m, km_chunk *chunk) {
    thrust::transform(on(m->ws), counter(0), counter(chunk->n), chunk->labels,
                      nearest_centroid{{*m, *chunk}});
}

groups group(km_workspace *ws, const km_chunk &chunk) {
    groups g{temporary<int32_t>(ws, chunk.n), temporary<int32_t>(ws, chunk.n), uint32_t(chunk.n)};
    km_copy(ws, g.labels, chunk.labels, chunk.n * int64_t{sizeof(int32_t)});
    thrust::sequence(on(ws), g.rows, g.rows + g.n);
    thrust::sort_by_key(on(ws), g.labels, g.labels + g.n, g.rows);
    return g;
}

static void aggregate_slice(km_model *m, const km_chunk &slice) {
    scope temporaries(m->ws);
    groups sorted = group(m->ws, slice);
    int64_t entries = m->layout.entries, most = KM_MIN(m->k, slice.n) * entries;
    int64_t *places = temporary<int64_t>(m->ws, most), *totals = temporary<int64_t>(m->ws, most);
    auto keys = sequence_of(place_of_cell{sorted, entries});
    auto ends =
        thrust::reduce_by_key(on(m->ws), keys, keys + slice.n * entries,
                              sequence_of(value_of_cell{sorted, *m, slice}), places, totals);
    thrust::for_each(on(m->ws), counter(0), counter(ends.first - places),
                     add_by_place{places, totals, m->sums});
}

static void update(km_model *m, const int64_t *sums) {
    counter first(0), last(m->k * m->d);
    mean_coordinate mean{*m, sums};
    if (m->type == KM_FLOAT32)
        thrust::transform(on(m->ws), first, last, static_cast<float *>(m->next), mean);
    else
        thrust::transform(on(m->ws), first, last, static_cast<double *>(m->next), mean);
}

static km_step greatest_movement(km_model *m, const int64_t *sums) {
    return thrust::transform_reduce(on(m->ws), counter(0), counter(m->k), step_of{{*m}, sums},
                                    km_step{0, 0}, join_steps{});
}

// ---- k-means++: D(x)^2, its total, its prefix sums, a search ------------------------------------

static void lower_into(km_model *m, km_chunk *chunk, const void *centre, double *nearest,
                       km_exact *total) {
    thrust::transform(on(m->ws), counter(0), counter(chunk->n), nearest,
                      lowered_distance{{*m, *chunk}, centre});
    add_exactly(m->ws, nearest, chunk->rows.weights, chunk->n, total);
}

static void lower(km_model *m, km_chunk *chunk, const void *centre, km_exact *total) {
    lower_into(m, chunk, centre, chunk->nearest, total);
}

static void potentials(km_model *m, km_chunk *chunk, const void *centres, int64_t trials,
                       km_exact *totals) {
    double *nearest = temporary<double>(m->ws, chunk->n);
    for (int64_t t = 0; t < trials; t++)
        lower_into(m, chunk, km_centroid(m, centres, t), nearest, &totals[t]);
}

static void locate(km_model *m, km_chunk *chunk, const km_exact *total, const km_exact *targets,
                   int64_t trials, int64_t *rows) {
    int shift = coarse_shift(total);
    int64_t *prefix = temporary<int64_t>(m->ws, chunk->n);
    auto terms = sequence_of(coarse_term{*chunk, shift});
    thrust::inclusive_scan(on(m->ws), terms, terms + chunk->n, prefix);

    int64_t bracket[2 * KM_MAX_TRIALS], count = 2 * trials, bytes = count * 8;
    for (int64_t t = 0; t < trials; t++) {
        bracket[2 * t + 1] = static_cast<int64_t>(km_exact_shifted(&targets[t], shift));
        bracket[2 * t] = bracket[2 * t + 1] - (shift ? chunk->n : 0);
    }
    int64_t *sought = temporary<int64_t>(m->ws, 2 * count), *found = sought + count;
    km_copy(m->ws, sought, bracket, bytes);
    thrust::upper_bound(on(m->ws), prefix, prefix + chunk->n, sought, sought + count, found);
    km_fetch(m->ws, bracket, found, bytes);
    for (int64_t t = 0; t < trials && km_ok(m->ws); t++)
        rows[t] = bisect(m->ws, chunk, &targets[t], bracket[2 * t],
                         KM_MIN(bracket[2 * t + 1], chunk->n - 1));
}

// ---- The other stages ---------------------------------------------------------------------------

static void aggregate(km_model *m, km_chunk *chunk) {
    for (int64_t begin = 0; begin < chunk->n; begin += slice_rows(m))
        aggregate_slice(m, km_slice(chunk, begin, slice_rows(m)));
}

static km_step converge(km_model *m, const int64_t *sums, km_stop stop) {
    km_step step = greatest_movement(m, sums);
    if (stop == KM_STOP_VARIANCE) {
        km_exact total = {};
        double *movements = temporary<double>(m->ws, m->k);
        thrust::transform(on(m->ws), counter(0), counter(m->k), movements, movement_of{*m});
        add_exactly(m->ws, movements, nullptr, m->k, &total);
        step.movement = km_exact_round(&total);
    }
    return step;
}

static void measure(km_model *m, km_chunk *chunk, km_exact *inertia) {
    thrust::transform(on(m->ws), counter(0), counter(chunk->n), chunk->nearest,
                      distance_to_own{{*m, *chunk}});
    add_exactly(m->ws, chunk->nearest, chunk->rows.weights, chunk->n, inertia);
}

static void count(km_model *m, km_chunk *chunk, int64_t *sizes) {
    thrust::for_each(on(m->ws), counter(0), counter(m->k),
                     add_group_size{group(m->ws, *chunk), sizes});
}

static void normalize(km_model *m, const int64_t *sums) {
    thrust::for_each(on(m->ws), counter(0), counter(m->k), normalize_next{*m, sums});
}

static void lengths(km_model *m, km_chunk *chunk, double *out) {
    thrust::transform(on(m->ws), counter(0), counter(chunk->n), out, length_of_row{{*m, *chunk}});
}

static km_range scan(km_model *m, km_chunk *chunk) {
    return range_of(m->ws, range_of_row{{*m, *chunk}}, chunk->n);
}

static km_census weigh(km_model *m, km_chunk *chunk) {
    return thrust::transform_reduce(on(m->ws), chunk->rows.weights, chunk->rows.weights + chunk->n,
                                    census_of_weight{}, km_census_of(0), join_censuses{});
}

static void gather(km_model *m, km_chunk *chunk, void *out) {
    thrust::for_each(on(m->ws), counter(0), counter(chunk->n), store_row{{*m, *chunk}, out});
}

// The places and totals of three digits, and a sort of 64-bit keys with their rows.
static km_needs needs(const km_model *m, const km_rows *) {
    return {m->k * (m->d + 1) * 3 * 16 + (128 << 10), 32};
}

} // namespace KM_SYSTEM
} // namespace km

void KM_ON_SYSTEM(km_thrust_stages)(km_stages *stages) {
    using namespace km;
    stages->assign = guarded<assign>;
    stages->aggregate = guarded<aggregate>;
    stages->update = guarded<update>;
    stages->converge = guarded<converge>;
    stages->measure = guarded<measure>;
    stages->count = guarded<count>;
    stages->lower = guarded<lower>;
    stages->potentials = guarded<potentials>;
    stages->locate = guarded<locate>;
    stages->needs = needs;
    stages->lengths = guarded<lengths>;
    stages->scan = guarded<scan>;
    stages->weigh = guarded<weigh>;
    stages->gather = guarded<gather>;
    stages->normalize = guarded<normalize>;
}
