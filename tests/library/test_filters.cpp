// Inputs built to break the filters of the fused GPU engine, with and without its portable kernels.
// The shapes lie on both sides of the thresholds in ops/cuda/fused/tuning.cuh.
#include "tests/library/engines.hpp"

#include <array>

using namespace test;

namespace {

struct shape {
    int64_t n, d, k;
};

// The loop for small problems, spatial tiles, centroids in shared memory, and the tensor cores with
// long rows.
constexpr shape shapes[] = {{700, 2, 24},   {600, 16, 9},   {1100, 4, 1030}, {900, 6, 700},
                            {500, 33, 130}, {300, 130, 20}, {300, 70, 260}};

// Through predict, a short fit and k-means++. With no start of its own, it starts from rows.
void through_filters(km_type type, problem p) {
    const engine_list engines = gpu_fused_engines();
    if (p.start.empty())
        p = started(p);
    p.options.max_iter = 3;
    compare_as(type, engines, p, call::predict);
    compare_as(type, engines, p);
    p.start.clear();
    p.k = std::min<int64_t>(p.k, 12);
    compare_as(type, engines, p, call::seed);
}

void through_filters(const problem &p) {
    through_filters(KM_FLOAT32, p);
    through_filters(KM_FLOAT64, p);
}

// Predicts among k centroids, which takes the filters for large k. The problem's own lie far apart
// in the list, between copies of its last.
void predict_among(int64_t k, problem p) {
    const int64_t gap = k / p.k;
    p.start = table(k, p.d, [&](int64_t c, int64_t j) {
        return p.start[(c % gap ? p.k - 1 : std::min(c / gap, p.k - 1)) * p.d + j];
    });
    p.k = k;
    compare(gpu_fused_engines(), p, call::predict);
}

problem with_rows(shape s, const coordinate_fn &coordinate) {
    return {s.n, s.d, s.k, table(s.n, s.d, coordinate)};
}

} // namespace

TEST_CASE("filters: every remainder of d", "[gpu][filters]") {
    for (int64_t d : {1,  2,  3,  4,  5,  6,  7,  8,   9,   10,  11,  13,  14,  15,  16,
                      17, 29, 32, 33, 63, 64, 65, 127, 128, 129, 180, 257, 768, 1000}) {
        problem p = blobs(385 + d % 130, d, d <= 64 && d > 12 ? 4096 / d + 1 : 19, 30, 1);
        p.padding = d % 3;
        through_filters(KM_FLOAT32, p);
        through_filters(KM_FLOAT64, weighted(blobs(300, d, 7, 5, 1)));
        compare_as(KM_FLOAT32, gpu_fused_engines(), started(noise(300, d, 140)), call::predict);
    }
}

TEST_CASE("filters: k and n around the tiles' sizes", "[gpu][filters]") {
    const engine_list engines = gpu_fused_engines();
    for (int64_t tile : {8, 16, 32, 64, 128, 256}) {
        for (int64_t off : {-1, 0, 1}) {
            through_filters(KM_FLOAT32, noise(512 + off, 70, tile + off));
            problem p = noise(tile - off, 5, tile + off);
            p.start = noise(p.k, p.d, 0).rows;
            compare(engines, p, call::predict);
        }
    }
    for (shape s : {shape{300, 70, 1}, {300, 70, 2}, {3100, 2, 3000}, {2100, 20, 2049}})
        through_filters(KM_FLOAT32, noise(s.n, s.d, s.k));
    for (shape s : {shape{300, 128, 4097}, {130, 768, 1025}, {200, 40, 20001}, {100, 3, 70001}}) {
        problem p = noise(s.n, s.d, s.k);
        p.start = noise(p.k, p.d, 0).rows;
        compare_as(KM_FLOAT32, engines, p, call::predict);
    }
}

TEST_CASE("filters: more rows than one wave of blocks", "[gpu][filters]") {
    through_filters(KM_FLOAT32, blobs(70001, 66, 9, 12, 1));
    through_filters(KM_FLOAT32, blobs(40001, 33, 130, 200, 1));
    through_filters(KM_FLOAT32, blobs(70001, 3, 500, 12, 5));
}

