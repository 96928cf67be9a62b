// A fit in one dimension returns the optimum.
#include "tests/library/engines.hpp"

#include <map>

using namespace test;

namespace {

problem by_default(problem p) {
    p.options = km_default_options();
    return p;
}

using value_list = std::vector<std::pair<double, long double>>; // each with its weight

// Of the values from `first` up to `end`, about their mean as T holds it.
template <typename T>
long double error_of(const value_list &values, size_t first, size_t end) {
    long double weight = 0, moment = 0, error = 0;
    auto lighter = [](const auto &a, const auto &b) { return a.second < b.second; };
    const long double origin =
        std::max_element(values.begin() + first, values.begin() + end, lighter)->first;
    for (size_t i = first; i < end; i++) {
        weight += values[i].second;
        moment += values[i].second * (values[i].first - origin);
    }
    const long double centre = static_cast<T>(origin + moment / weight);
    for (size_t i = first; i < end; i++)
        error += values[i].second * (values[i].first - centre) * (values[i].first - centre);
    return error;
}

// Tries every cut of every prefix.
template <typename T>
double least_inertia(const problem &p) {
    std::map<double, long double> merged;
    for (int64_t i = 0; i < p.n; i++)
        if (p.weights.empty() || p.weights[i] > 0)
            merged[static_cast<T>(p.rows[i])] += p.weights.empty() ? 1 : p.weights[i];
    const value_list values(merged.begin(), merged.end());
    std::vector<std::vector<long double>> least(values.size() + 1,
                                                std::vector<long double>(p.k + 1, INFINITY));
    least[0].assign(p.k + 1, 0);
    for (size_t end = 1; end <= values.size(); end++) {
        for (size_t cut = 0; cut < end; cut++) {
            const long double last = error_of<T>(values, cut, end);
            for (int64_t c = 1; c <= p.k; c++)
                if (cut == 0 || c > 1)
                    least[end][c] = std::min(least[end][c], least[cut][c - 1] + last);
        }
    }
    return static_cast<double>(least.back().back());
}

template <typename T>
void check_optimum(const problem &p) {
    const outcome found = run(p, type_of<T>, call::fit, seq);
    REQUIRE(found.status == KM_OK);
    CHECK(found.report.algorithm == KM_ALGORITHM_OPTIMAL);
    CHECK(std::is_sorted(found.values.begin(), found.values.end()));
    const double least = least_inertia<T>(p);
    CHECK(std::abs(found.report.inertia - least) <= 1e-11 * least);
}

} // namespace

TEST_CASE("one dimension against an exhaustive search", "[optimum]") {
    generator random(1);
    const coordinate_fn kinds[] = {
        [&](auto, auto) { return random.normal(); },
        [&](auto, auto) { return std::round(2 * random.normal()); },
        [&](auto, auto) { return 1e7 + 4 * random.normal(); }, // a few steps of float32
        [&](auto, auto) { return std::exp(12 * random.normal()); },
        [&](int64_t i, auto) { return i < 2 ? (i ? 1e30 : -1e25) : 1e-3 * random.normal(); },
        [&](int64_t i, auto) { return 1e9 * static_cast<double>(i % 3) + random.normal(); }};
    for (int round = 0; round < 180; round++) {
        CAPTURE(round);
        const int64_t k = 1 + random.below(9), n = 2 * k + random.below(round % 5 ? 20 : 110);
        problem p = by_default({n, 1, k, table(n, 1, kinds[round % 6])});
        p = round / 6 % 3 ? weighted(p) : p;
        check_optimum<double>(p);
        for (double &weight : p.weights)
            weight *= round / 6 % 3 == 2 ? std::exp2(random.below(3) * 60 - 60) : 1;
        check_optimum<float>(p);
    }
}

ENGINES_CASE("the optimum on every engine", "[optimum][batch]") {
    problem p = by_default(noise(700, 1, 9));
    compare(engines, p);
    compare_as(KM_FLOAT32, engines, standardized(narrowed(weighted(p), KM_FLOAT16)));
    compare_as(KM_FLOAT32, engines, by_default(noise(9000, 1, 4))); // in pieces, for two threads
    p.options.sample = 100;
    p.options.memory_limit = engines[0].device == KM_DEVICE_CPU ? 1000 : 1 << 20;
    compare(engines, p);
}

TEST_CASE("which fits return the optimum", "[optimum]") {
    const problem line = by_default(noise(30, 1, 3));
    auto fit = [](problem p, km_algorithm algorithm) {
        p.options.algorithm = algorithm;
        return run(p, KM_FLOAT64, call::fit, seq);
    };
    problem tolerant = line;
    tolerant.options.tol = 1e-4;
    CHECK(fit(line, KM_ALGORITHM_LLOYD).report.algorithm == KM_ALGORITHM_LLOYD);
    CHECK(fit(started(line), KM_ALGORITHM_AUTO).report.algorithm == KM_ALGORITHM_LLOYD);
    CHECK(fit(tolerant, KM_ALGORITHM_AUTO).report.algorithm == KM_ALGORITHM_LLOYD);
    CHECK(difference(fit(tolerant, KM_ALGORITHM_OPTIMAL), fit(line, KM_ALGORITHM_AUTO)) == "");
    CHECK(fit(started(line), KM_ALGORITHM_OPTIMAL).status == KM_ERROR_ARGUMENT);
    CHECK(fit(noise(30, 2, 3), KM_ALGORITHM_OPTIMAL).message ==
          "the optimal algorithm is only for points with one coordinate");

    const outcome few = fit(by_default({5, 1, 4, {3, -0.0, 3, 0, 3}}), KM_ALGORITHM_AUTO);
    CHECK(difference("centroids", few.values, {0, 3, 3, 3}) == "");
    CHECK(few.counts == std::vector<int64_t>{2, 3, 0, 0});
}
