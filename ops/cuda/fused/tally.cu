// The `tally` and `move` stages, which add rows to their clusters' sums by atomic additions.
#include "ops/cuda/fused/fused.cuh"

namespace km {
namespace {

constexpr int most_held = plain_shared_bytes / sizeof(km_exact);

// A block adds up the first clusters in shared memory. The additions to others seldom meet.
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

__global__ void move_entries(km_layout layout, km_chunk chunk, const int32_t *to, int64_t *sums) {
    for (int64_t at = thread_number(); at < chunk.n * layout.entries; at += thread_total()) {
        int64_t i = at / layout.entries, entry = at % layout.entries;
        if (chunk.labels[i] == to[i])
            continue;
        int64_t value = km_entry(&layout, km_point_at(&chunk.rows, i), int(entry));
        global_add(&sums[chunk.labels[i] * int64_t{layout.entries} + entry], -value);
        global_add(&sums[to[i] * int64_t{layout.entries} + entry], value);
    }
}

} // namespace

void move(km_model *model, km_chunk *chunk, const int32_t *to, int64_t *sums) {
    launch(model->ws, move_entries, striding(model->ws, chunk->n * model->layout.entries),
           model->layout, *chunk, to, sums);
}

void tally(km_model *model, km_chunk *chunk, const double *values, int64_t step, km_exact *sums) {
    int held = int(KM_MIN(model->k, most_held));
    shape grid = striding(model->ws, chunk->n, 4);
    grid.shared_bytes = held * sizeof(km_exact);
    launch(model->ws, add_terms, grid, *chunk, values, step, held, sums);
    launch(model->ws, carry_sums, striding(model->ws, model->k), sums, model->k);
}

} // namespace km