TEST_CASE("filters: centroids and sums in shared memory", "[gpu][filters]") {
    const engine_list engines = gpu_fused_engines();
    for (int64_t d : {5, 8, 9, 10, 17, 32}) { // with too many cells for the loop of a small fit
        problem p = started(blobs(1500, d, 4096 / d + 1, 30, 1));
        p.padding = d % 3;
        p.options.max_iter = d % 2 + 2;
        compare_as(KM_FLOAT32, engines, p);
        compare_as(KM_FLOAT64, engines, weighted(p));
    }
    // Warps take several tiles and fill their queues, with few undecided rows and with nearly all.
    through_filters(KM_FLOAT32, noise(300007, 2, 90));
    through_filters(KM_FLOAT32, blobs(200003, 16, 17, 3, 1e4));
}

TEST_CASE("filters: the loop in shared memory converges, refills and is watched",
          "[gpu][filters]") {
    const engine_list engines = gpu_fused_engines();
    problem p = started(noise(700, 32, 129));
    p.options.max_iter = 300;
    compare(engines, p);
    for (km_empty empty : {KM_EMPTY_KEEP, KM_EMPTY_REFILL}) {
        p.start = noise(p.k, p.d, 0, 3).rows;
        p.options.empty = empty;
        compare(engines, p);
    }
    p.options.progress = [](const km_progress *, void *) { return 0; };
    p.options.tol = 0.05;
    compare_as(KM_FLOAT32, engines, p);
}

TEST_CASE("filters: rows that straddle the planes between centroids", "[gpu][filters]") {
    for (double offset : {0.0, 1000.0}) {
        for (double centroid_scale : {1e-4, 1.0, 1e4}) {
            CAPTURE(offset, centroid_scale);
            for (int64_t d : {2, 6, 64, 300}) {
                problem p = noise(600, d, 3, 1, offset);
                p.start = noise(p.k, d, 0, centroid_scale, offset).rows;
                straddle(p);
                compare(gpu_fused_engines(), p, call::predict);
                predict_among(d > 64 ? 260 : 1100, p);
                p.options.max_iter = 1;
                compare(gpu_fused_engines(), p);
            }
        }
    }
}

TEST_CASE("filters: many centroids at nearly one distance", "[gpu][filters]") {
    for (double nudge : {0.0, 1e-3, 1e-7, 1e-14}) {
        CAPTURE(nudge);
        generator random(1);
        problem p = noise(300, 80, 160, nudge);
        p.start = table(p.k, p.d, [&](int64_t c, int64_t j) {
            return c / 2 == j ? (c % 2 ? 3 : -3) + nudge * random.normal() : 0;
        });
        through_filters(p);
    }
}

TEST_CASE("filters: float16 rounding errors that all point the same way", "[gpu][filters]") {
    // Rows and centroids come in opposite pairs, so centring changes nothing. The coordinates of a
    // row round down by almost half a unit, along the line between the centroids.
    generator random(2);
    for (int64_t d : {16, 129, 768}) {
        problem p = {400, d, 2};
        std::vector<double> lean =
            table(p.n / 2, 1, [&](auto, auto) { return random.below(2 * d); });
        p.rows = table(p.n, d, [&](int64_t i, int64_t j) {
            double whole = (j % 2 ? 1500 : -1500) - (j == 0 ? lean[i / 2] / 2 - d % 2 * 1500 : 0);
            return (i % 2 ? -1 : 1) * (whole + 0.49);
        });
        p.start = table(p.k, d, [](int64_t c, auto) { return c ? 1024 : -1024; });
        through_filters(p);
        for (int64_t j = 0; j < d; j++)
            p.start.push_back(j / 2 % 2 ? 1500 : -1500); // a third, which no row is near
        p.k = 3;
        predict_among(260, p);
    }
}

