// The lab's three samples from its three starts: the known results, on every engine, to the bit.
#include "cli/kmeans/grade.h"
#include "cli/kmeans/run.h"
#include "cli/kmeans/start.h"
#include "io/lab.h"
#include "io/table.h"
#include "tests/support/test.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace {

constexpr int64_t k = 16;

enum start { lcg, libc, plus_plus };

struct known_run {
    int64_t iterations;
    std::vector<int64_t> first_rows;
};

struct sample {
    std::string name;
    known_run runs[3]; // by start
    int64_t last_plus_plus_row;
    double answer_error; // the largest difference from the course's answer, to two digits
};

sample each_sample() {
    static const sample samples[] = {
        {"random-n2048-d16-c16",
         {{18, {997, 470, 455, 84}}, {12, {1466, 15, 1572, 52}}, {2, {1466, 16, 1568, 51}}},
         1728,
         5.0e-6},
        {"random-n16384-d24-c16",
         {{15, {11237, 14806, 4551, 8276}},
          {15, {11734, 127, 12580, 419}},
          {2, {11734, 128, 12592, 409}}},
         13378,
         1.3e-5},
        {"random-n65536-d32-c16",
         {{14, {27621, 31190, 4551, 8276}},
          {9, {46937, 511, 50320, 1677}},
          {2, {46937, 516, 50253, 1660}}},
         53034,
         6.7e-5},
    };
    return samples[GENERATE(range(0, LAB_SAMPLE_COUNT))];
}

struct table : km_table {
    table(const std::string &path, const km_table_options &options) : km_table{} {
        km_io_error error{};
        if (!km_table_read(this, path.c_str(), &options, &error))
            FAIL(error.message);
    }
    table(const table &) = delete;
    ~table() { km_table_free(this); }
    const double *doubles() const { return static_cast<const double *>(data); }
};

table read_sample(const sample &which, km_type type) {
    km_table_options options{};
    options.type = type;
    return {LAB_SAMPLES "/" + which.name + ".txt", options};
}

// A run with the flags of the course's answers: -k 16 -t 1e-5 -m 200 -s 8675309.
struct run : lab_result {
    run(const table &input, start from, km_engine engine, km_device device) : lab_result{} {
        lab_flags flags{};
        flags.k = k;
        flags.threshold = 1e-5;
        flags.max_iter = 200;
        flags.seed = 8675309;
        flags.engine = engine;
        flags.rng = from == lcg ? LAB_RNG_LCG : LAB_RNG_LIBC;
        flags.plus_plus = from == plus_plus;
        km_points points = km_table_points(&input);
        km_io_error error{};
        if (!lab_run(&flags, device, &points, this, &error))
            FAIL(error.message);
    }
    run(const run &) = delete;
    ~run() { lab_result_free(this); }
    const double *doubles() const { return static_cast<const double *>(centroids); }
};

void check_same_bits(const table &input, const run &found, const run &expected) {
    km_points points = km_table_points(&input);
    CHECK(std::equal(found.rows, found.rows + k, expected.rows));
    CHECK(found.report.iterations == expected.report.iterations);
    CHECK(found.report.inertia == expected.report.inertia);
    CHECK(std::memcmp(found.centroids, expected.centroids, k * lab_row_bytes(&points)) == 0);
    CHECK(std::equal(found.labels, found.labels + input.n, expected.labels));
}

void check_engines_against_seq(km_device device) {
    sample which = each_sample();
    km_type type = GENERATE(KM_FLOAT64, KM_FLOAT32);
    table input = read_sample(which, type);
    for (start from : {lcg, libc, plus_plus}) {
        run expected(input, from, KM_ENGINE_SEQ, KM_DEVICE_CPU);
        for (km_engine engine :
             {KM_ENGINE_THRUST, KM_ENGINE_BASIC, KM_ENGINE_SHMEM, KM_ENGINE_FUSED}) {
            if (device == KM_DEVICE_CPU && !km_engine_built(engine, device))
                continue;
            CAPTURE(which.name, type, from, km_engine_name(engine));
            run found(input, from, engine, device);
            CHECK(found.report.engine == engine);
            CHECK(found.report.device == device);
            check_same_bits(input, found, expected);
        }
    }
}

} // namespace

TEST_CASE("seq takes the known start and iterations, and passes the grader's check of labels") {
    sample which = each_sample();
    table input = read_sample(which, KM_FLOAT64);
    for (start from : {lcg, libc, plus_plus}) {
        CAPTURE(which.name, from);
        run found(input, from, KM_ENGINE_SEQ, KM_DEVICE_CPU);
        CHECK(found.report.iterations == which.runs[from].iterations);
        CHECK(std::vector<int64_t>(found.rows, found.rows + 4) == which.runs[from].first_rows);
        if (from == plus_plus)
            CHECK(found.rows[k - 1] == which.last_plus_plus_row);

        km_grade grade{};
        REQUIRE(km_grade_labels(input.doubles(), input.n, input.d, found.labels, k,
                                KM_GRADE_TOLERANCE, &grade));
        CHECK(grade.wrong == 0);
    }
}

TEST_CASE("the lab's reader and the table reader give the same bits") {
    sample which = each_sample();
    table expected = read_sample(which, GENERATE(KM_FLOAT64, KM_FLOAT32));
    km_points points{};
    km_io_error error{};
    REQUIRE(km_lab_read(&points, expected.path, expected.type, &error));
    REQUIRE(points.n == expected.n);
    REQUIRE(points.d == expected.d);
    CHECK(std::memcmp(points.data, expected.data, points.n * lab_row_bytes(&points)) == 0);
    km_lab_free(&points);
}

TEST_CASE("the CPU engines give seq's bits on the samples") {
    check_engines_against_seq(KM_DEVICE_CPU);
}

TEST_CASE("the GPU engines give seq's bits on the samples", "[gpu]") {
    test::require_gpu(km_gpu_count() > 0);
    check_engines_against_seq(KM_DEVICE_CUDA);
}

TEST_CASE("from the lcg start, the centroids are the course's answers", "[data]") {
    sample which = each_sample();
    CAPTURE(which.name);
    std::string path = test::data_file("lab/" + which.name + "-answer.txt");
    table input = read_sample(which, KM_FLOAT64);

    std::string coordinates = "2-" + std::to_string(input.d + 1);
    km_table_options options{};
    options.columns = coordinates.c_str();
    table answer(path, options);
    REQUIRE(answer.n == k);

    run found(input, lcg, KM_ENGINE_SEQ, KM_DEVICE_CPU);
    double largest = 0;
    for (int64_t at = 0; at < k * input.d; at++)
        largest = std::max(largest, std::abs(found.doubles()[at] - answer.doubles()[at]));
    CHECK(largest < KM_GRADE_TOLERANCE);
    CHECK(std::abs(largest / which.answer_error - 1) < 0.04);

    km_grade grade{};
    REQUIRE(km_grade_centroids(found.doubles(), answer.doubles(), k, input.d, KM_GRADE_TOLERANCE,
                               &grade));
    CHECK(grade.wrong == 0);
}
