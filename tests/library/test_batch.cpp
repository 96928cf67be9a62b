// A batch gives the bits of separate calls.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

constexpr int64_t count = 3, n = 300, k = 7;

// Problem b of an (n, count, d) array, with the weights of a (count, n) one.
problem part_of(const problem &all, int64_t b, const std::vector<double> &weights) {
    problem p = {n, all.d / count, k};
    p.rows = table(n, p.d, [&](int64_t i, int64_t j) { return all.rows[i * all.d + b * p.d + j]; });
    if (!weights.empty())
        p.weights.assign(weights.begin() + b * n, weights.begin() + (b + 1) * n);
    return p;
}

template <typename T>
void check_batch(const engine &on, int64_t d, const std::vector<double> &weights,
                 const uint64_t *seeds) {
    const problem all = blobs(n, count * d, k, 9, 2);
    const std::vector<T> rows(all.rows.begin(), all.rows.end());
    km_points points = km_points_of(type_of<T>, rows.data(), n, d);
    points.stride = count * d;
    points.weights = weights.empty() ? nullptr : weights.data();
    km_batch batch = km_batch_of(count, d);
    batch.weight_stride = n;
    batch.seeds = seeds;
    km_options options = all.options;
    options.seed = 5;
    on.select(options);

    km_context *context = shared_context();
    const context_owner other = new_context();
    std::vector<T> centroids(count * k * d);
    std::vector<int32_t> labels(count * n), predicted(count * n);
    km_status status =
        km_fit_batch(context, &points, &batch, k, &options, centroids.data(), labels.data());
    INFO(on.name() << ": " << km_error_message(context));
    CHECK(status == KM_OK);
    for (int64_t b = 0; b < count && status == KM_OK; b++) {
        const problem p = part_of(all, b, weights);
        arguments<T> alone(p, call::fit);
        alone.options.seed = seeds ? seeds[b] : options.seed + b;
        seq.select(alone.options);
        const outcome expected = alone.run(other.get());
        std::copy_n(&centroids[b * k * d], k * d, alone.values.begin());
        std::copy_n(&labels[b * n], n, alone.labels.begin());
        expect_same(alone.result(KM_OK, "", *km_batch_report(context, b)), expected, p, type_of<T>,
                    call::fit, "problem " + std::to_string(b));
    }
    CHECK(km_batch_report(context, count) == nullptr);
    CHECK(km_predict_batch(context, &points, &batch, centroids.data(), k, &options,
                           predicted.data(), nullptr) == KM_OK);
    CHECK(difference("predicted labels", predicted, labels) == "");
}

// Problems of p.n / problems rows, cut from p in order.
template <typename T>
struct cut_batch {
    problem all;
    int64_t problems, rows;
    std::vector<int64_t> lengths = {};
    std::vector<outcome> found = {};

    problem part(int64_t b) const {
        problem p = all;
        auto cut = [&](std::vector<double> &values, int64_t each, int64_t kept) {
            if (!values.empty())
                values = {values.begin() + b * each, values.begin() + b * each + kept};
        };
        p.n = lengths.empty() ? rows : lengths[b];
        cut(p.rows, rows * p.d, p.n * p.d);
        cut(p.weights, rows, p.n);
        cut(p.start, p.k * p.d, p.k * p.d);
        p.options.seed += b;
        return p;
    }

    // A given start is also the output. Fills `found`.
    km_status run(const engine &on, call what, int64_t carries_on = 1) {
        arguments<T> a(all, what);
        a.points.n = rows;
        a.values = all.start.empty() ? std::vector<T>(problems * all.k * all.d, 7) : a.start;
        a.options.start = a.values.data();
        on.select(a.options);
        km_batch batch = km_batch_of(problems, rows * a.points.stride);
        batch.weight_stride = rows;
        batch.lengths = lengths.empty() ? nullptr : lengths.data();
        batch.carries_on = carries_on;
        a.labels.assign(all.n, 7);
        km_context *context = shared_context();
        const km_status status =
            what == call::fit ? km_fit_batch(context, &a.points, &batch, all.k, &a.options,
                                             a.values.data(), a.labels.data())
                              : km_predict_batch(context, &a.points, &batch, a.values.data(), all.k,
                                                 &a.options, a.labels.data(), a.nearest.data());
        found.clear();
        for (int64_t b = 0; b < problems && status == KM_OK; b++) {
            const int64_t length = lengths.empty() ? rows : lengths[b], cells = all.k * all.d;
            const km_report &report = *km_batch_report(context, b);
            const int32_t *labels = &a.labels[b * rows];
            outcome one = {
                KM_OK, "", {}, {labels, labels + length}, {report.sizes, report.sizes + all.k},
                report};
            if (what == call::fit)
                one.values.assign(&a.values[b * cells], &a.values[b * cells] + cells);
            else
                one.values.assign(&a.nearest[b * rows], &a.nearest[b * rows] + length);
            CHECK(std::count(labels + length, labels + rows, -1) == rows - length);
            found.push_back(one);
        }
        return status;
    }

