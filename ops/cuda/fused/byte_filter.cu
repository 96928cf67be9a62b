#include "ops/cuda/fused/byte_filter.cuh"

#include "ops/cuda/fused/distance.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {
namespace {

// By a warp, of whose quads each has the shares of one centroid's squared residual.
__device__ void join_residual(centroid_bounds *bounds, double share) {
    float residual = float(sqrt(quad_sum(share))) * (1 + 0x1p-20f) + 0x1p-20f;
    unsigned greatest = warp_max(__float_as_uint(residual));
    if (lane_number() == 0)
        atomicMax(&bounds->residual, greatest);
}

// A quad takes a centroid. Padding is a copy of the last.
__global__ void round_centroids(const float *centroids, int k, int d, float zero,
                                packed_centroids rounded, centroid_bounds *bounds,
                                fine_centroids fine) {
    int c = int(thread_number() / 4), q = threadIdx.x % 4, square = 0;
    float values[byte_slabs][8];
#pragma unroll
    for (int slab = 0; slab < byte_slabs; slab++)
        reader_of(centroids + int64_t{min(c, k - 1)} * d)
            .read_eight(values[slab], {}, slab * slab_width + 8 * q, d);

    alignas(16) int8_t codes[byte_slabs][8];
    double lost = 0, finely_lost = 0;
    uint64_t fine_square = 0;
#pragma unroll
    for (int slab = 0; slab < byte_slabs; slab++) {
        alignas(16) uint16_t steps[8];
#pragma unroll
        for (int e = 0; e < 8; e++) {
            float inside = fmaxf(-zero, fminf(values[slab][e], 255 - zero));
            float whole = rintf(inside), near = rintf(inside * fine_steps) / fine_steps;
            codes[slab][e] = int8_t(int(whole + zero) - 128);
            steps[e] = uint16_t((near + zero) * fine_steps);
            square += (codes[slab][e] + 1) * (codes[slab][e] + 1);
            fine_square += uint64_t{steps[e]} * steps[e];
            double value = values[slab][e];
            lost += (value - whole) * (value - whole);
            finely_lost += (value - near) * (value - near);
        }
        fine.halves[(int64_t{c} * 2 + q % 2) * team_size + 2 * slab + q / 2] =
            *reinterpret_cast<uint4 *>(steps);
    }
#pragma unroll
    for (int slab = 0; slab < byte_slabs / 2; slab++)
        store_chunk<centroid_tile>(rounded.chunks, c, slab, byte_slabs / 2,
                                   *reinterpret_cast<uint4 *>(codes[2 * slab]), true);
    square = quad_sum(square), fine_square = quad_sum(fine_square);
    if (q == 0) {
        rounded.norm_terms[c] = code_norm_terms(square / 2);
        fine.half_norms[c] = unsigned(fine_square / (2 * fine_steps));
    }
    join_residual(bounds, lost);
    join_residual(fine.bounds, finely_lost);
}

int64_t padded_k(const km_model *model) {
    return km_ceil_div(model->k, centroid_tile) * centroid_tile;
}

bool is_wanted() {
    return is_set("KEYMEANS_BYTE_FILTER");
}

bool suits(const km_model *model, const km_rows &rows) {
    return km_is_whole_byte(rows.type) && !km_is_scaled(&rows) && !rows.picks &&
           slabs_for(model->d) == byte_slabs && holds_points(model) &&
           model->k <= most_filtered_k && (is_wanted() || model->k >= tuning::bytes_least_k);
}

// How many rows' words fit in the lists: all, or whole waves of the filter, or 0.
int64_t slice_rows(const km_model *model, const filter_problem &whole, int squares) {
    int64_t rows = km_ceil_div(whole.n, point_tile) * whole.lists.slots / squares * point_tile;
    int64_t wave = km_cuda_of(model->ws)->multiprocessors / 2 * 2 * tuning::held_rows;
    return rows >= whole.n ? whole.n : is_wanted() || !wave ? rows : rows / wave * wave;
}

} // namespace

km_needs byte_filter::needs(const km_model *model, const km_rows &rows) {
    int64_t each = 3 * byte_width + sizeof(uint4) + sizeof(unsigned);
    return {suits(model, rows) ? padded_k(model) * each : 0, 0};
}

void byte_filter::allocate_room(km_model *model, const km_rows &rows) {
    km_workspace *ws = model->ws;
    if (!suits(model, rows) ||
        (model->most_rows * model->k < tuning::bytes_least_scores && !is_wanted()))
        return;
    int64_t k = padded_k(model), chunks = k * byte_width / int64_t{sizeof(uint4)};
    bounds_ = allocate<centroid_bounds>(ws, 2);
    rounded_ = {allocate<uint4>(ws, chunks), nullptr, true, allocate_norm_terms(model)};
    fine_ = {allocate<uint4>(ws, 2 * chunks), allocate<unsigned>(ws, k),
             bounds_ ? bounds_ + 1 : nullptr};
}

// A start is often rows, which round to themselves. So the second pass tries again, and a later
// one.
bool byte_filter::run(km_model *model, const km_chunk *chunk, const centroid_side &side,
                      const filter_problem &whole, int64_t pass) {
    km_workspace *ws = model->ws;
    int squares = int(km_ceil_div(model->k, square_width));
    int64_t step = slice_rows(model, whole, squares);
    bool tries = pass >= next_trial_;
    if (!bounds_ || chunk->rows.picks || !step || !(pays_ || tries))
        return false;
    km_fill(ws, bounds_, 0, 2 * sizeof *bounds_);
    launch(ws, round_centroids, {4 * padded_k(model) / warp_size, warp_size},
           static_cast<const float *>(model->centroids), whole.k, int(model->d),
           whole.points.bytes.zero, rounded_, bounds_, fine_);
    filter_problem problem = whole;
    problem.centroids = rounded_;
    problem.bounds = bounds_;
    problem.lists.slots = squares;
    if (tries) {
        filter_problem trial = trial_of(problem, side, step);
        filter_bytes(ws, trial);
        pays_ = count_refinements(ws, trial) * tuning::scores_a_refinement <
                    tuning::bytes_most_cost * double(trial.n * model->k) ||
                is_wanted();
        next_trial_ = pass < 1                       ? 1
                      : pass < tuning::bytes_retrial ? tuning::bytes_retrial
                                                     : INT64_MAX;
    }
    for (int64_t first = 0; pays_ && first < whole.n; first += step) {
        km_chunk slice = km_slice(chunk, first, step);
        problem.points.chunks = whole.points.chunks + first * byte_width / sizeof(uint4);
        problem.lists.found = whole.lists.found + first;
        problem.n = int(slice.n);
        filter_bytes(ws, problem);
        refine_bytes(model, slice, problem, fine_);
    }
    return pays_;
}

} // namespace km
