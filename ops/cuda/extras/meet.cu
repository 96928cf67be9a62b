// The two kernels in which codes meet centroids: linking the buds, and relabelling the rows.
#include "ops/cuda/extras/products.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

// A block takes a tile of means through 32 buckets, one for each column.
__global__ void __launch_bounds__(product_threads, tuning::grow_blocks)
    link_tiles(const __grid_constant__ km_growth growth, int tile_rows, int runs) {
    unsigned parts = unsigned(growth.buckets) / columns;
    int64_t first = int64_t{blockIdx.x / parts} * tile_rows;
    int rows = int(KM_MIN(growth.labels - first, tile_rows));
    int bucket = int(blockIdx.x % parts) * columns + own_column();
    auto *tile = dynamic_shared<int8_t>();
    auto member = [&](int run) { return km_bucket_member(&growth, bucket, run); };
    column_best best;
    best.find(growth, tile, rows, member, runs, [&] {
        auto mean_at = [&](int row) { return growth.means + (first + row) * growth.width; };
        fill_tile(tile, int(growth.width), rows, mean_at, nullptr, nullptr);
    });
#pragma unroll
    for (int r = 0; r < 2 * row_groups; r++)
        if (own_row(r) < rows)
            growth.lists[(first + own_row(r)) * growth.buckets + bucket] =
                best.place[r] < 0 ? -1 : member(best.place[r]);
}

// Each row's best of each column, ordered as the rule has it. The padding spares a bank conflict.
using rival_keys = int64_t[most_tile_rows][columns + 1];

// A column takes every 32nd place of the tile's list.
__global__ void __launch_bounds__(product_threads, tuning::grow_blocks)
    relabel_tiles(const __grid_constant__ km_growth growth, const __grid_constant__ tiling tiles,
                  km_codes codes, int32_t *labels) {
    if (int(blockIdx.x) >= *tiles.tiles)
        return;
    const tile_head head = tiles.heads[blockIdx.x];
    const int32_t *order = tiles.order + int64_t{blockIdx.x} * tiles.tile_rows;
    const int32_t *list = growth.lists + head.label * growth.buckets;
    int home = km_home(&growth, head.label), count = int(growth.buckets) / columns;
    int row = int(threadIdx.x) / 2, i = row < head.rows ? order[row] : -1;
    __shared__ int home_products[most_tile_rows];
    auto *tile = dynamic_shared<int8_t>();
    auto rival = [&](int at) {
        int c = at < count ? list[at * columns + own_column()] : -1;
        return c == home ? -1 : c;
    };
    column_best best;
    best.find(growth, tile, head.rows, rival, count, [&] {
        auto code_at = [&](int r) { return codes.values + order[r] * growth.width; };
        fill_tile(tile, int(growth.width), head.rows, code_at,
                  growth.centroids + head.label * growth.width, home_products);
    });
    int square = i < 0 ? 0 : codes.squares[i];

    __syncthreads();
    rival_keys &keys = *dynamic_shared<rival_keys>();
#pragma unroll
    for (int r = 0; r < 2 * row_groups; r++)
        keys[own_row(r)][own_column()] = best.closeness[r] * (int64_t{1} << 32) +
                                         ~uint32_t(best.place[r] * columns + own_column());
    __syncthreads();
    int64_t key = INT64_MIN, margin = 0;
#pragma unroll
    for (int column = 0; column < columns / 2; column++)
        key = max(key, keys[row][threadIdx.x % 2 * (columns / 2) + column]);
    key = max(key, __shfl_xor_sync(whole_warp, key, 1));
    if (i >= 0 && threadIdx.x % 2 == 0) {
        int place = ~int(key);
        km_choice_made choice = km_stay_or_go(&growth, head.label, km_copies(&codes, i), square,
                                              home_products[row] - growth.buds[head.label].bias,
                                              {int(key >> 32), place < 0 ? -1 : list[place]});
        if (choice.label != head.label)
            labels[i] = choice.label;
        margin = choice.margin;
    }
    margin = warp_sum(margin);
    if (lane_number() == 0)
        global_add(&growth.tallies[head.label].margins, margin);
}

} // namespace

int tile_rows_for(const km_workspace *ws, int64_t width) {
    int bytes = KM_MIN(most_shared_bytes(ws), tuning::grow_tile_bytes);
    return KM_MIN(bytes / code_pitch(int(width)) / 8 * 8, most_tile_rows);
}

void link_buds(km_model *model, const km_growth *growth) {
    int rows = tile_rows_for(model->ws, growth->width);
    shape grid = {km_ceil_div(growth->labels, rows) * (growth->buckets / columns), product_threads,
                  int64_t{rows} * code_pitch(int(growth->width))};
    launch(model->ws, link_tiles, grid, *growth, rows, km_bucket_runs(growth));
}

void relabel(km_workspace *ws, const km_growth &growth, const tiling &tiles,
             const km_codes &codes) {
    int64_t bytes = int64_t{tiles.tile_rows} * code_pitch(int(growth.width));
    shape grid = {tiles.most_tiles(tiles.chunk->n, growth.labels), product_threads,
                  KM_MAX(bytes, int64_t{sizeof(rival_keys)})};
    launch(ws, relabel_tiles, grid, growth, tiles, codes, tiles.chunk->labels);
}

} // namespace km
