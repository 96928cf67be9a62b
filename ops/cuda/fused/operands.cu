// Choosing the frame, and packing the points in it.
#include "ops/cuda/fused/operands.cuh"

namespace km {
namespace {

// The centre is a median of means and the scale comes from a median, so that outliers move neither.
constexpr int samples = 15, frame_threads = samples * warp_size;

__device__ int64_t sampled_row(const km_chunk &chunk, int index, int count) {
    return int64_t(uint64_t(chunk.n) * (unsigned(2 * index + 1) * (0x80000000u / count)) >> 32);
}

// The rank of values[own] among `samples` values that lie `stride` apart.
__device__ int rank_of(const double *values, int stride, int own) {
    int rank = 0;
    for (int s = 0; s < samples; s++)
        rank += values[s * stride] < values[own * stride] ||
                (values[s * stride] == values[own * stride] && s < own);
    return rank;
}

// A block takes 32 columns, and each of its warps one mean. The centre has to be the closer the
// larger d is, because centroids then crowd around the mean.
template <class Reader, class T>
__device__ void find_centre(Reader rows, const km_chunk &chunk, int d, T *centre) {
    __shared__ double means[samples][warp_size];
    int sample = threadIdx.x / warp_size, j = blockIdx.x * warp_size + lane_number();
    constexpr int batch = 16;
    int count = max(1, min(d / 64, 16)) * batch;
    double sum = 0;
    for (int r = 0; r < count; r += batch) {
        T values[batch];
        rows.read(values, [&](int u) {
            int64_t row = sampled_row(chunk, (r + u) * samples + sample, count * samples);
            return cell{rows.place(row), j, 0, j < d};
        });
        for (T value : values)
            sum += value;
    }
    means[sample][lane_number()] = sum / count;
    __syncthreads();

    // Whole numbers keep bytes exact. Bytes that are standardised and normalised can take no
    // centre, and need none.
    bool bytes = km_is_whole_byte(chunk.rows.type);
    double mean = bytes && !km_is_scaled(&chunk.rows) ? rint(sum / count) : sum / count;
    if (rank_of(&means[0][lane_number()], warp_size, sample) == samples / 2)
        centre[j] = bytes && chunk.rows.center && chunk.rows.lengths ? 0 : T(mean);
}

template <class Reader, class T>
__device__ void find_scale(Reader rows, const km_chunk &chunk, int d, const T *centre,
                           frame space) {
    __shared__ double squares[samples];
    int sample = threadIdx.x / warp_size;
    row_place row = rows.place(sampled_row(chunk, sample, samples));
    double sum = 0;
    for (int first = lane_number(); first < d; first += 4 * warp_size) {
        T values[4], origin[4];
        rows.read(values, row, first, warp_size, d);
        reader_of(centre).read(origin, {}, first, warp_size, d);
        for (int u = 0; u < 4; u++)
            sum += (double(values[u]) - origin[u]) * (double(values[u]) - origin[u]);
    }
    sum = warp_sum(sum);
    if (lane_number() == 0)
        squares[sample] = sum;
    __syncthreads();

    // The median of the lengths that are not 0. The limits keep the scale within the type, and
    // keep differences that the contract squares to 0 from being told apart.
    int zeros = 0, limit = sizeof(T) == 4 ? 120 : 400;
    for (double square : squares)
        zeros += square == 0;
    if (lane_number() != 0 || rank_of(squares, 1, sample) != (samples - 1 + zeros) / 2)
        return;
    *space.scale = sum > 0 ? ldexp(1.0, max(-limit, min(2 - ilogb(sum) / 2, limit))) : 1;
}

// The scale needs all of the centre, so one launch finds both only if it has one block.
template <class Reader>
__global__ void __launch_bounds__(frame_threads)
    find_frame(Reader rows, km_chunk chunk, int d, frame space, bool has_centre) {
    auto *centre = static_cast<typename Reader::real *>(space.centre);
    if (!has_centre)
        find_centre(rows, chunk, d, centre);
    __syncthreads();
    if (gridDim.x == 1)
        find_scale(rows, chunk, d, centre, space);
}

template <class Reader>
__global__ void pack_rows(Reader rows, int64_t n, int d, frame space, packed_points packed) {
    int64_t i = thread_number() / 4;
    row_packer<Reader, false> packer(rows, rows.place(KM_MIN(i, n - 1)), i < n, d, space,
                                     packed.chunks, i);
    if (threadIdx.x % 4 == 0)
        packed.bounds[i] = packer.bounds;
}

// The frame's scale goes with the rows' factors when they have any.
__global__ void find_column_terms(km_rows rows, int d, frame space, byte_form form) {
    column_terms *terms = form.columns;
    int j = int(thread_number());
    double centre = static_cast<const float *>(space.centre)[j], factor = j < d;
    double shift = -centre * *space.scale, scale = rows.lengths ? 1 : *space.scale;
    if (!form.scaled)
        shift -= (1024 + form.zero) * factor * scale;
    if (rows.center && j < d) {
        factor /= rows.scale[j];
        shift -= rows.center[j] * factor * scale;
    }
    reinterpret_cast<__half *>(&terms[j / 8].factors)[j % 8] =
        __float2half_rn(float(factor * scale));
    reinterpret_cast<__half *>(&terms[j / 8].shifts)[j % 8] = __float2half_rn(float(shift));
}

template <class Reader>
__global__ void pack_bytes(Reader rows, int64_t n, int d, frame space, packed_points packed) {
    int64_t i = thread_number() / 4;
    row_place row = rows.place(KM_MIN(i, n - 1));
    reader<float, reading::bytes> stored = {rows.rows};
    float scale = float(*space.scale), factor = 1, squared_length = 0, squared_residual = 0;
    if (rows.rows.lengths)
        factor = float(*space.scale / rows.rows.lengths[km_stored_row(&rows.rows, row.row)]);
    __half2 terms = __floats2half2_rn(factor, rows.rows.center ? factor : 1);

    int slabs = (d + slab_width - 1) / slab_width, chunk = threadIdx.x % 4;
#pragma unroll 2
    for (int slab = 0; slab < slabs; slab++) {
        int first = slab * slab_width + chunk * 8;
        float values[8], origin[8];
        stored.read_eight(values, row, first, d);
        unsigned words[2] = {};
#pragma unroll
        for (int e = 0; e < 8; e++) // 2^23 leaves a whole number in the low bits
            words[e / 4] |= (__float_as_uint(values[e] + (0x1p23f + packed.bytes.zero)) & 255)
                            << e % 4 * 8;
        uint2 bytes = {words[0], words[1]};
        reinterpret_cast<uint2 *>(packed.chunks)[byte_chunk_index(i, slab, slabs, chunk)] = bytes;

        uint4 operand[1];
        widen<1>({bytes}, packed.bytes, {terms}, packed.bytes.columns[4 * slab + chunk], operand);
        if (Reader::takes_any)
            rows.read_eight(values, row, first, d);
        reader_of(static_cast<const float *>(space.centre))
            .read_eight(origin, {}, first, INT32_MAX);
#pragma unroll
        for (int e = 0; e < 8; e++) {
            float value = (values[e] - origin[e]) * scale;
            float residual = value - __half2float(reinterpret_cast<__half *>(operand)[e]);
            squared_length += value * value;
            squared_residual += residual * residual;
        }
    }
    vector_bounds bounds = bounds_of(quad_sum(squared_length), squared_residual, d);
    // The filter's bound takes an operand to be about as long as its row. docs/numerics.md has why
    // this makes up for one that is not.
    bounds.residual =
        bounds.residual <= (bounds.length + 1) / 4 ? 1.02f * bounds.residual : INFINITY;
    if (chunk == 0) {
        packed.bounds[i] = bounds;
        packed.bytes.rows[i] = terms;
    }
}

int64_t padded(int64_t rows, int tile) {
    return km_ceil_div(rows, tile) * tile;
}

} // namespace

frame choose_frame(km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    int slabs = slabs_for(model->d), d = int(model->d);
    double *memory = allocate<double>(ws, slabs * slab_width + 1);
    frame space = {memory, memory + slabs * slab_width};
    with_any_reader(chunk->rows, [&](auto rows) {
        auto find = find_frame<decltype(rows)>;
        launch(ws, find, {slabs, frame_threads}, rows, *chunk, d, space, false);
        if (slabs > 1)
            launch(ws, find, {1, frame_threads}, rows, *chunk, d, space, true);
    });
    return space;
}

packed_points allocate_packed_points(km_model *model, int64_t n, bool bytes) {
    km_workspace *ws = model->ws;
    int64_t rows = padded(n, point_tile), slabs = slabs_for(model->d);
    packed_points packed = {
        allocate<uint4>(ws, rows * slabs * (bytes ? 2 : 4)), allocate<vector_bounds>(ws, rows), {}};
    if (bytes)
        packed.bytes = {allocate<column_terms>(ws, 4 * slabs), allocate<__half2>(ws, rows), 0,
                        false};
    return packed;
}

packed_centroids allocate_packed_centroids(km_model *model, int64_t k) {
    int64_t rows = padded(k, centroid_tile);
    return {allocate<uint4>(model->ws, rows * slabs_for(model->d) * 4),
            allocate<float4>(model->ws, rows / 2), false, nullptr};
}

uint4 *allocate_norm_terms(km_model *model) {
    return allocate<uint4>(model->ws, padded(model->k, centroid_tile));
}

void pack_points(km_model *model, const km_chunk *chunk, frame space, packed_points &packed) {
    km_workspace *ws = model->ws;
    shape grid = {padded(chunk->n, point_tile) * 4 / block_size};
    int d = int(model->d);
    if (packed.bytes.columns) {
        packed.bytes.zero = chunk->rows.type == KM_INT8 ? 128 : 0;
        packed.bytes.scaled = km_is_scaled(&chunk->rows);
        launch(ws, find_column_terms, {slabs_for(d), slab_width}, chunk->rows, d, space,
               packed.bytes);
    }
    with_reader(chunk->rows, [&](auto rows) {
        using Reader = decltype(rows);
        auto pack = pack_rows<Reader>;
        if constexpr (Reader::takes_bytes)
            pack = packed.bytes.columns ? pack_bytes<Reader> : pack;
        launch(ws, pack, grid, rows, chunk->n, d, space, packed);
    });
}

} // namespace km
