// A warp's queue of rows that changed cluster, and moving them in a block's copy of the sums.
#pragma once

#include "ops/cuda/fused/reader.cuh"
#include "ops/cuda/fused/warp_queue.cuh"
#include "ops/cuda/sums.cuh"

namespace km {

// `from` and `to` say where the clusters' sums start, in the block's copy. One more cluster's worth
// follows the last, for padding to go to.
struct alignas(16) moved_row {
    int64_t offset; // of its row_place
    int row;
    uint16_t from, to;
};

// A block's changes to the sums. The low halves of all the integers come first and then the high
// ones, so that neighbouring lanes add in different banks.
struct split_cells {
    unsigned *lows;
    int count;

    __device__ split_cells from(int cell) const { return {lows + cell, count}; }
    __device__ void clear(int cell) const { lows[cell] = lows[count + cell] = 0; }
    __device__ int64_t operator[](int cell) const {
        return int64_t(uint64_t{lows[count + cell]} << 32 | lows[cell]);
    }
};

// `shared_add` for several rows, with all their low halves in flight at once.
template <bool leaves, int batch>
__device__ void change_cells(split_cells column, const moved_row (&moved)[batch],
                             const uint64_t (&values)[batch]) {
    unsigned *halves[batch], highs[batch];
#pragma unroll
    for (int u = 0; u < batch; u++) {
        halves[u] = column.lows + (leaves ? moved[u].from : moved[u].to);
        uint64_t value = leaves ? -values[u] : values[u];
        highs[u] = unsigned((value + atomicAdd(halves[u], unsigned(value))) >> 32);
    }
#pragma unroll
    for (int u = 0; u < batch; u++)
        atomicAdd(halves[u] + column.count, highs[u]);
}

// In a `fresh` pass, the rows leave no cluster.
template <int batch>
__device__ void move_values(split_cells column, const moved_row (&moved)[batch], bool fresh,
                            const uint64_t (&values)[batch]) {
    change_cells<false>(column, moved, values);
    if (!fresh)
        change_cells<true>(column, moved, values);
}

// From the highest digit, until nothing is left of the terms.
template <int batch>
__device__ void move_terms(const km_layout &layout, split_cells column,
                           const moved_row (&moved)[batch], bool fresh, double (&terms)[batch]) {
    bool any_left = true;
#pragma unroll 1
    for (int t = layout.digits - 1; t >= 0 && any_left; t--) {
        double extractor = digit_extractor(layout, t);
        uint64_t digits[batch];
        any_left = false;
#pragma unroll
        for (int u = 0; u < batch; u++) {
            digits[u] = take_digit(terms[u], extractor) - km_bits_of(extractor);
            any_left |= terms[u] != 0;
        }
        move_values(column.from(t * layout.columns), moved, fresh, digits);
    }
}

// Takes up to 32 rows off the queue, into `changes`. A span of lanes lies across a row.
template <class Reader>
__device__ void move_rows(const km_model &model, const km_chunk &chunk, bool fresh,
                          warp_queue<moved_row> &queue, split_cells changes) {
    constexpr int batch = 8; // rows in flight
    const km_layout &layout = model.layout;
    int count = min(queue.count, warp_size);
    queue.count -= count;
    moved_row *rows = queue.items + queue.count;
    auto nowhere = uint16_t(model.k * layout.entries);
    if (lane_number() >= count)
        rows[lane_number()] = {0, 0, nowhere, nowhere};
    __syncwarp();

    int span_bits = max(3, min(32 - __clz(layout.d - 1), 5));
    for (int column = lane_number() & ((1 << span_bits) - 1); column < layout.d;
         column += warp_size) {
        for (int first = (lane_number() >> span_bits) * batch; first < count;
             first += (warp_size >> span_bits) * batch) {
            moved_row moved[batch];
            double terms[batch];
            typename Reader::real values[batch];
#pragma unroll
            for (int u = 0; u < batch; u++)
                moved[u] = rows[first + u];
            Reader{chunk.rows}.read(values, [&](int u) {
                return cell{{moved[u].offset, moved[u].row}, column};
            });
#pragma unroll
            for (int u = 0; u < batch; u++)
                terms[u] = values[u];
            if (chunk.rows.weights) {
#pragma unroll
                for (int u = 0; u < batch; u++)
                    terms[u] = km_product(chunk.rows.weights[moved[u].row], terms[u]);
            }
            move_terms(layout, changes.from(column), moved, fresh, terms);
        }
    }
    if (lane_number() < count) {
        moved_row own = rows[lane_number()];
        double weight[1] = {km_weighted(chunk.rows.weights, own.row, 1)};
        move_values<1>(changes.from(layout.entries - 1), {own}, fresh, {uint64_t{weight[0] > 0}});
        if (chunk.rows.weights) // column d sums the weights themselves
            move_terms<1>(layout, changes.from(layout.d), {own}, fresh, weight);
    }
    __syncwarp();
}

} // namespace km
