// Data in pieces: mini-batches, the splits of a tree, and points that lie in several parts.
#include "tests/library/engines.hpp"
#include "tests/library/mock_device.hpp"

#include "pipeline/engines.h"
#include "pipeline/extras/tasks.h"

#include <pthread.h>

#include <thread>

using namespace test;

namespace {

using floats = arguments<float>;

// Ranks that are threads of this process.
struct team {
    struct member {
        team *all;
        int64_t *values;
    };
    std::vector<member> members;
    pthread_barrier_t barrier = {};

    explicit team(unsigned ranks) : members(ranks, {this, nullptr}) {
        pthread_barrier_init(&barrier, nullptr, ranks);
    }

    static int allreduce(int64_t *values, int64_t count, void *self) {
        member &own = *static_cast<member *>(self);
        own.values = values;
        pthread_barrier_wait(&own.all->barrier);
        std::vector<uint64_t> sums(count);
        for (const member &other : own.all->members)
            for (int64_t i = 0; i < count; i++)
                sums[i] += static_cast<uint64_t>(other.values[i]);
        pthread_barrier_wait(&own.all->barrier);
        std::copy(sums.begin(), sums.end(), values);
        return 0;
    }
};

// Rows from `begin` to `end`, or this rank's share of them. Of three, the first has none.
km_points rows_of(km_points points, int64_t begin, int64_t end, const km_options &options) {
    const int64_t n = end - begin, idle = options.ranks == 3, busy = options.ranks - idle;
    const int64_t first = begin + n * std::max<int64_t>(options.rank - idle, 0) / busy;
    points.n = begin + n * (options.rank + 1 - idle) / busy - first;
    points.data = km_row(points.type, points.data, points.stride, first);
    points.weights = points.weights ? points.weights + first : nullptr;
    return points;
}

using learn_fn = std::function<km_status(bool whole, const km_points &, km_minibatch &)>;

// A whole fit, more pieces after it, and then pieces from nothing. Gives the state after each call.
template <typename T>
std::vector<double> history(arguments<T> &made, const learn_fn &learn) {
    std::vector<double> weights(made.k), states;
    km_minibatch state = km_minibatch_of(weights.data());
    state.starved = 0.5, state.start_rows = 60, state.piece_rows = 130, state.patience = 2;
    const int64_t n = made.points.n, calls[][2] = {{0, n}, {7, 8}, {0, 99}, {9, 9}, {99, n}};
    for (int call = 0; call < 5; call++) {
        state.steps = call == 2 ? 0 : state.steps;
        if (learn(call == 0, rows_of(made.points, calls[call][0], calls[call][1], made.options),
                  state) != KM_OK)
            return {};
        states.insert(states.end(), made.values.begin(), made.values.end());
        states.insert(states.end(), weights.begin(), weights.end());
        states.push_back(static_cast<double>(state.steps << 20 | state.rows));
    }
    return states;
}

template <typename T>
std::vector<double> history_on(km_context *context, arguments<T> &made) {
    return history(made, [&](bool whole, const km_points &points, km_minibatch &state) {
        return (whole ? km_fit_minibatch : km_partial_fit)(
            context, &points, made.k, &made.options, &state, made.values_out, made.labels_out);
    });
}

template <typename T>
std::vector<double> history_of(const problem &p, const engine &on) {
    arguments<T> made(p, call::fit);
    on.select(made.options);
    std::vector<double> states = history_on(shared_context(), made);
    INFO(km_error_message(shared_context()));
    REQUIRE(!states.empty());
    return states;
}

std::vector<problem> variants(int64_t n, int64_t d) {
    problem base = blobs(n, d, 7, 9, 3);
    base.options.max_iter = 2;
    std::vector<problem> all = {base,
                                weighted(base),
                                started(narrowed(base, KM_BFLOAT16)),
                                standardized(narrowed(weighted(base), KM_UINT8)),
                                narrowed(base, KM_FLOAT16),
                                narrowed(base, KM_INT8)};
    all[1].options.init = KM_INIT_RANDOM, all[1].options.n_init = 2, all[1].padding = 1;
    all[2].options.metric = all[3].options.metric = KM_METRIC_COSINE;
    all[4].options.tol = 0.05;
    all[5].options.init = KM_INIT_SCALABLE;
    all.push_back(noise(n, 129, 7)); // so wide that starved centroids are drawn in
    all.back().options.max_iter = 2;
    return all;
}

// Runs a task with memory of its own, of which there are `limit` bytes.
km_report on_mock(km_task_fn task, floats &made, const km_points &points, km_minibatch *state,
                  int64_t limit, const km_tree *tree = nullptr) {
    mock_device device;
    std::vector<int64_t> sizes(made.k);
    km_request request = {};
    request.points = points, request.k = made.k, request.minibatch = state;
    request.centroids = made.values_out, request.labels = made.labels_out;
    request.sizes = sizes.data(), request.tree = tree;
    km_workspace ws = {};
    ws.threads = 1, ws.limit = limit;
    device.attach(ws);
    km_report report = {};
    km_job job = {&ws, {}, made.options, &report, 0, nullptr, false};
    km_engine_stages(KM_ENGINE_SEQ, KM_DEVICE_CPU, &job.stages);
    task(&job, &request);
    km_release(&ws, nullptr);
    INFO(ws.message);
    CHECK((ws.status == KM_OK && device.is_idle()));
    return report;
}

// A fit's tree and results, and then the labels that the tree predicts, which must be the same.
template <typename T>
struct bisected {
    std::vector<T> nodes;
    std::vector<int32_t> halves;
    km_tree tree;
    std::vector<double> all;

