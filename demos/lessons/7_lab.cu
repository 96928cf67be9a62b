// Lesson 7: lesson 3 for the lab's files. This file needs nothing but Thrust: copy it anywhere.
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <climits>
#include <cstdio>
#include <err.h>
#include <fstream>
#include <sstream>
#include <vector>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

using doubles = thrust::device_vector<double>; // coordinate j of row i is element i * d + j
constexpr double threshold = 1e-5;             // the lab's -t

HOST_DEVICE double squared_distance(const double *a, const double *b, int d) {
    double sum = 0;
    for (int j = 0; j < d; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

struct nearest_centroid {
    const double *points, *centroids;
    int k, d;
    HOST_DEVICE int operator()(int row) const {
        int best = 0;
        double least = squared_distance(points + row * d, centroids, d);
        for (int c = 1; c < k; c++)
            if (double s = squared_distance(points + row * d, centroids + c * d, d); s < least)
                best = c, least = s;
        return best;
    }
};

struct tally {
    double sum;
    int count;
    HOST_DEVICE tally operator+(tally t) const { return {sum + t.sum, count + t.count}; }
};

// Cell i is coordinate i / n of the point at place i % n of the sorted order. Its key is the slot
// of `centroids` that it adds to, so the cells of one slot are neighbours.
struct slot_of_cell {
    const int *sorted_labels;
    int n, d;
    HOST_DEVICE int operator()(int i) const { return sorted_labels[i % n] * d + i / n; }
};

struct tally_of_cell {
    const double *points;
    const int *rows;
    int n, d;
    HOST_DEVICE tally operator()(int i) const { return {points[rows[i % n] * d + i / n], 1}; }
};

struct mean {
    HOST_DEVICE double operator()(tally t) const { return t.sum / t.count; }
};

struct moved {
    const double *from, *to;
    int d;
    HOST_DEVICE bool operator()(int c) const {
        return squared_distance(from + c * d, to + c * d, d) > threshold * threshold;
    }
};

int lloyd(const doubles &points, doubles &centroids, int d, int most = 200) {
    int n = points.size() / d, k = centroids.size() / d;
    thrust::device_vector<int> labels(n), rows(n), slots(k * d);
    thrust::device_vector<tally> sums(k * d);
    doubles before(k * d);
    const double *p = points.data().get(), *c = centroids.data().get();
    auto i = thrust::make_counting_iterator(0);
    auto keys = thrust::make_transform_iterator(i, slot_of_cell{labels.data().get(), n, d});
    auto cells = thrust::make_transform_iterator(i, tally_of_cell{p, rows.data().get(), n, d});
    auto in_slots = thrust::make_permutation_iterator(centroids.begin(), slots.begin());
    for (int iteration = 1;; iteration++) {
        thrust::transform(i, i + n, labels.begin(), nearest_centroid{p, c, k, d}); // assign
        thrust::sequence(rows.begin(), rows.end());
        thrust::stable_sort_by_key(labels.begin(), labels.end(), rows.begin()); // group
        auto ends = thrust::reduce_by_key(keys, keys + n * d, cells, slots.begin(), sums.begin());
        before = centroids;
        thrust::transform(sums.begin(), ends.second, in_slots, mean()); // update
        if (!thrust::count_if(i, i + k, moved{before.data().get(), c, d}) || iteration == most)
            return iteration;
    }
}

std::vector<double> read_points(const char *path, int d) {
    std::ifstream file(path);
    std::vector<double> points;
    size_t n = 0, rows = 0;
    if (!(file >> n) || n == 0 || n > size_t(INT_MAX / d))
        errx(1, "%s: no such file, or line 1 is not a count from 1 to %d", path, INT_MAX / d);
    for (std::string row_number, line; std::getline(file >> row_number, line);) {
        std::istringstream cells(line);
        for (double x; cells >> x;)
            points.push_back(x);
        if (points.size() != ++rows * d || !cells.eof())
            errx(1, "%s: row %zu does not have %d coordinates", path, rows, d);
    }
    if (rows != n)
        errx(1, "%s: line 1 promises %zu rows, and there are %zu", path, n, rows);
    return points;
}

// The CS380P course's start: k of the points, picked by its own random number generator.
std::vector<double> start(const std::vector<double> &points, int k, int d, unsigned state) {
    std::vector<double> centroids;
    for (int c = 0; c < k; c++) {
        state = state * 1103515245 + 12345;
        auto point = points.begin() + state / 65536 % 32768 % (points.size() / d) * d;
        centroids.insert(centroids.end(), point, point + d);
    }
    return centroids;
}

int main(int argc, char **argv) {
    int k = argc == 5 ? std::atoi(argv[2]) : 0, d = argc == 5 ? std::atoi(argv[3]) : 0;
    if (k < 1 || d < 1 || k > INT_MAX / d)
        errx(2, "usage: %s FILE CLUSTERS DIMENSIONS SEED", argv[0]);
    std::vector<double> points = read_points(argv[1], d);
#ifdef __CUDACC__
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)
        errx(1, "No GPU was found. Build this file for the CPU, as lesson7-cpu is.");
#endif
    doubles centroids = start(points, k, d, std::atoi(argv[4]));
    std::printf("%d iterations\n", lloyd(points, centroids, d));
    for (int c = 0; c < k; c++) {
        std::printf("%d", c);
        for (int j = 0; j < d; j++)
            std::printf(" %f", double(centroids[c * d + j]));
        std::printf("\n");
    }
    return 0;
}
