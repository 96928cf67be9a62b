// The second half of a step: each row is added to its half of its bud. A block takes a tile, and
// each of its threads four columns, so a row is read once and its sums stay in registers.
#include "ops/cuda/extras/grow.cuh"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

constexpr int batch_rows = 16, warp_columns = 4 * warp_size;
constexpr int most_warps = KM_MOST_CODED_D / warp_columns;

// The sum of values[lane / 2] over the warp. Each exchange halves the values that a lane has.
__device__ __forceinline__ int sum_across(int (&values)[batch_rows]) {
#pragma unroll
    for (int half = batch_rows / 2; half; half /= 2) {
        bool upper = lane_number() & 2 * half;
#pragma unroll
        for (int r = 0; r < half; r++) {
            int kept = upper ? values[r + half] : values[r];
            int given = upper ? values[r] : values[r + half];
            values[r] = kept + __shfl_xor_sync(whole_warp, given, 2 * half);
        }
    }
    return values[0] + __shfl_xor_sync(whole_warp, values[0], 1);
}

// Atomics are quickest on neighbouring words, so the lanes first trade their sums.
template <class Sum>
__device__ void add_columns(int64_t *to, const Sum (&sums)[4], int columns) {
#pragma unroll
    for (int part = 0; part < 4; part++) {
        Sum own = 0;
#pragma unroll
        for (int b = 0; b < 4; b++) {
            Sum sum = __shfl_sync(whole_warp, sums[b], part * 8 + lane_number() / 4);
            own = lane_number() % 4 == b ? sum : own;
        }
        if (part * warp_size < columns)
            global_add(to + part * warp_size + lane_number(), int64_t{own});
    }
}

// Lanes 2r and 2r + 1 speak for a batch's row r.
template <bool weighted>
__global__ void __launch_bounds__(most_warps *warp_size)
    add_tiles(const __grid_constant__ km_growth growth, const __grid_constant__ tiling tiles,
              km_codes codes) {
    if (int(blockIdx.x) >= *tiles.tiles)
        return;
    const tile_head head = tiles.heads[blockIdx.x];
    const int32_t *order = tiles.order + int64_t{blockIdx.x} * tiles.tile_rows;
    int words = int(growth.width) / 4, word = KM_MIN(int(threadIdx.x), words - 1);
    int warp = int(threadIdx.x) / warp_size, own = lane_number() / 2;
    const auto *values = reinterpret_cast<const int *>(codes.values) + word;
    int axis = reinterpret_cast<const int *>(growth.axes)[int64_t{head.label} * words + word];
    axis = int(threadIdx.x) < words ? axis : 0;
    int bar = growth.buds[head.label].bar;
    __shared__ int partial[2][most_warps][batch_rows];
    std::conditional_t<weighted, int64_t, int> sums[2][4] = {};
    km_bud_tally tally = {};

    for (int first = 0, next = own < head.rows ? order[own] : -1; first < head.rows;
         first += batch_rows) {
        int i = next, bytes[batch_rows], products[batch_rows];
        next = first + batch_rows + own < head.rows ? order[first + batch_rows + own] : -1;
#pragma unroll
        for (int r = 0; r < batch_rows; r++) {
            int row = __shfl_sync(whole_warp, i, 2 * r);
            bytes[r] = row < 0 ? 0 : __ldcs(values + int64_t{row} * words);
        }
        int copies = i < 0 ? 0 : weighted ? codes.copies[i] : 1;
        int square = i >= 0 && warp == 0 ? codes.squares[i] : 0;
#pragma unroll
        for (int r = 0; r < batch_rows; r++)
            products[r] = __dp4a(bytes[r], axis, 0);
        int product = sum_across(products);
        if (blockDim.x > warp_size) {
            auto &of_warp = partial[first / batch_rows % 2];
            if (lane_number() % 2 == 0)
                of_warp[warp][own] = product;
            __syncthreads();
            product = 0;
            for (unsigned w = 0; w < blockDim.x / warp_size; w++)
                product += of_warp[w][own];
        }
        tally.copies[0] += product > bar ? 0 : copies;
        tally.copies[1] += product > bar ? copies : 0;
        tally.squares += int64_t{copies} * square;
        unsigned in_upper = __ballot_sync(whole_warp, product > bar);
#pragma unroll
        for (int r = 0; r < batch_rows; r++) {
            bool upper = in_upper >> 2 * r & 1;
            int64_t times = weighted ? __shfl_sync(whole_warp, copies, 2 * r) : 1;
#pragma unroll
            for (int b = 0; b < 4; b++) {
                if constexpr (weighted) {
                    int64_t term = times * int8_t(bytes[r] >> 8 * b);
                    sums[0][b] += upper ? 0 : term;
                    sums[1][b] += upper ? term : 0;
                } else if (upper) {
                    sums[1][b] = __dp4a(bytes[r], 1 << 8 * b, sums[1][b]);
                } else {
                    sums[0][b] = __dp4a(bytes[r], 1 << 8 * b, sums[0][b]);
                }
            }
        }
    }

    for (int half = 0; half < 2; half++)
        add_columns(km_half_sums(&growth, head.label, half) + warp * warp_columns, sums[half],
                    4 * words - warp * warp_columns);
    if (warp == 0) {
        int64_t parts[] = {warp_sum(tally.copies[0]), warp_sum(tally.copies[1]),
                           warp_sum(tally.squares)};
        if (lane_number() == 0) { // each row was counted by two lanes
            global_add(&growth.tallies[head.label].copies[0], parts[0] / 2);
            global_add(&growth.tallies[head.label].copies[1], parts[1] / 2);
            global_add(&growth.tallies[head.label].squares, parts[2] / 2);
        }
    }
}

} // namespace

void add_to_halves(km_workspace *ws, const km_growth &growth, const tiling &tiles,
                   const km_codes &codes) {
    shape grid = {tiles.most_tiles(tiles.chunk->n, growth.k),
                  int(km_ceil_div(growth.width, warp_columns)) * warp_size};
    launch(ws, codes.copies ? add_tiles<true> : add_tiles<false>, grid, growth, tiles, codes);
}

} // namespace km
