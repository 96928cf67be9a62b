// Each stage of each engine against host_ref, through the seam of core/seam.h.
#include "tests/library/engines.hpp"

#include "core/host_device.h"
#include "core/queries.h"
#include "pipeline/engines.h"

#include <map>

using namespace test;

namespace {

// An engine's stages, with a problem's rows as one chunk and its start as the model, on its device.
template <typename T>
class rig {
  public:
    km_workspace ws = {};
    km_stages stages = {};
    km_model model = {};
    km_chunk chunk = {};

    rig(const engine &on, const problem &p) {
        static km_cuda *gpu = nullptr;
        km_report report = {};
        km_job job = {&ws, {}, p.options, &report, 0, nullptr, false};
        const km_points points = km_points_of(type_of<T>, nullptr, p.n, p.d);
        ws.device = &km_host_device;
        on.select(job.options);
        km_place_job(&job, &gpu, &points, p.k, 1);
        REQUIRE(ws.message == std::string());
        stages = job.stages;
        ws.device->enter(&ws);

        model.ws = &ws, model.type = type_of<T>, model.d = p.d, model.k = p.k;
        model.fresh = true, model.most_rows = p.n;
        model.centroids = upload(std::vector<T>(p.start.begin(), p.start.end()));
        model.next = zeros<T>(p.k * p.d);
        chunk.n = p.n, chunk.first = 1000;
        describe_rows(p);
        chunk.labels = zeros<int32_t>(p.n);
        chunk.nearest = upload(std::vector<double>(p.n, 1e300));
        chunk.keeps_cache = p.padding == 0;
    }
    rig(const rig &) = delete;
    rig &operator=(const rig &) = delete;
    ~rig() {
        ws.device->wait(&ws, 0);
        km_release(&ws, nullptr);
        ws.device->leave(&ws);
    }

    template <typename U>
    U *upload(const std::vector<U> &values) {
        const int64_t bytes = values.size() * sizeof(U);
        void *memory = km_alloc(&ws, bytes);
        km_copy(&ws, memory, values.data(), bytes);
        REQUIRE(ws.message == std::string());
        return static_cast<U *>(memory);
    }

    template <typename U>
    U *zeros(int64_t count) {
        return upload(std::vector<U>(count));
    }

    // The bits of each value, which fit 64.
    template <typename U>
    std::vector<int64_t> fetch(const void *from, int64_t count) {
        std::vector<U> values(count);
        km_fetch(&ws, values.data(), from, count * sizeof(U));
        std::vector<int64_t> bits(count);
        for (int64_t i = 0; i < count; i++)
            memcpy(&bits[i], &values[i], sizeof(U));
        return bits;
    }

