// The tensor-core filter for long rows and many centroids, on cards with asynchronous copies. A
// block takes 128 points through the centroids, 128 at a time, and copies the slabs of both into
// shared memory a few steps ahead of its products.
#include "ops/cuda/fused/mma.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/fused/under_bar.cuh"

#include <cuda_pipeline_primitives.h>

namespace km {
namespace {

constexpr int step_width = 2 * cell_width, step_tiles = step_width / 8;
constexpr int stages = tuning::staged_slabs;

struct stage {
    uint4 points[4 * point_tile], centroids[4 * step_width];
};

// Walks over the steps and their slabs, ahead of the products.
template <bool bytes>
class fetcher {
  public:
    __device__ void fetch(const filter_problem &problem, int k, stage &to) {
        if (first_ < k) {
            copy<bytes ? 2 : 4>(to.points, tile_slab(problem.points, bytes, blockIdx.x * point_tile,
                                                     slab_, problem.slabs));
            copy<4>(to.centroids, problem.centroids.chunks +
                                      chunk_index<centroid_tile>(first_, slab_, problem.slabs, 0));
        }
        __pipeline_commit();
        slab_ = slab_ + 1 == problem.slabs ? 0 : slab_ + 1;
        first_ += slab_ ? 0 : step_width;
    }

  private:
    template <int each>
    __device__ static void copy(uint4 *to, const uint4 *from) {
#pragma unroll
        for (int at = threadIdx.x, u = 0; u < each; u++, at += point_tile)
            __pipeline_memcpy_async(to + at, from + at, sizeof(uint4));
    }

    int first_ = 0, slab_ = 0;
};

template <class Contenders, bool bytes = false>
__global__ void __launch_bounds__(point_tile, 2)
    filter_steps(const __grid_constant__ filter_problem problem) {
    if (*problem.stopped)
        return;
    stage *ring = dynamic_shared<stage>();
    int k = Contenders::takes_codes ? centroids_met(problem, blockIdx.x * point_tile) : problem.k;
    fetcher<bytes> ahead;
    for (int s = 0; s + 1 < stages; s++)
        ahead.fetch(problem, k, ring[s]);
    int first_row = int(thread_number()) - lane_number(), now = 0, q = threadIdx.x % 4;
    Contenders rows[thread_rows];
    begin_rows(problem, rows, first_row, margin_of(problem, int(thread_number())));

    for (int first = 0; first < k; first += step_width) {
        float scores[2][step_tiles][4];
        auto take = [&](auto starts, int slab) {
            __pipeline_wait_prior(stages - 2);
            __syncthreads();
            ahead.fetch(problem, k, ring[(now + stages - 1) % stages]);
            uint4 chunks[thread_rows];
            read_rows(ring[now].points, problem.points.bytes, bytes, first_row, slab, chunks);
            add_products<starts, 4, Contenders::takes_codes>(
                scores, point_slab(chunks),
                {ring[now].centroids + chunk_index<centroid_tile>(lane_number() / 4, 0, 1, q),
                 problem.centroids.half_norms + first / 2 + q});
            now = (now + 1) % stages;
        };
        take(std::true_type{}, 0);
#pragma unroll 1
        for (int slab = 1; slab < problem.slabs; slab++)
            take(std::false_type{}, slab);
        read_scores<true>(problem, rows, scores, first / cell_width);
    }
#pragma unroll
    for (int r = 0; r < thread_rows; r++)
        rows[r].finish(problem);
}

} // namespace

void filter_staged(km_workspace *ws, const filter_problem &problem) {
    auto kernel = problem.visits                 ? filter_steps<under_bar>
                  : problem.points.bytes.columns ? filter_steps<contenders, true>
                                                 : filter_steps<contenders>;
    launch(ws, kernel, {km_ceil_div(problem.n, point_tile), point_tile, stages * sizeof(stage)},
           problem);
}

} // namespace km
