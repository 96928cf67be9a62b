// The C API's refusals, and what it promises about structs, callbacks, threads and its caller.
#include "tests/library/engines.hpp"

#include <cfenv>
#include <thread>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

using namespace test;

namespace {

using call_f64 = arguments<double>;

// Spoils one thing about a good call, which must then fail with a message that starts so.
void expect_refusal(km_status status, const std::string &words,
                    const std::function<void(call_f64 &)> &spoil, call what = call::fit) {
    const problem p = what == call::fit ? noise(20, 3, 4) : started(noise(20, 3, 4));
    call_f64 made(p, what);
    spoil(made);
    CHECK(made.invoke(shared_context()) == status);
    CHECK(std::string(km_error_message(shared_context())).substr(0, words.size()) == words);
}

void expect_bad_argument(const std::string &words, const std::function<void(call_f64 &)> &spoil) {
    expect_refusal(KM_ERROR_ARGUMENT, words, spoil);
}

// As a C caller can, and C++ cannot by a cast.
template <typename Enum>
void set_number(Enum &field, int number) {
    std::copy_n(reinterpret_cast<const char *>(&number), sizeof field,
                reinterpret_cast<char *>(&field));
}

struct watcher {
    std::vector<km_progress> seen;
    size_t cancel_at = SIZE_MAX;

    static int note(const km_progress *progress, void *data) {
        watcher &self = *static_cast<watcher *>(data);
        self.seen.push_back(*progress);
        return self.seen.size() > self.cancel_at;
    }

