// Few dimensions and many centroids. The rows are sorted once along a Hilbert curve, so that a
// block's rows lie in a small box. The box rules out most centroids, and the direct filter takes
// the rest.
#include "ops/cuda/fused/counters.cuh"
#include "ops/cuda/fused/direct_filter.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/tuning.cuh"

namespace km {
namespace {

constexpr int D = tuning::spatial_most_d;
constexpr int most_curve_bits = 18;

template <class T>
__device__ void load_centroid(const T *centroid, int d, float (&rounded)[D]) {
    load_rounded(reader_of(centroid), {}, d, rounded);
}

// Skilling's transform: afterwards the coordinates' bits, interleaved, count along a Hilbert curve.
// Unlike a Z curve that one never jumps, and a block across a jump would have a huge box.
__device__ void to_hilbert(unsigned (&steps)[D], int d, int levels) {
    unsigned flips = 0, last = 0;
    for (unsigned bit = 1u << 31; bit >> (32 - levels); bit >>= 1) {
#pragma unroll
        for (int j = 0; j < D; j++) {
            unsigned swapped = steps[j] & bit ? 0 : (steps[0] ^ steps[j]) & (bit - 1);
            if (j < d) {
                steps[0] ^= steps[j] & bit ? bit - 1 : swapped;
                steps[j] ^= swapped;
            }
        }
    }
#pragma unroll
    for (int j = 0; j < D; j++)
        last = j < d ? steps[j] ^= last : last;
    for (unsigned bit = 1u << 31; bit >> (32 - levels); bit >>= 1)
        flips ^= last & bit ? bit - 1 : 0;
    for (unsigned &step : steps)
        step ^= flips;
}

// The place of a row on the curve. Each coordinate is squeezed into (0, 1), so outliers fit too.
template <class T>
__device__ int place_of(const T (&row)[D], int d, frame space, int bits) {
    unsigned steps[D];
#pragma unroll
    for (int j = 0; j < D; j++) {
        float x =
            j < d ? float((row[j] - static_cast<const T *>(space.centre)[j]) * T(*space.scale)) : 0;
        steps[j] = __float2uint_rz((1 + x / (4 + fabsf(x))) * 0x1p31f);
    }
    to_hilbert(steps, d, bits / d + 1);
    int place = 0;
    for (int taken = 0, bit = 31; taken < bits; bit--)
#pragma unroll
        for (int j = 0; j < D; j++)
            if (j < d && taken++ < bits)
                place = 2 * place + int(steps[j] >> bit & 1);
    return place;
}

// A counting sort: first with no `order`, to count, and again once the counts are starts.
template <class T>
__global__ void deal_rows(km_chunk chunk, int d, frame space, int bits, int *starts,
                          int32_t *order) {
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        reader<T> rows = {chunk.rows};
        T row[D];
        rows.read(row, rows.place(i), 0, 1, d);
        int at = take_number(starts, place_of(row, d, space, bits));
        if (order)
            order[at] = int32_t(i);
    }
}

__device__ float warp_min(float value) {
    return warp_reduce(value, [](float a, float b) { return fminf(a, b); });
}

// From each warp's least of some values to the block's.
template <int count>
__device__ void block_minima(float (&values)[count]) {
    __shared__ float by_warp[count][block_size / warp_size];
#pragma unroll
    for (int v = 0; v < count; v++)
        if (lane_number() == 0)
            by_warp[v][threadIdx.x / warp_size] = values[v];
    __syncthreads();
#pragma unroll
    for (int v = 0; v < count; v++)
        for (float other : by_warp[v])
            values[v] = fminf(values[v], other);
}

// The box around some points, with a score that each of them is sure to reach with some centroid.
// Rounding is monotone, so the scores of the box's nearest point and furthest corner bound theirs.
class box {
  public:
    // Around the warp's points.
    __device__ box(const float (&point)[D], float assured) {
#pragma unroll
        for (int j = 0; j < D; j++)
            sides_[j] = warp_min(point[j]), sides_[D + j] = warp_min(-point[j]);
        sides_[2 * D] = warp_min(-assured);
    }

    __device__ void widen_to_block() {
        block_minima(sides_);
    }

    __device__ float assured() const {
        return -sides_[2 * D];
    }
    __device__ void assure(float score) {
        sides_[2 * D] = -score;
    }

    // A centroid whose least score is over this is nearest to no point of the box.
    template <class T>
    __device__ float cut(int d) const {
        float origin[D] = {}, corner[D];
        furthest_from(origin, corner);
        return direct_threshold(assured(), direct_slack<T>(corner), d);
    }

    __device__ void furthest_from(const float (&centroid)[D], float (&corner)[D]) const {
#pragma unroll
        for (int j = 0; j < D; j++)
            corner[j] = centroid[j] - low(j) > high(j) - centroid[j] ? low(j) : high(j);
    }

    __device__ float least_score(const float *centroid) const {
        float point[D];
#pragma unroll
        for (int j = 0; j < D; j++)
            point[j] = fmaxf(low(j), fminf(centroid[j], high(j)));
        return direct_score(point, centroid);
    }

  private:
    __device__ float low(int j) const {
        return sides_[j];
    }
    __device__ float high(int j) const {
        return -sides_[D + j];
    }

