// keymeans._core: the C API, on arrays that the Python layer has already checked and laid out.
// Points of shape (n, d) make a single call, and (B, n, d) a batched one. _core.pyi has the types.
#include "python/binding/call.hpp"
#include "python/binding/model_file.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace binding {
namespace {

using input = nb::ndarray<nb::ro>;
using output = nb::ndarray<>;

// What _core.Points holds. `type` stands apart because NumPy cannot export bfloat16.
struct point_arrays {
    input values;
    km_type type;
    std::optional<input> weights;
    std::optional<input> scaling; // on the host: the columns' centres above their scales
    std::optional<input> lengths; // on the host: the rows of each problem of a batch

    // With these, `values` are the entries of CSR rows that have `d` columns.
    std::optional<input> columns = {}, row_starts = {};
    int64_t d = 0;
};

template <class T, class Array>
T *data_or_null(const std::optional<Array> &array) {
    return array ? static_cast<T *>(array->data()) : nullptr;
}

bool is_batch(const input &x) {
    return x.ndim() == 3;
}

int64_t row_count(const input &x) {
    return static_cast<int64_t>(x.shape(x.ndim() - 2));
}

// The stride of an axis of length 1 is arbitrary, so `dense` stands in for it.
int64_t stride_of(const input &x, size_t axis, int64_t dense) {
    return x.shape(axis) > 1 ? x.stride(axis) : dense;
}

km_points rows_of(const point_arrays &arrays) {
    const input &x = arrays.values;
    if (arrays.columns && arrays.row_starts)
        return km_points_csr(arrays.type, x.data(), arrays.columns->data(),
                             arrays.row_starts->data(),
                             static_cast<int64_t>(arrays.row_starts->itemsize()),
                             static_cast<int64_t>(arrays.row_starts->size()) - 1, arrays.d);
    const auto d = static_cast<int64_t>(x.shape(x.ndim() - 1));
    km_points points = km_points_of(arrays.type, x.data(), row_count(x), d);
    points.stride = stride_of(x, x.ndim() - 2, d);
    return points;
}

km_points points_of(const point_arrays &arrays) {
    const input &x = arrays.values;
    km_points points = rows_of(arrays);
    points.weights = data_or_null<const double>(arrays.weights);
    points.memory = x.device_type() == nb::device::cpu::value ? KM_MEMORY_HOST : KM_MEMORY_CUDA;
    points.center = data_or_null<const double>(arrays.scaling);
    points.scale = points.center ? points.center + points.d : nullptr;
    return points;
}

km_batch batch_of(const point_arrays &arrays) {
    const input &x = arrays.values;
    const auto dense = static_cast<int64_t>(x.shape(1) * x.shape(2));
    km_batch batch = km_batch_of(static_cast<int64_t>(x.shape(0)), stride_of(x, 0, dense));
    batch.weight_stride = arrays.weights && arrays.weights->ndim() == 2 ? row_count(x) : 0;
    batch.lengths = data_or_null<const int64_t>(arrays.lengths);
    return batch;
}

// One for each problem.
std::vector<km_report> reports_of(const call &finished, const input &x) {
    if (!is_batch(x))
        return {*km_last_report(finished.context())};
    std::vector<km_report> reports(x.shape(0));
    for (size_t problem = 0; problem < reports.size(); problem++)
        reports[problem] = *km_batch_report(finished.context(), static_cast<int64_t>(problem));
    return reports;
}

std::vector<km_report> fit(const point_arrays &x, int64_t k, km_options options,
                           const std::vector<uint64_t> &seeds, const std::optional<input> &start,
                           const output &centroids, const std::optional<output> &labels,
                           nb::handle on_progress) {
    const km_points points = points_of(x);
    options.seed = seeds.at(0);
    options.start = data_or_null<const void>(start);
    auto *label_data = data_or_null<int32_t>(labels);

    call fitting(options, on_progress);
    fitting.run([&](km_context *context, const km_options *given) {
        if (!is_batch(x.values))
            return km_fit(context, &points, k, given, centroids.data(), label_data);
        km_batch batch = batch_of(x);
        batch.seeds = seeds.data();
        return km_fit_batch(context, &points, &batch, k, given, centroids.data(), label_data);
    });
    return reports_of(fitting, x.values);
}

// km_partial_fit or km_fit_minibatch. `weights`, on the host, are the state's.
template <auto learn>
km_report learn_by(const point_arrays &x, km_options options, km_minibatch &state,
                   const output &weights, const std::optional<input> &start,
                   const output &centroids, const std::optional<output> &labels,
                   nb::handle on_progress) {
    const km_points points = points_of(x);
    const auto k = static_cast<int64_t>(weights.shape(0));
    options.start = data_or_null<const void>(start);
    state.weights = static_cast<double *>(weights.data());

    call learning(options, on_progress);
    learning.run([&](km_context *context, const km_options *given) {
        return learn(context, &points, k, given, &state, centroids.data(),
                     data_or_null<int32_t>(labels));
    });
    return *km_last_report(learning.context());
}

// A Python function of a node's rows and of the room for its start, each as a buffer of bytes.
struct pair_chooser {
    call &fitting;
    nb::handle choose;
    size_t pair_bytes;

