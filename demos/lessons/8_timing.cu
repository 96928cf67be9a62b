// Lesson 8: where the time goes. Lesson 7's iteration with a stopwatch on each primitive, and then
// with its sort and its reduction fused into one pass.
#define main lesson7_main // this lesson takes lesson 7's parts, and has a main of its own
#include "7_lab.cu"
#undef main

#include <thrust/for_each.h>

#include <algorithm>
#include <chrono>
#include <string>

// Keeps each stage's times, in the order in which the stages first ran.
class stopwatch {
    struct stage {
        std::string name;
        std::vector<double> ms;                             // sorted
        double median() const { return ms[ms.size() / 2]; } // ignores the slow first call
    };
    std::vector<stage> stages;

  public:
    template <class Work>
    void time(const std::string &name, Work work) {
        auto begin = std::chrono::steady_clock::now();
        work();
#ifdef __CUDACC__
        cudaDeviceSynchronize(); // or a stage's time could be only that of asking for it
#endif
        std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - begin;
        size_t s = 0;
        while (s < stages.size() && stages[s].name != name)
            s++;
        if (s == stages.size())
            stages.push_back({name, {}});
        stages[s].ms.push_back(took.count());
        std::sort(stages[s].ms.begin(), stages[s].ms.end());
    }

    double total() const {
        double sum = 0;
        for (const stage &s : stages)
            sum += s.median();
        return sum;
    }

    void report() const {
        for (const stage &s : stages)
            std::printf("%-32s %.3f ms\n", s.name.c_str(), s.median());
        std::printf("%-32s %.3f ms\n", "total", total());
    }
};

// Group and aggregate at once. The rows are dealt into slices, and each slice has k * d tallies of
// its own. One call adds up one coordinate of one slice, so no two calls write to the same tally.
struct sum_slice {
    const double *points;
    const int *labels;
    tally *tallies;
    int n, k, d, slices;

    HOST_DEVICE void operator()(int i) const {
        int slice = i / d, j = i % d;
        tally *own = tallies + size_t(slice) * k * d + j;
        for (int c = 0; c < k; c++)
            own[c * d] = {0, 0};
        for (int row = slice; row < n; row += slices)
            own[labels[row] * d] = own[labels[row] * d] + tally{points[row * d + j], 1};
    }
};

// The update, which now has the slices to add up. Nothing leaves an empty cluster out for it.
struct mean_of_slices {
    const tally *tallies;
    int slots, slices;

    HOST_DEVICE double operator()(int slot, double before) const {
        tally sum{0, 0};
        for (size_t slice = 0; slice < size_t(slices); slice++)
            sum = sum + tallies[slice * slots + slot];
        return sum.count > 0 ? mean()(sum) : before;
    }
};

// One run of Lloyd's algorithm, to be made either way.
struct timed_run {
    int n, k, d, iterations = 0;
    doubles points, centroids, before;
    thrust::device_vector<int> labels;
    thrust::counting_iterator<int> i{0};
    stopwatch watch;

    timed_run(const std::vector<double> &input, const std::vector<double> &first, int d)
        : n(input.size() / d), k(first.size() / d), d(d), points(input), centroids(first),
          before(first), labels(n) {}

    // What both ways share. `move` takes the centroids to the means of their points.
    template <class Move>
    void iterate(Move move) {
        nearest_centroid nearest{points.data().get(), centroids.data().get(), k, d};
        moved has_moved{before.data().get(), centroids.data().get(), d};
        for (int moving = k; moving > 0 && iterations < 200; iterations++) {
            watch.time("assign: transform",
                       [&] { thrust::transform(i, i + n, labels.begin(), nearest); });
            watch.time("remember: copy", [&] { before = centroids; });
            move();
            watch.time("converge: count_if",
                       [&] { moving = thrust::count_if(i, i + k, has_moved); });
        }
    }

    void in_stages() {
        thrust::device_vector<int> rows(n), slots(k * d);
        thrust::device_vector<tally> sums(k * d);
        auto keys = thrust::make_transform_iterator(i, slot_of_cell{labels.data().get(), n, d});
        auto cells = thrust::make_transform_iterator(
            i, tally_of_cell{points.data().get(), rows.data().get(), n, d});
        auto in_slots = thrust::make_permutation_iterator(centroids.begin(), slots.begin());
        auto end = sums.end();
        iterate([&] {
            watch.time("group: sequence", [&] { thrust::sequence(rows.begin(), rows.end()); });
            watch.time("group: stable_sort_by_key", [&] {
                thrust::stable_sort_by_key(labels.begin(), labels.end(), rows.begin());
            });
            watch.time("aggregate: reduce_by_key", [&] {
                end = thrust::reduce_by_key(keys, keys + n * d, cells, slots.begin(), sums.begin())
                          .second;
            });
            watch.time("update: transform",
                       [&] { thrust::transform(sums.begin(), end, in_slots, mean()); });
        });
    }

    void fused(int slices) {
        thrust::device_vector<tally> sums(size_t(slices) * k * d);
        sum_slice add{points.data().get(), labels.data().get(), sums.data().get(), n, k, d, slices};
        mean_of_slices update{sums.data().get(), k * d, slices};
        iterate([&] {
            watch.time("group and aggregate: for_each",
                       [&] { thrust::for_each(i, i + slices * d, add); });
            watch.time("update: transform", [&] {
                thrust::transform(i, i + k * d, before.begin(), centroids.begin(), update);
            });
        });
    }
};

int main(int argc, char **argv) {
    int k = argc == 5 ? std::atoi(argv[2]) : 0, d = argc == 5 ? std::atoi(argv[3]) : 0;
    if (k < 1 || d < 1 || k > INT_MAX / d)
        errx(2, "usage: %s FILE CLUSTERS DIMENSIONS SEED", argv[0]);
    std::vector<double> points = read_points(argv[1], d);
#ifdef __CUDACC__
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)
        errx(1, "No GPU was found. Build this file for the CPU, as lesson8-cpu is.");
#endif
    timed_run staged(points, start(points, k, d, std::atoi(argv[4])), d), fused = staged;

    staged.in_stages();
    std::printf("in stages, %d iterations\n", staged.iterations);
    staged.watch.report();

    fused.fused(256);
    std::printf("\nfused, %d iterations\n", fused.iterations);
    fused.watch.report();

    // A time counts only with the right answer. The two ways add in different orders.
    moved differs{staged.centroids.data().get(), fused.centroids.data().get(), d};
    int different = thrust::count_if(fused.i, fused.i + k, differs);
    std::printf("\n%-32s %d\n", "centroids that differ", different);
    std::printf("%-32s %.3f ms\n", "fusion saves", staged.watch.total() - fused.watch.total());
    return different == 0 ? 0 : 1;
}
