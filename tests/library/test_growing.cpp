// The trainer for large k: its bits on every engine, its error, and when it is chosen.
#include "tests/library/engines.hpp"

#include "pipeline/extras/grow/schedule.h"

using namespace test;

namespace {

problem grown(problem p, int64_t steps = 2) {
    p.options.algorithm = KM_ALGORITHM_GROW;
    p.options.max_iter = steps;
    return p;
}

problem by_default(problem p, km_algorithm algorithm = KM_ALGORITHM_AUTO) {
    p.options = km_default_options();
    p.options.algorithm = algorithm;
    return p;
}

outcome fit(const problem &p) {
    return run(p, KM_FLOAT32, call::fit, {KM_ENGINE_FUSED, KM_DEVICE_CPU});
}

void compare_grown(km_type type, const engine_list &engines, const problem &p) {
    CAPTURE(p.n, p.d, p.k);
    REQUIRE(run(p, type, call::fit, engines[0]).report.algorithm == KM_ALGORITHM_GROW);
    compare_as(type, engines, p);
}

problem mapped(problem p, const std::function<double(double)> &f) {
    std::transform(p.rows.begin(), p.rows.end(), p.rows.begin(), f);
    return p;
}

} // namespace

ENGINES_CASE("growing: rows of every length", "[growing]") {
    for (int64_t d : {2, 33, 64, 129})
        compare_grown(d % 2 ? KM_FLOAT32 : KM_FLOAT64, engines,
                      grown(noise(330, d, d < 9 ? 3 : 9)));
    compare_grown(KM_FLOAT32, engines, grown(noise(70, 1100, 3)));
    compare_grown(KM_FLOAT32, engines, grown(weighted(noise(30, 4096, 2))));
}

ENGINES_CASE("growing: more buds than a list holds, and buds that give way", "[growing]") {
    problem p = grown(blobs(900, 12, 170, 120, 2), 6);
    p.options.effort = 0.125;
    compare_grown(KM_FLOAT32, engines, p);
    p = grown(noise(400, 20, 170));
    p.options.effort = 4;
    compare_grown(KM_FLOAT32, engines, p);
}

ENGINES_CASE("growing: every kind of row", "[growing]") {
    const problem base = grown(blobs(300, 21, 7, 12, 1), 5);
    for (km_type type : narrow_types) {
        problem p = narrowed(base, type);
        p.padding = type % 2;
        compare_grown(KM_FLOAT32, engines, p);
    }
    problem p = weighted(standardized(base));
    p.options.metric = KM_METRIC_COSINE;
    p.options.n_init = 2;
    compare_grown(KM_FLOAT32, engines, p);
    compare_grown(KM_FLOAT64, engines, p);
    p = base;
    p.options.sample = 200;
    compare_grown(KM_FLOAT32, engines, p);
    for (double scale : {1e-30, 1e30})
        compare_grown(KM_FLOAT32, engines, grown(noise(100, 9, 4, scale, 1000 * scale)));
    compare_grown(KM_FLOAT64, engines, grown(noise(100, 9, 4, 1e98)));
}

ENGINES_CASE("growing: rows that its codes cannot resolve are left to Lloyd", "[growing]") {
    problem far = noise(2000, 9, 5), few = noise(200, 9, 20), same = noise(50, 9, 3, 0, 7);
    far.rows[9 * 1234] = 1e30;
    few.rows = table(few.n, few.d, [](int64_t i, int64_t j) { return i % 10 * j; });
    for (const problem &p : {far, few, same, blobs(300, 9, 8, 4, 1e3), noise(20, 9, 20)}) {
        problem lloyd = grown(p);
        lloyd.options.algorithm = KM_ALGORITHM_LLOYD;
        for (const engine &on : with_seq(engines))
            expect_same(run(grown(p), KM_FLOAT32, call::fit, on), fit(lloyd), p, KM_FLOAT32,
                        call::fit, on.name());
    }
}

