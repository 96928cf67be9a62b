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

} // namespace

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
