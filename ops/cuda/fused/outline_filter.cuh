// A pass of the filter on outlines, and the choice of their form.
#pragma once

#include "ops/cuda/fused/agenda.cuh"

namespace km {

// What a pass of the filter left: entries in the rows' lists, and rows with too many to list.
struct yield {
    unsigned long long entries, overflows;
};

class outline_filter {
  public:
    // Whether a pass over that chunk may come to use it, and so needs the host.
    bool may_run(const km_model *model, const km_chunk *chunk) const;

    // Does the work of `whole`, which would meet every centroid in float16, and leaves no row
    // undecided. False where that does not pay.
    bool run(km_model *model, km_chunk *chunk, const centroid_side &side,
             const filter_problem &whole);

  private:
    bool has_room(const km_model *model, const km_chunk *chunk) const;
    bool allocate_room(km_model *model, const km_chunk *chunk, const filter_problem &whole);
    outline_form choose_form(km_model *model, const km_chunk *chunk, frame space,
                             const filter_problem &whole);
    yield sift(km_model *model, const filter_problem &whole, int n);
    void allocate_rows(const km_model *model, int64_t n, int slabs, bool are_held);
    double cost(const km_model *model, yield found, int64_t n) const;
    void finish_overflows(km_model *model, const km_chunk *chunk, const filter_problem &whole,
                          int64_t count);

    // All start as zeros.
    const km_chunk *chunk_; // that it was set up for
    outline_form form_;     // with no slabs once it has given up
    rotation turn_;
    packed_points outlines_, centroids_, overflowed_;
    packed_points visited_; // the outlines in the visits' order, for a filter that needs that
    packed_centroids centroid_outlines_;
    uint4 *norm_terms_;
    centroid_bounds *bounds_;
    candidate_lists lists_;
    agenda agenda_;
    int32_t *overflows_, *picks_, *labels_;
    int64_t overflow_room_;
};

} // namespace km
