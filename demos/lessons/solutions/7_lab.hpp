// Solutions to lesson 7, on the smallest sample.

constexpr int sample_k = 16, sample_d = 16, sample_seed = 8675309;

std::vector<double> read_sample() {
    return read_points("inputs/random-n2048-d16-c16.txt", sample_d);
}

// The loop's own labels will not do: the sort has shuffled them, and they are from before the last
// update. So assign once more.
void exercise_1() {
    std::vector<double> input = read_sample();
    doubles points = input, centroids = start(input, sample_k, sample_d, sample_seed);
    lloyd(points, centroids, sample_d);
    thrust::device_vector<int> labels(input.size() / sample_d);
    auto rows = thrust::make_counting_iterator(0);
    thrust::transform(
        rows, rows + labels.size(), labels.begin(),
        nearest_centroid{points.data().get(), centroids.data().get(), sample_k, sample_d});
    std::printf("clusters:");
    for (int label : thrust::host_vector<int>(labels.begin(), labels.begin() + 20))
        std::printf(" %d", label);
    std::printf("\n");
}

// A float can round the draw up to 1, which would be one row past the end.
void exercise_2() {
    std::vector<double> points = read_sample(), first;
    int n = points.size() / sample_d;
    std::srand(sample_seed);
    std::printf("rows:");
    for (int c = 0; c < sample_k; c++) {
        float u = static_cast<float>(std::rand()) / 0x1p31F;
        int row = std::min(static_cast<int>(u * n), n - 1);
        std::printf(" %d", row);
        first.insert(first.end(), &points[row * sample_d], &points[row * sample_d] + sample_d);
    }
    doubles centroids = first;
    std::printf("\n%d iterations\n", lloyd(points, centroids, sample_d));
}
