// A filter on 8-bit *outlines*, for rows that have a label already. An outline is a vector's
// coordinates, or its leading principal ones and the length of the rest, clamped and rounded to
// bytes. But for that rounding, outlines are no further apart than their vectors. So a centroid
// whose outline is further from a row's than the row's own centroid is cannot win. Their products
// are exact, and twice as fast as float16's. docs/numerics.md has the bound.
#pragma once

#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/under_bar.cuh"

#include <string_view>

namespace km {

constexpr int code_slab_width = 2 * slab_width, greatest_code = 127;

inline int code_slabs_for(int64_t d) {
    return int(km_ceil_div(d, code_slab_width));
}

// "whole" or "axes" takes such outlines wherever they can be made, and "none" takes none.
std::string_view outlines_wish();

// With an axis in the place of each packed centroid. Null pointers stand for the identity.
struct rotation {
    packed_centroids axes;
    centroid_bounds *bounds;

    // The most that it stretches any vector, since the axes were rounded.
    __device__ float stretch(int d) const {
        return bounds ? 1 + 0x1p-20f + 1.001f * sqrtf(float(d)) * __uint_as_float(bounds->residual)
                      : 1;
    }
};

rotation allocate_rotation(km_model *model);

// How far the packed vectors spread. It steers the choice of outlines, and no bound rests on it.
class spread {
  public:
    // Of k centres and n rows. It takes memory, and is false when that is short.
    bool measure(km_model *model, packed_points centres, int64_t k, packed_points rows, int n);

    // Whether a few axes hold most of it.
    bool is_narrow() const;

    // A rotation whose first axes are the leading ones, mixed so that they spread alike.
    void find_rotation(km_workspace *ws, rotation found) const;

    // From a packed coordinate to a code, so that few are clamped.
    float gain(bool rotated) const;

    struct totals {
        double trace, diagonal_squares, squares; // of the centres' covariance
        double row_square;                       // the mean
    };

  private:
    int leading() const { return slabs_for(d_) / 2 * slab_width; }
    int mixed() const;

    int d_, count_;
    double *sample_, *covariance_, *vectors_, *zeros_;
    totals totals_;
};

struct outline_form {
    rotation turn;
    int slabs;
    float gain;  // from a packed coordinate to a code; 0 where the codes are the rows' bytes
    frame space; // of the packed vectors
    float middle_of_bytes;

    __device__ float gain_taken() const { return gain ? gain : float(1 / *space.scale); }

    // A centroid with this score or more is further from the row than the root of `nearest`.
    __device__ float bar(vector_bounds row, const centroid_bounds &all, double nearest,
                         int d) const {
        float own = __fsqrt_ru(__double2float_ru(nearest * *space.scale * *space.scale));
        float reach =
            gain_taken() * turn.stretch(d) * own + row.residual + __uint_as_float(all.residual);
        float least =
            (reach * reach * (1 + 0x1p-17f) - row.length * row.length * (1 - 0x1p-20f)) / 2;
        return least < 0x1p25f ? code_score(int(least) + 2) : INFINITY;
    }
};

packed_points allocate_outlines(const km_model *model, int64_t n, int slabs);

// The outlines of n packed vectors. In `bounds`, an outline's length is a lower bound, and its
// residual is how far it is from the exact one. A centroid's "half norms" are its code_score.
void outline_rows(km_model *model, const outline_form &form, packed_points rows, int64_t n,
                  packed_points outlines);
void outline_centroids(km_model *model, const outline_form &form, packed_points centroids,
                       packed_centroids outlines, centroid_bounds *bounds);

} // namespace km
