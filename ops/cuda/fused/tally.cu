// The `tally` stage. A block adds up the first clusters in shared memory, and the others, whose
// atomic additions seldom meet, in place.
#include "ops/cuda/fused/fused.cuh"

namespace km {
namespace {

constexpr int most_held = plain_shared_bytes / sizeof(km_exact);

__global__ void add_terms(km_chunk chunk, const double *values, int64_t step, int held,
                          km_exact *sums) {
    auto *digits = dynamic_shared<uint64_t>();
    for (int t = threadIdx.x; t < held * KM_EXACT_DIGITS; t += blockDim.x)
        digits[t] = 0;
    __syncthreads();
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total()) {
        km_parts term =
            km_parts_of(km_weighted(chunk.rows.weights, i, values ? values[i * step] : 1));
        int label = chunk.labels[i], first = km_exact_place(term);
        for (int place = first; place < first + 3; place++) {
            if (label < held)
                shared_add(&digits[label * KM_EXACT_DIGITS + place], km_exact_digit(term, place));
            else
                global_add(&sums[label].digit[place], km_exact_digit(term, place));
        }
    }
    __syncthreads();
    for (int t = threadIdx.x; t < held * KM_EXACT_DIGITS; t += blockDim.x)
        global_add(&sums[t / KM_EXACT_DIGITS].digit[t % KM_EXACT_DIGITS], digits[t]);
}

__global__ void carry_sums(km_exact *sums, int64_t k) {
    for (int64_t c = thread_number(); c < k; c += thread_total())
        km_exact_carry(&sums[c]);
}

} // namespace

void tally(km_model *model, km_chunk *chunk, const double *values, int64_t step, km_exact *sums) {
    int held = int(KM_MIN(model->k, most_held));
    shape grid = striding(model->ws, chunk->n, 4);
    grid.shared_bytes = held * sizeof(km_exact);
    launch(model->ws, add_terms, grid, *chunk, values, step, held, sums);
    launch(model->ws, carry_sums, striding(model->ws, model->k), sums, model->k);
}

} // namespace km
