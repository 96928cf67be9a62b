// A filter on the leading principal axes, for rows that have a label already. Rows and centroids
// are rotated, and all but their first coordinates are folded into one, their length. Such
// *outlines* are no further apart than the vectors, so a centroid whose outline is further from a
// row's than the row's own centroid is cannot win. docs/numerics.md has the bound.
#pragma once

#include "ops/cuda/fused/fused.cuh"

namespace km {

// A rotation, with an axis in the place of each packed centroid.
struct rotation {
    packed_centroids axes;
    centroid_bounds *bounds;

    // The most that it stretches any vector, since the axes were rounded.
    __device__ float stretch(int d) const {
        return 1 + 0x1p-20f + 1.001f * sqrtf(float(d)) * __uint_as_float(bounds->residual);
    }
};

// One whose first `leading` axes hold much of the centroids' spread. False when no few axes do,
// unless it `insists`, and when memory is short.
bool find_rotation(km_model *model, frame space, int leading, bool insists, rotation &found);

// The outlines, in `slabs`, of n packed vectors. An outline's bounds are its length, and how far it
// is from the exact one.
void outline_rows(km_model *model, const rotation &turn, packed_points rows, int64_t n, int slabs,
                  packed_points outlines);
void outline_centroids(km_model *model, const rotation &turn, packed_points centroids, int slabs,
                       packed_centroids outlines, centroid_bounds *bounds);

// What a pass of the filter left: entries in the rows' lists, and rows with too many to list.
struct yield {
    unsigned long long entries, overflows;
};

class axes_filter {
  public:
    // Whether a pass over that chunk may come to use it, and so needs the host.
    bool may_run(const km_model *model, const km_chunk *chunk) const;

    // Does the work of `whole`, which would meet every centroid with every coordinate, and changes
    // its lists for ones of its own. False, with nothing done, where that does not pay.
    bool run(km_model *model, km_chunk *chunk, const centroid_side &side, filter_problem &whole);

  private:
    bool set_up(km_model *model, km_chunk *chunk, const centroid_side &side,
                const filter_problem &whole);
    bool has_room(const km_model *model, const km_chunk *chunk) const;
    bool allocate_room(km_model *model, const km_chunk *chunk, const filter_problem &whole);
    yield sift(km_model *model, const km_chunk *chunk, const centroid_side &side,
               const filter_problem &whole, int n);
    double cost(const km_model *model, yield found, int64_t n) const;
    void finish_overflows(km_model *model, const km_chunk *chunk, frame space,
                          const filter_problem &whole, int64_t count);

    // All start as zeros.
    const km_chunk *chunk_; // that it was set up for
    int slabs_;             // of an outline; 0 once it has given up
    rotation turn_;
    packed_points outlines_, centroids_, overflowed_;
    packed_centroids centroid_outlines_;
    centroid_bounds *bounds_;
    candidate_lists lists_;
    float *bars_;
    int32_t *overflows_, *picks_, *labels_;
    int64_t overflow_room_;
};

} // namespace km
