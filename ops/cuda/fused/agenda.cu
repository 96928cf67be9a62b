#include "ops/cuda/fused/agenda.cuh"

#include "ops/cuda/fused/counters.cuh"
#include "ops/cuda/fused/distance.cuh"

namespace km {
namespace {

// A warp takes a centroid.
template <class T>
__global__ void find_moved(const T *centroids, int k, int d, agenda plan) {
    int64_t c = thread_number() / warp_size;
    T *last = static_cast<T *>(plan.last_centroids);
    bool moved = false;
#pragma unroll 4
    for (int j = lane_number(); j < d && c < k; j += warp_size) {
        T now = centroids[c * d + j];
        if (!plan.has_surveyed || now != last[c * d + j])
            last[c * d + j] = now, moved = true;
    }
    if (moved)
        plan.moved_before[c] = 1;
}

__device__ bool has_moved(const agenda &plan, int c) {
    return plan.moved_before[c + 1] != plan.moved_before[c];
}

__global__ void place_centroids(int k, agenda plan) {
    if (int c = int(thread_number()); c < k) {
        int before = plan.moved_before[c];
        plan.places[c] = has_moved(plan, c) ? before : plan.moved_before[k] + c - before;
        plan.names[plan.places[c]] = c;
    }
}

// In the order of the last visits, so that a centroid is read once for many rows.
template <class Reader>
__global__ void measure_standings(Reader rows, const int32_t *labels, int n,
                                  const typename Reader::real *centroids, int d, agenda plan) {
    int place = int(KM_MIN(thread_number(), n - 1));
    int row = plan.has_surveyed ? plan.visits[place].row : place;
    bool is_stale = thread_number() < n;
    if (is_stale && plan.has_surveyed) {
        standing before = plan.standings[row];
        is_stale = before.distance < 0 || has_moved(plan, before.label);
        if (!is_stale && !before.is_calm)
            plan.standings[row].is_calm = true;
    }
    __syncwarp();
    by_teams(is_stale, row, [&](int i) {
        standing before = plan.has_surveyed ? plan.standings[i] : standing{-1, labels[i], false};
        double distance =
            team_distance(rows, rows.place(i), centroids + int64_t{before.label} * d, d);
        if (team_lane() == 0)
            plan.standings[i] = {distance, before.label, distance <= before.distance};
    });
}

__device__ int take_place(const agenda &plan, standing own, int k) {
    return take_number(plan.starts, own.is_calm * k + own.label);
}

__global__ void count_visits(int n, int k, agenda plan) {
    if (thread_number() < n)
        take_place(plan, plan.standings[thread_number()], k);
}

// Padding gets a bar that no score is under.
__global__ void deal_visits(filter_problem problem, outline_form form, int d, agenda plan) {
    int row = int(thread_number());
    if (row >= problem.n) {
        plan.visits[row] = {row, 0, 0};
        return;
    }
    standing own = plan.standings[row];
    float bar = form.bar(problem.points.bounds[row], *problem.bounds, own.distance, d);
    plan.visits[take_place(plan, own, problem.k)] = {row, bar, plan.places[own.label]};
    problem.lists.found[row] = own.label;
}

template <class Reader>
__global__ void __launch_bounds__(block_size, Reader::takes_any ? 2 : 4)
    settle_listed(Reader rows, int n, const __grid_constant__ km_model model, candidate_lists lists,
                  agenda plan) {
    int row = plan.visits[KM_MIN(thread_number(), n - 1)].row;
    by_teams(thread_number() < n && lists.found[row] < 0, row, [&](int i) {
        standing own = plan.standings[i];
        candidate_reader candidates(lists, i, int(model.k), 0, 1);
        km_match best = nearest_candidate(model, rows, i, {own.distance, own.label}, [&] {
            int place = candidates.next();
            return place < 0 ? -1 : plan.names[place];
        });
        __syncwarp(team_mask());
        if (team_lane() == 0)
            lists.found[i] = best.label;
        if (team_lane() == 0 && best.label != own.label)
            plan.standings[i] = {best.distance, best.label, false};
    });
}

} // namespace

void agenda::allocate_room(km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    standings = allocate<standing>(ws, chunk->n);
    visits = allocate<visit>(ws, km_ceil_div(chunk->n, point_tile) * point_tile);
    names = allocate<int32_t>(ws, model->k);
    places = allocate<int32_t>(ws, model->k);
    moved_before = allocate_counters(ws, model->k);
    starts = allocate_counters(ws, 2 * model->k);
    last_centroids = km_alloc(ws, km_centroid_bytes(model));
}

void agenda::survey(km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    int k = int(model->k), d = int(model->d);
    clear_counters(ws, moved_before, k);
    with_reader(chunk->rows, [&](auto rows) {
        using T = typename decltype(rows)::real;
        const T *centroids = static_cast<const T *>(model->centroids);
        launch(ws, find_moved<T>, {km_ceil_div(k, block_size / warp_size)}, centroids, k, d, *this);
        counts_to_starts(ws, moved_before, k);
        launch(ws, place_centroids, {km_ceil_div(k, block_size)}, k, *this);
        launch(ws, measure_standings<decltype(rows)>, {km_ceil_div(chunk->n, block_size)}, rows,
               chunk->labels, int(chunk->n), centroids, d, *this);
    });
    has_surveyed = true;
}

void agenda::deal(km_model *model, const outline_form &form, filter_problem &problem) const {
    km_workspace *ws = model->ws;
    shape each = {km_ceil_div(problem.n, point_tile), point_tile};
    clear_counters(ws, starts, 2 * model->k);
    launch(ws, count_visits, each, problem.n, problem.k, *this);
    counts_to_starts(ws, starts, 2 * model->k);
    launch(ws, deal_visits, each, problem, form, int(model->d), *this);
    problem.visits = visits;
    problem.first_calm = starts + model->k - 1; // each start has become an end
    problem.moved = moved_before + model->k;
}

void agenda::settle_visits(km_model *model, const km_chunk *chunk,
                           const candidate_lists &lists) const {
    with_reader(chunk->rows, [&](auto rows) {
        launch(model->ws, settle_listed<decltype(rows)>, {km_ceil_div(chunk->n, block_size)}, rows,
               int(chunk->n), *model, lists, *this);
    });
}

} // namespace km
