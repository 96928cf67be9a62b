// The spread of some centres, and roughly their leading principal axes: a few products with their
// covariance, and then Householder's reflections, which give an orthogonal matrix whatever they are
// applied to.
#include "ops/cuda/fused/mma.cuh"
#include "ops/cuda/fused/outlines.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {
namespace {

constexpr int lines_each = 4; // of a product, for a thread

// A block of one warp takes a slab of 32 vectors, from one of evenly spaced places among n.
__global__ void take_sample(packed_points vectors, int64_t n, int d, int slabs, double *sample) {
    int slab = blockIdx.x % slabs, run = blockIdx.x / slabs;
    int64_t first = (n + warp_size - 1) / warp_size * run / (gridDim.x / slabs) * warp_size;
    uint4 rows[thread_rows];
    load_rows(vectors, vectors.bytes.columns, first, slab, slabs, rows);
#pragma unroll
    for (int at = 0; at < 8 * thread_rows; at++) {
        int row = run * warp_size + at / 8 * 8 + lane_number() / 4;
        int column = slab * slab_width + threadIdx.x % 4 * 8 + at % 8;
        if (column < d)
            sample[row * d + column] = __half2float(reinterpret_cast<const __half *>(rows)[at]);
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

__global__ void add_up(const double *covariance, int d, int count, packed_points rows, int n,
                       spread::totals *all) {
    spread::totals own = {};
    for (int64_t at = thread_number(); at < d * d; at += thread_total()) {
        double cell = covariance[at] / count, diagonal = at % (d + 1) ? 0 : cell;
        own.trace += diagonal, own.diagonal_squares += diagonal * diagonal;
        own.squares += cell * cell;
    }
    for (int64_t i = thread_number(); i < n; i += thread_total()) {
        double length = fminf(rows.bounds[i].length, 32); // several times a typical one
        own.row_square += length * length / n;
    }
    own = {warp_sum(own.trace), warp_sum(own.diagonal_squares), warp_sum(own.squares),
           warp_sum(own.row_square)};
    if (lane_number() == 0) {
        atomicAdd(&all->trace, own.trace), atomicAdd(&all->diagonal_squares, own.diagonal_squares);
        atomicAdd(&all->squares, own.squares), atomicAdd(&all->row_square, own.row_square);
    }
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

// Vector j holds coordinate j of every axis. The first axes are mixed by a Hadamard matrix.
__global__ void gather_axes(const double *vectors, int d, int mixed, double *axes) {
    for (int64_t at = thread_number(); at < d * d; at += thread_total()) {
        const double *column = vectors + at % d * d;
        int axis = int(at / d);
        double sum = 0;
        for (int u = 0; u < mixed && axis < mixed; u++)
            sum += __popc(axis & u) % 2 ? -column[u] : column[u];
        axes[at] = axis < mixed ? sum / sqrt(double(mixed)) : column[axis];
    }
}

__global__ void pack_axes(const double *axes, int d, frame unmoved, rotation turn) {
    int64_t axis = thread_number() / 4;
    pack_centroid(reader_of(axes + axis * d), {}, axis < d, d, unmoved, turn.axes, axis,
                  turn.bounds);
}

} // namespace

bool spread::measure(km_model *model, packed_points centres, int64_t k, packed_points rows, int n) {
    km_workspace *ws = model->ws;
    int d = d_ = int(model->d);
    count_ = int(KM_MAX(km_ceil_div(KM_MIN(k, 4 * d), warp_size) * warp_size, leading()));
    int64_t zeros = slabs_for(d) * slab_width + sizeof(totals) / sizeof(double);
    int64_t cells = zeros + int64_t{d} * (count_ + 2 * d + leading());
    if (!(zeros_ = static_cast<double *>(km_try_alloc(ws, cells * sizeof(double)))))
        return false;
    sample_ = zeros_ + zeros, covariance_ = sample_ + count_ * d, vectors_ = covariance_ + d * d;
    auto *sums = reinterpret_cast<totals *>(sample_) - 1;
    km_fill(ws, zeros_, 0, zeros * int64_t{sizeof(double)});
    shape all = striding(ws, int64_t{d} * d);
    launch(ws, take_sample, {count_ / warp_size * slabs_for(d), warp_size}, centres, k, d,
           slabs_for(d), sample_);
    multiply(ws, {sample_, 1, d}, sample_, d, count_, d, covariance_);
    launch(ws, add_up, all, covariance_, d, count_, rows, n, sums);
    km_fetch(ws, &totals_, sums, sizeof totals_);
    return km_ok(ws);
}

// The first over the second is about the number of axes that hold the spread.
bool spread::is_narrow() const {
    return totals_.trace * totals_.trace < totals_.squares * d_ * tuning::axes_most_share;
}

int spread::mixed() const {
    return 1 << std::ilogb(KM_MAX(d_ / 3, code_slab_width));
}

float spread::gain(bool rotated) const {
    double of_centres = rotated ? tuning::axes_mixed_share * totals_.trace / mixed()
                                : totals_.diagonal_squares / totals_.trace;
    double deviation = sqrt(of_centres + fmax(totals_.row_square - totals_.trace, 0) / d_);
    return float(fmin(fmax(greatest_code / (tuning::outlines_deviations * deviation), 1), 0x1p14));
}

void spread::find_rotation(km_workspace *ws, rotation found) const {
    int d = d_, count = leading();
    shape all = striding(ws, int64_t{d} * d);
    multiply(ws, {sample_, count_ / count * d, 1}, covariance_, count, d, d, vectors_);
    multiply(ws, {vectors_, d, 1}, covariance_, count, d, d, sample_);
    multiply(ws, {sample_, d, 1}, covariance_, count, d, d, vectors_);
    launch(ws, set_identity, all, vectors_ + count * d, d);
    for (int step = 0; step < count; step++)
        launch(ws, reflect, {km_ceil_div(count + d - step, 4), 4 * warp_size}, vectors_, count + d,
               d, step);
    launch(ws, gather_axes, all, vectors_ + count * d, d, mixed(), covariance_);
    double *one = sample_;
    launch(ws, set_identity, {1}, one, 1);
    km_fill(ws, found.bounds, 0, sizeof(centroid_bounds));
    launch(ws, pack_axes, {km_ceil_div(d, centroid_tile) * centroid_tile / 8, warp_size},
           covariance_, d, frame{zeros_, one}, found);
}

} // namespace km
