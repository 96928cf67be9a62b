// Solutions to lesson 2.

// Unsorted, every label could be a run of its own, so the outputs need room for n. Five runs are no
// longer one for each cluster: their means would not fit in the three centroids.
void exercise_1() {
    thrust::device_vector<point> points = six_points;
    thrust::device_vector<int> keys = std::vector<int>{0, 2, 2, 0, 2, 0};
    int n = points.size();
    thrust::device_vector<int> rows(n), groups(n), counts(n);
    thrust::device_vector<point> sums(n);
    thrust::sequence(rows.begin(), rows.end());
    auto grouped = thrust::make_permutation_iterator(points.begin(), rows.begin());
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
}

// A group ends where the labels pass its own, and an empty one ends where the one before it does.
void exercise_2() {
    thrust::device_vector<int> keys = std::vector<int>{0, 0, 0, 2, 2, 2};
    int k = three_centroids.size();
    thrust::device_vector<int> ends(k), counts(k);
    auto clusters = thrust::make_counting_iterator(0);
    thrust::upper_bound(keys.begin(), keys.end(), clusters, clusters + k, ends.begin());
    thrust::adjacent_difference(ends.begin(), ends.end(), counts.begin());
    show("ends", ends);
    show("counts", counts);
}