TEST_CASE("filters: exact ties, with repeated rows and centroids", "[gpu][filters]") {
    generator random(3);
    for (shape s : shapes) {
        problem p = with_rows(s, [&](auto, auto) { return random.below(s.d < 4 ? 9 : 2); });
        through_filters(KM_FLOAT32, p);
        p.start = table(p.k, p.d, [&](auto, auto) { return 0.5 * random.below(3); });
        through_filters(KM_FLOAT64, p);
        through_filters(KM_FLOAT32, with_rows(s, [](int64_t i, auto) { return 0.1 * (i % 3); }));
        through_filters(KM_FLOAT32, with_rows(s, [](auto, auto) { return 0; }));
    }
}

TEST_CASE("filters: far from the origin", "[gpu][filters]") {
    for (shape s : shapes) {
        through_filters(KM_FLOAT32, noise(s.n, s.d, s.k, 1, 100));
        through_filters(KM_FLOAT32, noise(s.n, s.d, s.k, 1, -3e6));
        through_filters(KM_FLOAT64, noise(s.n, s.d, s.k, 1, 1e7));
        through_filters(KM_FLOAT64, noise(s.n, s.d, s.k, 1e40, 1e53));
    }
}

TEST_CASE("filters: one huge outlier, as a centroid or not", "[gpu][filters]") {
    int64_t turn = 0;
    for (shape s : shapes) {
        for (double outlier : {1e5, 1e30, -3e38, 1e100}) {
            CAPTURE(outlier);
            problem p = noise(s.n, s.d, s.k, 1e-3);
            p.rows[turn++ % 3 ? p.n * p.d - 1 : 0] = outlier;
            through_filters(outlier > 1e38 ? KM_FLOAT64 : KM_FLOAT32, p);
        }
    }
}

TEST_CASE("filters: columns or rows of very different scales", "[gpu][filters]") {
    generator random(4);
    auto scaled = [&](int64_t by, int64_t range) {
        return std::ldexp(random.normal(), static_cast<int>(by * 37 % (2 * range) - range));
    };
    for (shape s : shapes) {
        through_filters(KM_FLOAT32, with_rows(s, [&](auto, auto j) { return scaled(j, 20); }));
        through_filters(KM_FLOAT32, with_rows(s, [&](auto i, auto) { return scaled(i, 120); }));
        through_filters(KM_FLOAT64, with_rows(s, [&](auto i, auto) { return scaled(i, 320); }));
    }
}

TEST_CASE("filters: scales at which float16 or float32 underflows or overflows", "[gpu][filters]") {
    for (shape s : {shape{200, 3, 6}, {200, 3, 70}, {200, 3, 130}, {200, 70, 10}, {200, 40, 130}}) {
        for (int exponent : {-146, -126, -75, -64, -60, -24, -14, 8, 15, 17, 62, 64, 125}) {
            CAPTURE(exponent);
            through_filters(KM_FLOAT32, noise(s.n, s.d, s.k, std::ldexp(1, exponent)));
        }
        for (int exponent : {-1070, -540, -530, -160, -75, 64, 128, 329}) {
            CAPTURE(exponent);
            through_filters(KM_FLOAT64, noise(s.n, s.d, s.k, std::ldexp(1, exponent)));
        }
    }
}

TEST_CASE("filters: centroids on another scale than the rows", "[gpu][filters]") {
    for (double scale : {1e-30, 1e-6, 1e6, 1e18, 1e30}) {
        CAPTURE(scale);
        problem p = noise(300, 70, 20);
        p.start = noise(p.k, p.d, 0, scale).rows;
        through_filters(p);
        std::copy_n(p.rows.begin(), 10 * p.d, p.start.begin());
        predict_among(260, p);
        compare(gpu_fused_engines(), p, call::predict);
    }
}

TEST_CASE("filters: tight blobs that hold several centroids", "[gpu][filters]") {
    for (shape s : shapes) {
        through_filters(KM_FLOAT32, blobs(s.n, s.d, s.k, 3, 1e2));
        through_filters(KM_FLOAT32, blobs(s.n, s.d, s.k, 3, 1e5));
        through_filters(KM_FLOAT64, blobs(s.n, s.d, s.k, 3, 1e7));
    }
}

