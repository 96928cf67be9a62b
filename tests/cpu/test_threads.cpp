// How many threads a call takes, and that none of the ways to lack them ends or hangs a program.
#include "core/team.h"
#include "tests/cpu/child.hpp"
#include "tests/cpu/compare.hpp"

#include <climits>
#include <filesystem>
#include <fstream>
#include <thread>

#include <dlfcn.h>
#include <sys/resource.h>

using namespace cpu_test;
namespace fs = std::filesystem;

namespace {

const problem shared_work = started(noise(6000, 8, 20));

bool fits_right(int threads) {
    const outcome expected = run<float>(shared_work, call::fit, KM_ENGINE_SEQ, 1);
    for (km_engine engine : {KM_ENGINE_FUSED, KM_ENGINE_THRUST})
        if (km_engine_built(engine, KM_DEVICE_CPU) &&
            !difference(run<float>(shared_work, call::fit, engine, threads), expected).empty())
            return false;
    return true;
}

// The same through a library that is loaded for the purpose, and then unloaded.
bool loaded_library_fits_right() {
    void *library = dlopen(KM_SHARED_LIBRARY, RTLD_NOW);
    if (!library)
        return false;
#define FOUND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
    const outcome expected = run<float>(shared_work, call::fit, KM_ENGINE_SEQ, 1);
    km_context *context = FOUND(km_context_create)();
    bool right = true;
    for (km_engine engine : {KM_ENGINE_FUSED, KM_ENGINE_THRUST}) {
        arguments<float> made(shared_work, call::fit);
        made.options.engine = engine, made.options.threads = 3;
        FOUND(km_fit)
        (context, &made.points, made.k, &made.options, made.values_out, made.labels_out);
        right &= !km_engine_built(engine, KM_DEVICE_CPU) || made.labels == expected.labels;
    }
    FOUND(km_context_destroy)(context);
    return dlclose(library) == 0 && right;
}

void set_stack_bytes(size_t bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

// With a stack that no address space holds, no thread can be started.
bool fits_right_with_no_threads() {
    set_stack_bytes(size_t{1} << 60);
    const bool right = fits_right(7);
    set_stack_bytes(8 << 20);
    return right;
}

} // namespace

TEST_CASE("the CPU quota is the least of a group and its parents", "[threads]") {
    const fs::path root =
        fs::temp_directory_path() / ("keymeans-quota-" + std::to_string(getpid()));
    const auto write = [&](const char *name, const char *text) {
        fs::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    const auto quota = [&](const char *listing) {
        write("listing", listing);
        return km_cpu_quota((root / "listing").c_str(), root.c_str());
    };
    write("pod/cpu.max", "250000 100000\n");
    write("pod/job/cpu.max", "max 100000\n");
    write("pod/small/cpu.max", "5000 100000\n");
    CHECK(quota("0::/pod/job\n") == 3);
    CHECK(quota("0::/pod/small\n") == 1);
    CHECK(quota("0::/\n") == INT_MAX);

    // A container sees its own group at the root, though the listing has the host's path.
    write("cpu/cpu.cfs_quota_us", "200000\n");
    write("cpu/cpu.cfs_period_us", "50000\n");
    write("cpu/job/cpu.cfs_quota_us", "-1\n");
    CHECK(quota("4:cpu,cpuacct:/docker/1f\n0::/\n") == 4);
    CHECK(quota("5:cpuset:/\n4:cpuacct,cpu:/job\n") == 4);
    CHECK(quota("5:cpuset:/\n4:cpuacct:/\n") == INT_MAX);
    fs::remove_all(root);
    CHECK(km_cpu_quota((root / "listing").c_str(), root.c_str()) == INT_MAX);
}

TEST_CASE("the threads follow the affinity", "[threads]") {
    CHECK(km_host_threads(0) <= km_team_cores(nullptr));
    CHECK(holds_in_a_child([] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        return sched_setaffinity(0, sizeof one, &one) == 0 && km_host_threads(0) == 1 &&
               km_host_threads(3) == 3 && km_host_threads(4096) == 8;
    }));
}

TEST_CASE("the default follows OpenMP's setting, as pools of workers expect", "[threads]") {
    CHECK(holds_in_a_child([] {
        if (void *set = dlsym(RTLD_DEFAULT, "omp_set_num_threads"))
            reinterpret_cast<void (*)(int)>(set)(1);
        setenv("OMP_NUM_THREADS", "1", 1); // which only a build without OpenMP reads this late
        return km_host_threads(0) == 1 && km_host_threads(2) == 2;
    }));
}

TEST_CASE("a fit goes on without the threads that cannot be had", "[threads][fork]") {
    bool right = false;
    std::thread([&] { right = fits_right_with_no_threads(); }).join(); // OpenMP has no pool there
    CHECK(right);
    CHECK(holds_in_a_child(fits_right_with_no_threads)); // nor has the team here
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        return; // ASan reserves terabytes of addresses
    CHECK(holds_in_a_child([] {
        const rlimit limit = {rlim_t{8} << 30, rlim_t{8} << 30};
        return setrlimit(RLIMIT_AS, &limit) == 0 && fits_right(4096);
    }));
}

TEST_CASE("a forked child fits, whenever the library was loaded", "[threads][fork]") {
    CHECK(fits_right(3));
    CHECK(holds_in_a_child([] { return fits_right(3); }));
    CHECK(holds_in_a_child(loaded_library_fits_right));
}

TEST_CASE("no helper outlives the library", "[threads][fork]") {
    CHECK(holds_in_a_child([] {
        const auto threads = [] {
            return std::distance(fs::directory_iterator("/proc/self/task"), {});
        };
        const auto before = threads();
        const bool right = loaded_library_fits_right();
        for (int waits = 0; waits < 1000 && threads() > before; waits++)
            usleep(1000); // a joined thread is listed a little longer
        return right && (threads() == before || dlopen(KM_SHARED_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
    }));
}

TEST_CASE("a core is shared among the processes that may use it, and no others") {
    // Another process may use the same cores, or only others.
    auto same = [](int64_t *values, int64_t count, void *) {
        std::for_each(values, values + count, [](int64_t &value) { value *= 2; });
        return 0;
    };
    auto others = [](int64_t *values, int64_t count, void *) {
        std::replace(values, values + count - 1, 0, 1);
        values[count - 1]++;
        return 0;
    };
    auto at_most = [](int cores) {
        return std::max(1, std::min({cores, km_own_quota() / 2, km_host_threads(0)}));
    };
    CHECK(km_cpu_threads(same, nullptr) == at_most(km_team_cores(nullptr) / 2));
    CHECK(km_cpu_threads(others, nullptr) == at_most(km_team_cores(nullptr)));
    CHECK(km_cpu_threads([](int64_t *, int64_t, void *) { return 1; }, nullptr) == 0);
}
