// Every stage of the fused CPU engine on ordinary data, at the shapes where its loops end.
#include "tests/cpu/compare.hpp"

#include <cstdio>

using namespace cpu_test;

TEST_CASE("the portable build is always there, and comes last") {
    int builds = 0;
    std::string names;
    for (; km_cpu_build_name(builds); builds++)
        names += std::string(" ") + km_cpu_build_name(builds);
    std::printf("builds under test:%s\n", names.c_str());
    REQUIRE(builds > 0);
    CHECK(std::string(km_cpu_build_name(builds - 1)) == (HAS_NEON ? "neon" : "portable"));
}

TEST_CASE("every remainder of d, k and n") {
    for (int64_t d = 1; d <= 35; d++)
        compare(noise(290 + d, d, 1 + d * 7 % 19));
}

TEST_CASE("fewer rows than a tile, and as many clusters as rows") {
    for (int64_t n : {1, 2, 5, 17, 33})
        compare(noise(n, 9, n));
}

TEST_CASE("enough work for seven threads") {
    compare(noise(30011, 2, 12));
    compare(noise(9001, 7, 21));
    compare(noise(3001, 130, 3));
    compare(noise(20011, 5, 1));
    compare(noise(700, 40, 300));
}

TEST_CASE("the longest rows that are filtered, and longer ones") {
    for (int64_t d : {32768, 32769}) {
        problem p = noise(12, d, 3);
        p.options.max_iter = 1;
        compare_as<float>(p);
    }
}

TEST_CASE("long runs, in which margins skip most rows") {
    for (int64_t d : {1, 2, 3, 12}) {
        problem p = blobs(4000, d, 25, 10, 4);
        p.options.max_iter = 60;
        compare(p);
    }
}

TEST_CASE("weights: ordinary, zero, and over the whole range") {
    double spread = GENERATE(0.3, 20.0, 250.0);
    generator random(1);
    problem p = noise(3000, GENERATE(2, 19), 9);
    p.weights = table(p.n, 1, [&](int64_t i, auto) {
        return i % 5 ? std::fmin(std::exp(spread * random.normal()), KM_MAX_WEIGHT) : 0;
    });
    compare(p);
}

TEST_CASE("strided rows in many chunks") {
    problem p = noise(2500, GENERATE(3, 21), 11);
    p.padding = 3;
    p.options.memory_limit = GENERATE(0, 7, 1100) * p.d * 4;
    if (p.d == 3)
        p.weights = table(p.n, 1, [](int64_t i, auto) { return 0.1 * (i % 7); });
    compare(p);
}

TEST_CASE("seeding with any number of trials, whole or one round at a time") {
    problem p = blobs(2500, 24, 12, 5, 3);
    p.options.max_iter = 0;
    p.options.trials = GENERATE(1, 7, KM_MAX_TRIALS);
    compare_as<float>(p);
    p.options.progress = [](const km_progress *, void *) { return 0; };
    p.n = 40000, p.k = 7, p.rows = noise(p.n, p.d, 0).rows;
    if (p.options.trials == KM_MAX_TRIALS)
        compare_as<float>(p);
}

TEST_CASE("options that reach the other stages") {
    problem p = blobs(1500, GENERATE(2, 13), 7, 9, 3);
    SECTION("cosine") {
        p.options.metric = KM_METRIC_COSINE;
    }
    SECTION("breathing") {
        p.options.refine = 1;
    }
    SECTION("restarts and the variance rule") {
        p.options.n_init = 3;
        p.options.tol = 1e-2;
        p.weights = table(p.n, 1, [](int64_t i, auto) { return 0.3 * (i % 4); });
    }
    SECTION("k-means|| and the distance rule") {
        p.options.init = KM_INIT_SCALABLE;
        p.options.stop = KM_STOP_DISTANCE;
        p.options.tol = 0.1;
    }
    SECTION("refilled clusters") {
        p.start = noise(p.k, p.d, 0, 100).rows;
    }
    compare(p);
}

TEMPLATE_TEST_CASE("the scan finds one bad value in any place", "", float, double) {
    const int64_t n = 37, d = 5;
    km_context *context = km_context_create();
    km_options options = problem::default_options();
    std::vector<TestType> centroid(d);
    for (int build = 0; km_cpu_build_name(build); build++) {
        km_cpu_use_build(build);
        for (int64_t at = 0; at < n * d; at++) {
            std::vector<TestType> rows(n * d, 1);
            rows[at] = at % 2 ? NAN : -INFINITY;
            km_type type = sizeof(TestType) == 4 ? KM_FLOAT32 : KM_FLOAT64;
            km_points points = km_points_of(type, rows.data(), n, d);
            CHECK(km_fit(context, &points, 1, &options, centroid.data(), nullptr) ==
                  KM_ERROR_VALUE);
            CHECK(km_last_report(context)->error_row == at / d);
        }
    }
    km_cpu_use_build(0);
    km_context_destroy(context);
}

