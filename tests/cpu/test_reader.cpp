// Every kind of row through every build of the reader.
#include "tests/cpu/compare.hpp"

using namespace cpu_test;

namespace {

// As stored, normalised, standardised, or both.
problem read_as(problem p, int reading) {
    p.options.metric = reading % 2 && p.d > 2 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
    return reading / 2 % 2 ? standardized(p) : p;
}

} // namespace

TEST_CASE("narrow rows of every remainder of d, picked, strided and scaled") {
    for (km_type type : narrow_types) {
        for (int64_t d = 1; d <= 67; d += d < 19 ? 1 : 3) {
            problem p =
                read_as(narrowed(blobs(330, d, 6, 9, 2), type), static_cast<int>(d + type) % 7);
            p.padding = d % 3 == 0;
            p.options.sample = d % 5 ? 0 : 280;
            p.options.max_iter = 3;
            compare_as<float>(p);
        }
    }
}

TEST_CASE("short rows of every remainder of d, weighted, picked, strided and scaled") {
    for (int64_t d = 1; d <= 21; d++) {
        problem p = weighted(blobs(330, d, 6, 9, 2));
        p.weights[0] = d % 2 ? 1e-40 : 1; // many digits, or few
        p.padding = d % 3 == 0;
        p.options.sample = d % 4 ? 0 : 260;
        p.options.max_iter = 3;
        compare(read_as(p, d % 5 ? 1 : 3));
    }
}

TEST_CASE("scaled rows that are longer than a reader's room") {
    for (int reading = 1; reading < 4; reading++) {
        for (int64_t d : {2, 37, 2051}) {
            problem p = read_as(noise(d > 99 ? 40 : 300, d, 3), reading);
            p.options.max_iter = 2;
            compare(p);
        }
    }
}

TEST_CASE("narrow and scaled rows in the tree, in boxes and in the queries") {
    for (km_type type : {KM_FLOAT16, KM_UINT8}) {
        problem p = started(read_as(narrowed(noise(1500, 3, 390), type), GENERATE(0, 2)));
        p.options.max_iter = 2, p.m = 3;
        for (call what : {call::fit, call::predict, call::nearest})
            compare_as<float>(p, what);
    }
}

TEST_CASE("8-bit rows between centroids that int16 cannot tell apart") {
    generator random(8);
    const int64_t d = GENERATE(5, 70), spread = GENERATE(2, 256);
    const double nudge = GENERATE(1e-3, 1e-5);
    for (km_type type : {KM_INT8, KM_UINT8}) {
        problem p = {400, d, 6};
        p.narrow = type;
        p.rows = table(p.n, d, [&](auto, int64_t j) {
            return j ? random.below(spread) - (type == KM_INT8) * 128 : 1;
        });
        p.start = table(p.k, d,
                        [&](auto, int64_t j) { return p.rows[j] + 0.3 + nudge * random.normal(); });
        p.m = 2;
        for (int reading : {0, 1})
            for (call what : {call::fit, call::predict, call::nearest})
                compare_as<float>(read_as(p, reading), what);
    }
}

TEST_CASE("8-bit rows that fill an int32 product") {
    problem p = {9, 32768, 3};
    p.narrow = KM_UINT8;
    p.rows =
        table(p.n, p.d, [](int64_t i, int64_t j) { return i % 3 == 0 ? 0 : 255 - (j % 9 == i); });
    p.start.assign(p.rows.begin(), p.rows.begin() + p.k * p.d);
    compare_as<float>(p, call::predict);
}

TEST_CASE("normalised coordinates that are halfway between two floats, tiny, or -0") {
    generator random(9);
    const int64_t n = 6000, d = 48;
    std::vector<float> rows(n * d);
    std::vector<double> lengths(n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < d; j++)
            rows[i * d + j] =
                j == 1 ? -0.0F
                       : static_cast<float>(std::ldexp(
                             random.normal(), j == i % d ? -static_cast<int>(i % 140) : 0));
        const double halfway = (1 << 23) + static_cast<double>(random.below(1 << 23)) + 0.5;
        const double off = std::ldexp(random.normal(), -40 - static_cast<int>(i % 15));
        lengths[i] = std::fabs(rows[i * d + 20]) / halfway *
                     std::ldexp(1 + off, i % 7 ? 26 : static_cast<int>(i % 150) - 50);
    }
    bench on(KM_FLOAT32, rows.data(), n, d, 1);
    on.chunk.rows.lengths = lengths.data();
    compare_stage([&](const km_stages &stages) {
        std::vector<float> read(n * d);
        stages.gather(&on.model, &on.chunk, read.data());
        return read;
    });
    compare_stage([&](const km_stages &stages) {
        const km_range range = stages.scan(&on.model, &on.chunk);
        return std::vector<uint64_t>{range.least, range.greatest};
    });
}