TEST_CASE("growing is within 0.5% of Lloyd's error, and leaves no cluster empty", "[growing]") {
    const problem plain = noise(4000, 12, 128);
    problem repeated = plain, lopsided = blobs(4000, 12, 128, 128, 4);
    for (int64_t i = 0; i < plain.n * plain.d; i++) {
        repeated.rows[i] = plain.rows[i % (i < 2000 * plain.d ? 5 * plain.d : 700 * plain.d)];
        lopsided.rows[i] = i < 3000 * plain.d ? plain.rows[i] : lopsided.rows[i];
    }
    const problem all[] = {plain,
                           weighted(plain),
                           repeated,
                           lopsided,
                           blobs(4000, 12, 128, 128, 4),
                           blobs(4000, 12, 128, 200, 4),
                           blobs(4000, 12, 128, 20, 3),
                           mapped(plain, [](double x) { return std::exp(x); }),
                           mapped(plain, [](double x) { return std::exp(3 * x); }),
                           mapped(plain, [](double x) { return x > 1; })};
    for (const problem &p : all) {
        for (km_metric metric : {KM_METRIC_EUCLIDEAN, KM_METRIC_COSINE}) {
            if (metric == KM_METRIC_COSINE && &p != all)
                continue;
            CAPTURE(&p - all, metric);
            problem growing = by_default(p, KM_ALGORITHM_GROW), lloyd = by_default(p);
            growing.options.metric = lloyd.options.metric = metric;
            growing.options.refine = lloyd.options.refine = 0; // as in a large job
            const km_report found = fit(growing).report;
            CHECK(found.inertia <= 1.005 * fit(lloyd).report.inertia);
            CHECK(found.clusters_used == p.k);
        }
    }
}

TEST_CASE("growing returns exact labels, and more effort gives less error", "[growing]") {
    problem p = by_default(noise(3000, 24, 100), KM_ALGORITHM_GROW);
    double before = INFINITY;
    for (double effort : {0.125, 1.0, 4.0}) {
        p.options.effort = effort;
        const outcome found = fit(p);
        CHECK(found.report.inertia < before);
        before = found.report.inertia;

        problem given = p;
        given.start = found.values;
        const outcome exact = run(given, KM_FLOAT32, call::predict, seq);
        CHECK(exact.labels == found.labels);
        CHECK(exact.report.inertia == found.report.inertia);
    }
}

TEST_CASE("the shape and the options choose the algorithm", "[growing]") {
    const km_options defaults = km_default_options();
    CHECK(km_grows(&defaults, 1 << 17, 128, 256));
    CHECK(km_grows(&defaults, 1 << 16, 8, 1 << 13));
    CHECK(km_grows(&defaults, int64_t{1} << 32, 4096, 256));
    CHECK(!km_grows(&defaults, (1 << 17) - 1, 128, 256));
    CHECK(!km_grows(&defaults, 1 << 20, 128, 255));
    CHECK(!km_grows(&defaults, 1 << 20, 7, 1 << 13));
    CHECK(!km_grows(&defaults, 1 << 20, 4097, 256));
    CHECK(!km_grows(&defaults, 1 << 16, 128, (1 << 13) + 1));

    auto grows_with = [&](const std::function<void(km_options &)> &change) {
        km_options options = defaults;
        change(options);
        return km_grows(&options, 1 << 20, 128, 1024);
    };
    CHECK(grows_with([](km_options &o) { o.max_iter = 5, o.n_init = 2, o.refine = 0; }));
    CHECK(grows_with([](km_options &o) { o.engine = KM_ENGINE_SEQ, o.memory_limit = 1; }));
    CHECK(!grows_with([](km_options &o) { o.algorithm = KM_ALGORITHM_LLOYD; }));
    CHECK(!grows_with([](km_options &o) { o.init = KM_INIT_GIVEN; }));
    CHECK(!grows_with([](km_options &o) { o.tol = 1e-4; }));
    CHECK(!grows_with([](km_options &o) { o.max_iter = 0; }));
}

TEST_CASE("a fit may return its centroids alone", "[growing]") {
    for (km_algorithm algorithm : {KM_ALGORITHM_GROW, KM_ALGORITHM_LLOYD}) {
        problem p = by_default(noise(500, 9, 8), algorithm);
        const outcome whole = fit(p);
        p.options.centroids_only = 1;
        CHECK(fit(p).message == "centroids_only is set, so labels must be NULL");
        arguments<float> made(p, call::fit);
        made.labels_out = nullptr;
        const outcome found = made.run(shared_context());
        CHECK(found.values == whole.values);
        CHECK(std::isnan(found.report.inertia));
        CHECK(found.report.sizes == nullptr);
    }
    CHECK(fit(grown(started(noise(50, 9, 3)))).message ==
          "a start is given, but growing takes none");
}
