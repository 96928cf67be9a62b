// Solutions to lesson 3.

struct distance_to_own {
    const point *centroids;
    HOST_DEVICE float operator()(point p, int label) const {
        return squared_distance(p, centroids[label]);
    }
};

// The lesson's stages, for the exercises to put together in their own ways.
struct stages {
    thrust::device_vector<point> points = twelve_points, centroids;
    int n = points.size(), k = centroids.size();
    thrust::device_vector<int> labels = std::vector<int>(n, -1);

    explicit stages(const std::vector<point> &start) : centroids(start) {}

    // Says whether any label changed.
    bool assign() {
        thrust::device_vector<int> before = labels;
        thrust::transform(points.begin(), points.end(), labels.begin(),
                          nearest_centroid{centroids.data().get(), k});
        return !thrust::equal(labels.begin(), labels.end(), before.begin());
    }

    // The sort gets a copy of the labels, which must stay in the points' order to be compared.
    void update() {
        thrust::device_vector<int> keys = labels, rows(n), groups(k);
        thrust::device_vector<tally> tallies(k);
        thrust::sequence(rows.begin(), rows.end());
        thrust::stable_sort_by_key(keys.begin(), keys.end(), rows.begin());
        auto grouped =
            thrust::make_transform_iterator(rows.begin(), tally_of_row{points.data().get()});
        auto ends = thrust::reduce_by_key(keys.begin(), keys.end(), grouped, groups.begin(),
                                          tallies.begin());
        thrust::transform(tallies.begin(), ends.second,
                          thrust::make_permutation_iterator(centroids.begin(), groups.begin()),
                          mean());
    }

    void refill() {
        thrust::device_vector<float> distances(n);
        thrust::transform(points.begin(), points.end(), labels.begin(), distances.begin(),
                          distance_to_own{centroids.data().get()});
        for (int c = 0; c < k; c++) {
            if (thrust::count(labels.begin(), labels.end(), c) > 0)
                continue;
            int row = thrust::max_element(distances.begin(), distances.end()) - distances.begin();
            labels[row] = c;
            distances[row] = 0; // so that a second empty cluster takes another point
        }
    }
};

// The same labels give the same means, so both rules stop in the same iteration. This one knows it
// before the update.
void exercise_1() {
    stages run({twelve_points.begin(), twelve_points.begin() + 3});
    int iteration = 1;
    for (; run.assign(); iteration++)
        run.update();
    std::printf("no label changed in iteration %d\n", iteration);
    show("centroids:", run.centroids, run.k);
}

// No point is ever nearest to (100,100), so left alone it stays there and a cluster is wasted.
void exercise_2() {
    for (bool refilling : {false, true}) {
        stages run({{4, 4}, {12, 1}, {100, 100}});
        while (run.assign()) {
            if (refilling)
                run.refill();
            run.update();
        }
        show(refilling ? "refilled:" : "left alone:", run.centroids, run.k);
    }
}
