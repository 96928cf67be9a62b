// The `encode` stage. A team of eight threads takes a row, eight coordinates a thread at a time.
#include "ops/cuda/extras/grow.cuh"
#include "ops/cuda/fused/reader.cuh"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

constexpr int team = 8;

// km_steps in the type's own instructions.
__device__ int steps_of(float offset, double scale) {
    return __float2int_rn(__fmul_rn(offset, float(scale)));
}

__device__ int steps_of(double offset, double scale) {
    return __double2int_rn(__dmul_rn(offset, scale));
}

template <class Reader>
__global__ void encode_rows(Reader rows, int d, km_grid grid, km_chunk chunk, km_codes codes,
                            km_cutoff *total) {
    using T = typename Reader::real;
    auto centre = reader_of(static_cast<const T *>(grid.centre));
    int64_t i = thread_number() / team, lost = 0;
    int width = int(km_code_width(d)), square = 0;
#pragma unroll 2
    for (int first = int(threadIdx.x) % team * 8; first < width && i < chunk.n; first += 8 * team) {
        T values[8], middle[8];
        rows.read_eight(values, rows.place(i), first, d);
        centre.read_eight(middle, {}, first, d);
        union {
            int8_t code[8];
            int2 words;
        } packed;
#pragma unroll
        for (int u = 0; u < 8; u++) {
            int steps = steps_of(values[u] - middle[u], grid.scale);
            packed.code[u] = km_clipped(steps);
            if (steps != packed.code[u])
                lost += km_lost(KM_MIN(KM_MAX(steps, -KM_MOST_REACH), KM_MOST_REACH));
        }
        *reinterpret_cast<int2 *>(codes.values + i * width + first) = packed.words;
        square =
            __dp4a(packed.words.x, packed.words.x, __dp4a(packed.words.y, packed.words.y, square));
    }
    for (int step = team / 2; step; step /= 2) {
        square += __shfl_xor_sync(whole_warp, square, step);
        lost += __shfl_xor_sync(whole_warp, lost, step);
    }
    if (i < chunk.n && threadIdx.x % team == 0) {
        codes.squares[i] = square;
        km_cutoff loss = km_weigh_code(&grid, &chunk, &codes, i, lost);
        global_add(&total->squares, loss.squares);
        global_add(&total->far_rows, loss.far_rows);
    }
}

} // namespace

void encode(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
            km_cutoff *loss) {
    with_reader(chunk->rows, [&](auto rows) {
        launch(model->ws, encode_rows<decltype(rows)>, {km_ceil_div(chunk->n * team, block_size)},
               rows, int(model->d), *grid, *chunk, *codes, loss);
    });
}

} // namespace km
