#include "ops/cuda/fused/outline_filter.cuh"

#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/mailbox.cuh"

namespace km {
namespace {

int64_t whole_tiles(int64_t rows, int tile = point_tile) {
    return km_ceil_div(rows, tile) * tile;
}

// Long rows of bytes that are mostly near 0 have norms past the greatest `code_norm_terms`.
bool is_held(const km_model *model, const outline_form &form) {
    return takes_hopper(model) && form.slabs <= (form.gain ? tuning::held_most_code_slabs : 4);
}

// Four threads take a visit.
__global__ void order_outlines(filter_problem problem, uint4 *ordered) {
    int place = int(thread_number() / 4), q = threadIdx.x % 4, row = problem.visits[place].row;
#pragma unroll 4
    for (int slab = 0; slab < problem.slabs; slab++)
        ordered[chunk_index<point_tile>(place, slab, problem.slabs, q)] =
            problem.points.chunks[chunk_index<point_tile>(row, slab, problem.slabs, q)];
}

__global__ void list_overflows(const int32_t *found, int n, int32_t *overflows,
                               mailbox<yield> box) {
    unsigned entries = 0;
    for (int64_t i = thread_number(); i < n; i += thread_total()) {
        if (found[i] < 0 && candidate_reader::is_long(found[i]))
            overflows[atomicAdd(&box->overflows, 1)] = int32_t(i);
        else if (found[i] < 0)
            entries += candidate_reader::entries_of(found[i]);
    }
    entries = warp_sum(entries);
    if (lane_number() == 0)
        atomicAdd(&box->entries, entries);
    box.send();
}

__global__ void pick_rows(km_rows rows, const int32_t *listed, int count, int32_t *picks) {
    if (int at = int(thread_number()); at < count)
        picks[at] = int32_t(km_stored_row(&rows, listed[at]));
}

__global__ void place_labels(const int32_t *labels, const int32_t *listed, int count,
                             int32_t *found, standing *standings) {
    if (int at = int(thread_number()); at < count) {
        found[listed[at]] = labels[at];
        standings[listed[at]] = {-1, labels[at], false};
    }
}

} // namespace

bool outline_filter::may_run(const km_model *model, const km_chunk *chunk) const {
    if (chunk_)
        return form_.slabs && chunk == chunk_;
    double work = double(chunk->n) * double(model->k) * double(model->d);
    bool is_large =
        model->k >= tuning::outlines_least_k &&
        slabs_for(model->d) >= tuning::outlines_least_slabs &&
        work >= (model->sums ? tuning::outlines_least_work : tuning::outlines_least_single_work);
    bool can_run = chunk->keeps_cache && !model->ws->limit && model->d > slab_width &&
                   model->d <= tuning::outlines_most_d && model->k <= most_filtered_k;
    return can_run && (outlines_wish().empty() ? is_large : outlines_wish() != "none");
}

// More than it takes, and enough to leave room for a refill's copy of the sums.
bool outline_filter::has_room(const km_model *model, const km_chunk *chunk) const {
    int64_t vector = packed_row_bytes(model, false);
    int64_t wanted = chunk->n * (vector + vector / 8 + 16 * tuning::outlines_list_slots + 128) +
                     2 * model->k * (vector + 32) + km_centroid_bytes(model) +
                     (model->sums ? km_sum_bytes(model) : 0) + (64 << 20);
    return model->ws->device->available(model->ws, wanted) >= wanted;
}

// All but the outlines of the rows.
bool outline_filter::allocate_room(km_model *model, const km_chunk *chunk,
                                   const filter_problem &whole) {
    km_workspace *ws = model->ws;
    bool bytes = whole.points.bytes.columns;
    int64_t rows = whole_tiles(chunk->n), k = whole_tiles(model->k, centroid_tile);
    overflow_room_ = whole_tiles(km_ceil_div(chunk->n, 8));
    lists_.slots = tuning::outlines_list_slots;
    lists_.entries = allocate<uint32_t>(ws, rows * 4 * lists_.slots);
    agenda_.allocate_room(model, chunk);
    overflows_ = allocate<int32_t>(ws, rows);
    picks_ = allocate<int32_t>(ws, overflow_room_);
    labels_ = allocate<int32_t>(ws, overflow_room_);
    overflowed_ = allocate_packed_points(model, overflow_room_, bytes);
    centroids_ = allocate_packed_points(model, k, false);
    km_fill(ws, centroids_.chunks, 0, k * whole.slabs * slab_width * int64_t{sizeof(__half)});
    km_fill(ws, centroids_.bounds, 0, k * int64_t{sizeof(vector_bounds)});
    centroid_outlines_ = allocate_packed_centroids(model, model->k);
    norm_terms_ = allocate_norm_terms(model);
    bounds_ = allocate<centroid_bounds>(ws, 1);
    turn_ = allocate_rotation(model);
    return km_ok(ws);
}

void outline_filter::allocate_rows(const km_model *model, int64_t n, int slabs, bool are_held) {
    outlines_ = allocate_outlines(model, n, slabs);
    visited_ = are_held ? packed_points{} : allocate_outlines(model, n, slabs);
}

// For the first n rows.
yield outline_filter::sift(km_model *model, const filter_problem &whole, int n) {
    km_workspace *ws = model->ws;
    lists_.found = whole.lists.found;
    centroid_outlines_.transposed = is_held(model, form_);
    centroid_outlines_.norm_terms = is_held(model, form_) ? norm_terms_ : nullptr;
    filter_problem problem = {outlines_,   centroid_outlines_, bounds_, lists_,  {},     n, whole.k,
                              form_.slabs, whole.stopped,      nullptr, nullptr, nullptr};
    outline_centroids(model, form_, centroids_, centroid_outlines_, bounds_);
    agenda_.deal(model, form_, problem);
    if (!centroid_outlines_.transposed) {
        launch(ws, order_outlines, {4 * whole_tiles(n) / block_size}, problem, visited_.chunks);
        problem.points.chunks = visited_.chunks;
    }
    run_filter(model, problem);
    launch(ws, list_overflows, striding(ws, n), lists_.found, n, overflows_, mailbox<yield>(ws));
    return receive<yield>(ws);
}

// In passes of the whole filter.
double outline_filter::cost(const km_model *model, yield found, int64_t n) const {
    double distances = 1 + double(found.entries) / double(n);
    return fmax(form_.slabs, tuning::outlines_least_cost_slabs) / slabs_for(model->d) +
           distances * tuning::scores_a_distance / double(model->k) +
           1.25 * double(found.overflows) / double(n);
}

// Tries the first rows whole, and then on ever fewer axes while that helps.
outline_form outline_filter::choose_form(km_model *model, const km_chunk *chunk, frame space,
                                         const filter_problem &whole) {
    int n = int(KM_MIN(chunk->n, tuning::outlines_trial_rows)), all = code_slabs_for(model->d);
    allocate_rows(model, n, all, false);
    spread seen = {};
    outline_form best = {};
    if (!seen.measure(model, centroids_, model->k, whole.points, n))
        return best;
    double least = outlines_wish().empty() ? tuning::outlines_most_cost : INFINITY;
    auto try_form = [&](rotation turn, int slabs, float gain) {
        form_ = {turn, slabs, gain, space, chunk->rows.type == KM_UINT8 ? greatest_code : 0.f};
        outline_rows(model, form_, whole.points, n, outlines_);
        double found = cost(model, sift(model, whole, n), n);
        if (found < least)
            least = found, best = form_;
        return found;
    };

    bool insists = outlines_wish() == "axes" && all > 1;
    if (!insists)
        try_form({}, all,
                 whole.points.bytes.columns && !whole.points.bytes.scaled ? 0 : seen.gain(false));
    if (!insists &&
        !(outlines_wish().empty() && all > tuning::outlines_least_cost_slabs && seen.is_narrow()))
        return best;
    seen.find_rotation(model->ws, turn_);
    double before = INFINITY;
    for (int slabs = 2 * all / 3; slabs > 0; slabs -= int(km_ceil_div(all, 6))) {
        double found = try_form(turn_, slabs, seen.gain(true));
        if (!(found < before))
            break;
        before = found;
    }
    return best;
}

// The rows with too many candidates go through the whole filter, as picked rows.
void outline_filter::finish_overflows(km_model *model, const km_chunk *chunk,
                                      const filter_problem &whole, int64_t count) {
    km_workspace *ws = model->ws;
    km_model no_sums = *model;
    no_sums.sums = nullptr;
    for (int64_t first = 0; first < count; first += overflow_room_) {
        km_chunk some = {
            chunk->rows, KM_MIN(overflow_room_, count - first), 0, labels_, nullptr, false,
            nullptr};
        some.rows.picks = picks_;
        some.rows.weights = nullptr;
        shape each = {km_ceil_div(some.n, block_size)};
        launch(ws, pick_rows, each, chunk->rows, overflows_ + first, int(some.n), picks_);
        pack_points(model, &some, form_.space, overflowed_);
        filter_problem problem = whole;
        problem.points = overflowed_;
        problem.lists.found = labels_;
        problem.n = int(some.n);
        run_filter(model, problem);
        settle(&no_sums, &some, problem.lists, whole.stopped);
        launch(ws, place_labels, each, labels_, overflows_ + first, int(some.n), whole.lists.found,
               agenda_.standings);
    }
}

bool outline_filter::run(km_model *model, km_chunk *chunk, const centroid_side &side,
                         const filter_problem &whole) {
    bool is_new = !chunk_;
    if ((model->fresh && !model->has_guesses) || !may_run(model, chunk))
        return false;
    chunk_ = chunk;
    if (is_new && !(has_room(model, chunk) && allocate_room(model, chunk, whole)))
        return false;

    agenda_.survey(model, chunk);
    km_chunk centroids = {km_dense_rows(model->type, model->centroids, model->d),
                          model->k,
                          0,
                          nullptr,
                          nullptr,
                          false,
                          nullptr};
    centroids.rows.picks = agenda_.names;
    pack_points(model, &centroids, side.space, centroids_);
    if (is_new) {
        km_mark mark = km_take_mark(model->ws);
        form_ = choose_form(model, chunk, side.space, whole);
        km_release(model->ws, mark);
        if (!form_.slabs)
            return false;
        allocate_rows(model, chunk->n, form_.slabs, is_held(model, form_));
        outline_rows(model, form_, whole.points, chunk->n, outlines_);
    }
    yield found = sift(model, whole, whole.n);
    finish_overflows(model, chunk, whole, int64_t(found.overflows));
    agenda_.settle_visits(model, chunk, lists_);
    if (outlines_wish().empty() && cost(model, found, chunk->n) >= 1)
        form_.slabs = 0;
    model->route = form_.turn.bounds ? "axes" : "outlines";
    return true;
}

} // namespace km