    // `invoke(fits, tree)` makes a call, and gives its inertia.
    template <typename Invoke>
    bisected(arguments<T> &made, Invoke invoke)
        : nodes((2 * made.k - 1) * made.points.d),
          halves(2 * made.k - 2), tree{sizeof tree,          nodes.data(), halves.data(),
                                       !made.points.weights, nullptr,      nullptr} {
        all.push_back(invoke(true, &tree));
        const std::vector<int32_t> labels = made.labels;
        std::fill(made.labels.begin(), made.labels.end(), -1);
        CHECK(invoke(false, &tree) == all[0]);
        CHECK(difference("labels", made.labels, labels) == "");
        all.insert(all.end(), nodes.begin(), nodes.end());
        all.insert(all.end(), halves.begin(), halves.end());
        all.insert(all.end(), labels.begin(), labels.end());
    }
};

template <typename T>
std::vector<double> tree_of(const problem &p, const engine &on) {
    arguments<T> made(p, call::fit);
    on.select(made.options);
    km_context *context = shared_context();
    auto invoke = [&](bool fits, const km_tree *tree) {
        const km_status status = fits ? km_fit_tree(context, &made.points, p.k, &made.options, tree,
                                                    made.values_out, made.labels_out)
                                      : km_predict_tree(context, &made.points, tree, p.k,
                                                        &made.options, made.labels_out, nullptr);
        INFO(km_error_message(context));
        REQUIRE(status == KM_OK);
        return km_last_report(context)->inertia;
    };
    return bisected<T>(made, invoke).all;
}

// The same rows in parts, each in an allocation and with a stride of its own.
struct scattered {
    std::vector<std::vector<char>> stores;
    std::vector<km_part> parts;

    scattered(km_points &points, const std::vector<int64_t> &counts) {
        const int64_t element = km_type_bytes(points.type);
        int64_t row = 0;
        for (int64_t n : counts) {
            const int64_t stride = points.d + static_cast<int64_t>(parts.size() % 3);
            std::vector<char> &store = stores.emplace_back(n * stride * element, -1);
            for (int64_t i = 0; i < n; i++)
                std::memcpy(&store[i * stride * element],
                            km_row(points.type, points.data, points.stride, row++),
                            points.d * element);
            parts.push_back({store.data(), n, stride == points.d ? 0 : stride});
        }
        points.data = nullptr;
        points.parts = parts.data();
        points.part_count = static_cast<int64_t>(parts.size());
    }
};

} // namespace

ENGINES_CASE("pieces give the bits of seq", "[pieces]") {
    int turn = 0;
    for (problem p : variants(700, 11)) {
        problem wide = p;
        wide.narrow = {};
        const auto as_float32 = history_of<float>(wide, seq);
        const auto as_float64 = history_of<double>(wide, seq);
        for (const engine &on : engines) {
            CAPTURE(turn, on.name());
            p.options.threads = 1 + turn % 3;
            p.options.memory_limit = on.device == KM_DEVICE_CPU && turn % 2 ? 3000 : 0;
            CHECK(difference("states", history_of<float>(p, on), as_float32) == "");
            CHECK(difference("states", history_of<double>(p, on), as_float64) == "");
        }
        turn++;
    }
}

