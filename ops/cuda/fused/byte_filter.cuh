// Rows of about 128 bytes are exact in 8-bit products, which take half the time of float16 ones.
// The centroids are rounded to whole numbers for that, which leaves many rows a few candidates. A
// second kernel measures those with 8 more bits, and leaves no row undecided.
#pragma once

#include "ops/cuda/fused/fused.cuh"

namespace km {

constexpr int byte_slabs = 4, byte_width = byte_slabs * slab_width; // of a packed row
constexpr int fine_steps = 256;                                     // to a whole number

// With the packed rows' zero added, as 16-bit numbers of fine steps. A team's lane has 16
// neighbouring coordinates.
struct fine_centroids {
    uint4 *halves;           // [k][2][lanes]
    unsigned *half_norms;    // [k] in fine steps, rounded down
    centroid_bounds *bounds; // the residual alone, in whole numbers
};

// The first kernel, on Hopper, for centroids in whole numbers. It leaves a word in `lists` for each
// row, square and thread of the quad, in that order: the lines under the bar, above the columns
// that are. Bit b of found[i] says that the squares b, b + 32 and so on may hold row i's nearest.
void filter_bytes(km_workspace *ws, const filter_problem &problem);

// From those words to labels.
void refine_bytes(const km_model *model, const km_chunk &chunk, const filter_problem &problem,
                  const fine_centroids &fine);

// How many distances that would take. It waits.
int64_t count_refinements(km_workspace *ws, const filter_problem &problem);

class byte_filter {
  public:
    static km_needs needs(const km_model *model, const km_rows &rows);
    void allocate_room(km_model *model, const km_rows &rows);

    // Does the work of `whole`, or returns false where that does not pay. `pass` counts from 0.
    bool run(km_model *model, const km_chunk *chunk, const centroid_side &side,
             const filter_problem &whole, int64_t pass);

  private:
    // All start as zeros.
    packed_centroids rounded_;
    fine_centroids fine_;
    centroid_bounds *bounds_; // [2] of both
    int64_t next_trial_;      // the pass that tries again
    bool pays_;
};

} // namespace km