    float sides_[2 * D + 1];
};

// With no labels to go by: the least score that one centroid gives the whole of a block's box.
template <class T>
__device__ float assured_by_corners(const box &around, const T *centroids, int k, int d) {
    alignas(16) float centroid[D];
    float corner[D], assured[1] = {INFINITY};
#pragma unroll 4
    for (int c = threadIdx.x; c < k; c += block_size) {
        load_centroid(centroids + c * d, d, centroid);
        around.furthest_from(centroid, corner);
        assured[0] = fminf(assured[0], direct_score(corner, centroid));
    }
    assured[0] = warp_min(assured[0]);
    block_minima(assured);
    return assured[0];
}

// The centroids that a block's box leaves, and for each warp those that its own box leaves too.
struct survivors {
    static constexpr int room = 4 * block_size;
    float4 centroids[room];
    int labels[room], count;
    unsigned of_warp[block_size / warp_size][room / warp_size];
};

template <class Reader, class T>
__device__ int nearest_survivor(survivors &kept, const box &of_warp, const float (&point)[D],
                                const Reader &rows, int i, const T *centroids, int d) {
    unsigned *masks = kept.of_warp[threadIdx.x / warp_size];
    int count = kept.count;
    float cut = of_warp.cut<T>(d);
    for (int slot = lane_number(); slot - lane_number() < count; slot += warp_size) {
        bool stays = slot < count && !(of_warp.least_score(&kept.centroids[slot].x) > cut);
        unsigned mask = __ballot_sync(whole_warp, stays);
        if (lane_number() == 0)
            masks[slot / warp_size] = mask;
    }
    __syncwarp();
    auto each_score = [&](auto take) {
        for (int first = 0; first < count; first += warp_size) {
            for (unsigned mask = masks[first / warp_size]; mask; mask &= mask - 1) {
                int slot = first + __ffs(mask) - 1;
                take(direct_score(point, &kept.centroids[slot].x), kept.labels[slot]);
            }
        }
    };
    podium best;
    each_score([&](float score, int c) { best.offer(score, c); });
    float threshold = direct_threshold(best.first, direct_slack<T>(point), d);
    return decide(best, threshold, each_score, rows, i, centroids, d);
}

template <class Reader, class T>
__global__ void __launch_bounds__(block_size, 4)
    filter_boxes(km_chunk chunk, const T *centroids, int k, int d, bool fresh, const int32_t *order,
                 int32_t *found, const int *stopped) {
    __shared__ survivors kept;
    int i = order[KM_MIN(thread_number(), chunk.n - 1)];
    if (*stopped)
        return;
    if (threadIdx.x == 0)
        kept.count = 0;
    Reader rows = {chunk.rows};
    alignas(16) float centroid[D];
    float point[D];
    load_rounded(rows, rows.place(i), d, point);
    load_centroid(centroids + (fresh ? 0 : chunk.labels[i]) * d, d, centroid);
    box of_warp(point, direct_score(point, centroid)), of_block = of_warp;
    of_block.widen_to_block();
    if (fresh) {
        of_block.assure(assured_by_corners(of_block, centroids, k, d));
        of_warp.assure(of_block.assured());
    }
    float cut = of_block.cut<T>(d);

    // Survivors collect until there may be no room for more. Then each row finds its nearest of
    // them.
    auto match = [&](int c) {
        return km_match{exact_distance(rows, rows.place(i), centroids + c * d, d), c};
    };
    int label = -1;
    for (int first = 0; first < k; first += block_size) {
        int c = min(first + int(threadIdx.x), k - 1), at = 0;
        load_centroid(centroids + c * d, d, centroid);
        if (first + threadIdx.x < k && !(of_block.least_score(centroid) > cut)) {
            at = atomicAdd(&kept.count, 1);
            kept.centroids[at] = {centroid[0], centroid[1], centroid[2], centroid[3]};
            kept.labels[at] = c;
        }
        if (!__syncthreads_or(at >= survivors::room - block_size || first + block_size >= k))
            continue;
        c = nearest_survivor(kept, of_warp, point, rows, i, centroids, d);
        label = label < 0 ? c : nearer(match(label), match(c)).label;
        __syncthreads();
        if (threadIdx.x == 0)
            kept.count = 0;
        __syncthreads();
    }
    if (thread_number() < chunk.n)
        found[i] = label;
}

} // namespace

void sort_spatially(km_model *model, const km_chunk *chunk, frame space, int32_t *order) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    int bits = km_bit_length(uint64_t(chunk->n) / 8), d = int(model->d);
    bits = KM_MIN(bits, most_curve_bits);
    int *starts = allocate_counters(ws, 1 << bits);
    auto deal = model->type == KM_FLOAT32 ? deal_rows<float> : deal_rows<double>;
    launch(ws, deal, striding(ws, chunk->n), *chunk, d, space, bits, starts, nullptr);
    counts_to_starts(ws, starts, 1 << bits);
    launch(ws, deal, striding(ws, chunk->n), *chunk, d, space, bits, starts, order);
    km_release(ws, mark);
}

void filter_spatially(km_model *model, const km_chunk *chunk, const int32_t *order, int32_t *found,
                      const int *stopped) {
    with_reader(chunk->rows, [&](auto rows) {
        using T = typename decltype(rows)::real;
        launch(model->ws, filter_boxes<decltype(rows), T>, {km_ceil_div(chunk->n, block_size)},
               *chunk, static_cast<const T *>(model->centroids), int(model->k), int(model->d),
               model->fresh, order, found, stopped);
    });
}

} // namespace km
