// Lesson 4: k-means++, by transform_reduce, a scan and a search.
//
// Each new centre is a point picked with a chance in proportion to D(x)^2, its squared distance to
// the nearest centre so far. Picture the values of D(x)^2 as sticks laid end to end, and a dart
// thrown at the line. The loop "add up until the sum passes the dart" looks sequential. It is not:
// a scan finds where every stick ends, and a binary search finds the stick that was hit.
#include "lesson.hpp"

#include <thrust/binary_search.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <cmath>

// D(x)^2 once one more centre is added. The earlier centres need not be visited again.
struct nearer_with {
    point centre;

    HOST_DEVICE float operator()(point p, float so_far) const {
        float to_centre = squared_distance()(p, centre);
        return to_centre < so_far ? to_centre : so_far;
    }
};

// The sums run in a wider type than their terms. Lesson 5 does better still.
struct widen {
    HOST_DEVICE double operator()(float value) const { return value; }
};

// The row that the draw u, from 0 up to but not including 1, picks by weight.
int pick(const thrust::device_vector<float> &weights, double u) {
    // The length of the line. The transform feeds the reduction directly: nothing is stored.
    double total = thrust::transform_reduce(weights.begin(), weights.end(), widen(), 0.0,
                                            cuda::std::plus<double>());
    show_one("total", total);

    // Where each stick ends.
    thrust::device_vector<double> ends(weights.size());
    auto wide = thrust::make_transform_iterator(weights.begin(), widen());
    thrust::inclusive_scan(wide, wide + weights.size(), ends.begin());
    show("prefix sums", ends);

    // The first stick that ends past the dart. A stick of length 0 ends where the one before it
    // does, so upper_bound never picks it: no centre is chosen twice.
    double dart = u * total;
    show_one("dart", dart);
    return thrust::upper_bound(ends.begin(), ends.end(), dart) - ends.begin();
}

int main() {
    require_device();
    thrust::device_vector<point> points = six_points;
    show("points", points);

    // Fixed draws stand in for random ones, so that every run prints the same.
    const double draws[] = {0.125, 0.5, 0.625};

    // With no centre yet, every point is infinitely far away, and the first pick is uniform.
    thrust::device_vector<float> squared(points.size(), INFINITY);
    thrust::host_vector<point> centres;

    for (double u : draws) {
        std::cout << "\ncentre " << centres.size() << '\n';
        show_one("draw", u);
        if (!centres.empty()) {
            thrust::transform(points.begin(), points.end(), squared.begin(), squared.begin(),
                              nearer_with{centres.back()});
            show("D(x)^2", squared);
        }
        int row = centres.empty() ? static_cast<int>(u * points.size()) : pick(squared, u);
        show_one("picked row", row);
        centres.push_back(six_points[row]);
        show("centres", centres);
    }
    return 0;
}
