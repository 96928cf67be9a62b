// Inputs built to break the fused GPU engine's 8-bit products for rows of bytes.
#include "tests/library/engines.hpp"

using namespace test;

namespace {

constexpr engine fused = {KM_ENGINE_FUSED, KM_DEVICE_CUDA};
constexpr engine forced = {KM_ENGINE_FUSED, KM_DEVICE_CUDA, byte_filter};

// Other cards have no such filter, and the same cases test the ones that they have.
bool is_hopper() {
    km_gpu_info card = {};
    card.size = sizeof card;
    return km_gpu_describe(0, &card) == KM_OK && card.major == 9;
}

bool took_bytes() {
    return km_last_report(shared_context())->route == std::string("bytes");
}

void through_bytes(const problem &p, call what) {
    compare_as(KM_FLOAT32, {forced}, p, what);
    CHECK(took_bytes() == is_hopper());
}

problem with_bytes(km_type type, int64_t n, int64_t d, int64_t k, const coordinate_fn &byte) {
    problem p = {n, d, k, table(n, d, byte)};
    p.narrow = type;
    for (double &value : p.rows)
        value -= type == KM_INT8 ? 128 : 0;
    return p;
}

} // namespace

TEST_CASE("bytes: shapes around the steps and the squares", "[gpu][bytes]") {
    require_gpu(km_gpu_count() > 0);
    int turn = 0;
    for (int64_t k : {129, 256, 1000, 1024, 1025, 2200}) {
        for (int64_t d : {97, 100, 128}) {
            problem p = blobs(2 * k + d, d, k, 40, 2);
            p = started(narrowed(p, turn++ % 2 ? KM_INT8 : KM_UINT8));
            p.padding = turn % 5 == 0;
            p.options.max_iter = 3;
            through_bytes(turn % 4 ? p : weighted(p), call::fit);
        }
    }
}

TEST_CASE("bytes: many waves, in slices that the lists have room for", "[gpu][bytes]") {
    require_gpu(km_gpu_count() > 0);
    problem p = started(narrowed(blobs(60001, 100, 130, 50, 1), KM_UINT8));
    p.options.max_iter = 2;
    through_bytes(p, call::fit);

    p = narrowed(blobs(1500, 128, 5000, 50, 1), KM_INT8);
    p.start = noise(p.k, p.d, 0, 16).rows;
    p.options.memory_limit = 32 << 20; // which leaves no spare room
    through_bytes(p, call::predict);

    p = narrowed(noise(300, 97, 34000), KM_INT8); // squares share the bits that mark them
    p.start = noise(p.k, p.d, 0, 4).rows;
    through_bytes(p, call::predict);
}

TEST_CASE("bytes: rounding errors that all point the same way", "[gpu][bytes]") {
    // Two centroids lie about halfway between two steps. The nearer rounds away from the rows in
    // every coordinate, and the other towards them, so nine tenths of either margin would lose it.
    require_gpu(km_gpu_count() > 0);
    problem p = with_bytes(KM_UINT8, 40, 128, 1500, [](auto, auto) { return 128; });
    for (double step : {1.0, 1.0 / 256}) {
        for (double away : {1.0, 20.0, 100.0}) {
            for (auto [nearer, other] : {std::pair{0, 1}, {1100, 3}, {3, 1100}}) {
                CAPTURE(step, away);
                const double halfway = 128 + away + step / 2;
                p.start.assign(p.k * p.d, 0);
                for (int64_t j = 0; j < p.d; j++) {
                    p.start[nearer * p.d + j] = halfway + 0x1p-15;
                    p.start[other * p.d + j] = halfway - 0x1p-15 + (j < 3 ? step : 0);
                }
                through_bytes(p, call::predict);
            }
        }
    }
}

TEST_CASE("bytes: the ends of the range, and centroids past them", "[gpu][bytes]") {
    require_gpu(km_gpu_count() > 0);
    generator random(4);
    for (km_type type : {KM_UINT8, KM_INT8}) {
        const double least = type == KM_INT8 ? -128 : 0;
        problem p = with_bytes(type, 400, 128, 200, [&](int64_t i, auto) {
            return 255 * (i < 2 ? i : random.below(400) < i);
        });
        through_bytes(started(p), call::fit);
        for (double end : {least, least + 255, least - 3.3, least + 300, 1e30}) {
            CAPTURE(type, end);
            p.start = table(p.k, p.d, [&](auto, auto) {
                return end + (random.below(40) ? 0 : random.normal());
            });
            through_bytes(p, call::predict);
            std::copy_n(p.rows.begin(), 150 * p.d, p.start.begin());
            through_bytes(p, call::predict);
        }
    }
}

TEST_CASE("bytes: exact ties among more candidates than a warp has room for", "[gpu][bytes]") {
    require_gpu(km_gpu_count() > 0);
    generator random(5);
    problem p = with_bytes(KM_UINT8, 2000, 110, 1100,
                           [&](auto, int64_t j) { return j < 3 ? random.below(4) : 7; });
    through_bytes(started(p), call::predict);
    through_bytes(started(p), call::fit);
}

TEST_CASE("bytes: a trial takes them for blobs, and gives them up on noise", "[gpu][bytes]") {
    require_gpu(km_gpu_count() > 0);
    const engine halves = {KM_ENGINE_FUSED, KM_DEVICE_CUDA, no_hopper};
    for (int64_t count : {2048, 1}) {
        problem p = narrowed(blobs(1 << 18, 100, 2048, count, 1.5), KM_INT8);
        p.start.assign(p.rows.begin(), p.rows.begin() + p.k * p.d);
        p.options.max_iter = 3;
        const outcome expected = run(p, KM_FLOAT32, call::fit, halves);
        expect_same(run(p, KM_FLOAT32, call::fit, fused), expected, p, KM_FLOAT32, call::fit,
                    fused.name());
        CHECK(took_bytes() == (is_hopper() && count > 1));
    }
}
