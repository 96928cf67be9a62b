// Rotating packed vectors on the tensor cores, and packing their outlines. A warp takes 32 vectors
// through the axes from the last, so that it knows a tail's length before it stores that.
#include "ops/cuda/fused/outlines.cuh"

#include "ops/cuda/fused/mma.cuh"

#include <cstdlib>

namespace km {
namespace {

constexpr int own_codes = code_slab_width / 4; // of a slab, for each thread of a quad

// What a thread knows of one vector's outline.
struct outline_part {
    float tail = 0, squared_rounding = 0;
    int square = 0;

    __device__ void add_to_tail(const float (&values)[own_codes]) {
        for (float value : values)
            tail += value * value;
    }

    // The outline's very last coordinate is the length of the rest, which starts at the least code.
    __device__ void end_with_tail(float (&values)[own_codes], float (&offsets)[own_codes]) const {
        float &last = values[own_codes - 1];
        float length = sqrtf(quad_sum(tail) + last * last);
        if (threadIdx.x % 4 == 3)
            last = length, offsets[own_codes - 1] = -greatest_code;
    }

    __device__ uint4 encode(const float (&values)[own_codes], const float (&offsets)[own_codes],
                            float gain, int sign) {
        unsigned words[4] = {};
#pragma unroll
        for (int e = 0; e < own_codes; e++) {
            float clamped =
                fmaxf(-greatest_code, fminf(fmaf(values[e], gain, offsets[e]), greatest_code));
            int code = __float2int_rn(clamped);
            squared_rounding += (clamped - float(code)) * (clamped - float(code));
            square += code * code;
            words[e / 4] |= unsigned(sign * code & 255) << e % 4 * 8;
        }
        return {words[0], words[1], words[2], words[3]};
    }
};

// Before it is scaled: the vector's own rounding, the products' sums and the tail's length.
__device__ float outline_error(vector_bounds vector, const rotation &turn, int d) {
    float width = float((d + slab_width - 1) / slab_width * slab_width), stretch = turn.stretch(d);
    float length = stretch * (vector.length + vector.residual + 0x1p-10f);
    float shares = turn.bounds ? 1.01f * sqrtf(width) * width * 0x1p-22f + 2 * length_error(d) : 0;
    return length < longest_filtered ? stretch * vector.residual + shares * length + 0x1p-19f
                                     : INFINITY;
}

struct outlining {
    outline_form form;
    packed_points vectors;
    int d, k;
    uint4 *chunks;
    vector_bounds *bounds; // of rows
    packed_centroids centroids;
    centroid_bounds *all;