TEST_CASE("filters: crowds of candidates, which float32 tells apart or not", "[gpu][filters]") {
    for (shape s : {shape{500, 36, 130}, {900, 64, 700}, {400, 132, 260}}) {
        for (int64_t count : {3, 20}) {
            problem p = started(blobs(s.n, s.d, s.k, count, 1e3));
            through_filters(KM_FLOAT32, count == 3 ? p : started(narrowed(p, KM_FLOAT16)));
            for (int64_t cell = 0; cell < p.n * p.d; cell++) // with many exact ties
                p.rows[cell] = cell % p.d < 4 ? std::round(p.rows[cell])
                                              : 1e3 * static_cast<double>(cell / p.d % count);
            through_filters(KM_FLOAT32, started(p));
        }
        // The centroids have the same offsets from the rows in different orders, so that only
        // rounding tells them apart.
        const problem offsets = noise(1, s.d, 0);
        problem p = with_rows(s, [](int64_t i, auto) { return i % 2 ? 0 : 3e3; });
        p.start = table(s.k, s.d, [&](int64_t c, int64_t j) {
            return c % 7 ? 3e3 : offsets.rows[(j + c) % s.d] * (1 + (j == c % 5) * 0x1p-22);
        });
        compare_as(KM_FLOAT32, gpu_fused_engines(), p, call::predict);
    }
}

TEST_CASE("filters: trials of k-means++ that tie, or nearly", "[gpu][filters]") {
    generator random(5);
    for (double nudge : {0.0, 1e-7, 1e-14}) {
        CAPTURE(nudge);
        problem p = with_rows({1024, 8, 30}, [&](int64_t i, int64_t j) {
            return static_cast<double>(i >> j & 1) + nudge * random.normal();
        });
        p.options.trials = 16;
        compare(gpu_fused_engines(), p, call::seed);
    }
}

TEST_CASE("filters: outlines that are all but the vector", "[gpu][filters]") {
    require_gpu(km_gpu_count() > 0);
    engine_list engines;
    for (const char *kernels : {static_cast<const char *>(nullptr), portable, no_hopper})
        for (const char *outlines : {"axes", "whole"})
            engines.push_back({KM_ENGINE_FUSED, KM_DEVICE_CUDA, kernels, outlines});
    for (shape s : {shape{1500, 70, 300}, {900, 200, 1100}, {600, 520, 140}}) {
        for (double rest : {0.0, 1e-3, 0.3}) { // of a row, beside its five axes
            CAPTURE(s.d, rest);
            const problem axes = noise(5, s.d, 0), along = noise(s.n + s.k, 5, 1);
            problem p = noise(s.n + s.k, s.d, s.k, rest);
            for (int64_t cell = 0; cell < 5 * p.n * p.d; cell++)
                p.rows[cell / 5] += along.rows[cell / 5 / p.d * 5 + cell % 5] *
                                    axes.rows[cell % 5 * p.d + cell / 5 % p.d];
            p = started(p);
            p.options.max_iter = 3;
            CHECK(run(p, KM_FLOAT32, call::fit, engines[0]).report.route == std::string("axes"));
            CHECK(run(p, KM_FLOAT32, call::fit, engines[1]).report.route ==
                  std::string("outlines"));
            for (km_type bytes : {KM_INT8, KM_UINT8})
                compare_as(KM_FLOAT32, engines, started(narrowed(p, bytes)));

            // Weights of 0 leave the centroids where they are, so these rows stay on the edges.
            p.rows.resize(s.n * s.d);
            p.n = s.n;
            straddle(p);
            p.rows.insert(p.rows.end(), p.start.begin(), p.start.end());
            p.n += s.k;
            p.weights = table(p.n, 1, [&](int64_t i, auto) { return i >= s.n; });
            p.rows[0] = 1e6;
            compare(engines, p);
        }
    }
}

