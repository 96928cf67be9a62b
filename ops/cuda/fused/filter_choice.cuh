// Which products a pass of the tensor cores takes, and how it reads their scores. Trials on the
// first rows decide.
#pragma once

#include "ops/cuda/fused/byte_filter.cuh"
#include "ops/cuda/fused/outline_filter.cuh"

namespace km {

class filter_choice {
  public:
    // With the model's first chunk.
    void begin(km_model *model, const km_chunk *chunk);

    // Whether every pass over that chunk may wait for the host.
    bool needs_host(const km_model *model, const km_chunk *chunk) const {
        return outlines_.may_run(model, chunk);
    }

    // Fills the problem's lists. The chunk's labels serve as guesses, and may be overwritten if the
    // lists share them.
    void run(km_model *model, km_chunk *chunk, const centroid_side &side, filter_problem problem);

  private:
    // All start as zeros.
    outline_filter outlines_;
    byte_filter bytes_;
    const char *usual_route_;
    int64_t first_row_, passes_; // a pass begins with the chunk that starts at that row
    int64_t next_trial_;         // the pass that may try to read crosswise
    bool crosses_;
};

} // namespace km
