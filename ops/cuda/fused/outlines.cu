// Rotating packed vectors on the tensor cores, and packing their outlines. A warp takes 32 vectors
// through the axes from the last, so that it knows a tail's length before it stores that.
#include "ops/cuda/fused/axes.cuh"
#include "ops/cuda/fused/mma.cuh"

namespace km {
namespace {

constexpr int slab_tiles = slab_width / 8;

// What a thread knows of one vector's outline.
struct outline_part {
    float tail = 0, square = 0;
    double exact_square = 0; // of a centroid's, for its score

    // Its eight coordinates in a slab. The outline's very last one is the tail's length.
    template <bool is_centroid>
    __device__ uint4 take(const float (*rotated)[4], int half, bool is_past, bool is_last) {
        float values[8];
#pragma unroll
        for (int e = 0; e < 8; e++) {
            values[e] = rotated[e / 2][half + e % 2];
            tail += is_past ? values[e] * values[e] : 0;
        }
        if (is_past)
            return {};
        if (is_last) {
            float whole = quad_sum(tail) + values[7] * values[7];
            values[7] = threadIdx.x % 4 == 3 ? sqrtf(whole) : values[7];
        }
        alignas(16) __half packed[8];
#pragma unroll
        for (int e = 0; e < 8; e++) {
            __half rounded = __float2half_rn(fmaxf(-65504.f, fminf(values[e], 65504.f)));
            float kept = __half2float(rounded);
            square += kept * kept;
            exact_square += is_centroid ? double(kept * kept) : 0;
            packed[e] = is_centroid ? __hneg(rounded) : rounded;
        }
        return *reinterpret_cast<uint4 *>(packed);
    }
};

// The four terms: the vector's own rounding, the products' sums, the tail's length, and float16.
__device__ float outline_error(vector_bounds vector, float stretch, int d) {
    float width = float((d + slab_width - 1) / slab_width * slab_width);
    float length = stretch * (vector.length + vector.residual + 0x1p-10f);
    float shares = 1.01f * sqrtf(width) * width * 0x1p-22f + 2 * length_error(d) + 0x1.1p-11f;
    return length < longest_filtered
               ? 1.001f * (stretch * vector.residual + shares * length) + 0x1p-19f
               : INFINITY;
}

struct outlining {
    rotation turn;
    packed_points vectors;
    int d, k, slabs;
    uint4 *chunks;
    vector_bounds *bounds; // of rows
    float4 *half_norms;    // and these two of centroids
    centroid_bounds *all;
};

template <bool is_centroid>
__global__ void __launch_bounds__(point_tile, 3) rotate(const __grid_constant__ outlining p) {
    constexpr int tile = is_centroid ? centroid_tile : point_tile;
    int first_row = int(thread_number()) - lane_number(), own_row = first_row + lane_number() / 4;
    int whole_slabs = (p.d + slab_width - 1) / slab_width;
    bool bytes = !is_centroid && p.vectors.bytes.columns;
    outline_part parts[thread_rows];
    for (int first = (whole_slabs - 1) / 2 * 2; first >= 0; first -= 2) {
        float rotated[2][2 * slab_tiles][4] = {};
#pragma unroll 2
        for (int slab = 0; slab < whole_slabs; slab++)
            add_products<false>(rotated, load_slab(p.vectors, bytes, first_row, slab, whole_slabs),
                                cursor_at(p.turn.axes, first * slab_width, slab, whole_slabs));
#pragma unroll
        for (int u = 1; u >= 0; u--) {
#pragma unroll
            for (int r = 0, slab = first + u; r < thread_rows; r++) {
                uint4 chunk =
                    parts[r].take<is_centroid>(rotated[r / 2] + u * slab_tiles, 2 * (r % 2),
                                               slab >= p.slabs, slab + 1 == p.slabs);
                if (slab < p.slabs)
                    p.chunks[chunk_index<tile>(own_row + 8 * r, slab, p.slabs, threadIdx.x % 4)] =
                        chunk;
            }
        }
    }

#pragma unroll
    for (int r = 0, row = own_row; r < thread_rows; r++, row += 8) {
        vector_bounds own = {sqrtf(quad_sum(parts[r].square)) * (1 + length_error(p.d)) + 0x1p-40f,
                             outline_error(p.vectors.bounds[row], p.turn.stretch(p.d), p.d)};
        if constexpr (is_centroid) {
            double square = quad_sum(parts[r].exact_square);
            float *pair = reinterpret_cast<float *>(p.half_norms + row / 2) + row % 2;
            if (threadIdx.x % 4 == 0)
                pair[0] = pair[2] = row < p.k ? float(square / 2) : hopeless_score;
            unsigned length = warp_max(row < p.k ? __float_as_uint(own.length) : 0);
            unsigned error = warp_max(row < p.k ? __float_as_uint(own.residual) : 0);
            if (lane_number() == 0)
                atomicMax(&p.all->length, length), atomicMax(&p.all->residual, error);
        } else if (threadIdx.x % 4 == 0) {
            p.bounds[row] = own;
        }
    }
}

} // namespace

void outline_rows(km_model *model, const rotation &turn, packed_points rows, int64_t n, int slabs,
                  packed_points outlines) {
    launch(model->ws, rotate<false>, {km_ceil_div(n, point_tile), point_tile},
           outlining{turn, rows, int(model->d), 0, slabs, outlines.chunks, outlines.bounds, nullptr,
                     nullptr});
}

void outline_centroids(km_model *model, const rotation &turn, packed_points centroids, int slabs,
                       packed_centroids outlines, centroid_bounds *bounds) {
    km_fill(model->ws, bounds, 0, sizeof *bounds);
    launch(model->ws, rotate<true>,
           {km_ceil_div(model->k, centroid_tile) * (centroid_tile / point_tile), point_tile},
           outlining{turn, centroids, int(model->d), int(model->k), slabs, outlines.chunks, nullptr,
                     outlines.half_norms, bounds});
}

} // namespace km
