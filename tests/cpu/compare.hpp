// Runs the fused CPU engine against the seq engine, in every build and on 1, 2 and 7 threads.
#pragma once

#include "core/host_device.h"
#include "ops/cpu/cpu.h"
#include "pipeline/engines.h"
#include "tests/support/call.hpp"
#include "tests/support/test.hpp"

namespace cpu_test {

using namespace test;

template <typename T>
outcome run(const problem &p, call what, km_engine engine, int threads) {
    arguments<T> made(p, what);
    made.options.engine = engine;
    made.options.threads = threads;
    return made.run(new_context().get());
}

template <typename T>
void compare_as(const problem &p, call what = call::fit) {
    outcome expected = run<T>(p, what, KM_ENGINE_SEQ, 1);
    for (int build = 0; km_cpu_build_name(build); build++) {
        km_cpu_use_build(build);
        for (int threads : {1, 2, 7}) {
            CAPTURE(km_cpu_build_name(build), threads, sizeof(T), p.n, p.d, p.k, what);
            outcome found = run<T>(p, what, KM_ENGINE_FUSED, threads);
            REQUIRE(difference(found, expected) == "");
        }
    }
    km_cpu_use_build(0);
}

inline void compare(const problem &p, call what = call::fit) {
    compare_as<float>(p, what);
    compare_as<double>(p, what);
}

// A model and one chunk, for a test that calls a stage itself.
struct bench {
    km_workspace ws = {};
    km_model model = {};
    km_chunk chunk = {};

    bench(km_type type, const void *rows, int64_t n, int64_t d, int64_t k) {
        ws.device = &km_host_device, ws.threads = 3;
        model.ws = &ws, model.type = km_real_type(type);
        model.d = d, model.k = k, model.most_rows = n;
        chunk.rows = km_dense_rows(type, rows, d), chunk.n = n;
    }
    bench(const bench &) = delete;
    ~bench() { km_release(&ws, nullptr); }
};

inline std::vector<uint64_t> digits_of(const std::vector<km_exact> &sums) {
    std::vector<uint64_t> digits;
    for (const km_exact &sum : sums)
        digits.insert(digits.end(), sum.digit, sum.digit + KM_EXACT_DIGITS);
    return digits;
}

// `use` calls a stage of the table, and gives its result as a vector.
template <typename Use>
void compare_stage(Use use) {
    km_stages stages = {};
    km_engine_stages(KM_ENGINE_SEQ, KM_DEVICE_CPU, &stages);
    const auto expected = use(stages);
    for (int build = 0; km_cpu_build_name(build); build++) {
        CAPTURE(km_cpu_build_name(build));
        km_cpu_use_build(build);
        km_cpu_fused_stages(&stages);
        CHECK(difference("results", use(stages), expected) == "");
    }
    km_cpu_use_build(0);
}

} // namespace cpu_test
