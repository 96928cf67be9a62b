// Points and centroids as the tensor cores take them: moved to a common centre, scaled by a power
// of two, and rounded to float16. Their product gives a score, |c|^2 / 2 - x.c, that orders the
// centroids as the distance does, up to the error that docs/numerics.md bounds.
#pragma once

#include "ops/cuda/fused/bytes.cuh"
#include "ops/cuda/fused/norm_terms.cuh"
#include "ops/cuda/sums.cuh"

namespace km {

// An operand is [tile][slab][row of the tile][4] chunks of 8 coordinates, so a tile's slab is one
// bulk copy. The chunks of a row are in the order of Hopper's 64-byte swizzle.
constexpr int slab_width = 32, point_tile = 128, centroid_tile = 256;

template <int tile>
__device__ int64_t chunk_index(int64_t row, int slab, int slabs, int chunk) {
    return ((row / tile * slabs + slab) * tile + row % tile) * 4 + (chunk ^ (row >> 1 & 3));
}

__device__ inline int64_t byte_chunk_index(int64_t row, int slab, int slabs, int chunk) {
    return ((row / point_tile * slabs + slab) * point_tile + row % point_tile) * 4 + chunk;
}

inline int slabs_for(int64_t d) {
    return int(km_ceil_div(d, slab_width));
}

// Where one slab has room for it, a coordinate is a high and a low float16, and the product is
// high.high + low.high + high.low: nearly float32's precision.
__host__ __device__ inline bool is_split(int d) {
    return 3 * d <= slab_width;
}

// How many of a chunk's four words are in use. A split row leaves the last ones 0 where it can.
__host__ __device__ inline int words_for(int d) {
    return d <= 4 ? 2 : d <= 8 ? 3 : 4;
}

struct frame {
    void *centre;  // [slabs * slab_width] in the centroids' type, padded with zeros
    double *scale; // a power of two that brings a typical point's length to about 4
};

constexpr float longest_filtered = 0x1p15f; // a longer vector may not fit float16
constexpr float hopeless_score = 1e30f;     // of such a centroid, and of padding

// Upper bounds on a scaled vector's length, and on how far rounding moved it.
struct alignas(8) vector_bounds {
    float length, residual;
};

struct packed_points {
    uint4 *chunks;         // whole tiles
    vector_bounds *bounds; // likewise
    byte_form bytes;
};

// Over the centroids, as the bits of floats, which order as the floats do. All grow from 0.
struct centroid_bounds {
    unsigned length, residual; // the greatest, over those that fit
    unsigned not_shortest;     // the complement of the least length
    unsigned any_too_long;
};

struct packed_centroids {
    uint4 *chunks;      // whole tiles, negated
    float4 *half_norms; // for each pair a, b of centroids: a b a b, as accumulators hold them
    bool transposed;    // word w of chunk c is word c of chunk w, to meet points in registers
    uint4 *norm_terms;  // for the filter that takes the half norms in this form; or null
};

template <int tile>
__device__ void store_chunk(uint4 *chunks, int64_t row, int slab, int slabs, uint4 chunk,
                            bool transposed) {
    int own = threadIdx.x % 4;
    unsigned words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
    if (!transposed)
        chunks[chunk_index<tile>(row, slab, slabs, own)] = chunk;
#pragma unroll
    for (int w = 0; transposed && w < 4; w++)
        reinterpret_cast<unsigned *>(chunks + chunk_index<tile>(row, slab, slabs, w))[own] =
            words[w];
}

__device__ inline void set_half_norm(float4 *half_norms, int64_t c, float value) {
    float *pair = reinterpret_cast<float *>(half_norms + c / 2) + c % 2;
    pair[0] = pair[2] = value;
}

// A float32 sum of d squares is within this share of the truth, and so is its root.
__device__ inline float length_error(int d) {
    return float(d + 16) * 0x1p-24f;
}

// The most that a score is off, for a point and any centroid that is no longer than `length`.
__device__ inline float score_error(vector_bounds point, float length, float residual, int slabs,
                                    float lift) {
    float products = (point.length + 0x1p-10f) * (length + 0x1p-10f) + length * length / 2 + lift;
    float reach = point.length + length;
    return 1.001f * (point.length * residual + point.residual * (length + residual) +
                     float(slabs) * (slab_width * 0x1p-22f) * products + 0x1p-34f * reach * reach);
}

constexpr int most_filtered_slabs = 2048; // past it the accumulation error is no longer small

// A centroid whose score is this far above the least cannot be the nearest. Infinite when the
// filter can say nothing. A centroid far longer than the point is never a contender, so it does not
// count.
__device__ inline float score_margin(vector_bounds point, centroid_bounds all, int slabs,
                                     float lift) {
    float contending = 3 * point.length + 2 * __uint_as_float(~all.not_shortest) + 1;
    float length = fminf(contending, __uint_as_float(all.length));
    float residual = fminf(__uint_as_float(all.residual), 0x1.1p-11f * contending);
    bool filtered = contending < longest_filtered && slabs <= most_filtered_slabs;
    return filtered ? 2 * score_error(point, length, residual, slabs, lift) : INFINITY;
}

// With this or more added, a point's scores are positive, and so order as their bits do.
__device__ inline float lift_of(vector_bounds point) {
    float length = point.length + point.residual;
    return 0.55f * length * length + 0x1p-8f;
}

// For such scores, Hopper takes the least of three at once.
template <bool positive>
__device__ float lesser(float a, float b) {
    return positive ? __int_as_float(min(__float_as_int(a), __float_as_int(b))) : fminf(a, b);
}

template <class Number>
__device__ Number quad_sum(Number value) {
    value += __shfl_xor_sync(whole_warp, value, 1);
    return value + __shfl_xor_sync(whole_warp, value, 2);
}

// From a vector's squared length, and a quad's shares of its squared residual.
__device__ inline vector_bounds bounds_of(float squared_length, float squared_residual, int d) {
    float grown = 1 + length_error(d), length = sqrtf(squared_length) * grown + 0x1p-40f;
    return {length, sqrtf(quad_sum(squared_residual)) * grown + 0x1.1p-23f * length};
}

// Packs one row with four neighbouring threads; the whole warp calls it. A row that is not
// `present` is padding. Centroids take float64, for the sake of their norms.
template <class Reader, bool is_centroid>
class row_packer {
    using T = typename Reader::real;
    using Real = std::conditional_t<is_centroid, double, T>;
    using Sum = std::conditional_t<is_centroid, double, float>;
    static constexpr int tile = is_centroid ? centroid_tile : point_tile;