    outcome watch(problem p, const engine &on) {
        p.options.progress = note;
        p.options.progress_data = this;
        return run(p, KM_FLOAT32, call::fit, on);
    }
};

// Rounding upwards and, on x86, flush-to-zero, on the calling thread.
void set_odd_arithmetic() {
    std::fesetround(FE_UPWARD);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

bool has_odd_arithmetic() {
#ifdef __SSE__
    if ((_mm_getcsr() & 0x8040) != 0x8040)
        return false;
#endif
    return std::fegetround() == FE_UPWARD;
}

} // namespace

TEST_CASE("sizes and pointers that make no sense", "[api]") {
    expect_bad_argument("k is 0, and must be from 1 to 16777216", [](call_f64 &c) { c.k = 0; });
    expect_bad_argument("k is 16777217", [](call_f64 &c) { c.k = KM_MAX_K + 1; });
    expect_bad_argument("n is -1", [](call_f64 &c) { c.points.n = -1; });
    expect_bad_argument("n is 1099511627777", [](call_f64 &c) { c.points.n = KM_MAX_N + 1; });
    expect_bad_argument("d is 0", [](call_f64 &c) { c.points.d = 0; });
    expect_bad_argument("d is 1048577", [](call_f64 &c) { c.points.d = KM_MAX_D + 1; });
    expect_bad_argument("the row stride is 2", [](call_f64 &c) { c.points.stride = 2; });
    expect_bad_argument("1099511627776 rows of that length",
                        [](call_f64 &c) { c.points.n = c.points.stride = KM_MAX_N; });
    expect_bad_argument("the points' data is NULL", [](call_f64 &c) { c.points.data = nullptr; });
    expect_bad_argument("the points or weights are not aligned", [](call_f64 &c) {
        c.points.data = static_cast<const char *>(c.points.data) + 4;
    });
    expect_bad_argument("the points' type is 7", [](call_f64 &c) { set_number(c.points.type, 7); });
    expect_bad_argument("the points have only one of center and scale",
                        [](call_f64 &c) { c.points.center = c.rows.data() + 1; });
    const double zeros[3] = {};
    expect_bad_argument("column 0 has the center 0 and the scale 0",
                        [&](call_f64 &c) { c.points.center = c.points.scale = zeros; });
    for (int64_t m : {0, 5})
        expect_refusal(
            KM_ERROR_ARGUMENT, "m is " + std::to_string(m) + ", and must be from 1 to 4",
            [&](call_f64 &c) { c.m = m; }, call::nearest);
    expect_bad_argument("the points are on a GPU",
                        [](call_f64 &c) { c.points.memory = KM_MEMORY_CUDA; });
    expect_bad_argument("centroids is NULL", [](call_f64 &c) { c.values_out = nullptr; });
    expect_refusal(
        KM_ERROR_ARGUMENT, "distances is NULL", [](call_f64 &c) { c.values_out = nullptr; },
        call::distances);
    expect_refusal(KM_ERROR_TOO_FEW, "k is 4, but there are only 0",
                   [](call_f64 &c) { c.points.n = 0; });

    double centroid = 0;
    CHECK(km_fit(shared_context(), nullptr, 1, nullptr, &centroid, nullptr) == KM_ERROR_ARGUMENT);
    CHECK(km_fit(nullptr, nullptr, 1, nullptr, &centroid, nullptr) == KM_ERROR_ARGUMENT);
    CHECK(km_error_message(nullptr) == std::string("the context is NULL"));
    CHECK(km_last_report(nullptr)->error_row == -1);
}

TEST_CASE("options that make no sense", "[api]") {
    expect_bad_argument("trials is 65", [](call_f64 &c) { c.options.trials = KM_MAX_TRIALS + 1; });
    expect_bad_argument("n_init is 0", [](call_f64 &c) { c.options.n_init = 0; });
    expect_bad_argument("max_iter is -1", [](call_f64 &c) { c.options.max_iter = -1; });
    expect_bad_argument("tol is nan", [](call_f64 &c) { c.options.tol = NAN; });
    expect_bad_argument("tol is -1", [](call_f64 &c) { c.options.tol = -1; });
    expect_bad_argument("a sample of 3 rows is too small",
                        [](call_f64 &c) { c.options.sample = 3; });
    expect_bad_argument("threads is -1", [](call_f64 &c) { c.options.threads = -1; });
    expect_bad_argument("memory_limit is -1", [](call_f64 &c) { c.options.memory_limit = -1; });
    expect_bad_argument("init is 4", [](call_f64 &c) { set_number(c.options.init, 4); });
    expect_bad_argument("engine is 5", [](call_f64 &c) { set_number(c.options.engine, 5); });
    expect_bad_argument("the options' start is NULL",
                        [](call_f64 &c) { c.options.init = KM_INIT_GIVEN; });
    expect_bad_argument("rank is 1", [](call_f64 &c) { c.options.rank = 1; });
    expect_bad_argument("there are 2 ranks, but allreduce is NULL",
                        [](call_f64 &c) { c.options.ranks = 2; });
    expect_refusal(KM_ERROR_NO_ENGINE, "this build has no basic engine for the CPU",
                   [](call_f64 &c) { c.options.engine = KM_ENGINE_BASIC; });
    expect_refusal(KM_ERROR_NO_DEVICE,
                   km_gpu_count() ? "there is no GPU 999" : "no GPU can be used",
                   [](call_f64 &c) { km_options_set_device(&c.options, "cuda:999"); });
}

TEST_CASE("values that are refused, and the greatest that are not", "[api]") {
    std::vector<double> weights(20, 1);
    expect_refusal(KM_ERROR_VALUE, "row 2, column 1 is -2e+100, which is past the limit",
                   [](call_f64 &c) { c.rows[1 + 7] = -2e100; });
    for (double weight : {-1.0, 2e50, double{NAN}}) {
        weights[5] = weight;
        expect_refusal(KM_ERROR_VALUE, "row 5 has the weight",
                       [&](call_f64 &c) { c.points.weights = weights.data(); });
        CHECK(km_last_report(shared_context())->error_row == 5);
        CHECK(km_last_report(shared_context())->error_column == -1);
    }
    std::fill(weights.begin() + 3, weights.end(), 0);
    expect_refusal(KM_ERROR_TOO_FEW, "k is 4, but there are only 3 points of positive weight",
                   [&](call_f64 &c) { c.points.weights = weights.data(); });
    expect_refusal(KM_ERROR_VALUE, "row 1 has length 0", [](call_f64 &c) {
        std::fill_n(&c.rows[1 + 3], 3, 0);
        c.options.metric = KM_METRIC_COSINE;
    });
    expect_refusal(
        KM_ERROR_VALUE, "centroid 3, column 2 is infinity",
        [](call_f64 &c) { c.start.back() = INFINITY; }, call::predict);

    problem p = {2, 1, 1, {KM_MAX_VALUE, -KM_MAX_VALUE}, {}, {KM_MAX_WEIGHT, KM_MAX_WEIGHT}};
    CHECK(run(p, KM_FLOAT64, call::fit, seq).report.inertia == 2 * (1e50 * (1e100 * 1e100)));
}

TEST_CASE("names of engines, devices and statuses", "[api]") {
    km_options options = km_default_options();
    CHECK(km_options_set_engine(&options, "shmem") == KM_OK);
    CHECK(km_options_set_device(&options, "cuda:12") == KM_OK);
    for (const char *name :
         {"", "Fused", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
        CHECK(km_options_set_engine(&options, name) == KM_ERROR_ARGUMENT);
        CHECK(km_options_set_device(&options, name) == KM_ERROR_ARGUMENT);
    }
    CHECK(options.engine == KM_ENGINE_SHMEM);
    CHECK(options.device == KM_DEVICE_CUDA);
    CHECK(options.device_index == 12);
    CHECK(km_status_string(KM_CANCELLED) == std::string("cancelled"));
    CHECK(km_version() == std::string(KM_VERSION));
}

TEST_CASE("a caller built against a later header", "[api]") {
    struct {
        km_options known;
        int64_t added;
    } later = {{}, 7};
    km_options_init(&later.known, sizeof later);
    const float rows[] = {1, 2, 6};
    const km_points points = km_points_f32(rows, 3, 1);
    float centroid = 0;
    CHECK(km_fit(shared_context(), &points, 1, &later.known, &centroid, nullptr) == KM_OK);
    CHECK(centroid == 3);

    later.added = 1;
    CHECK(km_fit(shared_context(), &points, 1, &later.known, &centroid, nullptr) ==
          KM_ERROR_ARGUMENT);
    CHECK(km_error_message(shared_context()) ==
          std::string("options sets a field that keymeans " KM_VERSION " does not have"));
    expect_bad_argument("the size field of options is 0", [](call_f64 &c) { c.options.size = 0; });
    expect_bad_argument("the size field of points is 8", [](call_f64 &c) { c.points.size = 8; });
}

ENGINES_CASE("a batch names the first problem that failed, and has no reports past it", "[api]") {
    const float rows[] = {1, 2, 3, NAN, 5, 6, NAN, 8};
    const km_points points = km_points_f32(rows, 2, 1);
    const km_batch batch = km_batch_of(4, 2);
    float centroids[4] = {};
    km_context *context = shared_context();
    for (const engine &on : engines) {
        INFO(on.name());
        km_options options = km_default_options();
        on.select(options);
        CHECK(km_fit_batch(context, &points, &batch, 1, &options, centroids, nullptr) ==
              KM_ERROR_VALUE);
        REQUIRE(km_error_message(context) == std::string("problem 1: row 1, column 0 is NaN"));
        CHECK(km_batch_report(context, 0)->inertia == 0.5);
        CHECK(km_last_report(context)->error_row == 1);
        CHECK(km_batch_report(context, 2) == nullptr);
    }
}

TEST_CASE("column moments do not cancel far from the origin", "[api]") {
    const float rows[] = {1e7, 5, 1e7 + 1, 5, 1e7 + 2, 5, 1e7 + 5, 5};
    const km_points points = km_points_f32(rows, 4, 2);
    std::vector<double> means(2), variances(2);
    CHECK(km_column_moments(shared_context(), &points, nullptr, means.data(), variances.data()) ==
          KM_OK);
    CHECK(means == std::vector<double>{1e7 + 2, 5});
    CHECK(variances == std::vector<double>{3.5, 0});
}

ENGINES_CASE("a start that is the output array, no iterations, and no rows", "[api]") {
    problem p = started(noise(200, 3, 4));
    for (const engine &on : with_seq(engines)) {
        INFO(on.name());
        call_f64 made(p, call::fit);
        on.select(made.options);
        made.values = made.start;
        made.options.start = made.values_out = made.values.data();
        CHECK(difference(made.run(shared_context()), run(p, KM_FLOAT64, call::fit, seq)) == "");
        CHECK(km_last_report(shared_context())->engine == on.kind);
        CHECK(km_last_report(shared_context())->device == on.device);

        problem unmoved = p;
        unmoved.options.max_iter = 0;
        CHECK(run(unmoved, KM_FLOAT64, call::fit, on).values == p.start);
        const outcome none = run({0, p.d, p.k, {}, p.start}, KM_FLOAT32, call::predict, on);
        CHECK(none.counts == std::vector<int64_t>(p.k));
    }
}

ENGINES_CASE("progress is reported in every phase, and can cancel in each", "[api]") {
    problem p = blobs(300, 3, 4, 6, 3);
    p.options.n_init = 2;
    p.options.refine = 1;
    p.options.max_iter = 2;
    const outcome unwatched = run(p, KM_FLOAT32, call::fit, seq);
    for (const engine &on : with_seq(engines)) {
        INFO(on.name());
        watcher all;
        CHECK(difference(all.watch(p, on), unwatched) == "");
        auto is_sane = [](const km_progress &at) {
            return at.done <= at.total && at.restart < at.restarts;
        };
        CHECK(std::all_of(all.seen.begin(), all.seen.end(), is_sane));
        for (km_phase phase : {KM_PHASE_SEED, KM_PHASE_LLOYD, KM_PHASE_REFINE}) {
            auto first = std::find_if(all.seen.begin(), all.seen.end(), [&](const km_progress &at) {
                return at.phase == phase && at.restart == 1;
            });
            watcher impatient = {{}, static_cast<size_t>(first - all.seen.begin())};
            CHECK(impatient.watch(p, on).status == KM_CANCELLED);
            CHECK(impatient.seen.size() == impatient.cancel_at + 1);
        }
    }
}

ENGINES_CASE("the caller's flush-to-zero and rounding mode change nothing, and are kept", "[api]") {
    problem p = weighted(noise(4000, 4, 5, 0x1p-130));
    p.options.threads = 3;
    const outcome expected = run(p, KM_FLOAT32, call::fit, seq);
    for (const engine &on : with_seq(engines)) {
        arguments<float> made(p, call::fit);
        on.select(made.options);
        km_context *context = shared_context();
        km_status status = KM_OK;
        bool kept = false;
        std::thread([&] {
            set_odd_arithmetic();
            status = made.invoke(context);
            kept = has_odd_arithmetic();
        }).join();
        CHECK(kept);
        expect_same(made.result(status, km_error_message(context), *km_last_report(context)),
                    expected, p, KM_FLOAT32, call::fit, on.name());
    }
}

ENGINES_CASE("separate contexts work at once", "[api]") {
    std::vector<problem> problems;
    for (const engine &on : with_seq(engines)) {
        for (int64_t d : {3, 70}) {
            problems.push_back(blobs(1500, d, 6, 9, 2));
            on.select(problems.back().options);
        }
    }
    std::vector<outcome> found(problems.size());
    std::vector<std::thread> threads;
    threads.reserve(problems.size());
    for (size_t i = 0; i < problems.size(); i++) {
        threads.emplace_back([&, i] {
            const context_owner own = new_context();
            for (int repeat = 0; repeat < 2; repeat++)
                found[i] = arguments<float>(problems[i], call::fit).run(own.get());
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    for (size_t i = 0; i < problems.size(); i++)
        expect_same(found[i], run(problems[i], KM_FLOAT32, call::fit, seq), problems[i], KM_FLOAT32,
                    call::fit, km_engine_name(problems[i].options.engine));
}

// A call that streams registers the array with the driver, and may end while others read it.
TEST_CASE("separate contexts stream one array at once", "[gpu][api]") {
    require_gpu(km_gpu_count() > 0);
    problem p = blobs(100000, 40, 3, 3, 9);
    p.start.assign(p.rows.end() - p.k * p.d, p.rows.end());
    const std::vector<float> rows(p.rows.begin(), p.rows.end());
    constexpr int64_t megabytes[] = {12, 15, 18, 0};
    std::vector<outcome> found[std::size(megabytes)];
    std::vector<std::thread> threads;
    threads.reserve(std::size(megabytes));
    for (size_t i = 0; i < std::size(megabytes); i++) {
        threads.emplace_back([&, i] {
            const context_owner own = new_context();
            arguments<float> made(p, call::predict);
            made.points.data = rows.data();
            made.options.start = &rows[(p.n - p.k) * p.d];
            made.options.device = KM_DEVICE_CUDA;
            made.options.memory_limit = megabytes[i] << 20;
            for (int repeat = 0; repeat < 4; repeat++)
                found[i].push_back(made.run(own.get()));
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    const outcome expected = run(p, KM_FLOAT32, call::predict, seq);
    for (const std::vector<outcome> &repeats : found)
        for (const outcome &one : repeats)
            expect_same(one, expected, p, KM_FLOAT32, call::predict, "fused");
}

TEST_CASE("a call past its memory limit, and then a good one", "[gpu][api]") {
    for (const engine &on : gpu_engines()) {
        INFO(on.name());
        problem p = noise(500, 16, 200);
        p.options.memory_limit = 20000;
        CHECK(run(p, KM_FLOAT32, call::fit, on).status == KM_ERROR_MEMORY);
        km_context_trim(shared_context());
        compare({on}, noise(500, 16, 5));
    }
}
