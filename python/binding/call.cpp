#include "python/binding/call.hpp"

#include <unistd.h>

#include <new>

namespace binding {
namespace {

// A thread's context between calls.
class idle_context {
  public:
    ~idle_context() { abandon_if_forked(); }

    owned_context take() {
        abandon_if_forked();
        return std::move(context_);
    }

    void put(owned_context context) { context_ = std::move(context); }

  private:
    // The streams and device memory belong to the parent: a child may neither use nor free them.
    void abandon_if_forked() {
        if (owner_ != getpid()) [[maybe_unused]]
            const km_context *parents = context_.release();
        owner_ = getpid();
    }

    owned_context context_;
    pid_t owner_ = getpid();
};

thread_local idle_context idle;

PyObject *exception_for(km_status status) {
    switch (status) {
    case KM_ERROR_ARGUMENT:
    case KM_ERROR_VALUE:
    case KM_ERROR_TOO_FEW:
    case KM_ERROR_NO_ENGINE:
        return PyExc_ValueError;
    case KM_ERROR_MEMORY:
        return PyExc_MemoryError;
    default:
        return PyExc_RuntimeError;
    }
}

} // namespace

call::call(const km_options &options, nb::handle on_progress)
    : context_(idle.take()), options_(options), on_progress_(on_progress) {
    if (!context_)
        context_.reset(km_context_create());
    if (!context_)
        throw std::bad_alloc();
    options_.interrupt = hear_signals;
    options_.progress = on_progress.is_none() ? nullptr : show_progress;
    options_.progress_data = this;
}

call::~call() {
    idle.put(std::move(context_));
}

int call::hear_signals(void *self) {
    return static_cast<call *>(self)->in_python([] {
        if (PyErr_CheckSignals() != 0)
            throw nb::python_error();
    });
}

int call::show_progress(const km_progress *progress, void *self) {
    call &current = *static_cast<call *>(self);
    return current.in_python([&] {
        current.on_progress_(static_cast<int>(progress->phase), progress->restart,
                             progress->restarts, progress->done, progress->total);
    });
}

void call::check(km_status status) {
    if (interruption_)
        interruption_->restore();
    else if (status != KM_OK)
        PyErr_SetString(exception_for(status), km_error_message(context_.get()));
    else
        return;
    throw nb::python_error();
}

void release_memory() {
    owned_context context = idle.take();
    if (context)
        km_context_trim(context.get());
    idle.put(std::move(context));
}

} // namespace binding