  public:
    Sum squared_length = 0;
    vector_bounds bounds;

    __device__ row_packer(const Reader &rows, row_place row, bool present, int d, frame space,
                          uint4 *chunks, int64_t index, bool transposed = false) {
        const T *centre = static_cast<const T *>(space.centre);
        Real scale = present ? Real(*space.scale) : 0;
        int slabs = (d + slab_width - 1) / slab_width, chunk = threadIdx.x % 4;
        alignas(16) __half packed[8];
        if (is_split(d)) {
            // A chunk has the three parts of two coordinates. Two chunks share each one more.
            auto column = [&](int u) { return u < 2 ? chunk + 4 * u : 8 + chunk / 2; };
            T values[3];
            rows.read(values, [&](int u) {
                return cell{row, column(u), 0, present && column(u) < d};
            });
            auto value = [&](int u) { return (Real(values[u]) - Real(centre[column(u)])) * scale; };
#pragma unroll
            for (int e = 0; e < 6; e++)
                packed[e] = split(value(e / 3), e % 3);
            packed[6] = packed[7] = __float2half_rn(0);
            if (d > 8) {
                packed[6] = split(value(2), chunk % 2 * 2);
                packed[7] = split(chunk % 2 ? 0 : value(2), 1);
            }
            chunks[chunk_index<tile>(index, 0, 1, chunk)] = *reinterpret_cast<uint4 *>(packed);
        } else {
#pragma unroll 2
            for (int slab = 0; slab < slabs; slab++) {
                T values[8], origin[8];
                rows.read_eight(values, row, slab * slab_width + chunk * 8, present ? d : 0);
                reader_of(centre).read_eight(origin, {}, slab * slab_width + chunk * 8, INT32_MAX);
#pragma unroll
                for (int e = 0; e < 8; e++)
                    packed[e] = whole((Real(values[e]) - Real(origin[e])) * scale);
                store_chunk<tile>(chunks, index, slab, slabs, *reinterpret_cast<uint4 *>(packed),
                                  transposed);
            }
        }
        squared_length = quad_sum(squared_length);
        bounds = bounds_of(float(squared_length), squared_residual_, d);
    }

