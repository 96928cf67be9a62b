// The fused CPU engine's nearest, distances, tally and select.
#include "tests/cpu/compare.hpp"

#include "core/queries.h"

using namespace cpu_test;

TEST_CASE("growing gives the baseline's bits in every build", "[cpu]") {
    problem plain = blobs(500, 70, 40, 30, 1), heavy = weighted(noise(300, 9, 5));
    plain.rows[7] = 12; // past the grid
    for (problem p : {plain, heavy}) {
        p.options.algorithm = KM_ALGORITHM_GROW, p.options.max_iter = 2;
        CHECK(run<float>(p, call::fit, KM_ENGINE_FUSED, 1).report.algorithm == KM_ALGORITHM_GROW);
        compare_as<float>(p);
    }
}

TEST_CASE("the queries at every remainder of d, k and n") {
    for (int64_t d = 1; d <= 35; d += 2) {
        problem p = noise(50 + 3 * d, d + d / 18, 1 + d * 11 % 70);
        p.start = noise(p.k, p.d, 0).rows;
        p.m = 1 + d % p.k;
        for (call what : {call::predict, call::nearest, call::distances})
            compare(p, what);
    }
}

TEST_CASE("the queries on seven threads, and on the longest rows") {
    for (problem p : {noise(3001, 12, 200), noise(7, 32768, 3), noise(7, 32769, 3)}) {
        p = started(p), p.m = 2;
        compare_as<float>(p, call::nearest);
        compare_as<float>(p, call::distances);
    }
}

TEST_CASE("the nearest few in a scope, whose segments end inside tiles") {
    const problem p = started(noise(500, GENERATE(2, 20), 90));
    std::vector<int32_t> lists(200);
    for (size_t at = 0; at < lists.size(); at++)
        lists[at] = static_cast<int32_t>(at * 7 % 90);
    const int64_t row_starts[] = {0, 3, 3, 100, 141, 150, 500};
    const int64_t list_starts[] = {0, 40, 50, 50, 52, 110, 200}, m = 3;
    const km_scope scope = {6, row_starts, list_starts, lists.data()};
    bench on(KM_FLOAT64, p.rows.data(), p.n, p.d, p.k);
    on.model.centroids = const_cast<double *>(p.start.data());
    compare_stage([&](const km_stages &stages) {
        std::vector<int32_t> labels(p.n * m);
        std::vector<double> found(p.n * m);
        stages.nearest(&on.model, &on.chunk, &scope, m, labels.data(), found.data());
        found.insert(found.end(), labels.begin(), labels.end());
        return found;
    });
}

TEST_CASE("distances that are halfway between two floats, or nearly") {
    // The first coordinates differ by an odd number over 2^24, and the others add a few last bits.
    generator random(10);
    const double shift = GENERATE(0.0, 0x1p26, 0x1p28), rest = GENERATE(0.0, 0.03, 0.5);
    problem p = {124, 12, 19};
    p.rows = table(p.n, p.d, [&](int64_t i, int64_t j) {
        const double far = j ? (j == 1 ? shift : rest * random.normal())
                             : 0x1p24 + 2.0 * static_cast<double>(random.below(1 << 22));
        return i % 31 ? far : random.normal(); // the sampled rows keep the origin near 0
    });
    p.start = table(p.k, p.d, [&](int64_t c, int64_t j) {
        return j ? (j == 1 ? shift : rest * random.normal()) : -2.0 * static_cast<double>(c) - 1;
    });
    compare_as<float>(p, call::distances);
}

TEST_CASE("distances that cancel, underflow or overflow") {
    for (double spread : {1e1, 1e3, 1e7})
        compare(started(blobs(200, 20, 11, 3, spread)), call::distances);
    for (int exponent : {-146, -126, 125})
        compare(started(noise(60, 40, 5, std::ldexp(1, exponent))), call::distances);
    compare_as<double>(started(noise(60, 40, 5, 0x1p-540)), call::distances);
}

TEST_CASE("tally and select on several threads, among ties and weights of 0") {
    generator random(11);
    const problem p = weighted(noise(40000, 1, 7));
    std::vector<double> nearest = table(p.n, 1, [&](auto, auto) { return random.below(900); });
    std::vector<int32_t> labels(p.n);
    std::generate(labels.begin(), labels.end(), [&] { return random.below(p.k); });
    bench on(KM_FLOAT64, p.rows.data(), p.n, p.d, p.k);
    on.chunk.rows.weights = p.weights.data(), on.chunk.first = 5;
    on.chunk.labels = labels.data(), on.chunk.nearest = nearest.data();
    compare_stage([&](const km_stages &stages) {
        std::vector<km_exact> sums(p.k);
        stages.tally(&on.model, &on.chunk, nearest.data(), 1, sums.data());
        stages.tally(&on.model, &on.chunk, nullptr, 0, sums.data());
        return digits_of(sums);
    });
    for (km_order order : {KM_FURTHEST_FIRST, KM_BY_WEIGHTED_DRAW, KM_BY_WINNING_DRAW}) {
        for (int64_t most : {1, 300, 50000}) {
            compare_stage([&](const km_stages &stages) {
                const km_ranking ranking = {order, 12, 1e5};
                std::vector<km_ranked> best(most);
                std::vector<int64_t> rows(
                    stages.select(&on.model, &on.chunk, &ranking, most, best.data()));
                for (size_t at = 0; at < rows.size(); at++)
                    rows[at] = best[at].row;
                return rows;
            });
        }
    }
}
