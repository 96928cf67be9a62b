// The parts of the fused engine that call one another. core/seam.h states the stages.
#pragma once

#include "ops/cuda/fused/candidates.cuh"
#include "ops/cuda/fused/move_bins.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {

// Whether that variable of the environment is 1.
bool is_set(const char *name);

// Up to `steps` iterations of a small problem in one launch, counted in `done`. False for any
// other.
bool iterate_small(km_model *model, km_chunk *chunk, const km_rule *rule, int64_t steps,
                   km_run *done);

// Stages of the seam.
km_needs needs(const km_model *model, const km_rows *rows);
void lengths(km_model *model, km_chunk *chunk, double *out);
km_range scan(km_model *model, km_chunk *chunk);
void gather(km_model *model, km_chunk *chunk, void *out);
void measure(km_model *model, km_chunk *chunk, km_exact *inertia);
void count(km_model *model, km_chunk *chunk, int64_t *sizes);
void lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total);
void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m, int32_t *labels,
             double *distances);
void distances(km_model *model, km_chunk *chunk, void *out);
void move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums);
void tally(km_model *model, km_chunk *chunk, const double *values, int64_t step, km_exact *sums);
int64_t seed_rounds(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks);

// For at most 4 dimensions. `order`[n] lists the rows so that neighbours in it are near in space.
// The filter then puts every row's label in `found`.
void sort_spatially(km_model *model, const km_chunk *chunk, frame space, int32_t *order);
void filter_spatially(km_model *model, const km_chunk *chunk, const int32_t *order, int32_t *found,
                      const int *stopped);

struct loop_progress {
    km_run run; // since the host last cleared it
    int stopped;
};

// What the queued kernels of a run share, on the device. It starts as zeros.
struct loop_state {
    loop_progress progress;
    centroid_bounds bounds; // of the packed centroids

    // Blocks add to these, and the last one takes them and leaves zeros.
    centroid_bounds gathered;
    km_exact movement;
    unsigned any_moving, any_empty, ticket;

    int never_stopped;
};

// What the filters know of the centroids.
struct centroid_side {
    frame space;
    packed_centroids packed;
    loop_state *state;
};

// With a frame that suits the chunk, and room for the model's centroids.
centroid_side new_centroid_side(km_model *model, const km_chunk *chunk);

// With no lists yet, and no rows.
inline filter_problem filter_problem_of(const km_model *model, packed_points points,
                                        const centroid_side &side) {
    return {points,
            side.packed,
            &side.state->bounds,
            {},
            {},
            0,
            int(model->k),
            slabs_for(model->d),
            &side.state->progress.stopped,
            nullptr,
            nullptr,
            nullptr};
}

// Its first rows, up to `most`. They are filtered even behind a stop, for the host to read.
inline filter_problem trial_of(filter_problem problem, const centroid_side &side,
                               int64_t most = INT32_MAX) {
    problem.n = int(KM_MIN(KM_MIN(problem.n, tuning::trial_rows), most));
    problem.stopped = &side.state->never_stopped;
    return problem;
}

// The tensor-core filter that suits the card and the model's shape.
void run_filter(const km_model *model, const filter_problem &problem);
bool takes_hopper(const km_model *model);

// Whether that is `filter_held`, for the packed rows.
bool holds_points(const km_model *model);
bool wants_crosswise(); // whether that pays or not

// Packs model->centroids for the filter.
void pack_centroids(km_model *model, const centroid_side &side);

// Turns `lists` into labels. When the model has sums, it also moves the rows whose label changed.
// Otherwise lists.found is the chunk's labels.
void settle(km_model *model, const km_chunk *chunk, const candidate_lists &lists,
            const int *stopped, move_bins *bins = nullptr);

// Updates into model->next, packs that, and applies the stop rule.
void advance(km_model *model, const km_rule *rule, const centroid_side &side);

// For points of one slab, when a block can have `resident_bytes` of shared memory. The first is
// `pack_centroids`, a filter and `settle` in one. The second adds `advance`, up to `steps` times,
// and waits: after an odd number of iterations the centroids are in model->next.
int64_t resident_bytes(const km_model *model);
void assign_resident(km_model *model, const km_chunk *chunk, packed_points points,
                     const centroid_side &side);
km_run iterate_resident(km_model *model, const km_chunk *chunk, packed_points points,
                        const centroid_side &side, const km_rule *rule, int64_t steps);

} // namespace km
