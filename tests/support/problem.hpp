// Seeded problems for the library's tests.
#pragma once

#include "keymeans.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace test {

// A problem in float64. Each run rounds it to the type under test.
struct problem {
    int64_t n, d, k;
    std::vector<double> rows = {}, start = {}, weights = {}; // with no start, k-means++
    int64_t padding = 0;                                     // elements between rows
    km_options options = default_options();
    km_type narrow = {}; // how float32 runs store the rows, which must be exact in it; 0 is float32
    std::vector<double> center = {}, scale = {};
    int64_t m = 1;       // for call::nearest
    bool sparse = false; // stored as CSR, without the zeros

    static km_options default_options() {
        km_options options = km_default_options();
        options.device = KM_DEVICE_CPU;
        options.max_iter = 6;
        options.tol = 0;
        options.refine = 0;
        return options;
    }
};

class generator {
  public:
    explicit generator(uint64_t seed) : bits(seed) {}

    double normal() { return std::normal_distribution<double>()(bits); }
    int64_t below(int64_t end) { return static_cast<int64_t>(bits() % static_cast<uint64_t>(end)); }

  private:
    std::mt19937_64 bits;
};

using coordinate_fn = std::function<double(int64_t row, int64_t column)>;

inline std::vector<double> table(int64_t n, int64_t d, const coordinate_fn &coordinate) {
    std::vector<double> values(n * d);
    for (int64_t i = 0; i < n * d; i++)
        values[i] = coordinate(i / d, i % d);
    return values;
}

inline problem noise(int64_t n, int64_t d, int64_t k, double scale = 1, double offset = 0) {
    generator random(n * d + k);
    return {n, d, k, table(n, d, [&](auto, auto) { return offset + scale * random.normal(); })};
}

// Unit-variance blobs whose centres are about `spread` apart in each coordinate.
inline problem blobs(int64_t n, int64_t d, int64_t k, int64_t count, double spread) {
    problem p = noise(n, d, k), centres = noise(count, d, 0, spread);
    for (int64_t i = 0; i < n * d; i++)
        p.rows[i] += centres.rows[i % (count * d)];
    return p;
}

// Weights of which every fifth is 0.
inline problem weighted(problem p) {
    generator random(p.n);
    p.weights =
        table(p.n, 1, [&](int64_t i, auto) { return i % 5 == 4 ? 0 : std::exp(random.normal()); });
    return p;
}

constexpr km_type narrow_types[] = {KM_FLOAT16, KM_BFLOAT16, KM_INT8, KM_UINT8};

// Rounds the rows to a narrow type, and stores them in it. Integers count in 1/16 of a unit.
inline problem narrowed(problem p, km_type type) {
    p.narrow = type;
    for (double &value : p.rows) {
        const int unit = type == KM_FLOAT16 ? std::max(std::ilogb(value), -14) - 10
                                            : std::max(std::ilogb(value), -126) - 7;
        if (type == KM_FLOAT16 || type == KM_BFLOAT16)
            value = std::ldexp(std::round(std::ldexp(value, -unit)), unit);
        else
            value = std::clamp(std::round(16 * value), -128.0, 127.0) + (type == KM_UINT8) * 128;
    }
    return p;
}

// Has every column standardised on reading, by numbers that do not divide evenly.
inline problem standardized(problem p) {
    p.center = table(p.d, 1, [&](int64_t j, auto) { return p.rows[j] + 0.1; });
    p.scale = table(p.d, 1, [](int64_t j, auto) { return 0.7 + static_cast<double>(j % 5); });
    return p;
}

// Keeps the first column, and of the others a share that falls from row to row.
inline problem thinned(problem p) {
    generator random(p.d);
    p.sparse = true;
    for (int64_t i = 0; i < p.n * p.d; i++)
        if (i % p.d && random.below(2 * p.n) >= p.n - i / p.d)
            p.rows[i] = 0;
    return p;
}

// Starts from k of the rows, evenly spaced.
inline problem started(problem p) {
    p.start =
        table(p.k, p.d, [&](int64_t c, int64_t j) { return p.rows[c * p.n / p.k * p.d + j]; });
    return p;
}

// Moves each row to the plane halfway between two centroids, and then off it by 2^-6 to 2^-60 of
// their distance, so that some rows fall just inside every filter's error and some just outside.
inline void straddle(problem &p) {
    generator random(p.d);
    for (int64_t i = 0; i < p.n; i++) {
        int64_t first = random.below(p.k), second = (first + 1 + random.below(p.k - 1)) % p.k;
        const double *a = &p.start[first * p.d], *b = &p.start[second * p.d];
        double *row = &p.rows[i * p.d], along = 0, length = 0;
        for (int64_t j = 0; j < p.d; j++) {
            along += (row[j] - (a[j] + b[j]) / 2) * (b[j] - a[j]);
            length += (b[j] - a[j]) * (b[j] - a[j]);
        }
        double off = std::ldexp(random.normal(), -6 - static_cast<int>(random.below(55)));
        for (int64_t j = 0; j < p.d; j++)
            row[j] += (off - along / length) * (b[j] - a[j]);
    }
}

} // namespace test