TEST_CASE("working memory is within the stated bound, with no fixed allowance") {
    problem p = noise(8000, GENERATE(2, 5, 200), 20);
    const km_type type = GENERATE(KM_FLOAT32, KM_FLOAT16, KM_UINT8);
    p = type == KM_FLOAT32 ? p : narrowed(p, type);
    p.options.metric = p.d == 5 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
    const outcome found = run<float>(p, call::fit, KM_ENGINE_FUSED, 2);
    CHECK(found.status == KM_OK);
    CHECK(found.report.device_bytes <= (p.narrow ? 1.1 : 0.6) * km_type_bytes(type) * p.n * p.d +
                                           128 * p.n + 2 * 64 * p.k * p.d);
}

TEST_CASE("each route is named, and takes no more memory than the engine says") {
    const struct {
        problem p;
        const char *route;
        int64_t max_iter;
    } cases[] = {{noise(3000, 9, 1), "exact", 2},    {noise(3000, 3, 9), "direct", 2},
                 {noise(3000, 40, 9), "product", 2}, {blobs(3000, 16, 24, 4, 1e6), "direct", 0},
                 {noise(9000, 2, 400), "tree", 1},   {noise(200, 1, 100), "boxes", 1}};
    for (const auto &c : cases) {
        problem p = started(c.p);
        p.options.max_iter = c.max_iter;
        CHECK(run<float>(p, call::fit, KM_ENGINE_FUSED, 2).report.route == std::string(c.route));

        bench on(KM_FLOAT64, p.rows.data(), p.n, p.d, p.k);
        km_stages stages = {};
        km_cpu_fused_stages(&stages);
        const km_needs needs = stages.needs(&on.model, &on.chunk.rows);
        on.model.layout = km_layout_for(53, p.n, p.d, stages.scan(&on.model, &on.chunk), nullptr);
        std::vector<int64_t> sums(p.k * on.model.layout.entries);
        std::vector<int32_t> labels(p.n);
        on.model.centroids = p.start.data(), on.model.sums = sums.data(), on.model.fresh = true;
        on.chunk.labels = labels.data(), on.chunk.keeps_cache = true;
        stages.assign(&on.model, &on.chunk);
        CHECK(on.ws.peak <= needs.fixed + p.n * needs.each_row);
    }
}

TEST_CASE("rows that repeat are worked out once") {
    // `rare` of every 64 rows are all different, which the sample may or may not show.
    const auto repeating = [](int64_t d, int64_t k, int64_t distinct, int64_t rare = 0) {
        problem p = noise(32768 + 5, d, k);
        for (int64_t i = distinct * d; i < p.n * d; i++)
            if (i / d % 64 >= rare)
                p.rows[i] = p.rows[i / d * 7919 % distinct * d + i % d];
        p.options.max_iter = 2;
        p.options.trials = 2;
        return p;
    };
    problem p = repeating(3, 7, 1500, 1);
    SECTION("short rows, with a gap between them") {
        p = narrowed(p, KM_UINT8);
        p.padding = 1;
    }
    SECTION("weighted, on the sphere") {
        p = weighted(started(repeating(5, 3, 300)));
        p.options.metric = KM_METRIC_COSINE;
    }
    SECTION("weighted bytes, in the tree") {
        p = weighted(started(narrowed(repeating(1, 48, 700), KM_UINT8)));
    }
    SECTION("weighted, and a few rows are most of all") {
        p = repeating(GENERATE(2, 3), 7, 900);
        for (int64_t i = 900 * p.d; i < p.n * p.d; i++)
            p.rows[i] = i / p.d % 5 ? p.rows[i / p.d % 2 * 500 * p.d + i % p.d] : p.rows[i];
        p = weighted(started(p));
    }
    SECTION("weighted, with no room for the sums of each one's copies") {
        p = weighted(started(repeating(27, 2, 2800)));
    }
    SECTION("fewer distinct rows than clusters") {
        p = repeating(1, 8, 6);
    }
    SECTION("in the tree") {
        p = started(repeating(1, 48, 700));
    }
    SECTION("more distinct rows than the sample shows") {
        p = started(repeating(2, 2, 400, 17));
    }
    compare_as<float>(p);
}

TEST_CASE("rows that repeat need no copy of their own") {
    problem p = {32768, 16, 2};
    p.rows = table(p.n, p.d, [](int64_t i, int64_t j) { return i % 500 * (j + 1); });
    p.options.max_iter = 1;
    const auto bytes = [&] {
        return run<float>(started(p), call::fit, KM_ENGINE_FUSED, 2).report.device_bytes;
    };
    const int64_t repeated = bytes();
    for (int64_t i = 0; i < p.n; i++)
        p.rows[i * p.d] = static_cast<double>(i);
    CHECK(repeated < bytes() - p.n * p.d);
}