TEST_CASE("filters: codes that round apart, or are clamped", "[gpu][filters]") {
    // Rows lie next to centroids, so a row's reach is far less than one step of the codes.
    generator random(7);
    for (double spike : {0.0, 30.0}) {
        for (double nudge : {0.0, 1e-3, 3e-2}) {
            CAPTURE(spike, nudge);
            problem p = noise(700, 200, 300);
            for (int64_t cell = 0; cell < p.n * p.d; cell++)
                p.rows[cell] = cell < 50 * p.d
                                   ? p.rows[cell] + (cell % 97 ? 0 : spike)
                                   : p.rows[cell % (50 * p.d)] + nudge * random.normal();
            through_filters(KM_FLOAT32, p);
        }
    }
    problem ends = with_rows({700, 70, 300}, [&](auto, auto j) {
        return j < 5 ? std::array{0, 1, 254, 255}[random.below(4)] : 0;
    });
    ends.narrow = KM_UINT8;
    through_filters(KM_FLOAT32, ends);
}

TEST_CASE("filters: k-means++ on long rows, of which a few columns settle it", "[gpu][filters]") {
    generator random(6);
    for (int64_t first : {0, 60, 280}) { // of the ten columns that set the rows apart
        for (double nudge : {0.0, 1e-4, 0.1}) {
            CAPTURE(first, nudge);
            problem p = with_rows({1024, 290, 40}, [&](int64_t i, int64_t j) {
                return (j >= first && j < first + 10 && i >> (j - first) & 1) +
                       nudge * random.normal();
            });
            p.rows[5] = first ? 0 : 1e7;
            p.options.metric = first == 60 && nudge > 0 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
            compare(gpu_fused_engines(), p, call::seed);
        }
    }
    compare_as(KM_FLOAT32, gpu_fused_engines(), narrowed(blobs(3000, 768, 60, 40, 2), KM_FLOAT16),
               call::seed);
}

TEST_CASE("filters: k-means++ with too few rounds to repay one", "[gpu][filters]") {
    for (int64_t k : {2, 3, 5, 6}) {
        for (int64_t d : {3, 127, 600}) {
            problem p = blobs(d == 3 ? 200003 : 1001, d, k, 4, 2);
            p.padding = k % 2;
            compare_as(KM_FLOAT32, gpu_fused_engines(), p, call::seed);
            compare_as(KM_FLOAT64, gpu_fused_engines(), weighted(p), call::seed);
        }
    }
}

TEST_CASE("filters: a long run, in which few rows move", "[gpu][filters]") {
    problem p = started(noise(3000, 65, 12));
    p.options.max_iter = 40;
    compare_as(KM_FLOAT32, gpu_fused_engines(), p);
    compare_as(KM_FLOAT64, gpu_fused_engines(), weighted(p));
}

TEST_CASE("filters: moves that wait in bins, of which some are full", "[gpu][filters]") {
    require_gpu(km_gpu_count() > 0);
    const engine_list binned = {{KM_ENGINE_FUSED, KM_DEVICE_CUDA, move_bins}};
    for (shape s : {shape{3000, 65, 40}, {2000, 128, 130}, {600, 1100, 7}, {150001, 66, 12}}) {
        problem p = started(noise(s.n, s.d, s.k));
        p.options.max_iter = 4;
        compare_as(KM_FLOAT32, binned, p);
        compare_as(KM_FLOAT32, binned, weighted(started(narrowed(p, KM_UINT8))));
        compare_as(KM_FLOAT32, binned, started(narrowed(p, s.d % 2 ? KM_UINT8 : KM_INT8)));
        std::fill(p.start.begin() + s.k / 3 * s.d, p.start.end(), 9); // which leaves these empty
        compare_as(KM_FLOAT64, binned, weighted(p));
    }
    problem p = started(blobs(20000, 70, 30, 20, 1));
    compare_as(KM_FLOAT32, binned, p); // it stops with iterations in the queue
    p.options.metric = KM_METRIC_COSINE;
    p.options.memory_limit = 5 << 20;
    p.options.max_iter = 4;
    compare_as(KM_FLOAT32, binned, p);
}
