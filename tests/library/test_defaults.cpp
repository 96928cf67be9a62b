// A fit with no options is a good fit, and can be interrupted.
#include "tests/library/engines.hpp"

#include <chrono>

using namespace test;

namespace {

problem with_defaults(problem p) {
    p.options = km_default_options();
    return p;
}

km_report report_of(const problem &p, const engine &on, km_type type = KM_FLOAT32) {
    const outcome found = run(p, type, call::fit, on);
    REQUIRE(found.message == "");
    return found.report;
}

} // namespace

ENGINES_CASE("every engine gives the same default fit", "[defaults]") {
    compare(engines, with_defaults(blobs(400, 3, 8, 11, 4)));
    problem p = with_defaults(weighted(noise(3000, 2, 3)));
    p.options.n_init = 3;
    compare_as(KM_FLOAT32, engines, p);
    p = with_defaults(started(noise(20000, 9, 4))); // the limit ends this run, before labels settle
    compare_as(KM_FLOAT32, engines, p);
    const int64_t iterations = report_of(p, engines[0]).iterations;
    p.options.tol = 0;
    CHECK(iterations < report_of(p, engines[0]).iterations);
}

ENGINES_CASE("far outliers do not end a run", "[defaults]") {
    const engine fused = {KM_ENGINE_FUSED, engines[0].device};
    for (int64_t outliers : {1, 40}) {
        for (km_init init : {KM_INIT_KMEANSPP, KM_INIT_RANDOM}) {
            CAPTURE(outliers, init);
            problem p = with_defaults(blobs(50000, 4, 6, 5, 2));
            for (int64_t i = 0; i < outliers; i++)
                p.rows[i * 1001 * p.d] = 1e9;
            p.options.init = init;
            p.options.refine = 0;
            const double inertia = report_of(p, fused).inertia;
            p.options.tol = 0;
            CHECK(inertia <= 1.005 * report_of(p, fused).inertia);
        }
    }
}

ENGINES_CASE("rows of little weight do not end a run", "[defaults]") {
    const engine fused = {KM_ENGINE_FUSED, engines[0].device};
    for (int64_t gap :
         {3, 101}) { // from one heavy row to the next; the probes miss the second kind
        problem p = with_defaults(noise(255 * 101, 2, 12));
        p.weights = table(p.n, 1, [&](int64_t i, auto) { return i % gap == 1 ? 1 : 1e-12; });
        for (int64_t i = 0; i < p.n * p.d; i++)
            p.rows[i] *= p.weights[i / p.d] == 1 ? 1 : 1000;
        p.options.refine = 0;
        const double inertia = report_of(p, fused).inertia;
        p.options.tol = 0;
        CHECK(inertia <= 1.005 * report_of(p, fused).inertia);
    }
}

ENGINES_CASE("a refill that a twin undoes does not end a run", "[defaults]") {
    problem p = with_defaults(
        {102, 1, 3, table(102, 1, [](int64_t i, auto) { return i < 2 ? 0 : 98 + i; })});
    p.start = {-90, 150, 1000};
    for (const engine &on : with_seq(engines)) {
        const km_report report = report_of(p, on);
        CHECK(report.clusters_used == 3);
        CHECK(report.inertia <= 20850);
    }
}

ENGINES_CASE("cosine goes on while small coordinates still move", "[defaults]") {
    problem p = noise(2000, 3, 16);
    for (int64_t i = 0; i < p.n; i++)
        p.rows[i * p.d] = 1e7;
    p = with_defaults(started(p));
    p.options.metric = KM_METRIC_COSINE;
    for (const engine &on : with_seq(engines)) {
        const double inertia = report_of(p, on).inertia;
        CHECK(inertia <= 1.005 * report_of(p, on, KM_FLOAT64).inertia);
    }
}

ENGINES_CASE("cosine on parallel rows stops at once", "[defaults]") {
    problem p = with_defaults({3, 2, 2, {1, 5, 3, 15, 5, 25}});
    p.options.metric = KM_METRIC_COSINE;
    for (double tol : {KM_TOL_AUTO, 1e-4, 0.0}) {
        p.options.tol = tol;
        for (const engine &on : with_seq(engines))
            for (km_type type : {KM_FLOAT32, KM_FLOAT64})
                CHECK(report_of(p, on, type).iterations <= 2);
    }
}

TEST_CASE("small problems are refined by default, unless the start is given", "[defaults]") {
    const engine fused = cpu_engines()[0];
    const problem small = with_defaults(noise(1500, 2, 30));
    problem plain = small, one_step = small, restarted = small;
    plain.options.refine = 0;
    one_step.options.max_iter = 1;
    restarted.options.n_init = 4;
    const km_report refined = report_of(small, fused);
    CHECK(refined.refined);
    CHECK(refined.inertia < report_of(plain, fused).inertia);
    CHECK(report_of(restarted, fused).inertia <= refined.inertia);
    for (const problem &p :
         {plain, one_step, started(small), with_defaults(blobs(9000, 300, 4, 4, 3))})
        CHECK(!report_of(p, fused).refined);
}

TEST_CASE("the report says how a fit ran", "[defaults]") {
    problem p = started(noise(300, 3, 4));
    km_report report = report_of(p, seq);
    CHECK(report.route == std::string("plain"));
    CHECK(report.engine_iterations == report.iterations);
    CHECK(report.streamed_rows == 0);
    p.options.metric = KM_METRIC_COSINE;
    CHECK(report_of(p, seq).engine_iterations > 0);
    p.options.memory_limit = 1000;
    CHECK(report_of(p, seq).engine_iterations == 0);
}

TEST_CASE("an interrupt is heard inside one long pass", "[defaults]") {
    problem p = noise(100000, 32, 20000);
    p.start.assign(p.rows.begin(), p.rows.begin() + p.k * p.d);
    for (const engine &on : with_seq(cpu_engines())) {
        for (call what : {call::fit, call::predict, call::nearest}) {
            INFO(on.name());
            arguments<float> made(p, what);
            on.select(made.options);
            auto began = std::chrono::steady_clock::now();
            made.options.progress_data = &began;
            made.options.interrupt = [](void *start) {
                return int{std::chrono::steady_clock::now() -
                               *static_cast<decltype(began) *>(start) >
                           std::chrono::milliseconds(100)};
            };
            CHECK(made.invoke(shared_context()) == KM_CANCELLED);
            CHECK(std::count(made.labels.begin(), made.labels.end(), -1) > p.n / 2);
        }
    }
}

ENGINES_CASE("an interrupt callback that lets the call go on changes nothing", "[defaults]") {
    problem p = started(noise(3000, 100, 400));
    p.options.max_iter = 1;
    p.options.threads = 1;
    const outcome expected = run(p, KM_FLOAT32, call::fit, {KM_ENGINE_FUSED, KM_DEVICE_CPU});
    p.options.interrupt = [](void *) { return 0; };
    for (const engine &on : with_seq(engines))
        expect_same(run(p, KM_FLOAT32, call::fit, on), expected, p, KM_FLOAT32, call::fit,
                    on.name());
}