  private:
    // A sample stands for picked rows, which come backwards and some of them twice.
    void describe_rows(const problem &p) {
        km_rows &rows = chunk.rows;
        rows = km_dense_rows(type_of<T>, upload(laid_out<T>(p)) + 1, p.d + p.padding);
        if (p.narrow)
            rows = km_dense_rows(p.narrow, upload(laid_out_narrow(p)) + narrow_size(p.narrow),
                                 rows.stride);
        rows.weights = p.weights.empty() ? nullptr : upload(p.weights);
        if (!p.center.empty())
            rows.center = upload(p.center), rows.scale = upload(p.scale);
        if (p.options.metric == KM_METRIC_COSINE) {
            double *lengths = zeros<double>(p.n);
            stages.lengths(&model, &chunk, lengths);
            rows.lengths = lengths;
        }
        if (p.options.sample) {
            const auto picks =
                table(p.n, 1, [&](int64_t i, auto) { return p.n - 1 - i + i % 3 / 2; });
            rows.picks = upload(std::vector<int32_t>(picks.begin(), picks.end()));
        }
    }
};

// What each stage left behind, by its name.
using trace = std::map<std::string, std::vector<int64_t>>;

std::vector<int64_t> digits_of(const km_exact &sum) {
    return {std::begin(sum.digit), std::end(sum.digit)};
}

std::vector<int64_t> bits_of(km_step step) {
    return {static_cast<int64_t>(km_bits_of(step.movement)), step.empty};
}

// Stages add to a total, so it does not start at 0.
km_exact one() {
    km_exact sum = {};
    km_exact_add(&sum, 1);
    return sum;
}

km_range range_of(const std::vector<double> &values) {
    km_range range = km_range_empty();
    for (double value : values)
        range = km_range_union(range, km_range_of(value));
    return range;
}

// The first rows go to the last cluster, in a copy of the sums.
template <typename T>
void trace_move(rig<T> &r, std::vector<int64_t> &means) {
    km_model *model = &r.model;
    auto *sums = static_cast<int64_t *>(km_upload(&r.ws, model->sums, km_sum_bytes(model)));
    km_chunk first = km_slice(&r.chunk, 0, 20);
    r.stages.move(model, &first, r.upload(std::vector<int32_t>(first.n, model->k - 1)), sums);
    r.stages.update(model, sums);
    means = r.template fetch<T>(model->next, model->k * model->d);
}

template <typename T>
void trace_iterations(const engine &on, const problem &p, trace &out) {
    rig<T> r(on, p);
    km_model *model = &r.model;
    const km_range values = r.stages.scan(model, &r.chunk), weights = range_of(p.weights);
    out["scan"] = {static_cast<int64_t>(values.least), static_cast<int64_t>(values.greatest)};
    if (r.chunk.rows.weights) {
        const km_census census = r.stages.weigh(model, &r.chunk);
        out["weigh"] = {static_cast<int64_t>(census.range.least),
                        static_cast<int64_t>(census.range.greatest), census.positive};
    }
    model->layout = km_layout_for(km_precision(type_of<T>), p.n, p.d, values,
                                  p.weights.empty() ? nullptr : &weights);
    model->sums = r.template zeros<int64_t>(p.k * model->layout.entries);

    for (const std::string pass : {"first ", "second "}) {
        if (!r.stages.incremental)
            km_fill(&r.ws, model->sums, 0, km_sum_bytes(model));
        r.stages.assign(model, &r.chunk);
        if (r.stages.aggregate)
            r.stages.aggregate(model, &r.chunk);
        model->fresh = false;
        out[pass + "assign"] = r.template fetch<int32_t>(r.chunk.labels, p.n);

        // Engines may split a term into other digits, so the sums are compared through their means.
        r.stages.update(model, model->sums);
        out[pass + "aggregate and update"] = r.template fetch<T>(model->next, p.k * p.d);
        if (p.options.metric == KM_METRIC_COSINE)
            r.stages.normalize(model, model->sums);
        out[pass + "normalize"] = r.template fetch<T>(model->next, p.k * p.d);
        out[pass + "converge, sum"] =
            bits_of(r.stages.converge(model, model->sums, KM_STOP_VARIANCE));
        out[pass + "converge, most"] =
            bits_of(r.stages.converge(model, model->sums, KM_STOP_DISTANCE));
        km_swap_centroids(model);
        trace_move(r, out[pass + "move"]);
    }
    CHECK(r.ws.message == std::string());
}

// Among all the centroids, and in a scope whose three segments meet two of them, none and all.
template <typename T>
void trace_nearest(rig<T> &r, trace &out) {
    const int64_t n = r.chunk.n, k = r.model.k, first = r.chunk.first;
    std::vector<int32_t> lists = {static_cast<int32_t>(k - 1), 0};
    for (int64_t c = k - 1; c >= 0; c--)
        lists.push_back(static_cast<int32_t>(c));
    const km_scope scope = {3,
                            r.upload(std::vector{first, first + n / 3, first + n / 2, first + n}),
                            r.upload(std::vector<int64_t>{0, 2, 2, 2 + k}), r.upload(lists)};
    int32_t *labels = r.template zeros<int32_t>(n * k);
    double *distances = r.template zeros<double>(n * k);
    for (const km_scope &within : {km_scope{}, scope}) {
        for (int64_t m : {int64_t{1}, int64_t{2}, k}) {
            const std::string name =
                "nearest " + std::to_string(m) + (within.segments ? " in scope" : "");
            r.stages.nearest(&r.model, &r.chunk, &within, m, labels, distances);
            out[name] = r.template fetch<int32_t>(labels, n * m);
            out[name + ", distances"] = r.template fetch<double>(distances, n * m);
        }
    }
}

template <typename T>
void trace_tally_and_select(rig<T> &r, trace &out) {
    const int64_t k = r.model.k;
    km_exact *sums = r.upload(std::vector<km_exact>(k, one()));
    km_chunk half = km_slice(&r.chunk, 0, r.chunk.n / 2);
    r.stages.tally(&r.model, &r.chunk, nullptr, 1, sums);
    r.stages.tally(&r.model, &half, r.chunk.nearest + 1, 2, sums);
    out["tally"] = r.template fetch<int64_t>(sums, k * KM_EXACT_DIGITS);

    for (km_order order :
         {KM_FURTHEST_FIRST, KM_BY_DRAW, KM_BY_WEIGHTED_DRAW, KM_BY_WINNING_DRAW}) {
        for (int64_t most : {int64_t{1}, int64_t{40}, r.chunk.n + 1}) {
            const km_ranking ranking = {order, 77, 50};
            std::vector<km_ranked> best(most);
            best.resize(r.stages.select(&r.model, &r.chunk, &ranking, most, best.data()));
            auto &found = out["select " + std::to_string(most) + " by " + std::to_string(order)];
            for (const km_ranked &row : best)
                found.insert(found.end(), {static_cast<int64_t>(row.key), row.row});
        }
    }
}

template <typename T>
void trace_results(const engine &on, const problem &p, trace &out) {
    rig<T> r(on, p);
    km_exact inertia = one();
    r.stages.assign(&r.model, &r.chunk);
    r.model.fresh = false;
    r.stages.measure(&r.model, &r.chunk, &inertia);
    out["measure"] = r.template fetch<double>(r.chunk.nearest, p.n);
    out["measure, inertia"] = digits_of(inertia);
    trace_nearest(r, out);
    trace_tally_and_select(r, out);

    int64_t *sizes = r.upload(std::vector<int64_t>(p.k, 1));
    r.stages.count(&r.model, &r.chunk, sizes);
    out["count"] = r.template fetch<int64_t>(sizes, p.k);
    T *table = r.template zeros<T>(p.n * std::max(p.k, p.d));
    r.stages.distances(&r.model, &r.chunk, table);
    out["distances"] = r.template fetch<T>(table, p.n * p.k);
    r.stages.gather(&r.model, &r.chunk, table);
    out["gather"] = r.template fetch<T>(table, p.n * p.d);
    if (!r.chunk.rows.lengths) {
        r.stages.lengths(&r.model, &r.chunk, r.chunk.nearest);
        out["lengths"] = r.template fetch<double>(r.chunk.nearest, p.n);
        for (int64_t &bits : out["lengths"])
            bits = std::isnan(km_double_of(bits)) ? -1 : bits;
    }
    CHECK(r.ws.message == std::string());
}

template <typename T>
void trace_seeding(const engine &on, const problem &p, trace &out) {
    rig<T> r(on, p);
    for (int64_t c : {0, 1}) {
        const std::string round = " " + std::to_string(c);
        km_exact total = one();
        r.stages.lower(&r.model, &r.chunk, km_centroid(&r.model, r.model.centroids, c), &total);
        out["lower, total" + round] = digits_of(total);
        std::vector<km_exact> totals(p.k, one());
        r.stages.potentials(&r.model, &r.chunk, r.model.centroids, p.k, totals.data());
        for (int64_t t = 0; t < p.k; t++)
            out["potentials" + round + ", trial " + std::to_string(t)] = digits_of(totals[t]);
        out["lower" + round] = r.template fetch<double>(r.chunk.nearest, p.n);
    }
    CHECK(r.ws.message == std::string());
}

template <typename T>
trace trace_of(const engine &on, const problem &p) {
    trace out;
    trace_iterations<T>(on, p, out);
    trace_results<T>(on, p, out);
    trace_seeding<T>(on, p, out);
    return out;
}

template <typename T>
void compare_stages(const engine_list &engines, const problem &p) {
    const trace expected = trace_of<T>(seq, p);
    for (const engine &on : engines) {
        INFO(on.name() << " bytes=" << sizeof(T) << " n=" << p.n << " d=" << p.d << " k=" << p.k);
        std::string wrong;
        for (const auto &[stage, bits] : trace_of<T>(on, p))
            wrong += difference(stage.c_str(), bits, expected.at(stage));
        CHECK(wrong == "");
    }
}

// Targets on the prefix sums of some rows and one unit under them, and the least and greatest draw.
std::vector<km_exact> targets_for(const std::vector<km_exact> &prefixes) {
    const km_exact &total = prefixes.back(), unit = {{1}};
    std::vector<km_exact> targets = {km_exact_fraction(&total, 0),
                                     km_exact_fraction(&total, 1 - 0x1p-53)};
    const size_t n = prefixes.size();
    for (size_t row :
         {size_t{0}, size_t{31}, size_t{255}, size_t{1023}, size_t{4095}, n / 3, n - 2, n - 1}) {
        km_exact target = prefixes[std::min(row, n - 1)];
        if (km_exact_compare(&target, &total) < 0)
            targets.push_back(target);
        if (km_exact_length(&target) > 0) {
            km_exact_subtract(&target, &unit);
            targets.push_back(target);
        }
    }
    return targets;
}

void check_locate(const engine_list &engines, problem p, const std::vector<double> &nearest) {
    std::vector<km_exact> prefixes;
    km_exact total = {};
    for (int64_t i = 0; i < p.n; i++) {
        km_exact_add(&total, p.weights.empty() ? nearest[i] : p.weights[i] * nearest[i]);
        km_exact_carry(&total);
        prefixes.push_back(total);
    }
    const std::vector<km_exact> targets = targets_for(prefixes);
    std::vector<int64_t> expected;
    for (const km_exact &target : targets) {
        auto past = [&](const km_exact &sum) { return km_exact_compare(&sum, &target) > 0; };
        expected.push_back(std::find_if(prefixes.begin(), prefixes.end(), past) - prefixes.begin());
    }
    REQUIRE(expected[1] < p.n);
    REQUIRE(nearest[expected[1]] > 0);

    p.k = static_cast<int64_t>(targets.size());
    for (const engine &on : with_seq(engines)) {
        rig<float> r(on, started(p));
        r.chunk.nearest = r.upload(nearest);
        std::vector<int64_t> rows(p.k, -1);
        r.stages.locate(&r.model, &r.chunk, &total, targets.data(), p.k, rows.data());
        INFO(on.name() << " n=" << p.n << " " << r.ws.message);
        CHECK(difference("rows", rows, expected) == "");
    }
}

} // namespace

