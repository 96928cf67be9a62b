// Lesson 5: why float sums change with their order, and exact ones do not.
//
// A float keeps 24 significant bits, and each addition rounds to them. So (a + b) + c need not be
// a + (b + c), and a parallel sum, whose order depends on the threads, need not repeat. Integer
// addition never rounds. Cut each value into integer digits, and the order stops mattering.
#include "lesson.hpp"

#include <thrust/reduce.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>

constexpr int width = 9; // of a printed column

// A value as high * 4096 + low / 4. A digit needs only 14 of its 64 bits, so digits add up without
// carrying, 2^49 values at a time. The library scans the data to choose its digits; here they are
// chosen by eye, for multiples of 1/4 below 2^26.
struct digits {
    int64_t high, low;
    HOST_DEVICE digits operator+(digits d) const { return {high + d.high, low + d.low}; }
};

std::ostream &operator<<(std::ostream &out, digits d) {
    return out << d.high << '|' << d.low;
}

struct split {
    HOST_DEVICE digits operator()(float value) const {
        auto quarters = static_cast<int64_t>(value * 4);
        return {quarters / 16384, quarters % 16384};
    }
};

// The only rounding, at the very end.
float join(digits d) {
    return static_cast<float>(d.high * 16384 + d.low) / 4;
}

// The order of one thread: a running sum from the left.
thrust::host_vector<float> running_sums(thrust::host_vector<float> values) {
    std::partial_sum(values.begin(), values.end(), values.begin());
    return values;
}

// The order of many threads: add the second half to the first until one value is left.
void sum_as_a_tree(thrust::device_vector<float> values) {
    for (int half = values.size() / 2; half > 0; half /= 2) {
        auto middle = values.begin() + half;
        thrust::transform(values.begin(), middle, middle, values.begin(), cuda::std::plus<float>());
        values.resize(half);
        show("tree, " + std::to_string(half) + " left", values, width);
    }
}

// Thrust may add these in whatever order it likes.
void sum_exactly(const thrust::device_vector<float> &values) {
    thrust::device_vector<digits> pieces(values.size());
    thrust::transform(values.begin(), values.end(), pieces.begin(), split());
    show("digits", pieces, width);
    digits sum = thrust::reduce(pieces.begin(), pieces.end(), digits{0, 0});
    show_one("digit sums", sum, width);
    show_one("exact sum", join(sum), width);
}

void try_every_order(std::vector<float> values) {
    std::set<float> in_floats, in_digits;
    int orders = 0;
    std::sort(values.begin(), values.end());
    do {
        auto add_digits = [](digits sum, float value) { return sum + split()(value); };
        in_floats.insert(std::accumulate(values.begin(), values.end(), 0.0F));
        in_digits.insert(join(std::accumulate(values.begin(), values.end(), digits{}, add_digits)));
        orders++;
    } while (std::next_permutation(values.begin(), values.end()));
    show_one("orders", orders, width);
    show_one("float results", in_floats.size(), width);
    show_one("exact results", in_digits.size(), width);
}

// From 2^24 = 16777216 on, neighbouring floats are 2 apart.
const std::vector<float> eight_values{16777216, 1, 0.5, -16777216, 3, 0.25, 5, 0.75};

int main() {
    require_device();
    show("values", thrust::host_vector<float>(eight_values), width);
    show("running sum", running_sums(eight_values), width);
    sum_as_a_tree(eight_values);
    sum_exactly(eight_values);
    try_every_order(eight_values);
    return 0;
}
