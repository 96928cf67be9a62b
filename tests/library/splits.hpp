// The problems that every split of the data must leave unchanged.
#pragma once

#include "tests/support/problem.hpp"

namespace test {

// Every start, with weights and without, and the options that have passes of their own.
inline std::vector<problem> split_problems(int64_t n, int64_t d) {
    problem base = blobs(n, d, 5, 8, 3);
    base.options.max_iter = 4;
    base.options.tol = 1e-4;
    std::vector<problem> all;
    auto add = [&](const std::function<void(problem &)> &change) {
        change(all.emplace_back(base));
        change(all.emplace_back(weighted(base)));
        all.back().padding = 1;
    };
    for (km_init init : {KM_INIT_KMEANSPP, KM_INIT_RANDOM, KM_INIT_SCALABLE})
        add([&](problem &p) { p.options.init = init; });
    for (km_empty empty : {KM_EMPTY_REFILL, KM_EMPTY_KEEP}) {
        add([&](problem &p) {
            p.start = table(p.k, d, [](int64_t c, auto) { return c < 2 ? c : 100 * c; });
            p.options.empty = empty;
        });
    }
    add([](problem &p) { p.options.metric = KM_METRIC_COSINE, p.options.n_init = 2; });
    add([](problem &p) { p.options.refine = 1, p.options.max_iter = 2; });
    add([](problem &p) { p.options.sample = 100; });
    add([](problem &p) { p.options.tol = KM_TOL_AUTO, p.options.max_iter = 40; });
    add([](problem &p) {
        p = standardized(narrowed(p, p.weights.empty() ? KM_FLOAT16 : KM_UINT8));
        p.options.metric = KM_METRIC_COSINE, p.options.sample = 100;
    });
    add([](problem &p) { p.rows = table(p.n, p.d, [](int64_t i, auto) { return i % 3; }); });
    add([](problem &p) { // with weights, so many rows are equal that some have to spill
        p.k = 9, p.options.max_iter = 1;
        p.options.max_size = p.n / 8, p.options.balance = 0.5;
        if (!p.weights.empty())
            std::fill_n(p.rows.begin(), p.n * p.d * 15 / 16, 1);
    });
    add([](problem &p) {
        p.rows = noise(p.n, p.d, p.k).rows;
        p.options.algorithm = KM_ALGORITHM_GROW;
        p.options.metric = p.weights.empty() ? KM_METRIC_EUCLIDEAN : KM_METRIC_COSINE;
    });
    add([](problem &p) {
        p.d = 1, p.rows.resize(p.n), p.options.algorithm = KM_ALGORITHM_OPTIMAL;
    });
    return all;
}

// Those of them that sparse rows can have.
inline std::vector<problem> sparse_problems(int64_t n, int64_t d) {
    std::vector<problem> all;
    for (const problem &p : split_problems(n, d))
        if (!p.narrow && !p.options.max_size && p.options.algorithm == KM_ALGORITHM_AUTO)
            all.push_back(thinned(p));
    return all;
}

} // namespace test
