// Lesson 3: the whole of Lloyd's algorithm. This file needs nothing but Thrust: copy it anywhere.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/zip_function.h>

#include <cmath>
#include <cstdio>
#include <vector>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

struct point {
    float x, y;
};

HOST_DEVICE float squared_distance(point a, point b) {
    float dx = a.x - b.x, dy = a.y - b.y;
    return dx * dx + dy * dy;
}

// A sum of points together with their number, so that one reduction finds both.
struct tally {
    float x, y;
    int count;
    HOST_DEVICE tally operator+(tally t) const { return {x + t.x, y + t.y, count + t.count}; }
};

struct nearest_centroid {
    const point *centroids;
    int k;
    HOST_DEVICE int operator()(point p) const {
        int best = 0;
        for (int c = 1; c < k; c++)
            if (squared_distance(p, centroids[c]) < squared_distance(p, centroids[best]))
                best = c;
        return best;
    }
};

struct tally_of_row {
    const point *points;
    HOST_DEVICE tally operator()(int row) const { return {points[row].x, points[row].y, 1}; }
};

struct mean {
    HOST_DEVICE point operator()(tally t) const { return {t.x / t.count, t.y / t.count}; }
};

struct squared_movement {
    HOST_DEVICE float operator()(point from, point to) const { return squared_distance(from, to); }
};

// From CCCL 2.8 on, this is cuda::maximum.
struct larger {
    HOST_DEVICE float operator()(float a, float b) const { return a < b ? b : a; }
};

void print(int i) {
    std::printf(" %d", i);
}
void print(point p) {
    std::printf(" (%.3g,%.3g)", p.x, p.y);
}
void print(tally t) {
    std::printf(" (%g,%g)/%d", t.x, t.y, t.count);
}

template <class T>
void show(const char *name, const thrust::device_vector<T> &values, int count) {
    std::printf("%-15s", name);
    for (T value : thrust::host_vector<T>(values.begin(), values.begin() + count))
        print(value);
    std::printf("\n");
}

void lloyd(const thrust::device_vector<point> &points, thrust::device_vector<point> &centroids,
           float threshold, int most_iterations) {
    int n = points.size(), k = centroids.size();
    thrust::device_vector<int> labels(n), rows(n), groups(k);
    thrust::device_vector<tally> tallies(k);
    thrust::device_vector<point> before(k);
    auto grouped = thrust::make_transform_iterator(rows.begin(), tally_of_row{points.data().get()});
    auto group_centroids = thrust::make_permutation_iterator(centroids.begin(), groups.begin());
    auto steps = thrust::make_zip_iterator(before.begin(), centroids.begin());
    auto squared_step = thrust::make_zip_function(squared_movement()); // takes a zipped pair

    for (int iteration = 1; iteration <= most_iterations; iteration++) {
        std::printf("\niteration %d\n", iteration);

        // Assign: each point takes its nearest centroid's number.
        thrust::transform(points.begin(), points.end(), labels.begin(),
                          nearest_centroid{centroids.data().get(), k});
        show("labels:", labels, n);

        // Group: rows with one label become neighbours.
        thrust::sequence(rows.begin(), rows.end());
        thrust::stable_sort_by_key(labels.begin(), labels.end(), rows.begin());
        show("rows:", rows, n);

        // Aggregate: one tally for each label that occurs.
        auto ends = thrust::reduce_by_key(labels.begin(), labels.end(), grouped, groups.begin(),
                                          tallies.begin());
        show("tallies:", tallies, ends.second - tallies.begin());

        // Update: writing through a permutation iterator is lesson 2's scatter.
        before = centroids;
        thrust::transform(tallies.begin(), ends.second, group_centroids, mean());
        show("centroids:", centroids, k);

        // Converge: stop when the furthest step is within the threshold.
        float furthest = thrust::transform_reduce(steps, steps + k, squared_step, 0.0F, larger());
        std::printf("%-15s %.2f\n", "furthest step:", std::sqrt(furthest));
        if (std::sqrt(furthest) <= threshold)
            break;
    }
}

const std::vector<point> twelve_points{{4, 4},  {1, 4},  {4, 1}, {12, 1}, {7, 7},  {6, 10},
                                       {14, 5}, {14, 3}, {1, 2}, {9, 7},  {12, 5}, {5, 8}};

int main() {
#ifdef __CUDACC__
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
        std::fputs("No GPU was found. Build this file for the CPU, as lesson3-cpu is.\n", stderr);
        return 1;
    }
#endif
    thrust::device_vector<point> points = twelve_points;
    thrust::device_vector<point> centroids(points.begin(), points.begin() + 3); // a poor start
    show("points:", points, points.size());
    show("start:", centroids, centroids.size());
    lloyd(points, centroids, 1e-5F, 200);
    return 0;
}
