// Small inputs that are known to break k-means programs, with their right results.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

using values = std::vector<double>;
using labels = std::vector<int32_t>;

problem line(const values &points, int64_t k, const values &start = {}) {
    problem p = {static_cast<int64_t>(points.size()), 1, k, points, start};
    p.options = km_default_options();
    return p;
}

values sorted(values v) {
    std::sort(v.begin(), v.end());
    return v;
}

double rounded(km_type type, double value) {
    return type == KM_FLOAT32 ? static_cast<float>(value) : value;
}

// Hands `check` the result of each engine, seq included, in each type. Where the default may be the
// optimum, Lloyd's loop has a turn too.
void on_each(const engine_list &engines, const problem &p,
             const std::function<void(const outcome &, km_type)> &check, call what = call::fit) {
    if (p.d == 1 && p.start.empty() && p.options.algorithm == KM_ALGORITHM_AUTO) {
        problem searched = p;
        searched.options.algorithm = KM_ALGORITHM_LLOYD;
        on_each(engines, searched, check, what);
    }
    for (const engine &on : with_seq(engines)) {
        for (km_type type : {KM_FLOAT32, KM_FLOAT64}) {
            const outcome found = run(p, type, what, on);
            INFO(on.name() << (type == KM_FLOAT32 ? " f32 " : " f64 ") << found.message);
            check(found, type);
        }
    }
}

// `centroids` are in rising order, and `tolerance` is a share of the inertia.
void expect_fit(const engine_list &engines, const problem &p, const values &centroids,
                double inertia, double tolerance = 0) {
    on_each(engines, p, [&](const outcome &found, km_type type) {
        values expected = centroids;
        for (double &value : expected)
            value = rounded(type, value);
        CHECK(found.status == KM_OK);
        CHECK(sorted(found.values) == expected);
        CHECK(std::fabs(found.report.inertia - inertia) <= tolerance * inertia);
    });
}

} // namespace

ENGINES_CASE("far from the origin", "[cases]") {
    expect_fit(engines, line({1e6, 1e6 + 1, 1e6 + 2, 1e6 + 10, 1e6 + 11, 1e6 + 12}, 2),
               {1000001, 1000011}, 4);
}

ENGINES_CASE("a sentinel among small values", "[cases]") {
    expect_fit(engines, line({0.001, 0.002, 0.003, 1e30}, 2), {0.002, 1e30}, 2e-6, 1e-6);
}

ENGINES_CASE("a float64 point that float32 puts on the wrong centroid", "[cases]") {
    const double u = 0x1p-23;
    problem p = line({-1, 1 + 0.4 * u}, 2, {1 - 0.2 * u, 1 + 0.6 * u});
    p.options.max_iter = 1;
    for (const engine &on : with_seq(engines)) {
        INFO(on.name());
        CHECK(run(p, KM_FLOAT64, call::predict, on).labels == labels{0, 1});
        p.options.empty = KM_EMPTY_KEEP;
        CHECK(run(p, KM_FLOAT64, call::fit, on).values == p.rows);
    }
}

ENGINES_CASE("too few distinct points", "[cases]") {
    const values three = {0.1, 5, 9};
    problem p = line(table(30, 1, [&](int64_t i, auto) { return three[i % 3]; }), 5);
    for (km_init init : {KM_INIT_KMEANSPP, KM_INIT_SCALABLE}) {
        p.options.init = init;
        on_each(engines, p, [](const outcome &found, km_type) {
            CHECK(found.report.iterations == 1);
            CHECK(found.report.converged);
            CHECK(found.report.inertia == 0);
            CHECK(found.report.clusters_used == 3);
            for (double value : found.values)
                CHECK((value >= 0.1 && value <= 9));
        });
    }
}

ENGINES_CASE("an empty cluster", "[cases]") {
    problem p = line({0, 1, 10, 11}, 3, {0, 10, 1000});
    expect_fit(engines, p, {0, 1, 10.5}, 0.5);
    p.options.empty = KM_EMPTY_KEEP;
    expect_fit(engines, p, {0.5, 10.5, 1000}, 1);
}

ENGINES_CASE("labels are never stale", "[cases]") {
    problem p = line({0, 1, 3, 4, 5, 11}, 2, {0, 1});
    p.options.max_iter = 1;
    expect_fit(engines, p, {0, 4.8}, 43.36, 1e-6);
    on_each(engines, p, [](const outcome &found, km_type) {
        CHECK(found.labels == labels{0, 0, 1, 1, 1, 1});
        CHECK(!found.report.converged);
    });
}

