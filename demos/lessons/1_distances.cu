// Lesson 1: distances, by transform and fancy iterators.
//
// transform applies a function to each element of one or two sequences. A fancy iterator is a
// sequence that is computed as it is read, and never stored. With the right iterators, the one
// function squared_distance answers three different questions, and no loop over points is written.
#include "lesson.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/transform.h>

// Cell i of a table that is stored row after row is in row i / columns and column i % columns.
struct row_of_cell {
    int columns;
    HOST_DEVICE int operator()(int cell) const { return cell / columns; }
};

struct column_of_cell {
    int columns;
    HOST_DEVICE int operator()(int cell) const { return cell % columns; }
};

// A functor carries what the function needs besides its element: here, all the centroids.
struct nearest_centroid {
    const point *centroids;
    int k;

    HOST_DEVICE int operator()(point p) const {
        squared_distance distance;
        int nearest = 0;
        for (int c = 1; c < k; c++)
            if (distance(p, centroids[c]) <
                distance(p, centroids[nearest])) // a tie keeps the first
                nearest = c;
        return nearest;
    }
};

int main() {
    require_device();
    thrust::device_vector<point> points = six_points;
    thrust::device_vector<point> centroids = three_centroids;
    int n = points.size();
    int k = centroids.size();
    show("points", points);
    show("centroids", centroids);

    // Every point against one centroid. A constant iterator repeats it as often as it is read.
    thrust::device_vector<float> distances(n);
    auto first_centroid = cuda::make_constant_iterator(three_centroids[0]);
    thrust::transform(points.begin(), points.end(), first_centroid, distances.begin(),
                      squared_distance());
    show("to centroid 0", distances);

    // Every point against every centroid, as a table with a row for each centroid. A counting
    // iterator numbers the cells, a transform iterator turns a number into an index, and a
    // permutation iterator looks the index up.
    auto cells = thrust::make_counting_iterator(0);
    auto centroid_of_cell = thrust::make_permutation_iterator(
        centroids.begin(), thrust::make_transform_iterator(cells, row_of_cell{n}));
    auto point_of_cell = thrust::make_permutation_iterator(
        points.begin(), thrust::make_transform_iterator(cells, column_of_cell{n}));
    thrust::device_vector<float> table(k * n);
    thrust::transform(point_of_cell, point_of_cell + k * n, centroid_of_cell, table.begin(),
                      squared_distance());
    for (int c = 0; c < k; c++) {
        auto row = table.begin() + c * n;
        show("table row " + std::to_string(c), thrust::host_vector<float>(row, row + n));
    }

    // k-means wants only the least of each column. Finding it inside the functor means that the
    // table, k times the size of the labels, is never written or read.
    thrust::device_vector<int> labels(n);
    thrust::transform(points.begin(), points.end(), labels.begin(),
                      nearest_centroid{thrust::raw_pointer_cast(centroids.data()), k});
    show("labels", labels);

    // Every point against its own centroid: the labels are the indices to look up.
    auto own_centroid = thrust::make_permutation_iterator(centroids.begin(), labels.begin());
    thrust::transform(points.begin(), points.end(), own_centroid, distances.begin(),
                      squared_distance());
    show("to own centroid", distances);
    return 0;
}
