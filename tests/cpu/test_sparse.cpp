// The filters for sparse rows, on inputs built to break them.
#include "tests/cpu/compare.hpp"

using namespace cpu_test;

TEST_CASE("sparse rows that straddle two centroids", "[sparse]") {
    for (int64_t k : {2, 17, 140}) {
        problem p = started(thinned(noise(300, 12, k)));
        straddle(p);
        p.m = 2;
        compare(p, call::predict);
        compare(p, call::nearest);
    }
}

TEST_CASE("sparse rows past float32's range, and far from the origin", "[sparse]") {
    for (double scale : {1e-170, 1e-42, 1e-21, 1e18, 1e90})
        compare_as<double>(weighted(thinned(noise(200, 20, 6, scale))));
    problem far = thinned(noise(200, 20, 6));
    for (int64_t i = 0; i < far.n; i++)
        far.rows[i * far.d] += 1e7;
    compare(far);
}

TEST_CASE("sparse trials that tie, or differ in their last bits", "[sparse]") {
    problem p = {1100, 64, 5};
    p.rows = table(p.n, p.d, [](int64_t i, int64_t j) { return j == i % 64 || j == i / 7 % 64; });
    p.sparse = true;
    for (int64_t trials : {1, 5, 64}) {
        p.options.trials = trials;
        p.options.metric = trials == 5 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
        compare(p, call::seed);
    }
}

TEST_CASE("sparse rows may begin past the first entry, and wrong fields are refused", "[sparse]") {
    const float values[] = {NAN, 3, 1, 2}, origin[3] = {};
    const int32_t columns[] = {-1, 2, 0, 2}, row_starts[] = {1, 1, 4};
    const km_points good = km_points_csr(KM_FLOAT32, values, columns, row_starts, 4, 2, 3);
    const context_owner context = new_context();
    double squared[2] = {-1, -1};
    auto refusal = [&](const std::function<void(km_points &)> &change) {
        km_points points = good;
        change(points);
        km_predict(context.get(), &points, origin, 1, nullptr, nullptr, squared);
        return std::string(km_error_message(context.get()));
    };
    CHECK(refusal([](km_points &) {}).empty());
    CHECK((squared[0] == 0 && squared[1] == 26));
    CHECK(refusal([](km_points &p) { p.index_bytes = 2; }).find("index_bytes is 2") == 0);
    CHECK(refusal([](km_points &p) { p.type = KM_INT8; }).find("sparse values must") == 0);
    CHECK(refusal([](km_points &p) { p.row_starts = nullptr; }).find("is NULL") !=
          std::string::npos);
    CHECK(refusal([](km_points &p) { p.columns = nullptr; }).find("are NULL") != std::string::npos);
    CHECK(refusal([&](km_points &p) { p.center = p.scale = squared; }).find("sparse rows cannot") ==
          0);
}
