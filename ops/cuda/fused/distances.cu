// The `distances` stage: the contract's distance for every pair, tiled like a matrix product. A
// thread has two rows and two centroids, with eight lanes for each of the four pairs.
#include "ops/cuda/fused/fused.cuh"

namespace km {
namespace {

constexpr int side = 16, tile = 2 * side, depth = 32; // threads, rows and coordinates at a time

using slab = double[depth][tile + 1]; // padded against bank conflicts

// Coordinates from `column` of the rows from `first`, with zeros past d. The last row repeats.
template <class Reader>
__device__ void load(const Reader &rows, int64_t first, int64_t n, int column, int d, slab &to) {
    constexpr int each = tile * depth / block_size, across = depth / each;
    typename Reader::real values[each];
    int row = threadIdx.x / across, j = threadIdx.x % across;
    rows.read(values, rows.place(KM_MIN(first + row, n - 1)), column + j, across, d);
#pragma unroll
    for (int u = 0; u < each; u++)
        to[j + u * across][row] = values[u];
}

template <class Reader, class T>
__global__ void __launch_bounds__(block_size, 2)
    distance_tiles(Reader rows, int64_t n, const T *centroids, int64_t k, int d, T *out) {
    __shared__ slab left, right;
    int64_t across = km_ceil_div(k, tile);
    int64_t first_row = blockIdx.x / across * tile, first_centroid = blockIdx.x % across * tile;
    int i = threadIdx.x / side, c = threadIdx.x % side;
    double lanes[4][KM_LANES] = {};
    for (int column = 0; column < d; column += depth) {
        __syncthreads();
        load(rows, first_row, n, column, d, left);
        load(reader_of(centroids, d), first_centroid, k, column, d, right);
        __syncthreads();
        for (int first = 0; first < min(depth, d - column); first += KM_LANES)
#pragma unroll
            for (int l = 0; l < KM_LANES; l++)
#pragma unroll
                for (int pair = 0; pair < 4; pair++)
                    lanes[pair][l] += km_squared_difference(left[first + l][i + pair / 2 * side],
                                                            right[first + l][c + pair % 2 * side]);
    }
#pragma unroll
    for (int pair = 0; pair < 4; pair++) {
        int64_t row = first_row + i + pair / 2 * side,
                centroid = first_centroid + c + pair % 2 * side;
        if (row < n && centroid < k)
            out[row * k + centroid] = T(sqrt(km_fold_lanes(lanes[pair])));
    }
}

} // namespace

void distances(km_model *model, km_chunk *chunk, void *out) {
    with_any_reader(chunk->rows, [&](auto rows) {
        using T = typename decltype(rows)::real;
        launch(model->ws, distance_tiles<decltype(rows), T>,
               {km_ceil_div(chunk->n, tile) * km_ceil_div(model->k, tile)}, rows, chunk->n,
               static_cast<const T *>(model->centroids), model->k, int(model->d),
               static_cast<T *>(out));
    });
}

} // namespace km
