// Solutions to lesson 4. Both start from the first centre, row 0.

thrust::device_vector<float> to_first_centre(const thrust::device_vector<point> &points) {
    thrust::device_vector<float> squared(points.size(), INFINITY);
    thrust::transform(points.begin(), points.end(), squared.begin(), squared.begin(),
                      nearer_with{six_points[0]});
    return squared;
}

// lower_bound takes the first stick that ends at the dart or past it. That is row 0's, of length 0:
// a point that is a centre already, and whose chance should be none.
void exercise_1() {
    thrust::device_vector<float> squared = to_first_centre(six_points);
    thrust::device_vector<double> ends(squared.size());
    auto wide = thrust::make_transform_iterator(squared.begin(), widen());
    thrust::inclusive_scan(wide, wide + squared.size(), ends.begin());
    int upper = thrust::upper_bound(ends.begin(), ends.end(), 0.0) - ends.begin();
    int lower = thrust::lower_bound(ends.begin(), ends.end(), 0.0) - ends.begin();
    show_one("upper_bound", upper);
    show_one("lower_bound", lower);
}

// nearer_with is the lesson's update of D(x)^2. Fed to a reduction, it changes nothing.
void exercise_2() {
    thrust::device_vector<point> points = six_points;
    thrust::device_vector<float> squared = to_first_centre(points);
    auto pairs = thrust::make_zip_iterator(points.begin(), squared.begin());
    thrust::host_vector<int> candidates = std::vector<int>{1, 2, 3};
    thrust::host_vector<double> totals;
    for (int row : candidates)
        totals.push_back(thrust::transform_reduce(
            pairs, pairs + points.size(), thrust::make_zip_function(nearer_with{six_points[row]}),
            0.0, cuda::std::plus<double>()));
    show("candidates", candidates);
    show("totals", totals);
    show_one("kept", candidates[std::min_element(totals.begin(), totals.end()) - totals.begin()]);
}
