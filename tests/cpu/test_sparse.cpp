// The filters for sparse rows, on inputs built to break them.
#include "tests/cpu/compare.hpp"

using namespace cpu_test;

TEST_CASE("sparse rows that straddle two centroids", "[sparse]") {
    for (int64_t k : {2, 17, 140}) {
        problem p = started(thinned(noise(300, 12, k)));
        straddle(p);
        p.m = 2;
        compare(p, call::predict);
        compare(p, call::nearest);
    }
}

TEST_CASE("sparse rows past float32's range, and far from the origin", "[sparse]") {
    for (double scale : {1e-170, 1e-42, 1e-21, 1e18, 1e90})
        compare_as<double>(weighted(thinned(noise(200, 20, 6, scale))));
    problem far = thinned(noise(200, 20, 6));
    for (int64_t i = 0; i < far.n; i++)
        far.rows[i * far.d] += 1e7;
    compare(far);
}

TEST_CASE("sparse trials that tie, or differ in their last bits", "[sparse]") {
    problem p = {1100, 64, 12};
    p.rows = table(p.n, p.d, [](int64_t i, int64_t j) { return j == i % 64 || j == i / 7 % 64; });
    p.sparse = true;
    for (int64_t trials : {1, 5, 64}) {
        p.options.trials = trials;
        p.options.metric = trials == 5 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
        compare(p, call::seed);
    }
}