    __device__ int whole_slabs() const { return (d + slab_width - 1) / slab_width; }
};

using slab_values = float[thread_rows][own_codes];

__device__ void rotate(const outlining &p, int first_row, int code_slab, slab_values &values) {
    float rotated[2][code_slab_width / 8][4] = {};
#pragma unroll 2
    for (int slab = 0; slab < p.whole_slabs(); slab++)
        add_products<false>(
            rotated,
            load_slab(p.vectors, p.vectors.bytes.columns, first_row, slab, p.whole_slabs()),
            cursor_at(p.form.turn.axes, code_slab * code_slab_width, slab, p.whole_slabs()));
#pragma unroll
    for (int at = 0; at < thread_rows * own_codes; at++) {
        int r = at / own_codes, e = at % own_codes;
        values[r][e] = rotated[r / 2][e / 2][2 * (r % 2) + e % 2];
    }
}

// Where the codes are to be the rows' bytes, the offsets undo the frame's centre.
__device__ void read_unrotated(const outlining &p, int first_row, int code_slab,
                               slab_values &values, float (&offsets)[own_codes]) {
#pragma unroll
    for (int u = 0; u < 2; u++) {
        int slab = 2 * code_slab + u, column = slab * slab_width + threadIdx.x % 4 * 8;
        uint4 rows[thread_rows] = {};
        if (slab < p.whole_slabs())
            load_rows(p.vectors, p.vectors.bytes.columns, first_row, slab, p.whole_slabs(), rows);
#pragma unroll
        for (int e = 0; e < 8; e++) {
            if (!p.form.gain && column + e < p.d)
                offsets[8 * u + e] = static_cast<const float *>(p.form.space.centre)[column + e] -
                                     p.form.middle_of_bytes;
#pragma unroll
            for (int r = 0; r < thread_rows; r++)
                values[r][8 * u + e] = __half2float(reinterpret_cast<const __half *>(rows + r)[e]);
        }
    }
}

__device__ void store_bounds(const outlining &p, int row, const outline_part &part) {
    int square = quad_sum(part.square);
    float error = p.form.gain_taken() * outline_error(p.vectors.bounds[row], p.form.turn, p.d) +
                  sqrtf(quad_sum(part.squared_rounding));
    error = 1.001f * error + 0x1p-10f;
    if (threadIdx.x % 4 == 0 && p.bounds)
        p.bounds[row] = {__fsqrt_rd(__int2float_rd(square)), error};
    if (p.bounds)
        return;
    if (threadIdx.x % 4 == 0)
        set_half_norm(p.centroids.half_norms, row,
                      row < p.k ? code_score(square / 2) : hopeless_score);
    if (threadIdx.x % 4 == 1 && p.centroids.norm_terms)
        p.centroids.norm_terms[row] = code_norm_terms(row < p.k ? square / 2 : INT32_MAX);
    unsigned greatest = warp_max(row < p.k ? __float_as_uint(error) : 0);
    if (lane_number() == 0)
        atomicMax(&p.all->residual, greatest);
}

template <bool rotates>
__global__ void __launch_bounds__(point_tile, 3) outline(const __grid_constant__ outlining p) {
    int first_row = int(thread_number()) - lane_number(), own_row = first_row + lane_number() / 4;
    int slabs = p.form.slabs;
    float gain = p.form.gain_taken();
    outline_part parts[thread_rows];
    for (int slab = (p.d - 1) / code_slab_width; slab >= 0; slab--) {
        slab_values values;
        float offsets[own_codes] = {};
        if (rotates)
            rotate(p, first_row, slab, values);
        else
            read_unrotated(p, first_row, slab, values, offsets);
#pragma unroll
        for (int r = 0, row = own_row; r < thread_rows; r++, row += 8) {
            if (rotates && slab >= slabs) {
                parts[r].add_to_tail(values[r]);
                continue;
            }
            if (rotates && slab + 1 == slabs)
                parts[r].end_with_tail(values[r], offsets);
            uint4 codes = parts[r].encode(values[r], offsets, gain, p.bounds ? 1 : -1);
            if (p.bounds)
                store_chunk<point_tile>(p.chunks, row, slab, slabs, codes, false);
            else
                store_chunk<centroid_tile>(p.chunks, row, slab, slabs, codes,
                                           p.centroids.transposed);
        }
    }
#pragma unroll
    for (int r = 0; r < thread_rows; r++)
        store_bounds(p, own_row + 8 * r, parts[r]);
}

void launch_outline(km_workspace *ws, int64_t point_tiles, const outlining &p) {
    launch(ws, p.form.turn.bounds ? outline<true> : outline<false>, {point_tiles, point_tile}, p);
}

} // namespace

std::string_view outlines_wish() {
    const char *variable = std::getenv("KEYMEANS_OUTLINES");
    return variable ? variable : "";
}

// A slab of codes takes the room of one of float16.
packed_points allocate_outlines(const km_model *model, int64_t n, int slabs) {
    km_model shape = *model;
    shape.d = slabs * slab_width;
    return allocate_packed_points(&shape, n, false);
}

rotation allocate_rotation(km_model *model) {
    return {allocate_packed_centroids(model, model->d), allocate<centroid_bounds>(model->ws, 1)};
}

void outline_rows(km_model *model, const outline_form &form, packed_points rows, int64_t n,
                  packed_points outlines) {
    launch_outline(model->ws, km_ceil_div(n, point_tile),
                   {form, rows, int(model->d), 0, outlines.chunks, outlines.bounds, {}, {}});
}

void outline_centroids(km_model *model, const outline_form &form, packed_points centroids,
                       packed_centroids outlines, centroid_bounds *bounds) {
    km_fill(model->ws, bounds, 0, sizeof *bounds);
    launch_outline(model->ws, km_ceil_div(model->k, centroid_tile) * (centroid_tile / point_tile),
                   {form, centroids, int(model->d), int(model->k), outlines.chunks, nullptr,
                    outlines, bounds});
}

} // namespace km
