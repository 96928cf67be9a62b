// Inputs built to break the coarse filter: on AMX where there is that, and in plain C in the builds
// under AVX-512. Every shape here is one that takes it.
#include "tests/cpu/compare.hpp"

using namespace cpu_test;

namespace {

void compare_coarsely(const problem &p, call what, const std::string &route = "amx") {
    const outcome expected = run<float>(p, what, KM_ENGINE_SEQ, 1);
    for (int build = 0; km_cpu_build_name(build); build++) {
        km_cpu_use_build(build);
        km_cpu_emulate_amx(true);
        const bool has_filter = km_cpu_chosen_build() < KM_CPU_AVX512 || km_cpu_claim_amx();
        const outcome found = run<float>(p, what, KM_ENGINE_FUSED, what == call::fit ? 3 : 1);
        km_cpu_emulate_amx(false);
        km_cpu_use_build(0);
        CAPTURE(km_cpu_build_name(build), p.n, p.d, p.k, p.narrow);
        CHECK(difference(found, expected) == "");
        CHECK((!has_filter || found.report.route == route));
    }
}

} // namespace

TEST_CASE("coarse: fits, with part of a block, a step and a tile") {
    problem p = started(noise(330, 97, 250));
    p.start = noise(p.k, p.d, 0, 0.3).rows;
    p.options.max_iter = 2;
    compare_coarsely(p, call::fit);
    p = started(narrowed(noise(330, 64, 256), KM_UINT8));
    p.options.max_iter = 1;
    compare_coarsely(p, call::fit);
    p.options.metric = KM_METRIC_COSINE;
    compare_coarsely(p, call::predict);
}

TEST_CASE("coarse: rows on the planes between centroids, in more than one band") {
    problem p = noise(70, 700, 200);
    p.start = noise(p.k, p.d, 0).rows;
    for (int64_t i = 0; i < p.n * p.d; i++) {
        const int64_t row = i / p.d, j = i % p.d;
        p.rows[i] =
            (p.start[row * p.d + j] + p.start[(199 - row) * p.d + j]) / 2 + 1e-3 * p.rows[i];
    }
    compare_coarsely(p, call::predict);
}

TEST_CASE("coarse: rounding errors that all point the same way") {
    // The rows that the origin samples are 0, and the first coordinate makes a row's unit 1.
    problem p = {310, 64, 256};
    SECTION("in the rows, where 2055 and -2057 both lose 7") {
        p.rows = table(p.n, p.d, [](int64_t i, int64_t j) {
            return i % 31 == 0 ? 0 : j == 0 ? 32700 : j == 1 ? 4 * i - 600 : j % 2 ? 2055 : -2057;
        });
        p.start = table(p.k, p.d, [](int64_t c, int64_t j) {
            return j == 0 ? 0 : (c % 2 ? 1 : -1) * (c < 2 ? 100 : 5000 + c);
        });
    }
    SECTION("in the centroids, of which the first shrinks by 0.2% and the second grows") {
        p.rows = table(p.n, p.d, [](int64_t i, int64_t j) {
            return i % 31 == 0 ? 0 : j < 8 ? 100 : j < 15 ? 106 + (i >> (j - 8)) % 2 : 0;
        });
        p.start = table(p.k, p.d, [](int64_t c, int64_t j) {
            return c == 0   ? (j < 8) * 100.0
                   : c == 1 ? (j >= 8 && j < 15) * 107.0
                            : -(j == 20) * 900;
        });
        p.narrow = KM_INT8;
        compare_coarsely(p, call::predict);

        // The second moves to 5 and 34. Their least block and place meet in 2, which has no slack.
        for (int64_t c : {5, 34})
            std::copy_n(&p.start[p.d], p.d, &p.start[c * p.d]);
        std::fill_n(&p.start[p.d], 2 * p.d, 0);
    }
    compare_coarsely(p, call::predict);
}

TEST_CASE("coarse: repeated centroids, and rows and centroids with no bound") {
    problem p = noise(100, 64, 256);
    p.start = noise(p.k, p.d, 0).rows;
    for (int64_t i = 0; i < p.k * p.d; i++)
        p.start[i] = p.start[i % (101 * p.d)];
    p.rows[5 * p.d] = 1e30;
    compare_coarsely(p, call::predict);
    p.start[70 * p.d] = 1e30;
    compare_coarsely(p, call::predict);
}

TEST_CASE("coarse: tight clusters far apart, which it hands to a finer filter") {
    compare_coarsely(started(blobs(1300, 64, 256, 3, 8)), call::predict, "product");
}