  private:
    float squared_residual_ = 0;

    // Clamped, so that a vector that is too long still gives finite scores.
    __device__ static __half rounded(float value) {
        return __float2half_rn(fmaxf(-65504.f, fminf(value, 65504.f)));
    }

    __device__ static __half signed_for_product(__half value) {
        return is_centroid ? __hneg(value) : value;
    }

    __device__ void count(Real value, float residual) {
        squared_length += Sum(value) * Sum(value);
        squared_residual_ += residual * residual;
    }

    __device__ __half whole(Real value) {
        __half high = rounded(float(value));
        count(value, float(value) - __half2float(high));
        return signed_for_product(high);
    }

    __device__ __half split(Real value, int part) {
        __half high = rounded(float(value));
        float rest = float(value) - __half2float(high);
        __half low = rounded(rest);
        if (part == 0)
            count(value, rest - __half2float(low));
        return signed_for_product(part == (is_centroid ? 2 : 1) ? low : high);
    }
};

// Packs a row as centroid c, or padding unless it is `present`, and joins its bounds to *all too.
template <class Reader>
__device__ void pack_centroid(const Reader &rows, row_place row, bool present, int d, frame space,
                              packed_centroids packed, int64_t c, centroid_bounds *all) {
    row_packer<Reader, true> packer(rows, row, present, d, space, packed.chunks, c,
                                    packed.transposed);
    bool fits = packer.bounds.length < longest_filtered;
    float half_norm = present && fits ? float(packer.squared_length / 2) : hopeless_score;
    if (threadIdx.x % 4 == 0)
        set_half_norm(packed.half_norms, c, half_norm);
    if (threadIdx.x % 4 == 1 && packed.norm_terms)
        packed.norm_terms[c] = norm_terms(half_norm);
    centroid_bounds own = {present && fits ? __float_as_uint(packer.bounds.length) : 0,
                           present && fits ? __float_as_uint(packer.bounds.residual) : 0,
                           present ? ~__float_as_uint(packer.bounds.length) : 0, present && !fits};
    own = {warp_max(own.length), warp_max(own.residual), warp_max(own.not_shortest),
           warp_max(own.any_too_long)};
    if (lane_number() == 0) {
        atomicMax(&all->length, own.length);
        atomicMax(&all->residual, own.residual);
        atomicMax(&all->not_shortest, own.not_shortest);
        atomicMax(&all->any_too_long, own.any_too_long);
    }
}

// A frame that suits the chunk's points, from a sample of them. Any frame gives the right labels.
frame choose_frame(km_model *model, const km_chunk *chunk);

// Whether a copy of such rows that is to last takes the form of bytes.cuh.
inline bool stays_bytes(const km_model *model, const km_rows &rows) {
    return km_is_whole_byte(rows.type) && model->d > slab_width;
}

inline int64_t packed_row_bytes(const km_model *model, bool bytes) {
    int64_t values = int64_t{slabs_for(model->d)} * slab_width;
    return sizeof(vector_bounds) + (bytes ? values + sizeof(__half2) : 2 * values);
}

packed_points allocate_packed_points(km_model *model, int64_t n, bool bytes);
packed_centroids allocate_packed_centroids(km_model *model, int64_t k);
uint4 *allocate_norm_terms(km_model *model);
void pack_points(km_model *model, const km_chunk *chunk, frame space, packed_points &packed);

} // namespace km
