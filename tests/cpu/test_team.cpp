// What core/team.h promises.
#include "core/team.h"
#include "tests/cpu/child.hpp"
#include "tests/support/test.hpp"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include <unistd.h>

namespace {

using piece_fn = std::function<void(int64_t piece, int member)>;

void on_team(int threads, int64_t pieces, piece_fn work) {
    auto call = [](void *state, int64_t piece, int member) {
        (*static_cast<piece_fn *>(state))(piece, member);
    };
    km_team_run(threads, pieces, call, &work);
}

bool runs_each_piece_once(int threads, int64_t pieces) {
    std::vector<int> runs(pieces);
    std::vector<std::atomic<int>> inside(threads);
    std::atomic<bool> right{true};
    const auto caller = std::this_thread::get_id();
    on_team(threads, pieces, [&](int64_t piece, int member) {
        if (inside.at(member)++ || (member == 0) != (std::this_thread::get_id() == caller))
            right = false;
        runs.at(piece)++;
        inside[member]--;
    });
    return right && runs == std::vector<int>(pieces, 1);
}

// Runs `work` on every member: no piece ends until all have begun, or ten seconds have passed.
bool all_take_part(
    int threads, const std::function<void()> &work = [] {}) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    std::atomic<int> begun{0};
    on_team(threads, threads, [&](auto, auto) {
        work();
        for (begun++; begun < threads && std::chrono::steady_clock::now() < until;)
            usleep(100);
    });
    return std::chrono::steady_clock::now() < until;
}

} // namespace

TEST_CASE("each piece runs once, under a member of its own", "[team]") {
    for (int round = 0; round < 3000; round++)
        REQUIRE(runs_each_piece_once(1 + round * 5 % 7, round * 7 % 40));
}

TEST_CASE("helpers wake from their sleep, and wake a caller that waits for them", "[team]") {
    const auto caller = std::this_thread::get_id();
    for (int round = 0; round < 3; round++) {
        usleep(5000);
        CHECK(all_take_part(5, [&] { usleep(std::this_thread::get_id() == caller ? 0 : 5000); }));
    }
}

TEST_CASE("teams nest, and serve several callers at once", "[team]") {
    std::atomic<int> right{0};
    CHECK(all_take_part(4, [&] {
        for (int round = 0; round < 200; round++)
            right += runs_each_piece_once(3, 20);
    }));
    CHECK(right == 800);
}

TEST_CASE("helpers do not inherit the caller's rounding", "[team][fork]") {
    CHECK(holds_in_a_child([] {
        std::atomic<int> nearest{0};
        std::fesetround(FE_UPWARD);
        return all_take_part(3, [&] { nearest += std::fegetround() == FE_TONEAREST; }) &&
               nearest == 2;
    }));
}

TEST_CASE("a forked child starts helpers of its own", "[team][fork]") {
    CHECK(all_take_part(3));
    CHECK(holds_in_a_child([] { return all_take_part(3); }));
    CHECK(all_take_part(3));
}
