// Lesson 2: GroupBy, by sort_by_key and reduce_by_key.
//
// A new centroid is the mean of the points that carry its label. In SQL that would be
//     SELECT label, AVG(point) FROM points GROUP BY label
// reduce_by_key adds up runs of equal neighbouring keys, so a sort first makes each group one run.
#include "lesson.hpp"

#include <thrust/copy.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

struct mean {
    HOST_DEVICE point operator()(point sum, int count) const {
        return {sum.x / count, sum.y / count};
    }
};

int main() {
    require_device();
    thrust::device_vector<point> points = six_points;
    thrust::device_vector<point> centroids = three_centroids;
    thrust::device_vector<int> labels = std::vector<int>{0, 2, 2, 0, 2, 0}; // from lesson 1
    int n = points.size();
    int k = centroids.size();
    show("points", points);
    show("labels", labels);

    // Group. Sort the row numbers and leave the points where they are: a real point is many times
    // the size of its number. The sort moves its keys too, so it gets a copy of the labels. The
    // stable form of sort_by_key also promises to keep the rows of a group in order.
    thrust::device_vector<int> keys = labels;
    thrust::device_vector<int> rows(n);
    thrust::sequence(rows.begin(), rows.end());
    thrust::stable_sort_by_key(keys.begin(), keys.end(), rows.begin());
    show("sorted labels", keys);
    show("rows", rows);

    // The points in sorted order, with none of them moved. Only the printing stores them.
    auto grouped = thrust::make_permutation_iterator(points.begin(), rows.begin());
    show("grouped points", thrust::device_vector<point>(grouped, grouped + n));

    // Aggregate. Each run of keys gives one key and one sum, by point's operator+. Summing ones
    // gives the counts. No primitive checks its output's size: sorted, there are at most k runs.
    thrust::device_vector<int> groups(k), counts(k);
    thrust::device_vector<point> sums(k);
    auto ends =
        thrust::reduce_by_key(keys.begin(), keys.end(), grouped, groups.begin(), sums.begin());
    thrust::reduce_by_key(keys.begin(), keys.end(), cuda::make_constant_iterator(1),
                          thrust::make_discard_iterator(), counts.begin());
    int found = ends.first - groups.begin();
    groups.resize(found);
    sums.resize(found);
    counts.resize(found);
    show("groups", groups);
    show("sums", sums);
    show("counts", counts);

    thrust::device_vector<point> means(found);
    thrust::transform(sums.begin(), sums.end(), counts.begin(), means.begin(), mean());
    show("means", means);
    show("old centroids", centroids);

    // The trap. No point has the label 1, so there are two means for three clusters. Copied in
    // order, cluster 2's mean lands in cluster 1, and nothing reports an error.
    thrust::device_vector<point> wrong = centroids;
    thrust::copy(means.begin(), means.end(), wrong.begin());
    show("copied (wrong)", wrong);

    // The cure. Scatter sends each mean to the place that its key names. The empty cluster keeps
    // its centroid, and nothing is divided by zero.
    thrust::scatter(means.begin(), means.end(), groups.begin(), centroids.begin());
    show("scattered", centroids);
    return 0;
}
