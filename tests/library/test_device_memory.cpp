// Calls whose arrays are in a GPU's memory already, and a GPU that has no memory pools.
#include "tests/library/engines.hpp"

#include <cuda_runtime_api.h>

using namespace test;

namespace {

// A stream of the caller's own, and the arrays that were queued on it.
class caller {
  public:
    cudaStream_t stream = nullptr;

    caller() { REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess); }
    caller(const caller &) = delete;
    caller &operator=(const caller &) = delete;
    ~caller() {
        for (void *array : arrays)
            cudaFree(array);
        cudaStreamDestroy(stream);
    }

    template <typename T>
    T *upload(const std::vector<T> &values) {
        if (values.empty())
            return nullptr;
        const size_t bytes = values.size() * sizeof(T);
        REQUIRE(cudaMalloc(&arrays.emplace_back(), bytes) == cudaSuccess);
        REQUIRE(cudaMemcpyAsync(arrays.back(), values.data(), bytes, cudaMemcpyHostToDevice,
                                stream) == cudaSuccess);
        return static_cast<T *>(arrays.back());
    }

  private:
    std::vector<void *> arrays;
};

template <typename T>
void download(std::vector<T> &values, const void *from) {
    if (!values.empty())
        CHECK(cudaMemcpy(values.data(), from, values.size() * sizeof(T), cudaMemcpyDefault) ==
              cudaSuccess);
}

template <typename T>
void compare_on_device(const problem &p, call what, bool results_on_device) {
    const outcome expected = run(p, type_of<T>, what, seq);
    for (const engine &on : gpu_engines()) {
        caller own;
        arguments<T> made(p, what);
        on.select(made.options);
        made.options.device = KM_DEVICE_AUTO;
        made.options.stream = own.stream;
        made.points.memory = KM_MEMORY_CUDA;
        made.points.weights = own.upload(p.weights);
        made.points.data = own.upload(made.rows) + 1;
        if (p.narrow)
            made.points.data = own.upload(made.narrow_rows) + narrow_size(p.narrow);
        if (results_on_device) {
            made.options.start = own.upload(made.start);
            made.values_out = own.upload(made.values);
            made.labels_out = own.upload(made.labels);
            made.nearest_out = own.upload(made.nearest);
        }
        km_context *context = shared_context();
        km_status status = made.invoke(context);
        if (results_on_device) {
            download(made.values, made.values_out);
            download(made.labels, made.labels_out);
            download(made.nearest, made.nearest_out);
        }
        expect_same(made.result(status, km_error_message(context), *km_last_report(context)),
                    expected, p, type_of<T>, what, on.name() + " from device memory");
    }
}

bool hides_pools = false;

} // namespace

// The linker sends the library's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
decltype(cudaDeviceGetAttribute) __real_cudaDeviceGetAttribute;
decltype(cudaMemPoolCreate) __real_cudaMemPoolCreate;

cudaError_t __wrap_cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int index) {
    *value = 0;
    bool hidden = hides_pools && which == cudaDevAttrMemoryPoolsSupported;
    return hidden ? cudaSuccess : __real_cudaDeviceGetAttribute(value, which, index);
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *kind) {
    return hides_pools ? cudaErrorNotSupported : __real_cudaMemPoolCreate(pool, kind);
}
}
// NOLINTEND(bugprone-reserved-identifier)

TEST_CASE("every engine and route, with memory pools and without", "[gpu][pools]") {
    engine_list engines = gpu_engines();
    for (const engine &on : gpu_fused_engines())
        engines.push_back(on);
    problem wide = blobs(20000, 128, 256, 9, 2), streamed = blobs(60000, 32, 8, 9, 2);
    wide.start = std::vector<double>(wide.rows.begin(), wide.rows.begin() + wide.k * wide.d);
    wide.options.max_iter = 1;
    streamed.options.max_iter = 3;
    streamed.options.memory_limit = 6 << 20;
    for (const problem &p : {blobs(1000, 4, 8, 9, 2), wide, streamed}) {
        const outcome expected = run(p, KM_FLOAT32, call::fit, seq);
        for (bool hides : {true, false}) {
            hides_pools = hides;
            km_context *context = km_context_create();
            for (const engine &on : engines) {
                arguments<float> made(p, call::fit);
                on.select(made.options);
                expect_same(made.run(context), expected, p, KM_FLOAT32, call::fit, on.name());
            }
            km_context_trim(context);
            km_context_destroy(context);
        }
    }
}

TEST_CASE("unaligned points in device memory, on the caller's stream", "[gpu][engines]") {
    for (int64_t d : {4, 67}) {
        problem p = blobs(1000, d, 8, 9, 2);
        compare_on_device<float>(p, call::fit, true);
        p.padding = 3;
        compare_on_device<double>(weighted(p), call::fit, false);
        p.start = noise(p.k, d, 0, 100).rows;
        compare_on_device<float>(weighted(p), call::fit, true);
        compare_on_device<float>(p, call::predict, true);
        compare_on_device<double>(p, call::distances, true);
    }
}

TEST_CASE("narrow points in device memory, with rows of an odd length", "[gpu][engines]") {
    for (km_type type : narrow_types) {
        problem p = narrowed(blobs(1000, 35, 8, 9, 2), type);
        compare_on_device<float>(p, call::fit, true);
        p.padding = 2;
        p.start = noise(p.k, p.d, 0, 1000).rows; // refills read rows back
        p.m = 3;
        compare_on_device<float>(weighted(p), call::fit, false);
        compare_on_device<float>(standardized(p), call::nearest, true);
    }
}

TEST_CASE("options that read rows back from device memory", "[gpu][engines]") {
    problem p = weighted(blobs(1000, 6, 5, 9, 2));
    p.padding = 1;
    p.options.metric = KM_METRIC_COSINE;
    p.options.init = KM_INIT_SCALABLE;
    compare_on_device<float>(p, call::fit, true);
    p.options.init = KM_INIT_RANDOM;
    p.options.sample = 300;
    compare_on_device<double>(p, call::fit, false);
}
