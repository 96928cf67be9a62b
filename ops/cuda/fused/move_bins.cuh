// With many clusters, few of a block's moves have the same key, and each would cost an atomic
// addition for every digit of its row. So those wait in a bin for their key, and a second kernel
// adds them up a segment at a time.
#pragma once

#include "ops/cuda/launch.cuh"

namespace km {

struct bin_segment {
    static constexpr int most = 32; // rows
    int key, first;
};

struct move_bins {
    int *rows;                  // [keys][room]; null where there are no bins
    bin_segment *segments;      // that have been begun
    int *counts, *spare_counts; // [keys + 1]: of the rows offered, and last of the segments
    int keys, room;

    // False when the bin is full.
    __device__ bool take(int key, int row) const {
        int at = atomicAdd(&counts[key], 1);
        if (at >= room)
            return false;
        rows[int64_t{key} * room + at] = row;
        if (at % bin_segment::most == 0)
            segments[atomicAdd(&counts[keys], 1)] = {key, at};
        return true;
    }
};

// Empty ones, or none where they do not pay.
move_bins new_move_bins(km_model *model, const km_rows &rows);
km_needs move_bins_needs(const km_model *model, const km_rows &rows);

// Moves the bins' rows in the model's sums, and leaves the bins empty.
void empty_move_bins(km_model *model, const km_chunk *chunk, move_bins &bins);

} // namespace km