ENGINES_CASE("weights rescaled", "[cases]") {
    problem p = line({0, 4, 20, 24}, 2);
    p.weights = {3, 1, 5, 5};
    expect_fit(engines, p, {1, 22}, 52);
    p.weights = {6, 2, 10, 10};
    expect_fit(engines, p, {1, 22}, 104);
}

ENGINES_CASE("exact ties go to the lowest index", "[cases]") {
    problem p = {25, 2, 4};
    p.rows = table(p.n, 2, [](int64_t i, int64_t j) { return (j ? i % 5 : i / 5) - 2; });
    p.start = {1, 1, 1, -1, -1, 1, -1, -1};
    const labels expected = {3, 3, 2, 2, 2, 3, 3, 2, 2, 2, 1, 1, 0,
                             0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0};
    auto check_labels = [&](const outcome &found, km_type) { CHECK(found.labels == expected); };
    on_each(engines, p, check_labels, call::predict);
    p.options.max_iter = 1;
    on_each(engines, p, [](const outcome &found, km_type) {
        CHECK(found.values == values{1, 1, 1, -1.5, -1.5, 1, -1.5, -1.5});
    });
}

ENGINES_CASE("any number of threads, and repeats", "[cases]") {
    problem p = blobs(6000, 10, 6, 9, 2);
    p.options.max_iter = 3;
    const outcome expected = run(p, KM_FLOAT32, call::fit, seq);
    for (const engine &on : engines) {
        for (int repeat = 0; repeat < 10; repeat++) {
            p.options.threads = std::vector<int>{1, 2, 7}[repeat % 3];
            CAPTURE(p.options.threads);
            expect_same(run(p, KM_FLOAT32, call::fit, on), expected, p, KM_FLOAT32, call::fit,
                        on.name());
        }
    }
}

ENGINES_CASE("inputs are left unchanged", "[cases]") {
    for (const engine &on : with_seq(engines)) {
        for (km_metric metric : {KM_METRIC_EUCLIDEAN, KM_METRIC_COSINE}) {
            INFO(on.name());
            problem p = weighted(started(noise(200, 3, 4)));
            p.options.metric = metric;
            const problem before = p;
            arguments<double> made(p, call::fit);
            on.select(made.options);
            CHECK(made.invoke(shared_context()) == KM_OK);
            CHECK(values(made.rows.begin() + 1, made.rows.end()) == before.rows);
            CHECK(made.start == before.start);
            CHECK(p.weights == before.weights);
        }
    }
}

ENGINES_CASE("NaN or infinity is refused with its place", "[cases]") {
    for (double bad : {NAN, INFINITY, -INFINITY}) {
        problem p = started(noise(100, 4, 3));
        p.rows[57 * p.d + 2] = bad;
        const std::string message = std::isnan(bad) ? "NaN" : "infinity";
        auto check = [&](const outcome &found, km_type) {
            CHECK(found.status == KM_ERROR_VALUE);
            CHECK(found.message == "row 57, column 2 is " + message);
            CHECK(found.report.error_row == 57);
            CHECK(found.report.error_column == 2);
        };
        on_each(engines, p, check);
        p.options.metric = KM_METRIC_COSINE;
        on_each(engines, p, check, call::predict);
    }
}

ENGINES_CASE("k = n, k = 1 and d = 1", "[cases]") {
    expect_fit(engines, line({4, 8, 15, 16, 23}, 5), {4, 8, 15, 16, 23}, 0);
    expect_fit(engines, line({1, 2, 6}, 1), {3}, 14);
}

ENGINES_CASE("k over n, and then a good call", "[cases]") {
    for (const engine &on : with_seq(engines)) {
        INFO(on.name());
        const outcome refused = run(line({1, 2, 6}, 4), KM_FLOAT32, call::fit, on);
        CHECK(refused.status == KM_ERROR_TOO_FEW);
        CHECK(refused.message == "k is 4, but there are only 3 points");
        const outcome good = run(line({1, 2, 6}, 1), KM_FLOAT32, call::fit, on);
        CHECK(good.message == "");
        CHECK(good.values == values{3});
    }
}

// The C API takes rows. Its callers turn Fortran order into rows, and have their own tests of that.
ENGINES_CASE("strided and unaligned rows", "[cases]") {
    problem p = blobs(300, 8, 5, 6, 2);
    outcome dense = run(p, KM_FLOAT32, call::fit, seq);
    for (int64_t padding : {0, 1, 8, 13}) {
        p.padding = padding;
        for (const engine &on : with_seq(engines))
            expect_same(run(p, KM_FLOAT32, call::fit, on), dense, p, KM_FLOAT32, call::fit,
                        on.name());
    }
}
