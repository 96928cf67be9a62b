// The leading principal axes of the centroids, roughly: a few products with their covariance, and
// then Householder's reflections, which give an orthogonal matrix whatever they are applied to.
#include "ops/cuda/fused/axes.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {
namespace {

constexpr int lines_each = 4; // of a product, for a thread

template <class T>
__global__ void sample_centroids(km_model model, frame space, int count, double *sample) {
    const auto *centroids = static_cast<const T *>(model.centroids);
    for (int64_t at = thread_number(); at < count * model.d; at += thread_total()) {
        int64_t c = at / model.d * model.k / count, j = at % model.d;
        sample[at] =
            (double(centroids[c * model.d + j]) - static_cast<const T *>(space.centre)[j]) *
            *space.scale;
    }
}

struct matrix_view {
    const double *cells;
    int line_step, term_step;
};

// out[lines][d] = left[lines][terms] right[terms][d]
__global__ void multiply_lines(matrix_view left, const double *right, int lines, int terms, int d,
                               double *out) {
    int j = int(thread_number() % d), first = int(thread_number() / d) * lines_each;
    if (first >= lines)
        return;
    double sums[lines_each] = {};
#pragma unroll 8
    for (int t = 0; t < terms; t++)
#pragma unroll
        for (int u = 0; u < lines_each; u++)
            sums[u] += left.cells[min(first + u, lines - 1) * left.line_step + t * left.term_step] *
                       right[t * d + j];
#pragma unroll
    for (int u = 0; u < lines_each; u++)
        if (first + u < lines)
            out[(first + u) * d + j] = sums[u];
}

void multiply(km_workspace *ws, matrix_view left, const double *right, int lines, int terms, int d,
              double *out) {
    launch(ws, multiply_lines, {km_ceil_div(km_ceil_div(lines, lines_each) * d, block_size)}, left,
           right, lines, terms, d, out);
}

// The covariance's trace, and the sum of its squares.
__global__ void measure_spread(const double *covariance, int d, double *totals) {
    double trace = 0, squares = 0;
    for (int64_t at = thread_number(); at < d * d; at += thread_total()) {
        trace += at % (d + 1) ? 0 : covariance[at];
        squares += covariance[at] * covariance[at];
    }
    trace = warp_sum(trace), squares = warp_sum(squares);
    if (lane_number() == 0)
        atomicAdd(totals, trace), atomicAdd(totals + 1, squares);
}

__global__ void set_identity(double *matrix, int d) {
    for (int64_t at = thread_number(); at < d * d; at += thread_total())
        matrix[at] = at % (d + 1) == 0;
}

// The reflection that zeroes vector `step` past that coordinate, on each later vector by a warp.
__global__ void reflect(double *vectors, int count, int d, int step) {
    int index = step + 1 + int(thread_number()) / warp_size;
    if (index >= count)
        return;
    const double *pivot = vectors + step * d;
    double *own = vectors + index * d, square = 0, product = 0;
    double first = pivot[step], own_first = own[step];
#pragma unroll 8
    for (int j = step + lane_number(); j < d; j += warp_size) {
        square += pivot[j] * pivot[j];
        product += pivot[j] * own[j];
    }
    square = warp_sum(square), product = warp_sum(product);
    if (!(square > 1e-200 && square < 1e200))
        return;
    double lead = copysign(sqrt(square), first);
    double share = (product + lead * own_first) / (square + lead * first);
    __syncwarp();
#pragma unroll 8
    for (int j = step + lane_number(); j < d; j += warp_size)
        own[j] -= share * (pivot[j] + (j == step ? lead : 0));
}

// Vector j holds coordinate j of every axis.
__global__ void transpose(const double *vectors, int d, double *axes) {
    for (int64_t at = thread_number(); at < d * d; at += thread_total())
        axes[at] = vectors[at % d * d + at / d];
}

__global__ void pack_axes(const double *axes, int d, frame unmoved, rotation turn) {
    int64_t axis = thread_number() / 4;
    pack_centroid(reader_of(axes + axis * d), {}, axis < d, d, unmoved, turn.axes, axis,
                  turn.bounds);
}

} // namespace

bool find_rotation(km_model *model, frame space, int leading, bool insists, rotation &found) {
    km_workspace *ws = model->ws;
    int d = int(model->d), count = int(KM_MAX(KM_MIN(model->k, 4 * d), leading));
    found = {allocate_packed_centroids(model, d), allocate<centroid_bounds>(ws, 1)};
    km_mark mark = km_take_mark(ws);
    int64_t zeros = slabs_for(d) * slab_width + 2, cells = int64_t{d} * (count + 2 * d + leading);
    auto *sample = static_cast<double *>(km_try_alloc(ws, (cells + zeros + 1) * sizeof(double)));
    if (!sample)
        return false;
    double *covariance = sample + count * d, *vectors = covariance + d * d;
    double *origin = sample + cells + cells % 2, spread[2] = {}, *totals = origin + zeros - 2;
    km_fill(ws, origin, 0, zeros * int64_t{sizeof(double)});
    shape all = striding(ws, int64_t{d} * d);
    launch(ws, model->type == KM_FLOAT32 ? sample_centroids<float> : sample_centroids<double>, all,
           *model, space, count, sample);
    multiply(ws, {sample, 1, d}, sample, d, count, d, covariance);
    launch(ws, measure_spread, all, covariance, d, totals);
    km_fetch(ws, spread, totals, sizeof spread);

    // The first over the second is about the number of axes that hold the spread.
    bool is_narrow = insists || spread[0] * spread[0] < spread[1] * d * tuning::axes_most_share;
    if (is_narrow) {
        multiply(ws, {sample, count / leading * d, 1}, covariance, leading, d, d, vectors);
        multiply(ws, {vectors, d, 1}, covariance, leading, d, d, sample);
        multiply(ws, {sample, d, 1}, covariance, leading, d, d, vectors);
        launch(ws, set_identity, all, vectors + leading * d, d);
        for (int step = 0; step < leading; step++)
            launch(ws, reflect, {km_ceil_div(leading + d - step, 4), 4 * warp_size}, vectors,
                   leading + d, d, step);
        launch(ws, transpose, all, vectors + leading * d, d, covariance);
        launch(ws, set_identity, {1}, totals, 1);
        km_fill(ws, found.bounds, 0, sizeof(centroid_bounds));
        launch(ws, pack_axes, {km_ceil_div(d, centroid_tile) * centroid_tile / 8, warp_size},
               covariance, d, frame{origin, totals}, found);
    }
    km_release(ws, mark);
    return is_narrow;
}

} // namespace km
