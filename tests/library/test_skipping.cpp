// Inputs built to break what the fused GPU engine leaves out: centroids that have not moved, copies
// of a row, and most of a ranking.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

constexpr engine fused = {KM_ENGINE_FUSED, KM_DEVICE_CUDA};

engine_list outlined_engines() {
    require_gpu(km_gpu_count() > 0);
    engine_list engines = {{KM_ENGINE_FUSED, KM_DEVICE_CUDA, nullptr, "axes"}};
    for (const char *kernels : {static_cast<const char *>(nullptr), portable, no_hopper})
        engines.push_back({KM_ENGINE_FUSED, KM_DEVICE_CUDA, kernels, "whole"});
    return engines;
}

problem for_iterations(int64_t count, problem p) {
    p.options.max_iter = count;
    p.options.tol = 0;
    return p;
}

// Draws its rows from `distinct` others. The first of those is a third of all.
problem with_copies(int64_t n, const problem &distinct) {
    generator random(11);
    std::vector<double> picks = table(n, 1, [&](int64_t i, auto) {
        return i < distinct.n ? i : random.below(3) ? random.below(distinct.n) : 0;
    });
    problem p = distinct;
    p.n = n;
    p.rows = table(n, p.d, [&](int64_t i, int64_t j) {
        return distinct.rows[static_cast<int64_t>(picks[i]) * p.d + j];
    });
    return p;
}

std::string route_of(const problem &p) {
    return run(p, KM_FLOAT32, call::fit, fused).report.route;
}

} // namespace

TEST_CASE("skipping: ever fewer centroids move", "[gpu][skipping]") {
    const engine_list engines = outlined_engines();
    for (int64_t d : {33, 130, 330, 512, 520}) { // held by four warpgroups, by three, and by none
        CAPTURE(d);
        problem p = noise(2400, d, 300);
        for (int64_t cell = 0; cell < p.n * d; cell++)
            p.rows[cell] *= cell % d < 3 ? 30 : 1; // so that it takes long to converge
        p = for_iterations(40, started(p));
        compare_as(KM_FLOAT32, engines, p);
        compare_as(d % 3 ? KM_FLOAT64 : KM_FLOAT32, engines,
                   d % 3 ? weighted(p) : started(narrowed(p, KM_UINT8)));
    }
}

TEST_CASE("skipping: calm rows on a lattice, with ties and refills", "[gpu][skipping]") {
    const engine_list engines = outlined_engines();
    generator random(12);
    for (int64_t side : {4, 9, 40}) {
        CAPTURE(side);
        problem p = {3000, 40, 400};
        p.rows = table(p.n, p.d, [&](auto, int64_t j) { return j < 3 ? random.below(side) : 0; });
        p = for_iterations(30, started(p));
        compare_as(KM_FLOAT32, engines, p);
        p.options.empty = KM_EMPTY_KEEP;
        compare_as(KM_FLOAT32, engines, p);
    }
}

TEST_CASE("skipping: a few centroids take rows from ones that stand still", "[gpu][skipping]") {
    // Each of the first centroids sits on a row at y = 0. The others start in a bunch, and spread
    // over the rows at y = 40. Between the two lines are rows of weight 0, for many blocks.
    constexpr int64_t still = 120, pulling = 300;
    const engine_list engines = outlined_engines();
    problem p = noise(36000, 33, 132, 0.01);
    for (int64_t i = 0; i < p.n; i++) {
        p.rows[i * p.d] += static_cast<double>(i < still ? 2 * i : (i - still) % 240);
        p.rows[i * p.d + 1] += i < still ? 0 : i < still + pulling ? 40 : 20;
    }
    p.weights = table(p.n, 1, [](int64_t i, auto) { return i < still + pulling; });
    p.start.assign(p.rows.begin(), p.rows.begin() + p.k * p.d);
    compare_as(KM_FLOAT32, engines, p);
}

TEST_CASE("skipping: copies of short rows", "[gpu][skipping]") {
    require_gpu(km_gpu_count() > 0);
    constexpr int64_t n = 1 << 18;
    for (int64_t d : {1, 2, 3, 4}) {
        CAPTURE(d);
        problem p = with_copies(n + d, started(noise(3000, d, d == 2 ? 1400 : 200)));
        p.padding = d % 2;
        p = for_iterations(d == 2 ? 1 : 3, p);
        CHECK(route_of(p) == "repeats");
        compare_as(d % 2 ? KM_FLOAT32 : KM_FLOAT64, {fused}, d > 2 ? weighted(p) : p);
    }

    problem p = started(narrowed(with_copies(n, noise(900, 3, 70)), KM_UINT8));
    std::copy_n(p.start.begin(), 9 * p.d, p.start.end() - 9 * p.d); // which leaves clusters empty
    p = for_iterations(8, p);
    CHECK(route_of(p) == "repeats");
    compare_as(KM_FLOAT32, {fused}, p);
    p.options.metric = KM_METRIC_COSINE;
    compare_as(KM_FLOAT32, {fused}, p);

    for (int64_t distinct : {n / 8, n / 8 + 1}) {
        p = for_iterations(2, with_copies(n, started(noise(distinct, 4, 60))));
        CHECK(route_of(p) == (distinct == n / 8 ? "repeats" : "resident"));
        compare_as(KM_FLOAT32, {fused}, p);
    }
}

TEST_CASE("skipping: the furthest rows are sorted, tied, or all in one block", "[gpu][skipping]") {
    require_gpu(km_gpu_count() > 0);
    const coordinate_fn layouts[] = {
        [](int64_t i, auto) { return static_cast<double>(i); },
        [](int64_t i, auto) { return static_cast<double>(i % 2); },
        [](int64_t i, auto) { return static_cast<double>(i % 2048 < 4 ? 1000000 + i : i % 7); }};
    for (const coordinate_fn &layout : layouts) {
        problem p = {600000, 1, 6, table(600000, 1, layout)};
        p.start.assign(p.k, -1);
        compare_as(KM_FLOAT32, {fused}, for_iterations(2, p));
    }
}
