// The engines of this build, and their comparison with seq.
#pragma once

#include "tests/support/call.hpp"
#include "tests/support/test.hpp"

namespace test {

constexpr const char *portable = "KEYMEANS_PORTABLE_KERNELS", *no_hopper = "KEYMEANS_NO_HOPPER";
constexpr const char *crosswise = "KEYMEANS_CROSSWISE", *move_bins = "KEYMEANS_MOVE_BINS";
constexpr const char *byte_filter = "KEYMEANS_BYTE_FILTER";

struct engine {
    km_engine kind;
    km_device device;
    const char *kernels = nullptr;  // the variable that chooses them
    const char *outlines = nullptr; // their form, whether they pay or not

    std::string name() const;
    // Also sets the environment that the library reads.
    void select(km_options &options) const;
};

using engine_list = std::vector<engine>;

constexpr engine seq = {KM_ENGINE_SEQ, KM_DEVICE_CPU};

// Those that are compared with seq. The last two skip the test when there is no GPU.
engine_list cpu_engines();
engine_list gpu_engines();
engine_list gpu_fused_engines();

inline engine_list with_seq(engine_list engines) {
    engines.push_back(seq);
    return engines;
}

// One for the whole program, since a context's first call on a GPU costs milliseconds.
km_context *shared_context();

outcome run(const problem &p, km_type type, call what, const engine &on);

// Fails without ending the case, unless the two are the same. `where` names the engine.
void expect_same(const outcome &found, const outcome &expected, const problem &p, km_type type,
                 call what, const std::string &where);

// Each engine against seq, in one type or in both. seq takes narrow rows as float32.
void compare_as(km_type type, const engine_list &engines, const problem &p, call what = call::fit);
void compare(const engine_list &engines, const problem &p, call what = call::fit);

} // namespace test

// One body for two cases: it gets the CPU's `engines`, and then, tagged [gpu], the GPU's.
#define ENGINES_CASE_AS(body, name, tags)                                                          \
    static void body(const test::engine_list &engines);                                            \
    TEST_CASE(name ", on the CPU", tags) {                                                         \
        body(test::cpu_engines());                                                                 \
    }                                                                                              \
    TEST_CASE(name ", on the GPU", "[gpu]" tags) {                                                 \
        body(test::gpu_engines());                                                                 \
    }                                                                                              \
    static void body(const test::engine_list &engines)
#define JOINED(a, b) a##b
#define BODY_NAME(line) JOINED(body_at_line_, line)
#define ENGINES_CASE(name, tags) ENGINES_CASE_AS(BODY_NAME(__LINE__), name, tags)
