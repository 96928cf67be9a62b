// Solutions to lesson 5.

size_t results_in_double(std::vector<double> values) {
    std::set<double> results;
    std::sort(values.begin(), values.end());
    do
        results.insert(std::accumulate(values.begin(), values.end(), 0.0));
    while (std::next_permutation(values.begin(), values.end()));
    return results.size();
}

// A double keeps 53 bits, so it only moves the trouble from 2^24 to 2^53.
void exercise_1() {
    std::vector<double> values(eight_values.begin(), eight_values.end());
    show_one("with 2^24", results_in_double(values), width);
    values[0] = 0x1p53;
    values[3] = -0x1p53;
    show_one("with 2^53", results_in_double(values), width);
}

// An exact sum has no memory of how it came about, so an engine may move a point from one cluster's
// sum to another's. The float sum lost this 1 on the way, and now loses it a second time.
void exercise_2() {
    std::vector<float> seven = eight_values;
    seven.erase(seven.begin() + 1);
    auto in_digits = [](const thrust::device_vector<float> &values) {
        return thrust::transform_reduce(values.begin(), values.end(), split(), digits{0, 0},
                                        cuda::std::plus<digits>());
    };
    digits all = in_digits(eight_values), one = split()(eight_values[1]);
    show_one("digits, less 1", join({all.high - one.high, all.low - one.low}), width);
    show_one("digits, afresh", join(in_digits(seven)), width);
    show_one("floats, less 1", running_sums(eight_values).back() - eight_values[1], width);
    show_one("floats, afresh", running_sums(seven).back(), width);
}
