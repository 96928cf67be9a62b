// Fits with a cap on the clusters' sizes, or with the softer `balance`.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

constexpr engine fused = {KM_ENGINE_FUSED, KM_DEVICE_CPU};

// A cap of that many times the mean size, rounded up.
problem capped(problem p, double times) {
    const double mean = static_cast<double>(p.n) / static_cast<double>(p.k);
    p.options.max_size = static_cast<int64_t>(std::ceil(times * mean));
    return p;
}

// Unit-variance blobs on a line, each with half as many rows as the one before.
problem unequal_blobs(int64_t n, int64_t d, int64_t k, double gap) {
    problem p = noise(n, d, k);
    for (int64_t i = 0; i < n; i++)
        p.rows[i * d] += gap * __builtin_ctzll(static_cast<uint64_t>(i + 1) | 16);
    return p;
}

double cost(const problem &p, const outcome &found, int64_t i, int64_t c) {
    double sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += std::pow(p.rows[i * p.d + j] - found.values[c * p.d + j], 2);
    return p.weights.empty() ? sum : p.weights[i] * sum;
}

// Checks the cap, and that the sizes and the inertia are those of the labels.
outcome checked_fit(const problem &p) {
    outcome found = run(p, KM_FLOAT64, call::fit, fused);
    REQUIRE(found.status == KM_OK);
    std::vector<int64_t> sizes(p.k);
    double inertia = 0;
    for (int64_t i = 0; i < p.n; i++) {
        sizes.at(found.labels[i])++;
        inertia += cost(p, found, i, found.labels[i]);
    }
    CHECK(sizes == found.counts);
    CHECK(std::abs(inertia - found.report.inertia) <= 1e-11 * inertia);
    if (p.options.max_size)
        CHECK(*std::max_element(sizes.begin(), sizes.end()) <= p.options.max_size);
    return found;
}

// The most that a cycle of clusters gains when each passes a row to the next (Floyd and Warshall).
double best_cycle_gain(const problem &p, const outcome &found) {
    std::vector<double> loss(p.k * p.k, INFINITY);
    for (int64_t i = 0; i < p.n; i++) {
        const int64_t own = found.labels[i];
        for (int64_t c = 0; c < p.k; c++)
            loss[own * p.k + c] =
                std::min(loss[own * p.k + c], cost(p, found, i, c) - cost(p, found, i, own));
    }
    double gain = 0;
    for (int64_t via = 0; via < p.k; via++) {
        for (int64_t at = 0; at < p.k * p.k; at++)
            loss[at] = std::min(loss[at], loss[at / p.k * p.k + via] + loss[via * p.k + at % p.k]);
        gain = std::max(gain, -loss[via * p.k + via]);
    }
    return gain;
}

double spread_of_sizes(const outcome &found) {
    const auto [least, most] = std::minmax_element(found.counts.begin(), found.counts.end());
    return static_cast<double>(*most - *least);
}

std::vector<problem> hard_problems() {
    auto of = [](int64_t k, const coordinate_fn &coordinate) {
        return problem{130, 2, k, table(130, 2, coordinate)};
    };
    problem outliers = noise(130, 2, 12), weightless = weighted(unequal_blobs(130, 2, 9, 6));
    for (int64_t i = 0; i < 11; i++)
        outliers.rows[2 * i] = 1e6 * static_cast<double>(i + 1);
    std::fill(weightless.weights.begin() + 20, weightless.weights.end(), 0);
    return {of(20, [](auto, auto) { return 3; }),
            of(20, [](int64_t i, auto) { return i < 100 ? 0 : i % 7; }),
            outliers,
            weightless,
            noise(130, 2, 1),
            noise(24, 2, 24),
            noise(130, 2, 10, 1e37),
            noise(130, 2, 10, 1e-42)};
}

} // namespace

ENGINES_CASE("the tightest cap is kept on hard inputs", "[balance]") {
    int number = 0;
    for (problem p : hard_problems()) {
        CAPTURE(number++);
        p.options.max_iter = 2;
        checked_fit(capped(p, 1));
        compare_as(KM_FLOAT32, engines, capped(p, 1));
    }
}

ENGINES_CASE("balance has the same bits for every kind of row", "[balance]") {
    problem p = capped(unequal_blobs(200, 5, 9, 3), 1.1);
    p.options.max_iter = 2;
    compare(engines, weighted(p));
    for (km_type type : narrow_types) {
        p.options.metric = type % 2 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
        p.options.balance = type < KM_INT8 ? 0.7 : 0;
        compare_as(KM_FLOAT32, engines, narrowed(p, type));
    }
}