    // Against separate calls of seq. Returns the fewest problems that a fused engine solved whole.
    int64_t check(const engine_list &engines, call what = call::fit) {
        std::vector<outcome> expected(problems);
        for (int64_t b = 0; b < problems; b++)
            expected[b] = test::run(part(b), type_of<T>, what, seq);
        int64_t whole = problems;
        for (const engine &on : engines) {
            if (on.kind != KM_ENGINE_FUSED)
                continue;
            REQUIRE(run(on, what) == KM_OK);
            int64_t routed = 0;
            for (int64_t b = 0; b < problems; b++) {
                expect_same(found[b], expected[b], part(b), type_of<T>, what,
                            "problem " + std::to_string(b));
                CHECK(found[b].report.refined == expected[b].report.refined);
                CHECK(found[b].report.clusters_used == expected[b].report.clusters_used);
                routed += found[b].report.route == std::string("batch");
            }
            whole = std::min(whole, routed);
        }
        return whole;
    }
};

// Each option is on or off by a draw. Coarse rows give ties, and far starts give refills.
problem varied(generator &random, int64_t problems, int64_t rows, int64_t d, int64_t clusters) {
    auto one_in = [&](int64_t odds) { return random.below(odds) == 0; };
    problem p = blobs(problems * rows, d, clusters, 1 + random.below(6), 3);
    if (one_in(4))
        for (double &value : p.rows)
            value = std::round(value);
    if (one_in(3))
        p.start = table(problems * clusters, d, [&](auto, auto) { return 9 * random.normal(); });
    p = one_in(3) ? weighted(p) : p;
    p = one_in(5) ? standardized(p) : p;
    p.padding = random.below(2);
    km_options &o = p.options = km_default_options();
    o.seed = random.below(1000);
    o.init = one_in(4) ? KM_INIT_RANDOM : KM_INIT_KMEANSPP;
    o.n_init = one_in(4) ? 3 : 1;
    o.trials = one_in(5) ? 1 : 0;
    o.max_iter = one_in(4) ? random.below(3) : o.max_iter;
    o.tol = one_in(3) ? 0.01 * static_cast<double>(random.below(2)) : o.tol;
    o.stop = one_in(6) ? KM_STOP_DISTANCE : o.stop;
    o.empty = one_in(6) ? KM_EMPTY_KEEP : o.empty;
    o.refine = one_in(2) ? one_in(4) : o.refine;
    return p;
}

} // namespace

ENGINES_CASE("small problems that the engine solves whole", "[batch]") {
    constexpr int64_t rounds = 80, problems = 3;
    generator random(20);
    int64_t whole = 0;
    for (int64_t round = 0; round < rounds; round++) {
        CAPTURE(round);
        const int64_t d = 1 + round % 10 * (round % 2), clusters = 1 + random.below(6);
        const int64_t rows = round % 16 == 0 ? 200 : 20 + random.below(15);
        const problem p = varied(random, problems, rows, d + (round % 4 == 2), clusters);
        const std::vector<int64_t> lengths = {rows, clusters + 1 + clusters / 4, rows - 3};
        cut_batch<float> narrow = {round % 3 ? p : narrowed(p, narrow_types[round % 4]), problems,
                                   rows};
        cut_batch<double> ragged = {p, problems, rows, lengths};
        whole += narrow.check(engines) + ragged.check(engines);
        if (!p.start.empty())
            CHECK(ragged.check(engines, call::predict) == problems);
    }
    CHECK(whole > 2 * rounds * problems * 9 / 10);
}

// Desks that reach past shared memory, crews of every size, and more problems than blocks.
TEST_CASE("small problems of many shapes", "[gpu][batch]") {
    generator random(21);
    const int64_t shapes[][4] = {
        {2500, 20, 2, 3}, {300, 384, 1, 16}, {40, 256, 16, 8}, {6, 1500, 9, 12}, {4, 1000, 1, 40}};
    for (const auto &[problems, rows, d, clusters] : shapes) {
        problem p = noise(problems * rows, d, clusters);
        p.options = km_default_options();
        p.options.refine = rows > 1000 ? 0 : KM_REFINE_AUTO;
        cut_batch<float>{p, problems, rows}.check(gpu_fused_engines());
        cut_batch<double>{varied(random, 4, rows, d, clusters), 4, rows}.check(gpu_fused_engines());
    }
}

TEST_CASE("small batches, for racecheck", "[gpu][races][batch]") {
    const engine_list fused = {gpu_fused_engines()[0]};
    problem p = weighted(noise(140, 2, 3)), line = noise(140, 1, 3);
    p.options = line.options = km_default_options();
    p.options.max_iter = 2;
    p.options.refine = 1;
    CHECK(cut_batch<float>{p, 2, 70}.check(fused) == 2);
    CHECK(cut_batch<float>{line, 2, 70}.check(fused) == 2);
    p.start = table(6, 2, [](int64_t c, auto) { return 50.0 * static_cast<double>(c % 3); });
    p.options.refine = 0;
    p.options.tol = 1e-4;
    CHECK(cut_batch<float>{p, 2, 70}.check(fused) == 2);
    CHECK(cut_batch<float>{p, 2, 70}.check(fused, call::predict) == 2);
}