    static int start(const int64_t *rows, int64_t count, void *pair, void *self) {
        const pair_chooser &own = *static_cast<pair_chooser *>(self);
        return own.fitting.in_python([&] {
            const nb::bytearray room(pair, own.pair_bytes);
            own.choose(nb::bytes(rows, count * sizeof *rows), room);
            std::memcpy(pair, room.data(), std::min(own.pair_bytes, room.size()));
        });
    }
};

// The library only reads the arrays of a tree that it predicts by.
template <class Array>
km_tree tree_of(const Array &nodes, const Array &halves) {
    km_tree tree{};
    tree.size = sizeof tree;
    tree.nodes = const_cast<void *>(nodes.data());
    tree.halves = static_cast<int32_t *>(const_cast<void *>(halves.data()));
    return tree;
}

km_report fit_tree(const point_arrays &x, const km_options &options, bool by_size,
                   nb::handle choose_start, const output &halves, const output &nodes,
                   const output &centroids, const output &labels, nb::handle on_progress) {
    const km_points points = points_of(x);
    const auto k = static_cast<int64_t>(centroids.shape(0));
    call fitting(options, on_progress);
    pair_chooser chooser{fitting, choose_start, 2 * centroids.shape(1) * centroids.itemsize()};
    km_tree tree = tree_of(nodes, halves);
    tree.by_size = by_size;
    tree.start = choose_start.is_none() ? nullptr : pair_chooser::start;
    tree.start_data = &chooser;
    fitting.run([&](km_context *context, const km_options *given) {
        return km_fit_tree(context, &points, k, given, &tree, centroids.data(),
                           static_cast<int32_t *>(labels.data()));
    });
    return *km_last_report(fitting.context());
}

void predict_tree(const input &halves, const point_arrays &x, const input &nodes,
                  const km_options &options, const output &labels) {
    const km_points points = points_of(x);
    const km_tree tree = tree_of(nodes, halves);
    call(options, nb::none()).run([&](km_context *context, const km_options *given) {
        return km_predict_tree(context, &points, &tree, (row_count(nodes) + 1) / 2, given,
                               static_cast<int32_t *>(labels.data()), nullptr);
    });
}

std::vector<km_report> predict(const point_arrays &x, const input &centroids,
                               const km_options &options, const std::optional<output> &labels,
                               const std::optional<output> &squared_distances) {
    const km_points points = points_of(x);
    const int64_t k = row_count(centroids);
    auto *label_data = data_or_null<int32_t>(labels);
    auto *squared = data_or_null<double>(squared_distances);

    call predicting(options, nb::none());
    predicting.run([&](km_context *context, const km_options *given) {
        if (!is_batch(x.values))
            return km_predict(context, &points, centroids.data(), k, given, label_data, squared);
        const km_batch batch = batch_of(x);
        return km_predict_batch(context, &points, &batch, centroids.data(), k, given, label_data,
                                squared);
    });
    return reports_of(predicting, x.values);
}

void nearest(const point_arrays &x, const input &centroids, const km_options &options,
             const output &labels, const std::optional<output> &squared_distances) {
    const km_points points = points_of(x);
    const auto m = static_cast<int64_t>(labels.shape(1));
    call(options, nb::none()).run([&](km_context *context, const km_options *given) {
        return km_nearest_m(context, &points, centroids.data(), row_count(centroids), m, given,
                            static_cast<int32_t *>(labels.data()),
                            data_or_null<double>(squared_distances));
    });
}

void distances(const point_arrays &x, const input &centroids, const km_options &options,
               const output &result) {
    const km_points points = points_of(x);
    call(options, nb::none()).run([&](km_context *context, const km_options *given) {
        return km_distances(context, &points, centroids.data(), row_count(centroids), given,
                            result.data());
    });
}

void seed(const point_arrays &x, int64_t k, const km_options &options, const output &centroids,
          const output &rows) {
    const km_points points = points_of(x);
    call(options, nb::none()).run([&](km_context *context, const km_options *given) {
        return km_seed(context, &points, k, given, centroids.data(),
                       static_cast<int64_t *>(rows.data()));
    });
}

void set_engine(km_options &options, const char *name) {
    if (km_options_set_engine(&options, name) == KM_OK)
        return;
    std::string message = "engine must be one of ";
    for (int engine = 0; const char *known = km_engine_name(km_engine(engine)); engine++)
        message.append("'").append(known).append("', ");
    throw nb::value_error(message.append("not '").append(name).append("'").c_str());
}

void set_device(km_options &options, const char *name) {
    if (km_options_set_device(&options, name) == KM_OK)
        return;
    std::string message = "device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not '";
    throw nb::value_error(message.append(name).append("'").c_str());
}

void bind_options(nb::module_ &module) {
    nb::enum_<km_init>(module, "Init")
        .value("KMEANSPP", KM_INIT_KMEANSPP)
        .value("RANDOM", KM_INIT_RANDOM)
        .value("GIVEN", KM_INIT_GIVEN)
        .value("SCALABLE", KM_INIT_SCALABLE);
    nb::enum_<km_metric>(module, "Metric")
        .value("EUCLIDEAN", KM_METRIC_EUCLIDEAN)
        .value("COSINE", KM_METRIC_COSINE);
    nb::enum_<km_algorithm>(module, "Algorithm")
        .value("AUTO", KM_ALGORITHM_AUTO)
        .value("LLOYD", KM_ALGORITHM_LLOYD)
        .value("GROW", KM_ALGORITHM_GROW)
        .value("OPTIMAL", KM_ALGORITHM_OPTIMAL);
    nb::class_<km_minibatch>(module, "Minibatch")
        .def("__init__", [](km_minibatch *state) { *state = km_minibatch_of(nullptr); })
        .def_rw("steps", &km_minibatch::steps)
        .def_rw("rows", &km_minibatch::rows)
        .def_rw("starved", &km_minibatch::starved)
        .def_rw("start_rows", &km_minibatch::start_rows)
        .def_rw("piece_rows", &km_minibatch::piece_rows)
        .def_rw("patience", &km_minibatch::patience);
    nb::class_<km_options>(module, "Options")
        .def("__init__", [](km_options *options) { km_options_init(options, sizeof *options); })
        .def("set_engine", set_engine)
        .def("set_device", set_device)
        .def_rw("seed", &km_options::seed)
        .def_rw("trials", &km_options::trials)
        .def_rw("n_init", &km_options::n_init)
        .def_rw("max_iter", &km_options::max_iter)
        .def_rw("tol", &km_options::tol)
        .def_rw("sample", &km_options::sample)
        .def_rw("init", &km_options::init)
        .def_rw("metric", &km_options::metric)
        .def_rw("refine", &km_options::refine)
        .def_rw("algorithm", &km_options::algorithm)
        .def_rw("centroids_only", &km_options::centroids_only)
        .def_rw("effort", &km_options::effort)
        .def_rw("max_size", &km_options::max_size)
        .def_rw("balance", &km_options::balance)
        .def_rw("threads", &km_options::threads)
        .def_rw("memory_limit", &km_options::memory_limit);
}

void bind_points(nb::module_ &module) {
    using namespace nb::literals;
    nb::enum_<km_type>(module, "Type")
        .value("float32", KM_FLOAT32)
        .value("float64", KM_FLOAT64)
        .value("float16", KM_FLOAT16)
        .value("bfloat16", KM_BFLOAT16)
        .value("int8", KM_INT8)
        .value("uint8", KM_UINT8);
    nb::class_<point_arrays>(module, "Points")
        .def(nb::init<input, km_type, std::optional<input>, std::optional<input>,
                      std::optional<input>, std::optional<input>, std::optional<input>, int64_t>(),
             "values"_a, "type"_a, "weights"_a.none(), "scaling"_a.none(), "lengths"_a.none(),
             "columns"_a = nb::none(), "row_starts"_a = nb::none(), "d"_a = 0);
}

void bind_report(nb::module_ &module) {
    nb::class_<km_report>(module, "Report")
        .def_ro("inertia", &km_report::inertia)
        .def_ro("iterations", &km_report::iterations)
        .def_ro("clusters_used", &km_report::clusters_used)
        .def_ro("converged", &km_report::converged)
        .def_ro("algorithm", &km_report::algorithm)
        .def_ro("route", &km_report::route)
        .def_ro("fallback", &km_report::fallback)
        .def_ro("refined", &km_report::refined)
        .def_prop_ro("too_few",
                     [](const km_report &report) { return report.status == KM_ERROR_TOO_FEW; });
}

void bind_calls(nb::module_ &module) {
    using namespace nb::literals;
    module.def("fit", fit, "x"_a, "k"_a, "options"_a, "seeds"_a, "start"_a.none(), "centroids"_a,
               "labels"_a.none(), "on_progress"_a.none());
    for (const bool whole : {false, true})
        module.def(whole ? "fit_minibatch" : "partial_fit",
                   whole ? learn_by<km_fit_minibatch> : learn_by<km_partial_fit>, "x"_a,
                   "options"_a, "state"_a, "weights"_a, "start"_a.none(), "centroids"_a,
                   "labels"_a.none(), "on_progress"_a.none());
    module.def("predict", predict, "x"_a, "centroids"_a, "options"_a, "labels"_a.none(),
               "squared_distances"_a.none());
    module.def("nearest", nearest, "x"_a, "centroids"_a, "options"_a, "labels"_a,
               "squared_distances"_a.none());
    module.def("fit_tree", fit_tree, "x"_a, "options"_a, "by_size"_a, "choose_start"_a.none(),
               "halves"_a, "nodes"_a, "centroids"_a, "labels"_a, "on_progress"_a.none());
    module.def("predict_tree", predict_tree);
    module.def("distances", distances);
    module.def("seed", seed);
    module.def("version", km_version);
    module.def("gpu_count", km_gpu_count,
               "The number of usable GPUs: 0 with no driver, and in a build without CUDA.");
    module.def("release_memory", release_memory,
               "Gives back the GPU memory that the calling thread keeps between calls.");
}

} // namespace
} // namespace binding

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param): nanobind's signature
    // A traceback that outlives the interpreter may hold an Options, which is harmless.
    nanobind::set_leak_warnings(false);
    binding::bind_options(module);
    binding::bind_points(module);
    binding::bind_report(module);
    binding::bind_calls(module);
    binding::bind_model_file(module);
}