ENGINES_CASE("each stage against host_ref", "[stages]") {
    for (problem p : {noise(2, 1, 2), noise(1025, 3, 7), noise(777, 16, 33), noise(300, 131, 5)}) {
        p = started(p);
        p.start.back() = 1e4;                // an empty cluster
        std::fill_n(p.rows.begin(), p.d, 0); // a row with no direction
        compare_stages<float>(engines, p);
        compare_stages<double>(engines, weighted(p));
        p.padding = 2;
        p.rows[p.d] = 1e-30, p.rows.back() = 1e30;
        compare_stages<float>(engines, weighted(p));
        compare_stages<double>(engines, p);
    }
}

ENGINES_CASE("each stage on narrow, picked, standardised and normalised rows", "[stages]") {
    int turn = 0;
    for (const problem &base : {noise(300, 3, 7), noise(257, 19, 33), noise(130, 131, 5)}) {
        for (int type = 0; type < 6; type++) {
            for (int repeat = 0; repeat < 2; repeat++, turn++) {
                problem p = started(type < 4 ? narrowed(base, narrow_types[type]) : base);
                const int reading = turn % 7 + (type >= 4);
                CAPTURE(type, reading);
                p = reading & 1 ? standardized(p) : p;
                p.options.metric = reading & 2 ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
                p.options.sample = reading & 4;
                p.padding = turn % 3;
                (type == 5 ? compare_stages<double>
                           : compare_stages<float>)(engines, repeat ? weighted(p) : p);
            }
        }
    }
}

ENGINES_CASE("locate, on the prefix sums and with the largest draw", "[stages]") {
    generator random(1);
    for (int64_t n : {1, 40, 9001}) {
        for (int spread : {1, 300}) {
            for (int scale : {0, -1060}) {
                CAPTURE(spread, scale);
                // The last rows, and every third, are at distance 0.
                const std::vector<double> nearest = table(n, 1, [&](int64_t i, auto) {
                    double value = std::ldexp(1 + std::fabs(random.normal()),
                                              scale + static_cast<int>(random.below(spread)));
                    return i % 3 == 1 || i > n - n / 8 ? 0 : value;
                });
                check_locate(engines, noise(n, 1, 1), nearest);
                check_locate(engines, weighted(noise(n, 1, 1)), nearest);
            }
        }
    }
}
