// The fused engine. An iteration is a filter, `settle` and `advance`: three kernels, or parts of
// the resident one. docs/gpu.md describes them.
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/stages.h"

#include <cstdlib>

namespace km {
namespace {

enum class filter { none, spatial, resident, portable, hopper };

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
};

// Wide rows have both more near ties and more room to list them.
int list_slots(const km_model *model, int64_t rows) {
    int64_t spare = model->ws->limit ? 0 : tuning::spare_list_bytes / (rows * 16);
    int64_t slots = 2 + km_type_bytes(model->type) * model->d / 160 + spare;
    return int(KM_MIN(KM_MIN(slots, km_ceil_div(model->k, cell_width)), every_centroid - 1));
}

filter choose_filter(const km_model *model) {
    const char *variable = std::getenv("KEYMEANS_PORTABLE_KERNELS");
    bool portable = variable && *variable == '1';
    int slabs = slabs_for(model->d);
    if (model->k == 1)
        return filter::none;
    if (model->d <= tuning::spatial_most_d && model->k >= tuning::spatial_least_k)
        return filter::spatial;
    if (portable)
        return filter::portable;
    if (slabs == 1 && resident_bytes(model) <= most_shared_bytes(model->ws))
        return filter::resident;
    int least_k = slabs >= tuning::hopper_wide_least_slabs ? tuning::hopper_wide_least_k
                                                           : tuning::hopper_least_k;
    bool large = model->k >= least_k && slabs >= tuning::hopper_least_slabs;
    return large && km_cuda_of(model->ws)->capability == 90 ? filter::hopper : filter::portable;
}

prepared_rows allocate_rows(km_model *model, filter kind, int64_t n) {
    if (kind == filter::spatial)
        return {{}, allocate<int32_t>(model->ws, n)};
    return {allocate_packed_points(model, n), nullptr};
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
    own->side.state = allocate<loop_state>(ws, 1);
    km_fill(ws, own->side.state, 0, sizeof(loop_state));
    if (model->sums && own->kind != filter::resident)
        own->lists.found = allocate<int32_t>(ws, model->most_rows);
    if (own->kind != filter::none) {
        own->side.space = choose_frame(model, chunk);
        own->side.packed = allocate_packed_centroids(model, model->k);
        if (!chunk->keeps_cache)
            own->passing = allocate_rows(model, own->kind, model->most_rows);
    }
    if (own->kind == filter::portable || own->kind == filter::hopper) {
        int64_t rows = km_ceil_div(model->most_rows, point_tile) * point_tile;
        own->lists.slots = list_slots(model, rows);
        own->lists.entries = allocate<uint32_t>(ws, rows * 4 * own->lists.slots);
    }
    model->scratch = own;
    return km_ok(ws) ? own : nullptr;
}

prepared_rows prepare(km_model *model, km_chunk *chunk, const scratch &own) {
    if (chunk->cache)
        return *static_cast<prepared_rows *>(chunk->cache);
    prepared_rows rows =
        chunk->keeps_cache ? allocate_rows(model, own.kind, chunk->n) : own.passing;
    if (own.kind == filter::spatial)
        sort_spatially(model, chunk, own.side.space, rows.order);
    else
        pack_points(model, chunk, own.side.space, rows.packed);
    if (chunk->keeps_cache && (chunk->cache = km_alloc_host(model->ws, sizeof rows)))
        *static_cast<prepared_rows *>(chunk->cache) = rows;
    return rows;
}

// For any filter but the resident one. The centroids are packed already.
void assign_and_aggregate(km_model *model, km_chunk *chunk, const scratch &own) {
    candidate_lists lists = own.lists;
    if (!model->sums)
        lists.found = chunk->labels;
    const int *stopped = &own.side.state->progress.stopped;
    if (own.kind == filter::none) {
        km_fill(model->ws, lists.found, 0, chunk->n * int64_t{sizeof(int32_t)});
    } else if (own.kind == filter::spatial) {
        filter_spatially(model, chunk, prepare(model, chunk, own).order, lists.found, stopped);
    } else {
        filter_problem problem = {prepare(model, chunk, own).packed,
                                  own.side.packed,
                                  &own.side.state->bounds,
                                  lists,
                                  int(chunk->n),
                                  int(model->k),
                                  slabs_for(model->d),
                                  stopped};
        (own.kind == filter::hopper ? filter_hopper : filter_portable)(model->ws, problem);
    }
    settle(model, chunk, lists, stopped);
}

void assign(km_model *model, km_chunk *chunk) {
    const scratch *own = scratch_of(model, chunk);
    if (!own)
        return;
    if (own->kind == filter::resident)
        return assign_resident(model, chunk, prepare(model, chunk, *own).packed, own->side);
    if (own->kind != filter::none)
        pack_centroids(model, own->side);
    assign_and_aggregate(model, chunk, *own);
}

// Like `iterate_resident`, but as three kernels an iteration.
km_run queue_iterations(km_model model, km_chunk *chunk, const scratch &own, const km_rule *rule,
                        int64_t steps) {
    pack_centroids(&model, own.side);
    for (int64_t i = 0; i < KM_MIN(steps, tuning::queued_iterations); i++) {
        assign_and_aggregate(&model, chunk, own);
        advance(&model, rule, own.side);
        km_swap_centroids(&model);
        model.fresh = false;
    }
    km_run done = {};
    km_fetch(model.ws, &done, &own.side.state->progress.run, sizeof done);
    km_fill(model.ws, &own.side.state->progress, 0, sizeof(loop_progress));
    return done;
}

bool iterate(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t steps, km_run *run) {
    if (iterate_small(model, chunk, rule, steps, run))
        return true;
    const scratch *own = model->k > 1 ? scratch_of(model, chunk) : nullptr;
    if (!own)
        return false;

    km_run done = own->kind == filter::resident
                      ? iterate_resident(model, chunk, prepare(model, chunk, *own).packed,
                                         own->side, rule, steps)
                      : queue_iterations(*model, chunk, *own, rule, steps);
    if (done.iterations % 2)
        km_swap_centroids(model);
    model->fresh = false;
    *run = {run->iterations + done.iterations, done.converged, done.needs_refill};
    return true;
}

} // namespace
} // namespace km

void km_cuda_fused_stages(km_stages *stages) {
    stages->assign = km::assign;
    stages->aggregate = nullptr;
    stages->incremental = true;
    stages->iterate = km::iterate;
    stages->seed = km::seed_rounds;
}
