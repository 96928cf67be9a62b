// Lesson 6: lesson 2's GroupBy one level down, in CUB, and then fused into one kernel.
//
// Thrust calls CUB, but around each call it allocates scratch memory and waits for the GPU. Calling
// CUB directly saves both. Fusing the stages saves the sort and the arrays between them as well.
#include "cuda_helpers.cuh"
#include "lesson.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <random>

constexpr int label_bits = 4, k = 1 << label_bits;

// A sum of points and their number. Being integers, they add in any order, as in lesson 5.
struct tally {
    int x, y, count;
    HOST_DEVICE tally operator+(tally t) const { return {x + t.x, y + t.y, count + t.count}; }
    bool operator==(tally t) const { return x == t.x && y == t.y && count == t.count; }
};

std::ostream &operator<<(std::ostream &out, tally t) {
    return out << '(' << t.x << ',' << t.y << ")/" << t.count;
}

// Like Thrust's scatter, but the number of groups stays on the GPU, so the host need not wait.
__global__ void scatter_groups(const tally *sums, const int *groups, const int *found, tally *out) {
    if (int g = threadIdx.x; g < *found)
        out[groups[g]] = sums[g];
}

__device__ void add_atomically(tally &sum, tally t) {
    atomicAdd(&sum.x, t.x);
    atomicAdd(&sum.y, t.y);
    atomicAdd(&sum.count, t.count);
}

// The k sums fit in shared memory, so a point can go straight to its own, with no sort at all.
__global__ void sum_by_label(const tally *points, const int *labels, int n, tally *out) {
    __shared__ tally sums[k];
    if (threadIdx.x < k)
        sums[threadIdx.x] = {0, 0, 0};
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        add_atomically(sums[labels[i]], points[i]);
    __syncthreads();
    if (threadIdx.x < k)
        add_atomically(out[threadIdx.x], sums[threadIdx.x]);
}

// One input, all the memory that it needs, and three ways to fill `out`.
struct group_by {
    int n, key_bits;
    thrust::device_vector<tally> points, sums, out;
    thrust::device_vector<int> labels, numbers, keys, rows, groups, found;
    thrust::device_vector<char> scratch;

    group_by(const std::vector<tally> &input, const std::vector<int> &input_labels,
             int bits = label_bits)
        : n(input.size()), key_bits(bits), points(input), sums(k), out(k), labels(input_labels),
          numbers(n), keys(n), rows(n), groups(k), found(1) {
        thrust::sequence(numbers.begin(), numbers.end());
        scratch.resize(std::max(cub_sort(nullptr, 0), cub_reduce(nullptr, 0)));
    }

    void by_thrust() {
        keys = labels;
        rows = numbers;
        thrust::stable_sort_by_key(keys.begin(), keys.end(), rows.begin());
        auto grouped = thrust::make_permutation_iterator(points.begin(), rows.begin());
        auto ends =
            thrust::reduce_by_key(keys.begin(), keys.end(), grouped, groups.begin(), sums.begin());
        clear(out);
        thrust::scatter(sums.begin(), ends.second, groups.begin(), out.begin());
    }

    // Given no scratch memory, a CUB call does nothing but say how much it wants. The sort is also
    // told that only the low bits of a key matter, which Thrust has no way to know.
    size_t cub_sort(void *memory, size_t bytes) {
        check(cub::DeviceRadixSort::SortPairs(memory, bytes, raw(labels), raw(keys), raw(numbers),
                                              raw(rows), n, 0, key_bits));
        return bytes;
    }

    size_t cub_reduce(void *memory, size_t bytes) {
        auto grouped = thrust::make_permutation_iterator(raw(points), raw(rows));
        check(cub::DeviceReduce::ReduceByKey(memory, bytes, raw(keys), raw(groups), grouped,
                                             raw(sums), raw(found), cuda::std::plus<tally>(), n));
        return bytes;
    }

    void by_cub() {
        cub_sort(raw(scratch), scratch.size());
        cub_reduce(raw(scratch), scratch.size());
        clear(out);
        scatter_groups<<<1, k>>>(raw(sums), raw(groups), raw(found), raw(out));
    }

    void fused() {
        clear(out);
        int threads = 256, blocks = std::min((n + threads - 1) / threads, 1024);
        sum_by_label<<<blocks, threads>>>(raw(points), raw(labels), n, raw(out));
    }
};

void show_stages() {
    std::vector<tally> points;
    for (point p : six_points)
        points.push_back({static_cast<int>(p.x), static_cast<int>(p.y), 1});
    group_by job(points, {0, 2, 2, 0, 2, 0});
    show("points", job.points, 9);
    show("labels", job.labels, 9);
    job.by_cub();
    show("sorted labels", job.keys, 9);
    show("rows", job.rows, 9);
    show("groups", head(job.groups, job.found[0]), 9);
    show("sums", head(job.sums, job.found[0]), 9);
    show("scattered", head(job.out, 3), 9);
    job.fused();
    show("fused", head(job.out, 3), 9);
}

// n random points, and what a plain loop makes of them.
struct race {
    std::vector<tally> points, expected;
    std::vector<int> labels;

    explicit race(int n) : points(n), expected(k), labels(n) {
        std::mt19937 random(n);
        for (int i = 0; i < n; i++) {
            points[i] = {static_cast<int>(random() % 100), static_cast<int>(random() % 100), 1};
            labels[i] = random() % k;
            expected[labels[i]] = expected[labels[i]] + points[i];
        }
    }

    // Times one way to fill job.out, and checks it.
    template <class Way>
    void time(const char *name, group_by &job, Way way) const {
        clear(job.out);
        double ms = milliseconds([&] { std::invoke(way, job); });
        bool right = std::equal(expected.begin(), expected.end(), head(job.out, k).begin());
        std::printf("%s, %d points: %s in %.4f ms\n", name, job.n, right ? "right" : "WRONG", ms);
        if (!right)
            std::exit(EXIT_FAILURE);
    }
};

int main() {
    require_device();
    show_stages();
    for (int n : {2048, 65536, 4194304}) {
        race input(n);
        group_by job(input.points, input.labels);
        input.time("Thrust", job, &group_by::by_thrust);
        input.time("CUB", job, &group_by::by_cub);
        input.time("fused", job, &group_by::fused);
    }
    return 0;
}
