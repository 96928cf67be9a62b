// The fused engine. An iteration is a filter, `settle` and `advance`: three kernels, or parts of
// the resident one. docs/gpu.md describes them.
#include "ops/cuda/fused/filter_choice.cuh"
#include "ops/cuda/fused/repeats.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/stages.h"

#include <cstdlib>

namespace km {
namespace {

enum class filter { none, spatial, resident, portable, staged, hopper };
constexpr const char *route_names[] = {"plain",    "spatial", "resident",
                                       "portable", "staged",  "hopper"};

// What a filter derives from a chunk's rows.
struct prepared_rows {
    packed_points packed;
    int32_t *order;
};

// What lasts as long as a model.
struct scratch {
    filter kind;
    centroid_side side;
    prepared_rows passing; // for a chunk that keeps no cache
    candidate_lists lists;
    move_bins bins;
    filter_choice products;
    const km_chunk *repeating; // the chunk that `copies` stand for, if any
    repeats copies;
    bool is_near_refill;
};

// Wide rows have both more near ties and more room to list them.
int list_slots(const km_model *model, const km_rows &rows, int64_t spare) {
    int64_t slots = 2 + km_type_bytes(rows.type) * model->d / 160 + spare;
    return int(KM_MIN(KM_MIN(slots, km_ceil_div(model->k, cell_width)), every_centroid - 1));
}

bool wants_portable() {
    return is_set("KEYMEANS_PORTABLE_KERNELS");
}

filter tensor_filter(const km_model *model) {
    int slabs = slabs_for(model->d), capability = km_cuda_of(model->ws)->capability;
    int least_k = slabs >= tuning::hopper_wide_least_slabs ? tuning::hopper_wide_least_k
                                                           : tuning::hopper_least_k;
    if (model->k < least_k || slabs < tuning::hopper_least_slabs || capability < 80 ||
        wants_portable())
        return filter::portable;
    if (capability == 90 && !is_set("KEYMEANS_NO_HOPPER"))
        return filter::hopper;
    return slabs >= tuning::staged_least_slabs ? filter::staged : filter::portable;
}

filter choose_filter(const km_model *model) {
    if (model->k == 1)
        return filter::none;
    if (model->d <= tuning::spatial_most_d && model->k >= tuning::spatial_least_k)
        return filter::spatial;
    if (model->d <= slab_width && resident_bytes(model) <= most_shared_bytes(model->ws) &&
        !wants_portable())
        return filter::resident;
    return tensor_filter(model);
}

prepared_rows allocate_rows(km_model *model, const km_chunk *chunk, filter kind, int64_t n) {
    if (kind == filter::spatial)
        return {{}, allocate<int32_t>(model->ws, n)};
    return {allocate_packed_points(model, n, stays_bytes(model, chunk->rows)), nullptr};
}

// Null on failure.
scratch *scratch_of(km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    if (model->scratch)
        return static_cast<scratch *>(model->scratch);
    auto *own = static_cast<scratch *>(km_alloc_host(ws, sizeof(scratch)));
    if (!own)
        return nullptr;
    own->kind = choose_filter(model);
    own->side = new_centroid_side(model, chunk);
    bool is_held = own->kind == filter::hopper && holds_points(model);
    own->side.packed.norm_terms = is_held ? allocate_norm_terms(model) : nullptr;
    own->side.packed.transposed =
        own->kind == filter::hopper && (stays_bytes(model, chunk->rows) || is_held);
    own->is_near_refill = true;
    model->route = route_names[int(own->kind)];
    if (own->kind != filter::none)
        own->copies = find_repeats(model, chunk, &own->side.state->progress.stopped);
    if (own->copies.distinct.n) {
        own->repeating = chunk;
        own->copies.distinct.keeps_cache = true;
        own->kind = filter::spatial;
        model->route = "repeats";
    }
    if (model->sums && own->kind != filter::resident)
        own->lists.found = allocate<int32_t>(ws, model->most_rows);
    if (own->kind != filter::none && !chunk->keeps_cache)
        own->passing = allocate_rows(model, chunk, own->kind, model->most_rows);
    if (own->kind >= filter::portable) {
        int64_t rows = km_ceil_div(model->most_rows, point_tile) * point_tile;
        int64_t spare = ws->limit ? 0 : tuning::spare_list_bytes / (rows * 16);
        own->lists.slots = list_slots(model, chunk->rows, spare);
        own->lists.entries = allocate<uint32_t>(ws, rows * 4 * own->lists.slots);
        own->products.begin(model, chunk);
    }
    if (own->lists.entries && model->sums)
        own->bins = new_move_bins(model, chunk->rows);
    model->scratch = own;
    return km_ok(ws) ? own : nullptr;
}

prepared_rows prepare(km_model *model, km_chunk *chunk, const scratch &own) {
    if (chunk->cache)
        return *static_cast<prepared_rows *>(chunk->cache);
    prepared_rows rows =
        chunk->keeps_cache ? allocate_rows(model, chunk, own.kind, chunk->n) : own.passing;
    if (own.kind == filter::spatial)
        sort_spatially(model, chunk, own.side.space, rows.order);
    else
        pack_points(model, chunk, own.side.space, rows.packed);
    if (chunk->keeps_cache && (chunk->cache = km_alloc_host(model->ws, sizeof rows)))
        *static_cast<prepared_rows *>(chunk->cache) = rows;
    return rows;
}

// For any filter but the resident one. The centroids are packed already. Repeated rows get their
// labels only from `copy_labels`.
void assign_and_aggregate(km_model *model, km_chunk *whole, scratch &own) {
    km_chunk *chunk = whole == own.repeating ? &own.copies.distinct : whole;
    candidate_lists lists = own.lists;
    if (!model->sums)
        lists.found = chunk->labels;
    const int *stopped = &own.side.state->progress.stopped;
    if (own.kind == filter::none) {
        km_fill(model->ws, lists.found, 0, chunk->n * int64_t{sizeof(int32_t)});
    } else if (own.kind == filter::spatial) {
        filter_spatially(model, chunk, prepare(model, chunk, own).order, lists.found, stopped);
    } else {
        filter_problem problem =
            filter_problem_of(model, prepare(model, chunk, own).packed, own.side);
        problem.lists = lists;
        problem.n = int(chunk->n);
        own.products.run(model, chunk, own.side, problem);
    }
    if (chunk == whole)
        settle(model, chunk, lists, stopped, &own.bins);
    else if (model->sums)
        move_repeats(model, own.copies, lists.found, stopped);
}

void assign(km_model *model, km_chunk *chunk) {
    scratch *own = scratch_of(model, chunk);
    if (!own)
        return;
    if (own->kind == filter::resident)
        return assign_resident(model, chunk, prepare(model, chunk, *own).packed, own->side);
    if (own->kind != filter::none)
        pack_centroids(model, own->side);
    assign_and_aggregate(model, chunk, *own);
    if (chunk == own->repeating)
        copy_labels(model->ws, own->copies, chunk);
}

// Like `iterate_resident`, but as three kernels an iteration.
km_run queue_iterations(km_model *start, km_chunk *chunk, scratch &own, const km_rule *rule,
                        int64_t steps) {
    km_model model = *start;
    pack_centroids(&model, own.side);
    int most =
        rule->refill && own.is_near_refill ? tuning::queued_near_refill : tuning::queued_iterations;
    steps = own.products.needs_host(&model, chunk) ? 1 : KM_MIN(steps, most);
    for (int64_t i = 0; i < steps; i++) {
        assign_and_aggregate(&model, chunk, own);
        advance(&model, rule, own.side);
        km_swap_centroids(&model);
        model.fresh = false;
    }
    if (chunk == own.repeating)
        copy_labels(model.ws, own.copies, chunk);
    start->route = model.route;
    km_run done = {};
    km_fetch(model.ws, &done, &own.side.state->progress.run, sizeof done);
    km_fill(model.ws, &own.side.state->progress, 0, sizeof(loop_progress));
    own.is_near_refill = done.needs_refill;
    return done;
}

bool iterate_filtered(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t steps,
                      km_run *done) {
    scratch *own = model->k > 1 ? scratch_of(model, chunk) : nullptr;
    if (!own)
        return false;
    *done = own->kind == filter::resident
                ? iterate_resident(model, chunk, prepare(model, chunk, *own).packed, own->side,
                                   rule, steps)
                : queue_iterations(model, chunk, *own, rule, steps);
    if (done->iterations % 2)
        km_swap_centroids(model);
    return true;
}

bool iterate(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t last, km_run *run) {
    km_run done = {};
    if (!iterate_small(model, chunk, rule, last - run->iterations, &done) &&
        !iterate_filtered(model, chunk, rule, last - run->iterations, &done))
        return false;
    done.iterations += run->iterations;
    *run = done;
    model->fresh = false;
    return true;
}

} // namespace

bool takes_hopper(const km_model *model) {
    return tensor_filter(model) == filter::hopper;
}

bool is_set(const char *name) {
    const char *variable = std::getenv(name);
    return variable && *variable == '1';
}

bool wants_crosswise() {
    return is_set("KEYMEANS_CROSSWISE");
}

bool holds_points(const km_model *model) {
    return takes_hopper(model) && slabs_for(model->d) <= tuning::held_most_slabs;
}

void run_filter(const km_model *model, const filter_problem &problem) {
    filter kind = tensor_filter(model);
    if (problem.centroids.norm_terms)
        filter_held(model->ws, problem);
    else if (kind == filter::hopper)
        filter_hopper(model->ws, problem);
    else if (kind == filter::staged && !problem.few.entries)
        filter_staged(model->ws, problem);
    else
        filter_portable(model->ws, problem);
}

centroid_side new_centroid_side(km_model *model, const km_chunk *chunk) {
    centroid_side side = {{}, {}, allocate<loop_state>(model->ws, 1)};
    km_fill(model->ws, side.state, 0, sizeof(loop_state));
    if (model->k > 1) {
        side.space = choose_frame(model, chunk);
        side.packed = allocate_packed_centroids(model, model->k);
    }
    return side;
}

// A row has its packed copy, what the filter found, and its lists. The stages that come from Thrust
// take less, and k-means++ and `nearest` make do with what there is.
km_needs needs(const km_model *model, const km_rows *rows) {
    int64_t each_row = packed_row_bytes(model, stays_bytes(model, *rows)) + sizeof(int32_t) +
                       4 * sizeof(uint32_t) * list_slots(model, *rows, 0);
    int64_t centroids =
        (model->k + centroid_tile) * (packed_row_bytes(model, false) + sizeof(uint4));
    int64_t spare = model->ws->limit ? 0 : tuning::spare_list_bytes;
    km_needs bins = move_bins_needs(model, *rows);
    return {centroids + point_tile * each_row + spare + bins.fixed +
                byte_filter::needs(model, *rows).fixed + (128 << 10),
            each_row + bins.each_row};
}

} // namespace km

void km_cuda_fused_stages(km_stages *stages) {
    stages->assign = km::assign;
    stages->aggregate = nullptr;
    stages->incremental = true;
    stages->hears_interrupts = true;
    stages->needs = km::needs;
    stages->lengths = km::lengths;
    stages->scan = km::scan;
    stages->gather = km::gather;
    stages->measure = km::measure;
    stages->count = km::count;
    stages->lower = km::lower;
    stages->nearest = km::nearest;
    stages->distances = km::distances;
    stages->move = km::move;
    stages->tally = km::tally;
    stages->iterate = km::iterate;
    stages->seed = km::seed_rounds;
}
