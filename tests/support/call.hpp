// Puts a problem through one call of the C API, and says how two results differ.
#pragma once

#include "tests/support/problem.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <sstream>
#include <string>

namespace test {

using context_owner = std::unique_ptr<km_context, void (*)(km_context *)>;

inline context_owner new_context() {
    return {km_context_create(), km_context_destroy};
}

template <typename T>
constexpr km_type type_of = sizeof(T) == 4 ? KM_FLOAT32 : KM_FLOAT64;

enum class call { fit, predict, distances, seed, nearest };

// All that a call gives back. Values are compared as bytes, so -0 and NaN pass for nothing else.
struct outcome {
    km_status status = KM_OK;
    std::string message;
    std::vector<double> values; // centroids, or distances
    std::vector<int32_t> labels;
    std::vector<int64_t> counts; // the clusters' sizes, or the rows of a start
    km_report report = {};
};

// The rows start one element past an aligned address, and end with their allocation.
template <typename T>
std::vector<T> laid_out(const problem &p) {
    std::vector<T> rows(1 + p.n * (p.d + p.padding) - p.padding, static_cast<T>(NAN));
    for (int64_t i = 0; i < p.n * p.d; i++)
        rows[1 + i + i / p.d * p.padding] = static_cast<T>(p.rows[i]);
    return rows;
}

// The bits of a value that a narrow type holds exactly.
inline unsigned narrow_bits(km_type type, float value) {
    if (type == KM_INT8 || type == KM_UINT8)
        return std::isnan(value) ? 0x55 : static_cast<unsigned>(static_cast<int>(value));
    const float moved = type == KM_FLOAT16 ? value * 0x1p-112F : value; // to float16's exponents
    unsigned bits = 0;
    std::memcpy(&bits, &moved, sizeof bits);
    return type == KM_FLOAT16 ? (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff) : bits >> 16;
}

inline size_t narrow_size(km_type type) {
    return type == KM_INT8 || type == KM_UINT8 ? 1 : 2;
}

// laid_out in the problem's narrow type; empty when it has none.
inline std::vector<unsigned char> laid_out_narrow(const problem &p) {
    std::vector<unsigned char> bytes;
    for (float value : p.narrow ? laid_out<float>(p) : std::vector<float>())
        for (size_t at = 0; at < narrow_size(p.narrow); at++)
            bytes.push_back(static_cast<unsigned char>(narrow_bits(p.narrow, value) >> 8 * at));
    return bytes;
}

// The arguments of a call. A test may point them elsewhere, as long as it copies the results back.
template <typename T>
struct arguments {
    call what;
    int64_t k, m;
    std::vector<unsigned char> narrow_rows;
    std::vector<T> rows, start, values;
    std::vector<double> nearest;
    std::vector<int32_t> labels;
    std::vector<int64_t> picks, columns, row_starts = {0};

    km_points points;
    km_options options;
    void *values_out;
    double *nearest_out;
    int32_t *labels_out;

    arguments(const problem &p, call kind)
        : what(kind), k(p.k), m(kind == call::nearest ? p.m : 1), narrow_rows(laid_out_narrow(p)),
          rows(laid_out<T>(p)), start(p.start.begin(), p.start.end()),
          values(kind == call::predict || kind == call::nearest
                     ? 0
                     : k * (kind == call::distances ? p.n : p.d)),
          nearest(kind == call::predict || kind == call::nearest ? p.n * m : 0),
          labels(kind == call::fit ? p.n : nearest.size(), -1), picks(kind == call::seed ? k : 0),
          points(km_points_of(type_of<T>, rows.data() + 1, p.n, p.d)), options(p.options),
          values_out(values.data()), nearest_out(nearest.data()), labels_out(labels.data()) {
        points.stride = p.d + p.padding;
        points.weights = p.weights.empty() ? nullptr : p.weights.data();
        points.center = p.center.empty() ? nullptr : p.center.data();
        points.scale = p.scale.empty() ? nullptr : p.scale.data();
        if (p.narrow && sizeof(T) == 4) {
            points.type = p.narrow;
            points.data = narrow_rows.data() + narrow_size(p.narrow);
        }
        if (p.sparse)
            compress(p);
        if (!start.empty()) {
            options.init = KM_INIT_GIVEN;
            options.start = start.data();
        }
    }

    // Each row's entries go from the last column to the first.
    void compress(const problem &p) {
        rows.clear();
        for (int64_t i = 0; i < p.n; i++) {
            for (int64_t j = p.d - 1; j >= 0; j--) {
                if (p.rows[i * p.d + j] == 0)
                    continue;
                rows.push_back(static_cast<T>(p.rows[i * p.d + j]));
                columns.push_back(j);
            }
            row_starts.push_back(static_cast<int64_t>(rows.size()));
        }
        const double *weights = points.weights;
        points =
            km_points_csr(type_of<T>, rows.data(), columns.data(), row_starts.data(), 8, p.n, p.d);
        points.weights = weights;
    }

    km_status invoke(km_context *context) {
        if (what == call::fit)
            return km_fit(context, &points, k, &options, values_out, labels_out);
        if (what == call::predict)
            return km_predict(context, &points, options.start, k, &options, labels_out,
                              nearest_out);
        if (what == call::nearest)
            return km_nearest_m(context, &points, options.start, k, m, &options, labels_out,
                                nearest_out);
        if (what == call::seed)
            return km_seed(context, &points, k, &options, values_out, picks.data());
        return km_distances(context, &points, options.start, k, &options, values_out);
    }

    outcome result(km_status status, const char *message, const km_report &report) const {
        outcome out = {status, message, {values.begin(), values.end()}, labels, picks, report};
        out.values.insert(out.values.end(), nearest.begin(), nearest.end());
        if (report.sizes)
            out.counts.assign(report.sizes, report.sizes + k);
        return out;
    }

    outcome run(km_context *context) {
        km_status status = invoke(context);
        return result(status, km_error_message(context), *km_last_report(context));
    }
};

// "" when the two hold the same bytes, or else where they first differ.
template <typename T>
std::string difference(const char *name, const std::vector<T> &found,
                       const std::vector<T> &expected) {
    std::ostringstream text;
    text.precision(17);
    if (found.size() != expected.size())
        text << found.size() << " " << name << ", not " << expected.size() << "; ";
    size_t count = 0;
    for (size_t i = 0; i < std::min(found.size(), expected.size()); i++) {
        bool same = found[i] == expected[i] && std::signbit(found[i]) == std::signbit(expected[i]);
        if (!same && count++ == 0)
            text << name << "[" << i << "] is " << found[i] << ", not " << expected[i];
    }
    if (count)
        text << " (" << count << " of " << found.size() << " differ); ";
    return text.str();
}

// The same for two calls, which must both have succeeded.
inline std::string difference(const outcome &found, const outcome &expected) {
    if (expected.status != KM_OK)
        return "the reference failed: " + expected.message;
    if (found.status != KM_OK)
        return "the call failed: " + found.message;
    const km_report &a = found.report, &b = expected.report;
    return difference("labels", found.labels, expected.labels) +
           difference("values", found.values, expected.values) +
           difference("counts", found.counts, expected.counts) +
           difference<int64_t>("iterations, converged, algorithm",
                               {a.iterations, a.converged, a.algorithm},
                               {b.iterations, b.converged, b.algorithm}) +
           difference<double>("inertia", {a.inertia}, {b.inertia});
}

} // namespace test
