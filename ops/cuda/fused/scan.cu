// The stages that take coordinates one by one: `scan` and `gather`.
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/reader.cuh"
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

// Both fields grow from 0: `least` is kept as its complement.
struct range_box {
    unsigned long long least, greatest;
};

// Magnitudes as integers. Taking 1 off sends 0 to the top, out of the minimum's way.
template <class T>
struct magnitudes {
    using bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    bits least = ~bits{0}, greatest = 0;

    __device__ void take(T coordinate) {
        bits value;
        memcpy(&value, &coordinate, sizeof value);
        value = bits(value << 1);
        least = min(least, bits(value - 1));
        greatest = max(greatest, value);
    }

    __device__ static uint64_t widen(bits doubled) {
        T value;
        doubled >>= 1;
        memcpy(&value, &doubled, sizeof value);
        return km_bits_of(value) << 1 >> 1;
    }
};

constexpr int long_row = 1 << 20;

// The last of the n rows has `last_d` coordinates.
template <class Reader>
__global__ void scan_rows(Reader rows, int64_t n, int d, int last_d, mailbox<range_box> box) {
    magnitudes<typename Reader::real> seen;
    int eights = (d + 7) / 8, first = int(thread_number()) % eights, step = int(thread_total());
    for (int64_t i = int(thread_number()) / eights;
         i < n - 1 || (i == n - 1 && 8 * first < last_d);) {
        typename Reader::real values[8];
        rows.read_eight(values, rows.place(i), 8 * first, i == n - 1 ? last_d : d);
        for (auto value : values)
            seen.take(value);
        first += step % eights;
        i += step / eights + (first >= eights);
        first -= first >= eights ? eights : 0;
    }

    __shared__ range_box block;
    if (threadIdx.x == 0)
        block = {};
    __syncthreads();
    uint64_t least = warp_max(seen.greatest ? ~seen.widen(seen.least + 1) : 0);
    uint64_t greatest = warp_max(seen.widen(seen.greatest));
    if (lane_number() == 0) {
        atomicMax(&block.least, least);
        atomicMax(&block.greatest, greatest);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicMax(&box->least, block.least);
        atomicMax(&box->greatest, block.greatest);
    }
    box.send();
}

template <class Reader>
__global__ void copy_rows(Reader rows, int64_t n, int d, typename Reader::real *out) {
    for (int64_t at = thread_number(); at < n * d; at += thread_total()) {
        typename Reader::real value[1];
        rows.read(value, rows.place(at / d), int(at % d), 1, d);
        out[at] = value[0];
    }
}

} // namespace

void gather(km_model *model, km_chunk *chunk, void *out) {
    with_any_reader(chunk->rows, [&](auto rows) {
        launch(model->ws, copy_rows<decltype(rows)>, striding(model->ws, chunk->n * model->d), rows,
               chunk->n, int(model->d), static_cast<typename decltype(rows)::real *>(out));
    });
}

km_range scan(km_model *model, km_chunk *chunk) {
    km_workspace *ws = model->ws;
    mailbox<range_box> box(ws);
    // Rows with no gaps between them are scanned as long ones, whose starts are aligned alike.
    km_rows laid = chunk->rows;
    int64_t count = chunk->n * model->d;
    bool dense = laid.stride == model->d && !laid.picks && !km_is_scaled(&laid);
    int width = dense ? long_row : int(model->d);
    laid.stride = dense ? long_row : laid.stride;
    with_reader(laid, [&](auto rows) {
        launch(ws, scan_rows<decltype(rows)>, striding(ws, km_ceil_div(count, 8)), rows,
               km_ceil_div(count, width), width, int((count - 1) % width + 1), box);
    });
    range_box found = receive<range_box>(ws);
    return {~found.least, found.greatest};
}

} // namespace km
