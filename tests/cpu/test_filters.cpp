// Inputs built to break each filter and bound of the fused CPU engine. d = 2 takes the direct
// filter, and the longer rows the product filter first.
#include "tests/cpu/compare.hpp"

using namespace cpu_test;

namespace {

// The nearest centroid, and the nearest few, which rest on the same scores.
void compare_labels(problem p) {
    compare(p, call::predict);
    for (p.m = 1; p.m < std::min<int64_t>(p.k, 3); p.m++)
        compare(p, call::nearest);
}

} // namespace

TEST_CASE("rows that straddle the planes between centroids") {
    double offset = GENERATE(0.0, 1000.0), centroid_scale = GENERATE(1e-4, 1.0, 1e4);
    CAPTURE(offset, centroid_scale);
    for (int64_t d : {2, 5, 6, 64}) {
        problem p = noise(3000, d, 3, 1, offset);
        p.start = noise(p.k, d, 0, centroid_scale, offset).rows;
        straddle(p);
        compare_labels(p);
    }
}

TEST_CASE("exact ties on a grid, with repeated rows and centroids") {
    generator random(2);
    problem p = {3000, GENERATE(1, 2, 3, 6, 20), 40};
    p.rows = table(p.n, p.d, [&](auto, auto) { return random.below(p.d < 4 ? 9 : 2); });
    compare(p);
    p.start = table(p.k, p.d, [&](auto, auto) { return random.below(4) * 0.5; });
    compare_labels(p);
    compare(p);
}

TEST_CASE("trials that tie, or nearly") {
    double nudge = GENERATE(0.0, 1e-7, 1e-14);
    generator random(3);
    problem p = {1024, 8, 30};
    p.rows =
        table(p.n, p.d, [&](auto i, auto j) { return (i >> j & 1) + nudge * random.normal(); });
    p.options.trials = 16;
    p.options.max_iter = 0;
    compare(p);
}

TEST_CASE("tight clusters far apart, which the product filter hands to the direct one") {
    problem p = blobs(4000, GENERATE(2, 16), 24, 4, GENERATE(1e2, 1e4, 1e7));
    compare(p);
    p.options.refine = 1;
    p.n = 500;
    compare(p);
}

TEST_CASE("scales at which float32 underflows or overflows") {
    int64_t d = GENERATE(2, 11);
    for (int exponent : {-146, -126, -75, -64, -45, -38, 47, 49, 62, 64, 125})
        compare(noise(300, d, 5, std::ldexp(1, exponent)));
    for (int exponent : {-1070, -540, -530, -160, 128, 329})
        compare_as<double>(noise(300, d, 5, std::ldexp(1, exponent)));
}

TEST_CASE("rows of very different lengths") {
    int range = GENERATE(10, 60, 120);
    problem p = noise(1500, GENERATE(2, 9), 12);
    for (int64_t i = 0; i < p.n * p.d; i++)
        p.rows[i] = std::ldexp(p.rows[i], static_cast<int>(i / p.d * 37 % (2 * range)) - range);
    compare(p);
    p.start = noise(p.k, p.d, 0).rows;
    compare_labels(p);
}

TEST_CASE("heavy tails, with rows and trials on both sides of the longest that has a bound") {
    generator random(9);
    problem p = {700, 5, 30};
    const bool is_heavy = GENERATE(true, false);
    p.rows = table(p.n, p.d, [&](int64_t i, int64_t j) {
        const double along = j == 0 && i % 31 ? std::exp2(46 + 0.007 * static_cast<double>(i)) : 0;
        return is_heavy ? std::exp(14 * random.normal()) : along;
    });
    compare(p, call::seed);
}

TEST_CASE("a sentinel among small values, in the origin's sample or not") {
    problem p = noise(1000, GENERATE(2, 10), 6, 1e-3);
    p.rows[GENERATE(0, 1) * p.d] = GENERATE(1e9, 1e30, -3e38);
    compare(p);
}