ENGINES_CASE("so have the retries of a small problem", "[balance]") {
    problem p = capped(unequal_blobs(24, 2, 3, 5), 1);
    p.options.refine = 1, p.options.max_iter = 1;
    compare_as(KM_FLOAT64, {engines.back()}, p);
}

ENGINES_CASE("so has a problem whose rows meet only their nearest centroids", "[balance]") {
    problem p = capped(started(noise(16500, 120, 128)), 4);
    p.options.max_iter = 0;
    const outcome expected = run(p, KM_FLOAT32, call::fit, seq);
    CHECK(*std::max_element(expected.counts.begin(), expected.counts.end()) == p.options.max_size);
    p.options.threads = 3;
    for (const engine &on : engines) {
        p.options.memory_limit = on.device == KM_DEVICE_CPU ? 1 << 19 : 0;
        expect_same(run(p, KM_FLOAT32, call::fit, on), expected, p, KM_FLOAT32, call::fit,
                    on.name());
    }
}

TEST_CASE("a cap is kept at the ends of float64's range", "[balance]") {
    for (double scale : {1e99, 1e-155, 1e-200}) {
        problem p = capped(noise(100, 2, 10, scale), 1);
        p.weights.assign(p.n, scale > 1 ? 1e50 : 1);
        p.options.balance = 1;
        CHECK(run(p, KM_FLOAT64, call::fit, fused).counts == std::vector<int64_t>(10, 10));
    }
}

TEST_CASE("no other labels of equal sizes are better for a small problem", "[balance]") {
    for (const problem &p : {unequal_blobs(350, 2, 7, 8), weighted(unequal_blobs(300, 6, 6, 2))}) {
        const outcome found = checked_fit(capped(p, 1));
        CHECK(best_cycle_gain(p, found) <= 1e-6 * found.report.inertia);
    }
}

TEST_CASE("a cap moves centroids to where the rows are", "[balance]") {
    // Three groups of 60, 20 and 20 rows, of which the small ones are wide. Five full clusters
    // cost little only if none of them spans two groups.
    const auto place = [](int64_t i, auto) {
        const int64_t in_wide_group = 1000 * (i / 20) + i % 20;
        return i < 60 ? static_cast<double>(i) / 100 : static_cast<double>(in_wide_group);
    };
    problem p = {100, 1, 5, table(100, 1, place)};
    p.options.refine = KM_REFINE_AUTO;
    const double of_twenty_steps = 20 * (20 * 20 - 1) / 12.0;
    CHECK(checked_fit(capped(p, 1)).report.inertia <= 2.001 * of_twenty_steps);
}

TEST_CASE("a cap that the plain fit keeps changes nothing", "[balance]") {
    problem p = weighted(unequal_blobs(300, 3, 8, 4));
    const outcome plain = checked_fit(p);
    for (int64_t cap : {*std::max_element(plain.counts.begin(), plain.counts.end()), INT64_MAX}) {
        p.options.max_size = cap;
        CHECK(difference(checked_fit(p), plain) == "");
    }
}

TEST_CASE("with no iterations, a cap leaves the centroids where they are", "[balance]") {
    problem p = capped(started(unequal_blobs(300, 3, 8, 4)), 1);
    p.options.max_iter = 0;
    CHECK(checked_fit(p).values == p.start);
}

TEST_CASE("a cap holds for all the rows after training on a sample", "[balance]") {
    problem p = capped(unequal_blobs(300, 3, 8, 4), 1);
    p.options.sample = 50;
    checked_fit(p);
}

TEST_CASE("more balance gives more even sizes, at little cost", "[balance]") {
    problem p = unequal_blobs(1500, 16, 12, 1.5);
    p.options.max_iter = 30;
    const outcome plain = checked_fit(p);
    double spread = spread_of_sizes(plain);
    for (double balance : {0.3, 1.0}) {
        p.options.balance = balance;
        const outcome found = checked_fit(p);
        CHECK(spread_of_sizes(found) < spread);
        CHECK(found.report.inertia < 1.01 * plain.report.inertia);
        spread = spread_of_sizes(found);
    }
    CHECK(spread < spread_of_sizes(plain) / 2);
}

TEST_CASE("a cap that cannot be kept is refused", "[balance]") {
    problem p = noise(100, 2, 7);
    p.options.max_size = 14;
    const outcome found = run(p, KM_FLOAT32, call::fit, fused);
    CHECK(found.status == KM_ERROR_ARGUMENT);
    CHECK(found.message ==
          "max_size is 14, and must be at least 15 for 7 clusters to hold 100 points");
}