ENGINES_CASE("pieces give the same bits on two and three ranks", "[pieces]") {
    int turn = 0;
    for (const problem &p : variants(400, 5)) {
        const int ranks = 2 + turn++ % 2;
        team all(ranks);
        std::vector<std::vector<double>> found(ranks);
        std::vector<std::thread> threads;
        threads.reserve(ranks);
        for (int rank = 0; rank < ranks; rank++) {
            threads.emplace_back([&, rank, on = engines[(turn + rank) % engines.size()]] {
                floats made(p, call::fit);
                made.options.engine = on.kind, made.options.device = on.device;
                made.options.threads = 1, made.options.rank = rank, made.options.ranks = ranks;
                made.options.allreduce = team::allreduce;
                made.options.allreduce_data = &all.members[rank];
                found[rank] = history_on(new_context().get(), made);
            });
        }
        for (std::thread &thread : threads)
            thread.join();
        CAPTURE(turn);
        for (const std::vector<double> &states : found)
            CHECK(difference("states", states, history_of<float>(p, seq)) == "");
    }
}

TEST_CASE("pieces and parts give the same bits on a device, also when they stream", "[pieces]") {
    const std::vector<problem> all = variants(3000, 16);
    for (const problem &p : {all[0], all[3]}) {
        const outcome joined = run(p, KM_FLOAT32, call::fit, seq);
        for (int64_t limit : {0, 100 << 10}) {
            floats made(p, call::fit);
            auto learn = [&](bool whole, const km_points &points, km_minibatch &state) {
                on_mock(whole ? km_task_fit_minibatch : km_task_partial_fit, made, points, &state,
                        limit);
                return KM_OK;
            };
            CHECK(difference("states", history(made, learn), history_of<float>(p, seq)) == "");

            const scattered parts(made.points, {1, 0, 1400, 3, 1596});
            const km_report report = on_mock(km_task_fit, made, made.points, nullptr, limit);
            CHECK((report.streamed_rows > 0) == (limit > 0));
            CHECK((made.labels == joined.labels && report.inertia == joined.report.inertia));
        }
    }
}

TEST_CASE("a centroid is the mean of its rows so far, until it starves", "[pieces]") {
    const double start[] = {0, 100, -1000}, first[] = {1, 3, 90}, second[] = {8};
    double centroids[3], weights[3];
    km_minibatch state = km_minibatch_of(weights);
    km_options options = km_default_options();
    options.init = KM_INIT_GIVEN, options.start = start;
    auto learn = [&](const double *rows, int64_t n) {
        const km_points piece = km_points_f64(rows, n, 1);
        return km_partial_fit(shared_context(), &piece, 3, &options, &state, centroids, nullptr);
    };
    auto now = [&] {
        return std::vector<double>{centroids[0], centroids[1], centroids[2],
                                   weights[0],   weights[1],   weights[2]};
    };
    REQUIRE((learn(first, 3) == KM_OK && learn(second, 1) == KM_OK));
    CHECK(now() == std::vector<double>{4, 90, -1000, 3, 1, 0});
    CHECK(km_last_report(shared_context())->inertia == 16);

    // The 30th row brings a look. Of these rows, only the last is not on its centroid.
    std::vector<double> third(26, 4);
    third.back() = NAN;
    CHECK(learn(third.data(), 26) == KM_ERROR_VALUE);
    third.back() = 80;
    options.centroids_only = 1;
    REQUIRE(learn(third.data(), 26) == KM_OK);
    CHECK(now() == std::vector<double>{4, 85, 80, 28, 2, 0.01 * 28});
    CHECK((state.steps == 3 && state.rows == 30));
    const km_report &report = *km_last_report(shared_context());
    CHECK((std::isnan(report.inertia) && !report.sizes));

    weights[1] = -1;
    CHECK(learn(first, 3) == KM_ERROR_ARGUMENT);
    weights[1] = 2, options.max_size = 5;
    CHECK(learn(first, 3) == KM_ERROR_ARGUMENT);
    state.steps = options.max_size = 0, options.init = KM_INIT_KMEANSPP;
    CHECK(learn(first, 2) == KM_ERROR_TOO_FEW);
}

