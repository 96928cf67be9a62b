// What the pipeline does when a device's memory is short, on a mock device.
#include "tests/library/engines.hpp"
#include "tests/library/mock_device.hpp"
#include "tests/library/splits.hpp"

#include "core/extras/sparse/stages.h"
#include "ops/cpu/cpu.h"
#include "pipeline/engines.h"
#include "pipeline/extras/tasks.h"

using namespace test;

namespace {

void (*engine_assign)(km_model *, km_chunk *);

void assign_on_device(km_model *model, km_chunk *chunk) {
    const mock_device &device = mock_device::of(model->ws);
    if (!device.owns(chunk->rows.values) || !device.owns(chunk->labels) ||
        !device.owns(model->centroids) ||
        (chunk->rows.weights && !device.owns(chunk->rows.weights)) ||
        (chunk->rows.lengths && !device.owns(chunk->rows.lengths)) ||
        (chunk->rows.entries.columns &&
         !(device.owns(chunk->rows.entries.columns) && device.owns(chunk->rows.entries.values))) ||
        (chunk->rows.center && !device.owns(chunk->rows.center)))
        km_fail(model->ws, KM_ERROR_DEVICE, "a stage was given host memory");
    engine_assign(model, chunk);
}

outcome run_on(mock_device &device, const problem &p, call what, const engine &on) {
    arguments<float> made(p, what);
    std::vector<int64_t> sizes(p.k);
    km_request request = {};
    request.points = made.points, request.k = p.k, request.m = p.m,
    request.given = made.options.start;
    request.centroids = request.distances = made.values_out;
    request.labels = made.labels_out, request.squared_distances = made.nearest_out;
    request.sizes = sizes.data();

    km_workspace ws = {};
    ws.threads = 1, ws.limit = p.options.memory_limit;
    device.attach(ws);
    km_report report = {};
    km_job job = {&ws, {}, made.options, &report, 0, nullptr, false};
    km_engine_stages(on.kind, on.device, &job.stages);
    if (p.sparse)
        km_sparse_stages(&job.stages);
    if (p.sparse && on.kind == KM_ENGINE_FUSED)
        km_cpu_sparse_stages(&job.stages);
    engine_assign = job.stages.assign;
    job.stages.assign = assign_on_device;

    (what == call::fit       ? km_task_fit
     : what == call::predict ? km_task_predict
     : what == call::nearest ? km_task_nearest
                             : km_task_distances)(&job, &request);
    km_release(&ws, nullptr);
    CHECK(device.is_idle());
    return made.result(ws.status, ws.message, report);
}

// Returns the bytes that the last engine streamed, less one upload of all the rows.
int64_t compare_streamed(const engine_list &engines, problem p, int64_t limit, call what) {
    const outcome expected = run(p, KM_FLOAT32, what, seq);
    p.options.memory_limit = limit;
    int64_t streamed = 0;
    for (const engine &on : engines) {
        mock_device device;
        expect_same(run_on(device, p, what, on), expected, p, KM_FLOAT32, what, on.name());
        CHECK(device.peak <= limit);
        streamed =
            device.streamed_bytes - p.n * p.d * km_type_bytes(p.narrow ? p.narrow : KM_FLOAT32);
    }
    return streamed;
}

} // namespace

TEST_CASE("three memory limits give the bits of none", "[splits]") {
    const engine_list engines = with_seq(cpu_engines());
    size_t turn = 0;
    for (const problem &p : split_problems(5000, 16)) {
        const engine_list some = {engines[0], engines[1 + turn++ / 2 % (engines.size() - 1)]};
        CAPTURE(turn);
        const int64_t input = p.n * p.d * km_type_bytes(p.narrow ? p.narrow : KM_FLOAT32);
        const int64_t most = compare_streamed(some, p, (80 << 10) + input / 4, call::fit);
        const int64_t less = compare_streamed({engines[0]}, p, (100 << 10) + input, call::fit);
        CHECK(less > 0);
        CHECK(most > less); // what fits stays on the device
        CHECK(compare_streamed({engines[0]}, p, 1200 << 10, call::fit) < less);
    }
}

