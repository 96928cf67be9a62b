// Where Thrust runs and where its temporary memory comes from. Every header here is compiled
// twice, for CUDA and for the CPU, and KM_SYSTEM keeps the two sets of types apart.
#pragma once

#include "core/host_device.h"
#include "core/seam.h"

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <exception>
#include <new>

#ifdef __CUDACC__
#include "ops/cuda/device.h"
#define KM_FUNCTOR __host__ __device__
#define KM_ON_SYSTEM(name) name##_on_cuda
#else
#define KM_FUNCTOR
#define KM_ON_SYSTEM(name) name##_on_cpu
#ifdef _OPENMP
#include <omp.h>
#endif
#endif

namespace km {
inline namespace KM_SYSTEM {

// Device memory that lasts until the enclosing `scope` ends.
template <class T>
T *temporary(km_workspace *ws, int64_t count) {
    void *memory = km_alloc(ws, count * int64_t{sizeof(T)});
    if (!memory)
        throw std::bad_alloc();
    return static_cast<T *>(memory);
}

class scope {
  public:
    explicit scope(km_workspace *ws) : ws_(ws), mark_(km_take_mark(ws)) {}
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
    ~scope() { km_release(ws_, mark_); }

  private:
    km_workspace *ws_;
    km_mark mark_;
};

#ifdef __CUDACC__
struct temporary_allocator {
    using value_type = char;
    km_workspace *ws;
    char *allocate(std::ptrdiff_t bytes) { return temporary<char>(ws, bytes); }
    void deallocate(char *, size_t) {}
};

// The execution policy: the workspace's stream, and no wait that a result does not need.
inline auto on(km_workspace *ws) {
    return thrust::cuda::par_nosync(temporary_allocator{ws}).on(km_cuda_of(ws)->stream);
}
#else
inline auto on(km_workspace *) {
    return thrust::device;
}
#endif

// Thrust's OpenMP system has no argument for the number of threads.
class thread_count {
#if defined(_OPENMP) && !defined(__CUDACC__)
  public:
    explicit thread_count(int threads) : threads_(km_openmp_threads(threads)) {
        omp_set_num_threads(threads_);
        km_enter_default_arithmetic(threads_);
    }
    ~thread_count() {
        km_leave_default_arithmetic(threads_);
        omp_set_num_threads(before_);
    }

  private:
    int threads_, before_ = omp_get_max_threads();
#else
  public:
    explicit thread_count(int) {}
#endif
};

// guarded<f> is the stage f behind the barrier that keeps exceptions out of C.
template <auto stage, class Result, class... Arguments>
Result guarded(km_model *model, Arguments... arguments) {
    try {
        scope temporaries(model->ws);
        thread_count threads(model->ws->threads);
        return stage(model, arguments...);
    } catch (const std::bad_alloc &) {
        km_fail(model->ws, KM_ERROR_MEMORY, "out of memory for Thrust's temporary arrays");
    } catch (const std::exception &error) {
        km_fail(model->ws, KM_ERROR_DEVICE, "Thrust failed: %s", error.what());
    }
    return Result();
}

using counter = thrust::counting_iterator<int64_t>;

// The sequence f(0), f(1), f(2), ..., stored nowhere.
template <class Function>
auto sequence_of(Function f) {
    return thrust::make_transform_iterator(counter(0), f);
}

} // namespace KM_SYSTEM
} // namespace km
