// The tensor-core filter for short rows on Hopper, in float16 and on outlines.
#include "ops/cuda/fused/few_contenders.cuh"
#include "ops/cuda/fused/held.cuh"
#include "ops/cuda/fused/under_bar.cuh"

namespace km {
namespace {

using held::launch_held;
using held::operands;

// Rows of float16, or `bytes` that are widened to that, or the visits' codes where the sum is an
// int.
template <class Sum, int least_slabs, int most_slabs, bool bytes = false>
class held_rows : public operands<Sum, least_slabs, most_slabs> {
  public:
    vector_bounds summary;

    __device__ held_rows(const filter_problem &problem, int place)
        : held_rows::operands(problem), summary(problem.points.bounds[shared_row(place)]) {
        constexpr bool codes = std::is_same_v<Sum, int>;
        unsigned upper = codes ? problem.visits[place].row : place;
        unsigned lower = codes ? problem.visits[place + 8].row : place + 8;
        using chunk = std::conditional_t<bytes, uint2, uint4>;
        const byte_form &form = problem.points.bytes;
        unsigned q = threadIdx.x % 4;
        auto first_of = [&](unsigned row) {
            return reinterpret_cast<const chunk *>(problem.points.chunks) +
                   (bytes ? byte_chunk_index(row, 0, this->count_, q)
                          : chunk_index<point_tile>(row, 0, this->count_, q));
        };
        const chunk *firsts[2] = {first_of(upper),
                                  codes ? first_of(lower) : first_of(upper) + 4 * 8};
        chunk loaded[most_slabs][2];
        column_terms columns[most_slabs];
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++) {
            int ahead = (slab < least_slabs ? slab : min(slab, this->count_ - 1)) * 4 * point_tile;
            loaded[slab][0] = firsts[0][ahead], loaded[slab][1] = firsts[1][ahead];
            if constexpr (bytes)
                columns[slab] = form.columns[4 * slab + q];
        }
        if constexpr (bytes) {
            __half2 zero = __float2half2_rn(1024 + form.zero);
            if (form.scaled)
                widen_all<true>(loaded, columns, zero, form.rows[upper], form.rows[lower]);
            else
                widen_all<false>(loaded, columns, zero, {}, {});
        } else {
#pragma unroll
            for (int slab = 0; slab < most_slabs; slab++)
                this->slabs_[slab].take(loaded[slab][0], loaded[slab][1]);
        }
        this->take_factors(codes ? code_norm_factors() : norm_factors(lift_of(summary)));
    }

  private:
    template <bool scaled>
    __device__ void widen_all(const uint2 (&loaded)[most_slabs][2],
                              const column_terms (&columns)[most_slabs], __half2 zero,
                              __half2 upper, __half2 lower) {
#pragma unroll
        for (int slab = 0; slab < most_slabs; slab++)
            this->slabs_[slab].take(widen_as<scaled>(loaded[slab][0], zero, upper, columns[slab]),
                                    widen_as<scaled>(loaded[slab][1], zero, lower, columns[slab]));
    }
};

template <int slabs, bool bytes>
void find_nearest(km_workspace *ws, const filter_problem &problem) {
    using rows = held_rows<float, slabs, slabs, bytes>;
    if constexpr (slabs < tuning::held_most_slabs) {
        if (problem.slabs > slabs)
            return find_nearest<slabs + 1, bytes>(ws, problem);
    }
    if (problem.crosswise)
        launch_held<crosswise<contenders>, rows>(ws, problem);
    else
        launch_held<directly<contenders, true>, rows, slabs <= 2 ? 4 : 3>(ws, problem);
}

} // namespace

void filter_held(km_workspace *ws, const filter_problem &problem) {
    using short_rows = held_rows<float, tuning::hopper_least_slabs, tuning::held_most_slabs>;
    if (problem.visits && problem.slabs <= 2)
        launch_held<directly<under_bar>, held_rows<int, 1, 2>, 4>(ws, problem);
    else if (problem.visits)
        launch_held<directly<under_bar>, held_rows<int, 3, tuning::held_most_code_slabs>>(ws,
                                                                                          problem);
    else if (problem.points.bytes.columns)
        find_nearest<tuning::hopper_least_slabs, true>(ws, problem);
    else if (!problem.few.entries)
        find_nearest<tuning::hopper_least_slabs, false>(ws, problem);
    else
        launch_held<crosswise<few_contenders<tuning::few_crosswise_depth>>, short_rows>(ws,
                                                                                        problem);
}

} // namespace km