TEST_CASE("predict, distances and the nearest few stream too", "[splits]") {
    problem p = weighted(started(noise(5000, 16, 9)));
    p.m = 3;
    for (call what : {call::predict, call::distances, call::nearest})
        CHECK(compare_streamed(with_seq(cpu_engines()), p, 250 << 10, what) > 0);
}

TEST_CASE("sparse rows of uneven lengths stream within the limit", "[splits][sparse]") {
    for (problem p : sparse_problems(2500, 24)) {
        const outcome expected = run(p, KM_FLOAT32, call::fit, cpu_engines()[0]);
        p.options.memory_limit = 200 << 10;
        mock_device device;
        const outcome found = run_on(device, p, call::fit, cpu_engines()[0]);
        expect_same(found, expected, p, KM_FLOAT32, call::fit, "fused");
        CHECK(found.report.streamed_rows > 0);
        CHECK(device.peak <= p.options.memory_limit);
    }
}

TEST_CASE("points stream when the device is too small, with no limit set", "[splits]") {
    const problem p = noise(5000, 16, 5);
    mock_device device;
    device.capacity = 300 << 10;
    expect_same(run_on(device, p, call::fit, seq), run(p, KM_FLOAT32, call::fit, seq), p,
                KM_FLOAT32, call::fit, "seq");
    CHECK(device.streamed_bytes > p.n * p.d * int64_t{sizeof(float)});
}

TEST_CASE("a limit that the model nearly fills still leaves chunks of many rows", "[splits]") {
    problem p = started(noise(1000, 16, 200));
    p.options.memory_limit = 200 << 10;
    mock_device device;
    expect_same(run_on(device, p, call::fit, seq), run(p, KM_FLOAT32, call::fit, seq), p,
                KM_FLOAT32, call::fit, "seq");
    CHECK(device.streamed_bytes / device.streamed_copies > 100);
}

TEST_CASE("a limit too low for the centroids is an error that says so", "[splits]") {
    problem p = noise(500, 16, 200);
    p.options.memory_limit = 20000;
    mock_device device;
    const outcome found = run_on(device, p, call::fit, seq);
    CHECK(found.status == KM_ERROR_MEMORY);
    CHECK(found.message.find("the memory limit of 20000 bytes is too low") == 0);
}

TEST_CASE("memory may run out at any allocation", "[splits]") {
    std::vector<problem> problems = split_problems(130, 16);
    for (const problem &p : sparse_problems(130, 16))
        problems.push_back(p);
    for (problem p : problems) {
        const outcome expected = run(p, KM_FLOAT32, call::fit, seq);
        for (const engine &on : with_seq(cpu_engines())) {
            p.options.memory_limit = p.weights.empty() ? 0 : 80 << 10;
            for (int64_t good = 0;; good += 1 + good / 3) {
                mock_device device;
                device.allocations_left = good;
                const outcome found = run_on(device, p, call::fit, on);
                if (found.status != KM_ERROR_MEMORY) {
                    expect_same(found, expected, p, KM_FLOAT32, call::fit, on.name());
                    break;
                }
            }
        }
    }
}

TEST_CASE("a bad value in a streamed chunk is refused with its place", "[splits]") {
    problem p = noise(5000, 16, 5);
    p.rows[4321 * p.d + 9] = NAN;
    p.options.memory_limit = 200 << 10;
    mock_device device;
    CHECK(run_on(device, p, call::fit, seq).message == "row 4321, column 9 is NaN");
}

TEST_CASE("the first of two bad values is named, in any slice or streamed chunk", "[splits]") {
    for (int64_t row = 0; row < 5000; row += 217) {
        problem p = noise(5000, 16, 5);
        p.rows[row * p.d + 9] = p.rows.back() = NAN;
        p.options.memory_limit = 350 << 10;
        mock_device device;
        CHECK(run_on(device, p, call::fit, seq).message ==
              "row " + std::to_string(row) + ", column 9 is NaN");
    }
}
