// Short rows of which most are copies of others, as pixels are. The loop then runs on the distinct
// ones. Each has the exact sums of all its copies, and takes those along when it changes cluster.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

struct repeats {
    km_chunk distinct; // with no rows where there are too few copies
    int32_t *original; // [n] each row's distinct one
    int64_t *sums;     // [distinct.n][entries]
};

// Only before a run's first pass, since it takes the chunk's labels for room.
repeats find_repeats(km_model *model, const km_chunk *chunk, const int *stopped);

// Sets the distinct rows' labels to `found`, and moves those that changed in the model's sums.
void move_repeats(km_model *model, const repeats &all, const int32_t *found, const int *stopped);

// Gives each row the label of its distinct one.
void copy_labels(km_workspace *ws, const repeats &all, const km_chunk *chunk);

} // namespace km
