// A pass of the filter on the leading axes, and the choice of how many those are.
#include "ops/cuda/fused/axes.cuh"

#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/mailbox.cuh"

#include <cstdlib>

namespace km {
namespace {

// '1' takes this filter wherever it can run, and '0' never.
char wish() {
    const char *variable = std::getenv("KEYMEANS_LEADING_AXES");
    return variable ? *variable : 0;
}

int64_t whole_tiles(int64_t rows, int tile = point_tile) {
    return km_ceil_div(rows, tile) * tile;
}

void run_filter(km_model *model, const filter_problem &problem) {
    (takes_hopper(model) ? filter_hopper : filter_portable)(model->ws, problem);
}

// A centroid that scores this much or more is further from the row than `nearest`.
__global__ void set_bars(filter_problem problem, const double *nearest, frame space, rotation turn,
                         int d, float *bars) {
    int i = int(thread_number());
    vector_bounds row = problem.points.bounds[i];
    float length = __uint_as_float(problem.bounds->length);
    float own = i < problem.n ? __double2float_ru(sqrt(nearest[i]) * *space.scale) : 0;
    float reach = turn.stretch(d) * own + row.residual + __uint_as_float(problem.bounds->residual);
    float shortest = fmaxf(row.length * (1 - 2 * length_error(d)) - 0x1p-39f, 0);
    float bar = (reach * reach * (1 + 0x1p-18f) - shortest * shortest * (1 - 0x1p-20f)) / 2 +
                score_error({row.length, 0}, length, 0, problem.slabs);
    bars[i] = reach < 4 * longest_filtered ? bar : INFINITY;
}

__global__ void list_overflows(const int32_t *found, int n, int32_t *overflows,
                               mailbox<yield> box) {
    unsigned entries = 0;
    for (int64_t i = thread_number(); i < n; i += thread_total()) {
        if (found[i] < 0 && candidate_reader::is_long(found[i]))
            overflows[atomicAdd(&box->overflows, 1)] = int32_t(i);
        else
            for (int q = 0; q < 4 && found[i] < 0; q++)
                entries += ~found[i] >> length_bits * q & every_centroid;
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
                             int32_t *found) {
    if (int at = int(thread_number()); at < count)
        found[listed[at]] = labels[at];
}

} // namespace

bool axes_filter::may_run(const km_model *model, const km_chunk *chunk) const {
    if (chunk_)
        return slabs_ && chunk == chunk_;
    double work = double(chunk->n) * double(model->k) * double(model->d);
    bool is_large =
        model->k >= tuning::axes_least_k && slabs_for(model->d) >= tuning::axes_least_slabs &&
        work >= (model->sums ? tuning::axes_least_work : tuning::axes_least_single_work);
    bool can_run = chunk->keeps_cache && !model->ws->limit && model->d > slab_width &&
                   model->d <= tuning::axes_most_d && model->k <= most_filtered_k;
    return can_run && (wish() ? wish() == '1' : is_large);
}

// More than it takes, and enough to leave room for a refill's copy of the sums.
bool axes_filter::has_room(const km_model *model, const km_chunk *chunk) const {
    int64_t vector = packed_row_bytes(model, false);
    int64_t wanted = chunk->n * (vector + 16 * tuning::axes_list_slots + 64) +
                     2 * model->k * vector + (model->sums ? km_sum_bytes(model) : 0) + (64 << 20);
    return model->ws->device->available(model->ws, wanted) >= wanted;
}

// All but the outlines of the rows.
bool axes_filter::allocate_room(km_model *model, const km_chunk *chunk,
                                const filter_problem &whole) {
    km_workspace *ws = model->ws;
    bool bytes = whole.points.bytes.columns;
    int64_t rows = whole_tiles(chunk->n), k = whole_tiles(model->k, centroid_tile);
    overflow_room_ = whole_tiles(km_ceil_div(chunk->n, 8));
    lists_.slots = tuning::axes_list_slots;
    lists_.entries = allocate<uint32_t>(ws, rows * 4 * lists_.slots);
    bars_ = allocate<float>(ws, rows);
    overflows_ = allocate<int32_t>(ws, rows);
    picks_ = allocate<int32_t>(ws, overflow_room_);
    labels_ = allocate<int32_t>(ws, overflow_room_);
    overflowed_ = allocate_packed_points(model, overflow_room_, bytes);
    centroids_ = allocate_packed_points(model, k, false);
    km_fill(ws, centroids_.chunks, 0, k * whole.slabs * slab_width * int64_t{sizeof(__half)});
    km_fill(ws, centroids_.bounds, 0, k * int64_t{sizeof(vector_bounds)});
    centroid_outlines_ = allocate_packed_centroids(model, model->k);
    bounds_ = allocate<centroid_bounds>(ws, 1);
    return km_ok(ws);
}

// For the first n rows, whose `nearest` are their distances to their own centroids.
yield axes_filter::sift(km_model *model, const km_chunk *chunk, const centroid_side &side,
                        const filter_problem &whole, int n) {
    km_workspace *ws = model->ws;
    lists_.found = whole.lists.found;
    filter_problem problem = {outlines_, centroid_outlines_, bounds_, lists_, {}, n, whole.k,
                              slabs_,    whole.stopped,      bars_};
    outline_centroids(model, turn_, centroids_, slabs_, centroid_outlines_, bounds_);
    launch(ws, set_bars, {km_ceil_div(n, point_tile), point_tile}, problem, chunk->nearest,
           side.space, turn_, int(model->d), bars_);
    run_filter(model, problem);
    launch(ws, list_overflows, striding(ws, n), lists_.found, n, overflows_, mailbox<yield>(ws));
    return receive<yield>(ws);
}

// In passes of the whole filter.
double axes_filter::cost(const km_model *model, yield found, int64_t n) const {
    double distances = 1 + double(found.entries) / double(n);
    return fmax(slabs_, tuning::axes_least_cost_slabs) / slabs_for(model->d) +
           distances * tuning::scores_a_distance / double(model->k) +
           1.25 * double(found.overflows) / double(n);
}

// Tries outlines of up to half the rows' length on the first rows, and keeps the cheapest.
bool axes_filter::set_up(km_model *model, km_chunk *chunk, const centroid_side &side,
                         const filter_problem &whole) {
    km_workspace *ws = model->ws;
    km_model shape = *model;
    auto allocate_outlines = [&](int64_t n, int slabs) {
        shape.d = slabs * slab_width;
        outlines_ = allocate_packed_points(&shape, n, false);
    };
    km_mark mark = km_take_mark(ws);
    int n = int(KM_MIN(chunk->n, tuning::axes_trial_rows)), best = 0;
    allocate_outlines(n, whole.slabs / 2);
    double least = wish() ? INFINITY : tuning::axes_most_cost;
    for (int step = int(km_ceil_div(whole.slabs, 8)), slabs = step; slabs <= whole.slabs / 2;
         slabs += step) {
        if (double(slabs) / whole.slabs >= least || !km_ok(ws))
            break;
        slabs_ = slabs;
        outline_rows(model, turn_, whole.points, n, slabs, outlines_);
        yield found = sift(model, chunk, side, whole, n);
        if (cost(model, found, n) < least)
            least = cost(model, found, n), best = slabs;
    }
    km_release(ws, mark);
    if ((slabs_ = best)) {
        allocate_outlines(chunk->n, best);
        outline_rows(model, turn_, whole.points, chunk->n, best, outlines_);
    }
    return best;
}

// The rows with too many candidates go through the whole filter, as picked rows.
void axes_filter::finish_overflows(km_model *model, const km_chunk *chunk, frame space,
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
        pack_points(model, &some, space, overflowed_);
        filter_problem problem = whole;
        problem.points = overflowed_;
        problem.lists.found = labels_;
        problem.n = int(some.n);
        run_filter(model, problem);
        settle(&no_sums, &some, problem.lists, whole.stopped);
        launch(ws, place_labels, each, labels_, overflows_ + first, int(some.n), whole.lists.found);
    }
}

bool axes_filter::run(km_model *model, km_chunk *chunk, const centroid_side &side,
                      filter_problem &whole) {
    bool is_new = !chunk_;
    if ((model->fresh && !model->has_guesses) || !may_run(model, chunk))
        return false;
    if (is_new) {
        chunk_ = chunk;
        slabs_ = has_room(model, chunk) &&
                 find_rotation(model, side.space, whole.slabs / 2 * slab_width, wish(), turn_) &&
                 allocate_room(model, chunk, whole);
    }
    if (!slabs_)
        return false;

    km_exact unused = {};
    measure(model, chunk, &unused);
    km_chunk centroids = {km_dense_rows(model->type, model->centroids, model->d),
                          model->k,
                          0,
                          nullptr,
                          nullptr,
                          false,
                          nullptr};
    pack_points(model, &centroids, side.space, centroids_);
    if (is_new && !set_up(model, chunk, side, whole))
        return false;
    yield found = sift(model, chunk, side, whole, whole.n);
    finish_overflows(model, chunk, side.space, whole, int64_t(found.overflows));
    slabs_ = wish() || cost(model, found, chunk->n) < 1 ? slabs_ : 0;
    whole.lists = lists_;
    model->route = "axes";
    return true;
}

} // namespace km
