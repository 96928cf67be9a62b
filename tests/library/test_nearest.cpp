// The m nearest centroids: against a sort of all distances, and on inputs built to break a filter.
#include "tests/library/engines.hpp"

#include "core/distance.h"

using namespace test;

namespace {

// The engines that filter.
engine_list fused_among(const engine_list &engines) {
    return engines[0].device == KM_DEVICE_CUDA ? gpu_fused_engines() : engine_list{engines[0]};
}

void compare_nearest(const engine_list &engines, problem p, std::initializer_list<int64_t> counts,
                     km_type type = KM_FLOAT32) {
    if (p.start.empty())
        p.start = noise(p.k, p.d, 0).rows;
    for (int64_t m : counts) {
        p.m = std::min(m, p.k);
        compare_as(type, engines, p, call::nearest);
    }
}

} // namespace

TEST_CASE("the nearest few are the first of all distances in order", "[nearest]") {
    generator random(1);
    problem p = {60, 3, 25, table(60, 3, [&](auto, auto) { return random.below(3); })};
    p.start = table(p.k, p.d, [&](auto, auto) { return random.below(3); });
    for (int64_t m : {1, 4, 25}) {
        p.m = m;
        const outcome found = run(p, KM_FLOAT64, call::nearest, seq);
        REQUIRE(found.status == KM_OK);
        for (int64_t i = 0; i < p.n; i++) {
            std::vector<std::pair<double, int32_t>> all(p.k), listed(m);
            for (int32_t c = 0; c < p.k; c++)
                all[c] = {km_distance(KM_FLOAT64, &p.rows[i * p.d], &p.start[c * p.d], p.d), c};
            std::sort(all.begin(), all.end());
            all.resize(m);
            for (int64_t place = 0; place < m; place++)
                listed[place] = {found.values[i * m + place], found.labels[i * m + place]};
            CHECK(listed == all);
        }
    }
}

ENGINES_CASE("the nearest few, with either result left out", "[nearest]") {
    problem p = started(noise(300, 5, 9));
    p.m = 4;
    const outcome expected = run(p, KM_FLOAT32, call::nearest, seq);
    for (const engine &on : with_seq(engines)) {
        arguments<float> labels(p, call::nearest), distances(p, call::nearest);
        on.select(labels.options), on.select(distances.options);
        labels.nearest_out = nullptr, distances.labels_out = nullptr;
        CHECK(labels.run(shared_context()).labels == expected.labels);
        CHECK(distances.run(shared_context()).values == expected.values);
    }
}

ENGINES_CASE("the nearest few, of any count and shape", "[nearest]") {
    compare_nearest(engines, noise(300, 7, 40), {1, 2, 8, 40});
    compare_nearest(engines, noise(131, 70, 1), {1}, KM_FLOAT64);
    const engine_list fused = fused_among(engines);
    compare_nearest(fused, noise(129, 2, 3000), {1, 8, 9, 100});
    compare_nearest(fused, noise(257, 33, 1025), {2, 5, 8, 33, 300});
    compare_nearest(fused, noise(130, 200, 700), {3, 8, 16}, KM_FLOAT64);
    compare_nearest(fused, noise(70, 40, 9000), {8, 64});
}

ENGINES_CASE("the nearest few, among ties, outliers and tight blobs", "[nearest]") {
    const engine_list fused = fused_among(engines);
    generator random(2);
    for (int64_t d : {3, 48}) {
        problem p = noise(100, d, 2000);
        p.start = table(p.k, d, [&](auto, auto) { return random.below(2); });
        compare_nearest(fused, p, {8, 20});

        // Each centroid is nearer than those before it, so every one enters the lists.
        p.start =
            table(p.k, d, [&](int64_t c, auto) { return 20 - 0.01 * static_cast<double>(c); });
        compare_nearest(fused, p, {8, 20});

        for (double far : {1e3, 1e6, 1e30}) {
            for (int64_t near : {5, 1999}) {
                p.start = table(p.k, d, [&](int64_t c, auto) {
                    return random.normal() * (c * 7 % p.k < near ? 1 : far);
                });
                compare_nearest(fused, p, {8});
            }
        }
        compare_nearest(fused, started(blobs(600, d, 600, 3, 1e4)), {8});
        compare_nearest(fused, started(noise(600, d, 600, 1, 1e7)), {8}, KM_FLOAT64);
    }
}

ENGINES_CASE("the nearest few, where the last place is a near tie", "[nearest]") {
    generator random(3);
    for (double nudge : {1e-3, 1e-5, 1e-8}) {
        problem p = noise(200, 64, 1500, nudge, 5);
        p.start = table(p.k, p.d, [&](int64_t c, int64_t j) {
            const double way = c % 50 ? 9 : 3; // thirty of them are about equally near
            return 5 + (j == c % p.d ? way : 0) + nudge * random.normal();
        });
        compare_nearest(fused_among(engines), p, {8, 12}, nudge < 1e-6 ? KM_FLOAT64 : KM_FLOAT32);
    }
}

TEST_CASE("the nearest few, in several slices and under a memory limit", "[gpu][nearest]") {
    problem p = narrowed(noise(60000, 33, 140), KM_FLOAT16);
    compare_nearest(gpu_fused_engines(), p, {8, 60});
    p.options.memory_limit = 3 << 20;
    compare_nearest(gpu_fused_engines(), p, {8});
}
