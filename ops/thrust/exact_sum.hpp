// Exact sums of float64 terms by transform_reduce. Integers are what gets reduced, so the order in
// which Thrust adds them cannot matter.
#pragma once

#include "ops/thrust/system.hpp"

#include <thrust/transform_reduce.h>

namespace km {
inline namespace KM_SYSTEM {

struct range_of_term {
    const double *values, *weights;
    KM_FUNCTOR km_range operator()(int64_t i) const {
        return km_range_of(km_weighted(weights, i, values[i]));
    }
};

struct join_ranges {
    KM_FUNCTOR km_range operator()(km_range a, km_range b) const { return km_range_union(a, b); }
};

template <class Ranges>
km_range range_of(km_workspace *ws, const Ranges &ranges, int64_t count) {
    return thrust::transform_reduce(on(ws), counter(0), counter(count), ranges, km_range_empty(),
                                    join_ranges{});
}

struct census_of_weight {
    KM_FUNCTOR km_census operator()(double weight) const { return km_census_of(weight); }
};

struct join_censuses {
    KM_FUNCTOR km_census operator()(km_census a, km_census b) const {
        return km_census_union(a, b);
    }
};

// A km_exact is too large to reduce, but a few neighbouring digits hold all of ordinary data.
struct digit_window {
    static constexpr int size = 4;
    uint64_t digit[size];
};

struct window_of_term {
    const double *values, *weights;
    int place;
    KM_FUNCTOR digit_window operator()(int64_t i) const {
        km_parts term = km_parts_of(km_weighted(weights, i, values[i]));
        digit_window window;
        for (int t = 0; t < digit_window::size; t++)
            window.digit[t] = km_exact_digit(term, place + t);
        return window;
    }
};

struct add_windows {
    KM_FUNCTOR digit_window operator()(digit_window a, const digit_window &b) const {
        for (int t = 0; t < digit_window::size; t++)
            a.digit[t] += b.digit[t];
        return a;
    }
};

// Adds weights[i] * values[i], for i under n, to the total. `weights` may be null.
inline void add_exactly(km_workspace *ws, const double *values, const double *weights, int64_t n,
                        km_exact *total) {
    scope temporaries(ws);
    km_range range = range_of(ws, range_of_term{values, weights}, n);
    if (range.greatest == 0)
        return;
    int last = km_exact_place(km_parts_of(km_double_of(range.greatest))) + 2;
    for (int place = km_exact_place(km_parts_of(km_double_of(range.least))); place <= last;
         place += digit_window::size) {
        digit_window sum = thrust::transform_reduce(on(ws), counter(0), counter(n),
                                                    window_of_term{values, weights, place},
                                                    digit_window{}, add_windows{});
        for (int t = 0; t < digit_window::size && place + t <= last; t++)
            total->digit[place + t] += sum.digit[t];
    }
    km_exact_carry(total);
}

} // namespace KM_SYSTEM
} // namespace km