ENGINES_CASE("a tree has the bits of seq", "[pieces][tree]") {
    int turn = 0;
    for (problem p : variants(700, 11)) {
        p.start.clear();
        const auto as_float32 = tree_of<float>(p, seq), as_float64 = tree_of<double>(p, seq);
        for (const engine &on : engines) {
            CAPTURE(turn, on.name());
            p.options.memory_limit = on.device == KM_DEVICE_CPU && turn % 2 ? 3000 : 0;
            CHECK(difference("tree", tree_of<float>(p, on), as_float32) == "");
            CHECK(difference("tree", tree_of<double>(p, on), as_float64) == "");
        }
        turn++;
    }
}

TEST_CASE("a tree has the same bits when its rows stream", "[pieces][tree]") {
    const problem p = variants(6000, 11)[1];
    for (int64_t limit : {200 << 10, 600 << 10, 4 << 20}) {
        CAPTURE(limit);
        floats made(p, call::fit);
        auto invoke = [&](bool fits, const km_tree *tree) {
            const km_report report = on_mock(fits ? km_task_fit_tree : km_task_predict_tree, made,
                                             made.points, nullptr, limit, tree);
            CHECK((report.streamed_rows > 0) == (limit < 1 << 20));
            return report.inertia;
        };
        CHECK(difference("tree", bisected<float>(made, invoke).all, tree_of<float>(p, seq)) == "");
    }
}

TEST_CASE("bisecting refuses what it cannot do", "[pieces][tree]") {
    floats made(noise(20, 3, 2), call::fit);
    float nodes[3][3];
    int32_t halves[2];
    km_tree tree = {sizeof tree, nodes, nullptr, 0, nullptr, nullptr};
    auto message = [&](const km_tree *given) {
        km_fit_tree(shared_context(), &made.points, 2, &made.options, given, made.values_out,
                    nullptr);
        return std::string(km_error_message(shared_context()));
    };
    CHECK(message(nullptr) == "tree is NULL");
    CHECK(message(&tree) == "the tree's halves is NULL");
    tree.halves = halves;
    made.points.n = 1;
    CHECK(message(&tree) == "k is 2, but there are only 1 points");
    made.options.max_size = 15;
    CHECK(message(&tree) == "bisecting takes no given start, max_size or balance");
}

ENGINES_CASE("points in parts give the bits of one array", "[pieces]") {
    int turn = 0;
    for (problem p : variants(700, 11)) {
        const call what = turn == 2 ? call::nearest : call::fit;
        p.options.sample = turn == 3 ? 100 : 0;
        const outcome joined = run(p, KM_FLOAT32, what, seq);
        for (const engine &on : engines) {
            floats made(p, what);
            on.select(made.options);
            made.options.memory_limit = on.device == KM_DEVICE_CPU && turn % 2 ? 3000 : 0;
            const scattered parts(made.points, turn == 4 ? std::vector<int64_t>{0, 700, 0}
                                                         : std::vector<int64_t>{300, 1, 0, 399});
            expect_same(made.run(shared_context()), joined, p, KM_FLOAT32, what, on.name());
        }
        turn++;
    }
}

TEST_CASE("bad parts are refused, and a bad value has its row over all of them", "[pieces]") {
    problem p = noise(20, 3, 2);
    p.rows[15 * 3 + 2] = NAN;
    floats made(p, call::fit);
    scattered given(made.points, {10, 10});
    auto message = [&] { return made.run(shared_context()).message; };
    CHECK(message() == "row 15, column 2 is NaN");
    const km_batch batch = km_batch_of(1, 0);
    CHECK(km_fit_batch(shared_context(), &made.points, &batch, 2, nullptr, made.values_out,
                       nullptr) == KM_ERROR_ARGUMENT);
    given.parts[1].n = 9;
    CHECK(message() == "n is 20, but the parts hold 19 rows");
    given.parts[1].stride = 2;
    CHECK(message().find("part 1 has a stride") == 0);
    given.parts[0].data = nullptr;
    CHECK(message() == "part 0 has rows, but its data is NULL");
}