ENGINES_CASE("a batch carries on past a problem with too few points", "[batch]") {
    for (int64_t d : {1, 2}) {
        constexpr int64_t rows = 10;
        problem p = noise(5 * rows, d, 4);
        p.options = km_default_options();
        p.weights = table(p.n, 1, [](int64_t i, auto) { return i / rows != 1; });
        std::fill_n(&p.rows[(2 * rows + 2) * d], (rows - 2) * d, NAN);
        cut_batch<double> batch = {p, 5, rows, {rows, rows, 2, 0, rows}};
        for (const engine &on : with_seq(engines)) {
            CAPTURE(d, on.name());
            const outcome last = run(batch.part(4), KM_FLOAT64, call::fit, seq);
            REQUIRE(batch.run(on, call::fit) == KM_OK);
            CHECK(difference(batch.found[4], last) == "");
            for (int64_t b = 0; b < 5; b++)
                CHECK(batch.found[b].report.status == (b % 4 ? KM_ERROR_TOO_FEW : KM_OK));
            for (int64_t b : {1, 3})
                CHECK(batch.found[b].values == std::vector<double>(4 * d, 0));
            CHECK(batch.found[1].labels == std::vector<int32_t>(rows, 0));
            const outcome &two = batch.found[2];
            CHECK(two.counts == std::vector<int64_t>{1, 1, 0, 0});
            CHECK(two.report.inertia == 0);
            CHECK(two.values[3 * d] == two.values[d]);

            CHECK(batch.run(on, call::fit, 0) == KM_ERROR_TOO_FEW);
            CHECK(std::string(km_error_message(shared_context())).find("problem 1: ") == 0);
        }
    }
}

ENGINES_CASE("a batch names its first refused problem", "[batch]") {
    cut_batch<float> batch = {noise(80, 2, 3), 4, 20};
    batch.all.rows[(2 * 20 + 5) * 2 + 1] = batch.all.rows[3 * 20 * 2] = INFINITY;
    for (const engine &on : engines) {
        auto refusal = [&](const std::vector<int64_t> &lengths) {
            batch.lengths = lengths;
            CHECK(batch.run(on, call::fit) != KM_OK);
            return std::string(km_error_message(shared_context()));
        };
        CHECK(refusal({}) == "problem 2: row 5, column 1 is infinity");
        CHECK(km_last_report(shared_context())->error_row == 5);
        CHECK(refusal({20, 21, 0, 0}).find("problem 1 has the length 21") == 0);
    }
}

ENGINES_CASE("a batch against separate fits", "[engines]") {
    const uint64_t seeds[count] = {9, 2, 9};
    for (const engine &on : with_seq(engines)) {
        check_batch<float>(on, 4, {}, nullptr);
        check_batch<double>(on, 3, weighted(noise(count * n, 1, 0)).weights, seeds);
    }
}

// More problems than workers. The arrays of the larger shape do not all fit on a worker's stack.
TEST_CASE("a batch that shares the GPU", "[gpu][engines]") {
    require_gpu(km_gpu_count() > 0);
    constexpr int64_t problems = 19, d = 32, clusters = 129;
    const context_owner other = new_context();
    for (int64_t rows : {9000, 110000}) {
        const problem all = noise(rows + problems, d, clusters);
        const std::vector<float> values(all.rows.begin(), all.rows.end());
        km_points points = km_points_of(KM_FLOAT32, values.data(), rows, d);
        const km_batch batch = km_batch_of(problems, d); // each starts a row later
        km_options options = all.options;
        options.init = rows < 10000 ? KM_INIT_KMEANSPP : KM_INIT_RANDOM;
        options.max_iter = 3;
        engine{KM_ENGINE_FUSED, KM_DEVICE_CUDA}.select(options);

        std::vector<float> centroids(problems * clusters * d), alone(clusters * d);
        REQUIRE(km_fit_batch(shared_context(), &points, &batch, clusters, &options,
                             centroids.data(), nullptr) == KM_OK);
        for (int64_t b = 0; b < problems; b++, options.seed++) {
            CAPTURE(rows, b);
            points.data = &values[b * d];
            REQUIRE(km_fit(other.get(), &points, clusters, &options, alone.data(), nullptr) ==
                    KM_OK);
            CHECK(std::equal(alone.begin(), alone.end(), &centroids[b * clusters * d]));
            CHECK(km_batch_report(shared_context(), b)->inertia ==
                  km_last_report(other.get())->inertia);
        }
        km_context_trim(shared_context());
    }
}
