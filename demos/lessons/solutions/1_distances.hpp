// Solutions to lesson 1. main.cu includes them after the lesson, whose functors they use.

// inner_product is transform_reduce over two sequences: its "product" can be any function.
void exercise_1() {
    thrust::device_vector<point> points = six_points, centroids = three_centroids;
    thrust::device_vector<int> labels = std::vector<int>{0, 2, 2, 0, 2, 0};
    auto own_centroid = thrust::make_permutation_iterator(centroids.begin(), labels.begin());
    show_one("inertia", thrust::inner_product(points.begin(), points.end(), own_centroid, 0.0F,
                                              cuda::std::plus<float>(), squared_distance()));
}

// This table has k columns, where the lesson's has n. A cell's row is both its point and its key.
void exercise_2() {
    thrust::device_vector<point> points = six_points, centroids = three_centroids;
    int n = points.size(), k = centroids.size();
    auto cells = thrust::make_counting_iterator(0);
    auto rows = thrust::make_transform_iterator(cells, row_of_cell{k});
    auto columns = thrust::make_transform_iterator(cells, column_of_cell{k});
    auto point_of_cell = thrust::make_permutation_iterator(points.begin(), rows);
    auto centroid_of_cell = thrust::make_permutation_iterator(centroids.begin(), columns);
    thrust::device_vector<float> table(n * k), least(n);
    thrust::transform(point_of_cell, point_of_cell + n * k, centroid_of_cell, table.begin(),
                      squared_distance());
    thrust::reduce_by_key(rows, rows + n * k, table.begin(), thrust::make_discard_iterator(),
                          least.begin(), cuda::std::equal_to<int>(), cuda::minimum<float>());
    show("least", least);
}
