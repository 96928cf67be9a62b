// The tensor-core filter for any card. A warp takes 32 points through the centroids, a cell at a
// time. On Hopper it still serves few centroids and few dimensions, where the product is cheap.
#include "ops/cuda/fused/few_contenders.cuh"
#include "ops/cuda/fused/mma.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/fused/under_bar.cuh"

namespace km {
namespace {

// `tiles` of 8 centroids make a step; fewer than a cell's only when that covers all k.
template <class Contenders, int tiles, bool bytes = false, bool one_slab = false,
          bool skips = false>
__global__ void __launch_bounds__(point_tile, one_slab || tiles < cell_tiles ? 4 : 3)
    filter_rows(const __grid_constant__ filter_problem problem) {
    int first_row = int(thread_number()) - lane_number(), slabs = one_slab ? 1 : problem.slabs;
    point_slab first_slab = load_slab(problem.points, bytes, first_row, 0, slabs);
    float margin = margin_of(problem, int(thread_number()));
    if (*problem.stopped) // after the loads, so that their latencies overlap
        return;
    Contenders rows[thread_rows];
    begin_rows(problem, rows, first_row, margin);

    int k = Contenders::takes_codes ? centroids_met(problem, first_row) : problem.k;
    for (int cell = 0; cell * cell_width < k; cell++) {
        float scores[2][tiles][4];
        find_scores<Contenders::takes_codes>(scores, first_slab, problem.points, bytes, first_row,
                                             problem.centroids, cell * cell_width, slabs);
        read_scores<skips>(problem, rows, scores, cell);
    }
#pragma unroll
    for (int r = 0; r < thread_rows; r++)
        rows[r].finish(problem);
}

template <bool bytes>
auto kernel_for(const filter_problem &problem) {
    if (problem.k <= 32)
        return problem.k <= 16 ? filter_rows<contenders, 2, bytes>
                               : filter_rows<contenders, 4, bytes>;
    if (problem.slabs > 1)
        return filter_rows<contenders, cell_tiles, bytes>;
    return problem.k < tuning::skipping_least_k
               ? filter_rows<contenders, cell_tiles, false, true>
               : filter_rows<contenders, cell_tiles, false, true, true>;
}

} // namespace

void filter_portable(km_workspace *ws, const filter_problem &problem) {
    auto kernel = problem.visits                 ? filter_rows<under_bar, cell_tiles>
                  : problem.few.depth > 2        ? filter_rows<few_contenders<0>, cell_tiles>
                  : problem.few.entries          ? filter_rows<few_contenders<2>, cell_tiles>
                  : problem.points.bytes.columns ? kernel_for<true>(problem)
                                                 : kernel_for<false>(problem);
    launch(ws, kernel, {km_ceil_div(problem.n, point_tile), point_tile}, problem);
}

} // namespace km
