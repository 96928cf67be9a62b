// Narrow points give the bits of the same values as float32, and scaling on reading those of a
// copy.
#include "tests/library/engines.hpp"

#include "core/element.h"

using namespace test;

namespace {

problem scaled_copy(problem p, km_type type) {
    for (int64_t i = 0; i < p.n * p.d; i++)
        p.rows[i] = (km_rounded(type, p.rows[i]) - p.center[i % p.d]) / p.scale[i % p.d];
    p.center = p.scale = {};
    return p;
}

} // namespace

TEST_CASE("every float16 and bfloat16 is read as its value", "[types]") {
    for (km_type type : {KM_FLOAT16, KM_BFLOAT16}) {
        int wrong = 0, numbers = 0;
        for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
            const auto stored = static_cast<uint16_t>(bits);
            const double value = km_load(type, &stored, 0);
            numbers += !std::isnan(value);
            wrong += !std::isnan(value) && narrow_bits(type, static_cast<float>(value)) != bits;
        }
        CHECK(wrong == 0);
        CHECK(numbers == 65536 - (type == KM_FLOAT16 ? 2046 : 254));
    }
}

ENGINES_CASE("narrow points, with odd d, strides, weights and cosine", "[types]") {
    int turn = 0;
    for (km_type type : narrow_types) {
        for (int64_t d : {1, 3, 9, 33, 131}) {
            problem p = narrowed(blobs(500, d, d < 9 ? 140 : 9, 12, 2), type);
            p.padding = turn % 3;
            p.options.max_iter = 3;
            p.options.metric = turn % 3 == 1 && d > 3 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
            p.options.init = turn % 4 == 3 && d > 3 ? KM_INIT_SCALABLE : KM_INIT_KMEANSPP;
            p = turn++ % 2 ? weighted(p) : p;
            compare_as(KM_FLOAT32, with_seq(engines), p);
            p.m = 3;
            for (call what : {call::predict, call::distances, call::nearest})
                compare_as(KM_FLOAT32, with_seq(engines), started(p), what);
        }
    }
}

ENGINES_CASE("narrow points at the ends of their ranges", "[types]") {
    const std::vector<double> ends[] = {{65504, -0x1p-24, 0x3ffp-24, 0, 1},
                                        {0x1.fep127, -0x1p-133, 0x1p-126, 0, 1},
                                        {127, -128, -1, 0, 1},
                                        {255, 128, 127, 0, 1}};
    generator random(1);
    for (int type = 0; type < 4; type++) {
        for (int64_t d : {2, 40}) {
            problem p = {300, d, 6,
                         table(300, d, [&](auto, auto) { return ends[type][random.below(5)]; })};
            p.narrow = narrow_types[type];
            compare_as(KM_FLOAT32, with_seq(engines), p);
        }
    }
}

ENGINES_CASE("a narrow value that is no number is refused with its place", "[types]") {
    for (km_type type : {KM_FLOAT16, KM_BFLOAT16}) {
        for (double bad : {NAN, -INFINITY}) {
            problem p = narrowed(noise(100, 5, 3), type);
            p.rows[57 * p.d + 4] = bad;
            for (const engine &on : with_seq(engines))
                CHECK(run(p, KM_FLOAT32, call::fit, on).message ==
                      std::string("row 57, column 4 is ") + (bad < 0 ? "infinity" : "NaN"));
        }
    }
}

ENGINES_CASE("standardising on reading gives the bits of a standardised copy", "[types]") {
    for (km_type type : {KM_FLOAT32, KM_FLOAT64}) {
        for (int options = 0; options < 4; options++) {
            problem p = standardized(blobs(400, options % 2 ? 45 : 4, 7, 9, 3));
            p.options.metric = options / 2 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
            p.options.sample = options % 2 * 150;
            const outcome expected = run(scaled_copy(p, type), type, call::fit, seq);
            for (const engine &on : with_seq(engines))
                expect_same(run(p, type, call::fit, on), expected, p, type, call::fit, on.name());
        }
    }
    problem p = standardized(noise(20, 2, 2));
    p.scale[1] = 1e-60;
    for (const engine &on : with_seq(engines))
        CHECK(run(p, KM_FLOAT32, call::fit, on).message.find("once it is standardised") !=
              std::string::npos);
}

ENGINES_CASE("no type or metric takes a widened copy", "[types]") {
    const bool on_gpu = engines[0].device == KM_DEVICE_CUDA;
    const engine fused = {KM_ENGINE_FUSED, engines[0].device};
    const problem base = blobs(on_gpu ? 40000 : 4000, 512, 4, 4, 1);
    for (km_type type : {KM_FLOAT16, KM_UINT8}) {
        problem p = narrowed(base, type);
        for (int reading = 0; reading < 3; reading++) {
            CAPTURE(type, reading);
            p.options.metric = reading == 1 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
            p.options.max_iter = 2, p.options.threads = 1;
            p.options.memory_limit = on_gpu ? int64_t{1} << 40 : 0; // which leaves out spare room
            const outcome found =
                run(reading == 2 ? standardized(p) : p, KM_FLOAT32, call::fit, fused);
            const int64_t input = p.n * p.d * km_type_bytes(type);
            CHECK(found.status == KM_OK);
            CHECK(found.report.device_bytes - on_gpu * input <=
                  input + input / 10 + 128 * p.n + (512 << 10));
        }
    }
}

TEST_CASE("narrow points stream from the host", "[gpu][types]") {
    for (km_type type : narrow_types) {
        problem p = narrowed(blobs(60000, 41, 5, 7, 2), type);
        p.options.max_iter = 3;
        p.options.memory_limit = 3 << 20;
        p.options.metric = type % 2 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
        compare_as(KM_FLOAT32, gpu_engines(), type < KM_INT8 ? p : weighted(p));
        CHECK(km_last_report(shared_context())->streamed_rows > 0);
    }
}

// Each filter of the fused engine, in a loop of its own. 8-bit rows stay 8-bit in the last three.
TEST_CASE("every route of the GPU reads every kind of row", "[gpu][types]") {
    const engine_list engines = gpu_fused_engines();
    km_gpu_info card = {};
    card.size = sizeof card;
    REQUIRE(km_gpu_describe(0, &card) == KM_OK);
    const char *many = card.major == 9 ? "hopper" : "portable";
    const char *wide = card.major == 9 || card.major < 8 ? many : "staged";
    const struct {
        int64_t n, d, k;
        const char *route;
    } shapes[] = {{700, 15, 9, "small"},     {1100, 4, 1030, "spatial"}, {900, 31, 133, "resident"},
                  {700, 67, 30, "portable"}, {700, 65, 300, many},       {400, 260, 70, wide}};
    for (const auto &s : shapes) {
        for (int kind = 0; kind < 5 * 4; kind++) {
            problem p = blobs(s.n, s.d, s.k, 20, 1);
            p = kind % 5 < 4 ? narrowed(p, narrow_types[kind % 5]) : p;
            p = kind / 5 % 2 ? standardized(p) : p;
            p.options.metric = kind / 10 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
            p.options.max_iter = 3;
            p.options.trials = 4;
            p.options.empty = KM_EMPTY_KEEP;
            p.padding = kind % 2;
            compare_as(KM_FLOAT32, engines, p);
            const km_report report = run(p, KM_FLOAT32, call::fit, engines[0]).report;
            CHECK(report.engine_iterations == report.iterations);
            if (card.major == 9 || s.k != 133) // other cards have less shared memory
                CHECK(report.route == std::string(s.route));
        }
    }
}
