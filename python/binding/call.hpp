// One call into the library from Python: its context, the GIL, Ctrl-C and its errors.
#pragma once

#include "keymeans.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>

namespace binding {

namespace nb = nanobind;

struct destroy_context {
    void operator()(km_context *context) const { km_context_destroy(context); }
};
using owned_context = std::unique_ptr<km_context, destroy_context>;

// Borrows the thread's context, so that device memory is reused from call to call. A call made
// meanwhile on the same thread, by a signal handler, gets a new one.
class call {
  public:
    // `on_progress` is None, or takes (phase, restart, restarts, done, total).
    call(const km_options &options, nb::handle on_progress);
    ~call();
    call(const call &) = delete;
    call &operator=(const call &) = delete;

    // Runs `work(context, options)` without the GIL, and throws what its status means in Python.
    template <class Work>
    void run(Work work) {
        km_status status = KM_OK;
        {
            const nb::gil_scoped_release unlocked;
            status = work(context_.get(), &options_);
        }
        check(status);
    }

    const km_context *context() const { return context_.get(); }

    // For a callback: runs `step` with the GIL. An exception may not cross the library's frames, so
    // it is kept for `run` to throw, and the result is then not 0.
    template <class Step>
    int in_python(Step step) {
        const nb::gil_scoped_acquire locked;
        try {
            step();
        } catch (nb::python_error &error) {
            interruption_.emplace(std::move(error));
        }
        return interruption_.has_value();
    }

  private:
    static int hear_signals(void *self);
    static int show_progress(const km_progress *progress, void *self);
    void check(km_status status);

    owned_context context_;
    km_options options_;
    nb::handle on_progress_;
    std::optional<nb::python_error> interruption_;
};

// Gives back the device memory that this thread's context keeps.
void release_memory();

} // namespace binding
