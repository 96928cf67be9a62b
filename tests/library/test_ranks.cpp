// The data in chunks, and on ranks that are threads of this process.
#include "tests/library/engines.hpp"
#include "tests/library/splits.hpp"

#include <condition_variable>
#include <thread>

using namespace test;

namespace {

// An all-reduce that fails, rather than hangs, when the ranks fall out of step.
class meeting {
  public:
    explicit meeting(size_t ranks) : ranks(ranks) {}

    static int allreduce(int64_t *values, int64_t count, void *self) {
        return static_cast<meeting *>(self)->join(values, count) ? 0 : 1;
    }

  private:
    bool join(int64_t *values, int64_t count) {
        std::unique_lock<std::mutex> lock(mutex);
        const int64_t own_round = round;
        broken = broken || (!arrived.empty() && count != length);
        length = count;
        arrived.push_back(values);
        if (arrived.size() == ranks && !broken)
            add_up();
        changed.notify_all();
        auto over = [&] { return round != own_round || broken; };
        if (!changed.wait_for(lock, std::chrono::seconds(120), over))
            broken = true;
        return round != own_round;
    }

    void add_up() {
        for (int64_t i = 0; i < length; i++) {
            uint64_t sum = 0;
            for (const int64_t *values : arrived)
                sum += static_cast<uint64_t>(values[i]);
            for (int64_t *values : arrived)
                values[i] = static_cast<int64_t>(sum);
        }
        arrived.clear();
        round++;
    }

