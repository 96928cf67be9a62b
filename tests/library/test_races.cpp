// Every kernel that uses shared memory, by each of its paths, on inputs small enough for
// compute-sanitizer's racecheck.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

constexpr engine fused = {KM_ENGINE_FUSED, KM_DEVICE_CUDA};

// The second iteration is the first in which rows leave a cluster.
void two_iterations(const engine_list &engines, km_type type, problem p) {
    p.options.max_iter = 2;
    compare_as(type, engines, p);
}

} // namespace

TEST_CASE("shared memory: a fit from k-means++ on each engine", "[gpu][races]") {
    two_iterations(gpu_engines(), KM_FLOAT32, blobs(300, 9, 3, 5, 2));
    two_iterations(gpu_engines(), KM_FLOAT64, weighted(started(blobs(300, 3, 3, 5, 2))));
}

TEST_CASE("shared memory: the loop in one launch", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    for (int64_t d : {3, 16, 24, 40}) {
        problem p = started(blobs(200, d, 3, 3, 9));
        p.options.tol = 1e-4;
        compare_as(d % 16 ? KM_FLOAT32 : KM_FLOAT64, {fused}, p);
    }
    two_iterations({fused}, KM_FLOAT32, started(noise(70001, 1, 2))); // several rows a thread
}

TEST_CASE("shared memory: centroids, sums and the warps' queues", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    two_iterations({fused}, KM_FLOAT32, started(blobs(300, 32, 129, 3, 1e3)));
    two_iterations({fused}, KM_FLOAT64, weighted(started(noise(700, 8, 520))));
}

TEST_CASE("shared memory: boxes, with more survivors than there is room for", "[gpu][races]") {
    two_iterations(gpu_fused_engines(), KM_FLOAT32, started(noise(1100, 4, 1030)));
}

TEST_CASE("shared memory: a ring that goes round", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    problem p = noise(100, 40, 1000);
    p.start = noise(p.k, p.d, 0).rows;
    compare_as(KM_FLOAT32, {fused}, p, call::predict);
}

TEST_CASE("shared memory: repeated rows, and a refill", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    problem p = {1 << 18, 1, 200, table(1 << 18, 1, [](int64_t i, auto) { return i % 777; })};
    p.start = table(p.k, 1, [](int64_t c, auto) { return std::max<int64_t>(c, 2); });
    two_iterations({fused}, KM_FLOAT32, p);
}

TEST_CASE("shared memory: tensor cores, with short and long candidate lists", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    two_iterations({fused}, KM_FLOAT32, started(noise(300, 70, 260))); // held in registers
    two_iterations({fused}, KM_FLOAT64, weighted(started(noise(400, 200, 260)))); // and not
    two_iterations({fused}, KM_FLOAT32, started(blobs(200, 36, 130, 3, 1e3)));    // with crowds
    problem p = started(blobs(300, 70, 4, 4, 9));
    p.rows[p.d] = 1e9; // too far out to be filtered
    p.options.tol = 1e-4;
    compare_as(KM_FLOAT32, {fused}, p);
}

TEST_CASE("shared memory: moves that go to bins, or stay", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    problem p = started(noise(300, 70, 9));
    two_iterations({{KM_ENGINE_FUSED, KM_DEVICE_CUDA, move_bins}}, KM_FLOAT32, p);
    std::fill(p.start.begin() + 2 * p.d, p.start.end(), 9); // so that two take all the rows
    two_iterations({{KM_ENGINE_FUSED, KM_DEVICE_CUDA, move_bins}}, KM_FLOAT32, weighted(p));
}

TEST_CASE("shared memory: outlines, and staged copies", "[gpu][races]") {
    for (const problem &p :
         {noise(300, 200, 260), narrowed(noise(300, 70, 260), KM_UINT8), noise(300, 520, 130)})
        two_iterations(gpu_fused_engines(), KM_FLOAT32, started(p));
}

TEST_CASE("shared memory: 8-bit rows, held in registers or not", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    for (int64_t d : {70, 200})
        two_iterations({fused}, KM_FLOAT32, started(narrowed(noise(300, d, 260), KM_UINT8)));
    two_iterations({{KM_ENGINE_FUSED, KM_DEVICE_CUDA, byte_filter}}, KM_FLOAT32,
                   started(narrowed(blobs(700, 100, 600, 9, 1), KM_UINT8)));
}

TEST_CASE("shared memory: the cosine metric in each loop", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    for (problem p : {noise(200, 9, 3), noise(300, 32, 129), noise(200, 70, 9)}) {
        p.options.metric = KM_METRIC_COSINE;
        two_iterations({fused}, KM_FLOAT32, started(p));
    }
}

TEST_CASE("shared memory: the nearest few, distances and tallies", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    problem p = noise(130, 40, 600);
    p.start = noise(p.k, p.d, 0).rows;
    for (int64_t m : {8, 40}) {
        p.m = m;
        compare_as(KM_FLOAT32, {fused, {KM_ENGINE_FUSED, KM_DEVICE_CUDA, crosswise}}, p,
                   call::nearest);
    }
    compare_as(KM_FLOAT64, {fused}, started(noise(70, 40, 35)), call::distances);
    p = noise(300, 3, 20); // its candidates' weights are tallied
    p.options.init = KM_INIT_SCALABLE;
    compare_as(KM_FLOAT32, {fused}, p, call::seed);
}

TEST_CASE("shared memory: growing, with one warp to a row and with two", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    for (problem p : {noise(200, 20, 6), weighted(noise(200, 130, 6))}) {
        p.options.algorithm = KM_ALGORITHM_GROW;
        two_iterations({fused}, KM_FLOAT32, p);
    }
}

TEST_CASE("shared memory: k-means++ in one launch", "[gpu][races]") {
    require_gpu(km_gpu_count() > 0);
    for (int64_t trials : {3, 4, 16}) {
        problem p = noise(1500, trials == 4 ? 260 : 40, 4);
        p.options.trials = trials;
        compare_as(KM_FLOAT32, {fused}, p, call::seed);
    }
}
