// Solutions to lesson 8, on the smallest sample.

timed_run sample_run() {
    std::vector<double> points = lesson7::read_sample();
    return {points, start(points, lesson7::sample_k, lesson7::sample_d, lesson7::sample_seed),
            lesson7::sample_d};
}

struct distance_of_cell {
    const double *points, *centroids;
    int k, d;
    HOST_DEVICE double operator()(int cell) const {
        return squared_distance(points + cell / k * d, centroids + cell % k * d, d);
    }
};

struct least_of_row {
    const double *table;
    int k;
    HOST_DEVICE int operator()(int row) const {
        int best = 0;
        for (int c = 1; c < k; c++)
            if (table[row * k + c] < table[row * k + best])
                best = c;
        return best;
    }
};

// The same arithmetic, and n * k doubles written and read on top of it. On a GPU the table can
// still win, since it has k times the threads: fusing is a thing to measure, not a law.
void exercise_1() {
    timed_run run = sample_run();
    int n = run.n, k = run.k;
    const double *points = run.points.data().get(), *centroids = run.centroids.data().get();
    doubles table(n * k);
    thrust::device_vector<int> labels(n);
    stopwatch in_two;
    auto i = run.i;
    for (int repeat = 0; repeat < 11; repeat++) {
        run.watch.time("assign: transform", [&] {
            thrust::transform(i, i + n, run.labels.begin(),
                              nearest_centroid{points, centroids, k, run.d});
        });
        in_two.time("table: transform", [&] {
            thrust::transform(i, i + n * k, table.begin(),
                              distance_of_cell{points, centroids, k, run.d});
        });
        in_two.time("least: transform", [&] {
            thrust::transform(i, i + n, labels.begin(), least_of_row{table.data().get(), k});
        });
    }
    run.watch.report();
    in_two.report();
    bool same = thrust::equal(labels.begin(), labels.end(), run.labels.begin());
    std::printf("%s labels, by a table of %zu bytes\n", same ? "the same" : "OTHER",
                table.size() * sizeof(double));
}

// More slices give more threads, and more tallies to clear and to add up. Each number of slices
// also adds in another order, which is lesson 5's trouble.
void exercise_2() {
    doubles by_one;
    for (int slices : {1, 16, 256}) {
        timed_run run = sample_run();
        run.fused(slices);
        if (slices == 1)
            by_one = run.centroids;
        bool same = thrust::equal(by_one.begin(), by_one.end(), run.centroids.begin());
        std::printf("slices: %3d, %d iterations of %.3f ms, %s bits\n", slices, run.iterations,
                    run.watch.total(), same ? "the same" : "other");
    }
}
