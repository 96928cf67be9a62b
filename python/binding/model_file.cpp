#include "python/binding/model_file.hpp"

#include "io/model.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cerrno>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace binding {
namespace {

namespace nb = nanobind;

using matrix = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using weight_array = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using pieces_tuple =
    std::tuple<weight_array, uint64_t, int64_t, int64_t, double>; // km_saved_pieces
using reach_tuple = std::tuple<double, double>;

[[noreturn]] void fail(const km_io_error &error, const nb::bytes &path) {
    if (error.system_code) {
        errno = error.system_code;
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.c_str());
    } else {
        const nb::object message = nb::bytes(error.message).attr("decode")("utf-8", "replace");
        PyErr_SetObject(PyExc_ValueError, message.ptr());
    }
    throw nb::python_error();
}

nb::bytes bytes_of(const double *values, int64_t count) {
    return values ? nb::bytes(values, count * sizeof(double)) : nb::bytes("");
}

nb::tuple load_model(const nb::bytes &path) {
    km_saved_model model{};
    km_io_error error{};
    if (!km_open_model(&model, path.c_str(), &error))
        fail(error, path);
    const std::unique_ptr<km_saved_model, void (*)(km_saved_model *)> owner(&model, km_free_model);

    std::vector<double> centres;
    centres.reserve(model.k * model.d);
    for (int64_t cluster = 0; cluster < model.k; cluster++)
        for (int64_t column = 0; column < model.d; column++)
            centres.push_back(km_saved_centre(&model, cluster, column));
    nb::list names;
    for (int64_t column = 0; model.named && column < model.d; column++)
        names.append(nb::bytes(model.names[column]));
    const km_saved_pieces &pieces = model.pieces;
    std::optional<reach_tuple> reach;
    if (model.reach.known)
        reach = {model.reach.median, model.reach.high};
    return nb::make_tuple(
        model.k, model.type == KM_FLOAT32 ? "float32" : "float64", model.metric, names, reach,
        nb::make_tuple(bytes_of(pieces.weights, model.k), pieces.seed, pieces.steps, pieces.rows,
                       pieces.starved),
        bytes_of(centres.data(), model.k * model.d), bytes_of(model.centroids, model.k * model.d),
        bytes_of(model.means, model.d), bytes_of(model.scales, model.d));
}

void save_model(const nb::bytes &path, const std::string &type, km_metric metric,
                const std::vector<nb::bytes> &names, const matrix &centroids,
                const std::optional<matrix> &scaling, const std::optional<pieces_tuple> &pieces,
                const std::optional<reach_tuple> &reach) {
    // km_save_model only reads the arrays.
    std::vector<char *> texts;
    texts.reserve(names.size());
    for (const nb::bytes &name : names)
        texts.push_back(const_cast<char *>(name.c_str()));

    km_saved_model model{};
    model.k = static_cast<int64_t>(centroids.shape(0));
    model.d = static_cast<int64_t>(centroids.shape(1));
    model.type = type == "float32" ? KM_FLOAT32 : KM_FLOAT64;
    model.metric = metric;
    model.centroids = const_cast<double *>(centroids.data());
    model.named = !names.empty();
    model.names = model.named ? texts.data() : nullptr;
    if (scaling) {
        model.means = const_cast<double *>(scaling->data());
        model.scales = model.means + model.d;
    }
    if (pieces) {
        const auto &[weights, seed, steps, rows, starved] = *pieces;
        model.pieces = {const_cast<double *>(weights.data()), seed, steps, rows, starved};
    }
    if (reach)
        model.reach = {true, std::get<0>(*reach), std::get<1>(*reach)};
    km_io_error error{};
    if (!km_save_model(&model, path.c_str(), &error))
        fail(error, path);
}

} // namespace

void bind_model_file(nb::module_ &module) {
    using namespace nb::literals;
    module.def("load_model", load_model);
    module.def("save_model", save_model, "path"_a, "dtype"_a, "metric"_a, "names"_a, "centroids"_a,
               "scaling"_a.none(), "pieces"_a.none(), "reach"_a.none());
}

} // namespace binding
