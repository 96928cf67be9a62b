// What a pass may leave out, from what the last one proved. A row is *calm* when it is no further
// from its centroid than it was. A centroid that has not moved lost to that one then, and loses
// again. So the moved centroids get the first places, and calm rows meet only those.
//
// The rows are visited by cluster, the calm ones last. Neighbours then have the same candidates.
#pragma once

#include "ops/cuda/fused/outlines.cuh"

namespace km {

struct alignas(16) standing {
    double distance; // to the centroid `label`; negative unless that is known to be the nearest
    int32_t label;
    bool is_calm;
};

struct agenda {
    standing *standings; // [n]
    visit *visits;       // [whole tiles of n]
    int32_t *names;      // [k] the centroid in each place
    int32_t *places;     // [k] and the reverse
    int *moved_before;   // [k + 1] how many of the earlier centroids have moved
    int *starts;         // [2 k + 1] of each cluster's visits, and then of its calm ones
    void *last_centroids;
    bool has_surveyed; // before which the chunk's labels are all that is known

    void allocate_room(km_model *model, const km_chunk *chunk);

    // Compares the centroids with the last ones, places them, and measures the rows to their own.
    void survey(km_model *model, const km_chunk *chunk);

    // Gives the problem's rows their visits, and puts their labels in its `found`. The last call
    // before a survey takes all the rows.
    void deal(km_model *model, const outline_form &form, filter_problem &problem) const;

    // After the filter: settles the visits that have short lists.
    void settle_visits(km_model *model, const km_chunk *chunk, const candidate_lists &lists) const;
};

} // namespace km