TEST_CASE("rows so far out that the exact distances tie where the true ones do not") {
    problem p = noise(1000, GENERATE(2, 8), 4, 1e-6);
    p.start = noise(p.k, p.d, 0, 1e-6).rows;
    for (int64_t i = 0; i < p.n * p.d; i++)
        if (i / p.d % 31) // the sampled rows keep the origin among the centroids
            p.rows[i] = std::ldexp(p.rows[i], 40 + static_cast<int>(i / p.d % 20));
    compare_labels(p);
}

TEST_CASE("rows that fill an int16 coordinate or an int32 product") {
    generator random(4);
    problem p = {600, GENERATE(5, 64, 1000), 4};
    bool one_axis = GENERATE(false, true);
    p.rows = table(p.n, p.d, [&](int64_t i, int64_t j) {
        return (j && one_axis ? 0 : 1 - i % 2 * 2) + 1e-3 * random.normal();
    });
    compare(p);
}

TEST_CASE("rounding errors that all point the same way") {
    // The first coordinate sets the unit of a packed row to 1. All others round down by almost
    // half a unit, so the whole error lies along the line between the centroids.
    generator random(5);
    problem p = {62 * 16, 65, 2};
    p.rows = table(p.n, p.d, [&](int64_t i, int64_t j) {
        double whole = j == 1 ? -static_cast<double>(random.below(64)) : 0;
        return i % 31 == 0 ? 0 : j == 0 ? 32700 : whole + 0.49;
    });
    p.start = table(p.k, p.d, [](int64_t c, int64_t j) { return j ? c * 200.0 - 100 : 0; });
    compare_labels(p);
}

TEST_CASE("centroids that creep along a line, where the triangle inequality is tight") {
    problem p = {2000, GENERATE(1, 6), GENERATE(2, 9)};
    p.rows = table(p.n, p.d, [](int64_t i, auto) { return 0.1 * static_cast<double>(i); });
    p.start = table(p.k, p.d, [](int64_t c, auto) { return 0.1 * static_cast<double>(c); });
    p.options.max_iter = 200;
    compare(p);
}

TEST_CASE("a float64 point that float32 puts on the wrong centroid") {
    const double u = 0x1p-23;
    problem p = {2, 1, 2, {-1, 1 + 0.4 * u}, {1 - 0.2 * u, 1 + 0.6 * u}};
    compare_as<double>(p, call::predict);
    CHECK(run<double>(p, call::predict, KM_ENGINE_FUSED, 1).labels[1] == 1);
}

TEST_CASE("far centroids whose lengths differ by less than float32 can tell") {
    generator random(7);
    problem p = noise(2000, 8, 8, 1e-4);
    for (int trial = 0; trial < 20; trial++) {
        double length = 1000 * (2 + std::tanh(random.normal()));
        p.start = table(p.k, p.d, [&](int64_t c, int64_t j) {
            return c == j ? length * (1 + 3e-8 * random.normal()) : 0;
        });
        compare_as<double>(p, call::predict);
    }
}

TEST_CASE("far rows whose distances a trial barely changes") {
    problem p = noise(620, 200, 12, 1e-6);
    for (int64_t i = 0; i < p.n * p.d; i++)
        p.rows[i] *= i / p.d % 31 && i / p.d >= p.k ? 1e6 : 1;
    bench on(KM_FLOAT64, p.rows.data(), p.n, p.d, p.k);

    // A fit would draw the far rows first, so this calls the stage with the near ones as trials.
    compare_stage([&](const km_stages &stages) {
        std::vector<double> nearest(p.n, DBL_MAX);
        std::vector<km_exact> totals(p.k + 1);
        on.chunk.nearest = nearest.data();
        stages.lower(&on.model, &on.chunk, p.rows.data(), &totals[p.k]);
        stages.potentials(&on.model, &on.chunk, p.rows.data(), p.k, totals.data());
        return digits_of(totals);
    });
}
