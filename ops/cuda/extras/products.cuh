// The closeness of a tile of codes to many centroids, on the 8-bit tensor cores. The codes lie in
// shared memory. A block has 32 *columns* of four threads, and each column takes its own centroids,
// four at a time and straight from the L2 cache.
#pragma once

#include "ops/cuda/extras/grow.cuh"
#include "ops/cuda/fused/code_products.cuh"

namespace km {

constexpr int columns = KM_BUCKET_GRAIN, product_threads = 4 * columns, column_buds = 4;
constexpr int step_bytes = KM_CODE_ALIGNMENT;

// From one code in shared memory to the next, so that two neighbours are in different banks.
__host__ __device__ inline int code_pitch(int width) {
    return width | step_bytes;
}

__device__ inline int own_column() {
    return int(threadIdx.x) / 4;
}

// A thread has 16 of the tile's rows.
constexpr int row_groups = most_tile_rows / 8;

__device__ inline int own_row(int r) {
    return r / 2 * 8 + int(threadIdx.x) % 4 * 2 + r % 2;
}

// A column's next four buds, on their way from memory.
struct bud_group {
    int bud[column_buds];  // 0 in place of one that is missing
    int bias[column_buds]; // and so great that it cannot win
    int4 bytes[column_buds];

    template <class Buds>
    __device__ void name(const km_growth &growth, Buds bud_at, int first) {
#pragma unroll
        for (int u = 0; u < column_buds; u++) {
            int c = bud_at(first + u);
            bud[u] = KM_MAX(c, 0);
            bias[u] = c < 0 ? KM_MOST_LOSS / 2 * 3 : growth.buds[c].bias;
        }
    }

    __device__ void fetch(const km_growth &growth, int at) {
#pragma unroll
        for (int u = 0; u < column_buds; u++)
            bytes[u] = __ldg(
                reinterpret_cast<const int4 *>(growth.centroids + bud[u] * growth.width + at) +
                threadIdx.x % 4);
    }
};

// For each of a thread's rows, the closest of its column's buds, and where that was among them.
struct column_best {
    int closeness[2 * row_groups], place[2 * row_groups];

    // The column's buds are bud_at(0) up to bud_at(count), of which any may be -1, as are the next
    // few. `stage` fills the tile, while the first centroids come.
    template <class Buds, class Stage>
    __device__ __forceinline__ void find(const km_growth &growth, const int8_t *tile, int rows,
                                         Buds bud_at, int count, Stage stage) {
        int width = int(growth.width), pitch = code_pitch(width);
        const int8_t *own = tile + lane_number() / 4 * pitch + threadIdx.x % 4 * 16;
        bud_group next;
        next.name(growth, bud_at, 0);
        next.fetch(growth, 0);
        stage();
#pragma unroll
        for (int r = 0; r < 2 * row_groups; r++)
            closeness[r] = KM_NO_CLOSENESS, place[r] = -1;
        for (int first = 0; first < count; first += column_buds) {
            int sums[2][row_groups][4];
#pragma unroll
            for (int s = 0; s < 8 * row_groups; s++)
                sums[s / 4 % 2][s / 8][s % 4] = -next.bias[s % 8 / 2];
            for (int at = 0; at < width; at += step_bytes) {
                bud_group now = next;
                bool ends = at + step_bytes == width;
                if (ends)
                    next.name(growth, bud_at, first + column_buds);
                next.fetch(growth, ends ? 0 : at + step_bytes);
                multiply(sums, now.bytes, own + at, pitch, rows);
            }
            keep_best(sums, first, rows);
        }
    }

  private:
    __device__ __forceinline__ static void multiply(int (&sums)[2][row_groups][4],
                                                    const int4 (&buds)[column_buds],
                                                    const int8_t *own, int pitch, int rows) {
        auto load = [&](int g) { return *reinterpret_cast<const int4 *>(own + 8 * g * pitch); };
        int4 next = load(0);
#pragma unroll
        for (int g = 0; g < row_groups; g++) {
            const int4 *a = buds, b = next;
            bool is_last = 8 * (g + 1) >= rows || g + 1 == row_groups;
            if (!is_last)
                next = load(g + 1);
            add_code_products(sums[0][g], {a[0].x, a[0].y}, {a[1].x, a[1].y}, {b.x, b.y});
            add_code_products(sums[1][g], {a[2].x, a[2].y}, {a[3].x, a[3].y}, {b.x, b.y});
            add_code_products(sums[0][g], {a[0].z, a[0].w}, {a[1].z, a[1].w}, {b.z, b.w});
            add_code_products(sums[1][g], {a[2].z, a[2].w}, {a[3].z, a[3].w}, {b.z, b.w});
            if (is_last)
                break;
        }
    }

    __device__ __forceinline__ void keep_best(const int (&sums)[2][row_groups][4], int first,
                                              int rows) {
#pragma unroll
        for (int r = 0; r < 2 * row_groups; r++) {
            if (r % 4 == 0 && 4 * r >= rows)
                break;
#pragma unroll
            for (int u = 0; u < column_buds; u++) {
                int sum = sums[u / 2][r / 2][u % 2 * 2 + r % 2];
                place[r] = sum > closeness[r] ? first + u : place[r];
                closeness[r] = KM_MAX(sum, closeness[r]);
            }
        }
    }
};

__device__ inline int dot(int4 a, int4 b, int sum) {
    return __dp4a(a.w, b.w, __dp4a(a.z, b.z, __dp4a(a.y, b.y, __dp4a(a.x, b.x, sum))));
}

// Copies code_at(row) into the tile for each row, by teams of eight. With a `centroid`, it also
// gives each row's product with that.
template <class Codes>
__device__ __forceinline__ void fill_tile(int8_t *tile, int width, int rows, Codes code_at,
                                          const int8_t *centroid, int *products) {
    constexpr int teams = product_threads / 8, turns = most_tile_rows / teams, at_once = 2;
    int team = int(threadIdx.x) / 8, pitch = code_pitch(width), sums[turns] = {};
    const int8_t *codes[turns];
#pragma unroll
    for (int t = 0; t < turns; t++)
        codes[t] = team + t * teams < rows ? code_at(team + t * teams) : nullptr;
    for (int first = int(threadIdx.x) % 8 * 16; first < width; first += at_once * 128) {
        int4 bytes[at_once][turns], other[at_once] = {};
#pragma unroll
        for (int u = 0, at = first; u < at_once; u++, at += 128) {
#pragma unroll
            for (int t = 0; t < turns; t++)
                if (codes[t] && at < width)
                    bytes[u][t] = __ldcs(reinterpret_cast<const int4 *>(codes[t] + at));
            if (centroid && at < width)
                other[u] = *reinterpret_cast<const int4 *>(centroid + at);
        }
#pragma unroll
        for (int u = 0, at = first; u < at_once; u++, at += 128) {
#pragma unroll
            for (int t = 0; t < turns; t++) {
                if (!codes[t] || at >= width)
                    continue;
                *reinterpret_cast<int4 *>(tile + (team + t * teams) * pitch + at) = bytes[u][t];
                sums[t] = dot(bytes[u][t], other[u], sums[t]);
            }
        }
    }
#pragma unroll
    for (int t = 0; t < turns && centroid; t++) {
        for (int step = 4; step; step /= 2)
            sums[t] += __shfl_xor_sync(whole_warp, sums[t], step);
        if (threadIdx.x % 8 == 0)
            products[team + t * teams] = sums[t];
    }
    __syncthreads();
}

} // namespace km