    size_t ranks;
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<int64_t *> arrived;
    int64_t length = 0, round = 0;
    bool broken = false;
};

using row_counts = std::vector<int64_t>;

// A rank with no rows has no array of weights either.
std::vector<problem> parts_of(const problem &p, const row_counts &counts) {
    std::vector<problem> parts;
    int64_t first = 0;
    for (int64_t n : counts) {
        problem &part = parts.emplace_back(p);
        part.n = n;
        part.padding = n ? p.padding : 0;
        part.rows.assign(p.rows.begin() + first * p.d, p.rows.begin() + (first + n) * p.d);
        if (!p.weights.empty())
            part.weights.assign(p.weights.begin() + first, p.weights.begin() + first + n);
        first += n;
    }
    return parts;
}

// Rank r runs on engines[r % size].
template <typename T>
std::vector<outcome> run_ranks(const std::vector<problem> &parts, const engine_list &engines,
                               call what = call::fit) {
    static km_context *contexts[5];
    meeting all(parts.size());
    std::vector<outcome> outcomes(parts.size());
    std::vector<std::thread> threads;
    for (size_t rank = 0; rank < parts.size(); rank++) {
        contexts[rank] = contexts[rank] ? contexts[rank] : km_context_create();
        threads.emplace_back([&, rank] {
            arguments<T> made(parts[rank], what);
            made.options.engine = engines[rank % engines.size()].kind;
            made.options.device = engines[rank % engines.size()].device;
            made.options.threads = 1;
            made.options.allreduce = meeting::allreduce;
            made.options.allreduce_data = &all;
            made.options.rank = static_cast<int32_t>(rank);
            made.options.ranks = static_cast<int32_t>(parts.size());
            outcomes[rank] = made.run(contexts[rank]);
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    return outcomes;
}

template <typename T>
void compare_ranks(const engine_list &engines, const problem &p, const row_counts &counts,
                   call what = call::fit) {
    const outcome whole = run(p, type_of<T>, what, seq);
    const std::vector<outcome> found = run_ranks<T>(parts_of(p, counts), engines, what);
    CHECK((p.options.algorithm != KM_ALGORITHM_GROW || what != call::fit ||
           whole.report.algorithm == KM_ALGORITHM_GROW));
    int64_t first = 0;
    for (size_t rank = 0; rank < counts.size(); first += counts[rank++]) {
        auto own_part = [&](auto &all) {
            all = {all.begin() + first, all.begin() + first + counts[rank]};
        };
        outcome expected = whole;
        if (what != call::seed)
            own_part(expected.labels);
        if (what == call::predict || what == call::nearest)
            own_part(expected.values);
        expect_same(found[rank], expected, p, type_of<T>, what,
                    "rank " + std::to_string(rank) + " of " + std::to_string(counts.size()) +
                        " on " + engines[rank % engines.size()].name());
    }
}

void expect_failure(const std::vector<problem> &parts, km_status status,
                    const std::string &message) {
    for (const outcome &found : run_ranks<float>(parts, with_seq(cpu_engines()))) {
        CHECK(found.status == status);
        CHECK(found.message == message);
    }
}

} // namespace

TEST_CASE("three chunks, and chunks of one row", "[splits]") {
    for (problem p : split_problems(300, 3)) {
        p.options.memory_limit = 101 * p.d * 8;
        compare_as(KM_FLOAT64, with_seq(cpu_engines()), p);
        p.options.memory_limit = 1;
        compare_as(KM_FLOAT32, {seq, cpu_engines()[0]}, p);
    }
}

TEST_CASE("two, three and five ranks, some with no rows", "[splits]") {
    for (const problem &p : split_problems(400, 3)) {
        for (const engine &on : with_seq(cpu_engines()))
            compare_ranks<float>({on}, p, {150, 250});
        compare_ranks<double>(cpu_engines(), p, {0, 399, 1});
        compare_ranks<float>(with_seq(cpu_engines()), p, {7, 0, 200, 193, 0});
        compare_ranks<float>(cpu_engines(), p, {200, 0, 200},
                             p.start.empty() ? call::seed : call::predict);
        if (!p.start.empty())
            compare_ranks<float>(cpu_engines(), p, {200, 0, 200}, call::nearest);
    }
}

ENGINES_CASE("sparse rows whole, in chunks and on ranks", "[splits][sparse]") {
    for (problem p : sparse_problems(300, 21)) {
        compare_as(KM_FLOAT32, engines, p);
        compare_ranks<float>(engines, p, {7, 0, 150, 143});
        p.options.memory_limit = engines[0].device == KM_DEVICE_CPU ? 8 << 10 : 400 << 10;
        compare_as(KM_FLOAT64, engines, p);
    }
}

ENGINES_CASE("queries on sparse rows, longer than a block of terms", "[splits][sparse]") {
    problem p = weighted(started(thinned(noise(560, 530, 5))));
    p.m = 3;
    for (call what : {call::predict, call::distances, call::nearest, call::fit}) {
        p.options.memory_limit = 0;
        compare_as(KM_FLOAT32, engines, p, what);
        p.options.memory_limit = 900 << 10;
        compare_as(KM_FLOAT64, engines, p, what);
    }
    const km_report report = run(p, KM_FLOAT64, call::fit, engines[0]).report;
    CHECK((report.streamed_rows > 0) == (report.device == KM_DEVICE_CUDA));
}

ENGINES_CASE("the default start of wide sparse rows", "[splits][sparse]") {
    problem p = {1000, 2000, 3};
    generator random(1);
    p.rows =
        table(p.n, p.d, [&](auto, int64_t j) { return random.below(j + 1) ? 0 : random.normal(); });
    p.sparse = true, p.options.tol = KM_TOL_AUTO;
    compare_as(KM_FLOAT64, engines, p);
    problem plain = p;
    plain.options.algorithm = KM_ALGORITHM_LLOYD;
    CHECK(run(plain, KM_FLOAT64, call::fit, seq).values !=
          run(p, KM_FLOAT64, call::fit, seq).values);
    p.options.metric = KM_METRIC_COSINE;
    compare_ranks<float>(engines, weighted(p), {400, 0, 600});
}

ENGINES_CASE("ranks keep the unused columns that one process drops", "[splits][sparse]") {
    problem p = {90, 300, 4};
    generator random(2);
    p.rows = table(p.n, p.d, [&](auto, int64_t j) { return j % 13 ? 0 : random.normal(); });
    p.sparse = true, p.options.refine = 0, p.options.tol = 0.5;
    compare_ranks<double>(engines, p, {40, 50});
    p.options.metric = KM_METRIC_COSINE;
    compare_ranks<float>(engines, weighted(p), {40, 50});
}

TEST_CASE("ranks share a sparse row's fault, and must all be sparse", "[splits][sparse]") {
    std::vector<problem> parts = parts_of(thinned(noise(40, 6, 2)), {20, 20});
    parts[1].rows[3 * 6 + 4] = INFINITY;
    expect_failure(parts, KM_ERROR_VALUE, "row 23, column 4 is infinity");
    parts[0].sparse = false;
    expect_failure(parts, KM_ERROR_ARGUMENT, "rank 1 differs from rank 0 in d or in the type");
}

TEST_CASE("ranks on different engines and devices", "[gpu][splits]") {
    engine_list engines = gpu_engines();
    engines.push_back(cpu_engines()[0]);
    for (const problem &p : split_problems(400, 3))
        compare_ranks<float>(engines, p, {100, 50, 60, 150, 40});
    compare_ranks<double>({engines[3]}, weighted(noise(600, 70, 9)), {300, 0, 300});
}

TEST_CASE("ranks exchange only the clusters that changed, and small changes share words",
          "[splits]") {
    // The other rank has no rows, so it adds only its own description, in the first exchange.
    auto words_of = [](problem p, int64_t iterations) {
        int64_t words = 0;
        p.options.max_iter = iterations;
        p.options.ranks = 2;
        p.options.allreduce_data = &words;
        p.options.allreduce = [](int64_t *values, int64_t count, void *data) {
            int64_t &so_far = *static_cast<int64_t *>(data);
            if (count == 8 && so_far < 8)
                std::copy_n(values + 1, 3, values + 5);
            so_far += count;
            return 0;
        };
        const outcome found = run(p, KM_FLOAT32, call::fit, seq);
        REQUIRE(found.report.iterations == iterations);
        return words;
    };
    const problem settled = started(blobs(420, 100, 20, 20, 9)); // a start in every blob
    CHECK(words_of(settled, 2) - words_of(settled, 1) < 2 * settled.k);

    problem growing = noise(400, 128, 20);
    growing.options.algorithm = KM_ALGORITHM_GROW;
    CHECK(words_of(growing, 3) - words_of(growing, 2) < growing.k * growing.d / 2);
}

TEST_CASE("a failure on one rank ends the call on all, with its message", "[splits]") {
    std::vector<problem> parts = parts_of(weighted(noise(300, 2, 4)), {100, 100, 100});
    SECTION("a bad value") {
        parts[1].rows[2 * 57 + 1] = parts[2].rows[0] = NAN;
        expect_failure(parts, KM_ERROR_VALUE, "row 157, column 1 is NaN");
    }
    SECTION("a bad argument") {
        parts[2].options.n_init = 0;
        expect_failure(parts, KM_ERROR_ARGUMENT, "n_init is 0, and must be at least 1");
    }
    SECTION("missing weights") {
        parts[1].weights.clear();
        expect_failure(parts, KM_ERROR_ARGUMENT, "rank 1 differs from rank 0 in having weights");
    }
    SECTION("another d") {
        parts[2] = weighted(noise(100, 3, 4));
        expect_failure(parts, KM_ERROR_ARGUMENT, "rank 2 differs from rank 0 in d or in the type");
    }
    SECTION("too few points in all") {
        expect_failure(parts_of(noise(3, 2, 4), {1, 0, 2}), KM_ERROR_TOO_FEW,
                       "k is 4, but there are only 3 points");
    }
    SECTION("cancelling, at any step") {
        for (problem &part : parts)
            part.options.refine = 1, part.options.init = KM_INIT_SCALABLE;
        for (int step = 0; step < 30; step++) {
            int left = step;
            parts[1].options.progress_data = &left;
            parts[1].options.progress = [](const km_progress *, void *data) {
                return static_cast<int>((*static_cast<int *>(data))-- == 0);
            };
            expect_failure(parts, KM_CANCELLED, "cancelled by the progress callback");
        }
    }
}

TEST_CASE("an all-reduce that fails is not called again", "[splits]") {
    for (int good_calls = 0; good_calls < 4; good_calls++) {
        problem p = noise(50, 2, 3);
        int left = good_calls;
        p.options.ranks = 2;
        p.options.allreduce_data = &left;
        p.options.allreduce = [](int64_t *values, int64_t count, void *data) {
            std::copy_n(values, count / 2, values + count / 2); // the other rank is a twin
            return static_cast<int>((*static_cast<int *>(data))-- <= 0);
        };
        CHECK(run(p, KM_FLOAT32, call::fit, seq).status == KM_ERROR_RANKS);
        CHECK(left == -1);
    }
}
