#include "tests/library/engines.hpp"

#include <cstdlib>

namespace test {

std::string engine::name() const {
    return std::string(km_engine_name(kind)) + (device == KM_DEVICE_CPU ? "/cpu" : "/cuda") + "/" +
           (kernels ? kernels : "") + "/" + (outlines ? outlines : "");
}

void engine::select(km_options &options) const {
    options.engine = kind;
    options.device = device;
    unsetenv(portable);
    unsetenv(no_hopper);
    unsetenv(crosswise);
    unsetenv(move_bins);
    unsetenv(byte_filter);
    if (kernels)
        setenv(kernels, "1", 1);
    setenv("KEYMEANS_OUTLINES", outlines ? outlines : "", 1);
}

engine_list cpu_engines() {
    engine_list engines = {{KM_ENGINE_FUSED, KM_DEVICE_CPU}};
    if (km_engine_built(KM_ENGINE_THRUST, KM_DEVICE_CPU))
        engines.push_back({KM_ENGINE_THRUST, KM_DEVICE_CPU});
    return engines;
}

engine_list gpu_engines() {
    require_gpu(km_gpu_count() > 0);
    return {{KM_ENGINE_THRUST, KM_DEVICE_CUDA},
            {KM_ENGINE_BASIC, KM_DEVICE_CUDA},
            {KM_ENGINE_SHMEM, KM_DEVICE_CUDA},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA}};
}

engine_list gpu_fused_engines() {
    require_gpu(km_gpu_count() > 0);
    return {{KM_ENGINE_FUSED, KM_DEVICE_CUDA},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA, portable},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA, no_hopper},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA, crosswise},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA, nullptr, "whole"},
            {KM_ENGINE_FUSED, KM_DEVICE_CUDA, nullptr, "axes"}};
}

km_context *shared_context() {
    // Never destroyed: at exit the CUDA runtime may be gone already.
    static km_context *const context = km_context_create();
    return context;
}

outcome run(const problem &p, km_type type, call what, const engine &on) {
    auto run_on = [&](auto made) {
        on.select(made.options);
        return made.run(shared_context());
    };
    return type == KM_FLOAT32 ? run_on(arguments<float>(p, what))
                              : run_on(arguments<double>(p, what));
}

void expect_same(const outcome &found, const outcome &expected, const problem &p, km_type type,
                 call what, const std::string &where) {
    static const char *const calls[] = {"fit", "predict", "distances", "seed", "nearest"};
    const std::string wrong = difference(found, expected);
    const km_options &o = p.options;
    if (wrong.empty())
        SUCCEED();
    else
        FAIL_CHECK(where << " " << calls[static_cast<int>(what)]
                         << (type == KM_FLOAT32 ? " f32" : " f64") << " n=" << p.n << " d=" << p.d
                         << " k=" << p.k << " pad=" << p.padding << " narrow=" << p.narrow
                         << (p.sparse ? " sparse" : "") << (p.center.empty() ? "" : " standardised")
                         << " metric=" << o.metric << " m=" << p.m
                         << (p.weights.empty() ? "" : " weighted") << " init="
                         << (p.start.empty() ? o.init : KM_INIT_GIVEN) << " max_iter=" << o.max_iter
                         << " limit=" << o.memory_limit << ": " << wrong);
}

void compare_as(km_type type, const engine_list &engines, const problem &p, call what) {
    problem whole = p;
    whole.options.memory_limit = 0;
    whole.narrow = {};
    const outcome expected = run(whole, type, what, seq);
    for (const engine &on : engines)
        expect_same(run(p, type, what, on), expected, p, type, what, on.name());
}

void compare(const engine_list &engines, const problem &p, call what) {
    compare_as(KM_FLOAT32, engines, p, what);
    compare_as(KM_FLOAT64, engines, p, what);
}

} // namespace test
