#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/moves.cuh"

namespace km {
namespace {

// A segment's bytes add up exactly in float32, and like one byte their sum is all in the top digit.
template <class Reader>
__device__ void add_bytes(const km_model &model, const Reader &points, int key, const int *rows,
                          int count, int span) {
    constexpr int batch = 8; // rows in flight
    int d = model.layout.d;
    for (int column = threadIdx.x % span; column < d; column += thread_columns * span) {
        float sums[thread_columns] = {};
        for (int first = 0; first < count; first += batch) {
            float values[batch][thread_columns];
#pragma unroll
            for (int u = 0; u < batch; u++)
                points.read(values[u], points.place(rows[min(first + u, count - 1)]), column, span,
                            d);
#pragma unroll
            for (int u = 0; u < batch; u++)
                for (int v = 0; v < thread_columns; v++)
                    sums[v] += first + u < count ? values[u][v] : 0;
        }
        double terms[thread_columns] = {sums[0], sums[1], sums[2], sums[3]};
        run_sums<thread_columns, 1> run(model, model.layout.digits - 1, column, span);
        run.turn_to(key);
        run.add(terms, count);
        run.flush();
    }
}

// A span of threads takes a segment.
template <class Reader, bool weighted>
__global__ void __launch_bounds__(block_size, tuning::settle_blocks / (Reader::takes_any ? 2 : 1))
    add_segments(const __grid_constant__ km_model model, km_chunk chunk, move_bins bins) {
    for (int64_t key = thread_number(); key <= bins.keys; key += thread_total())
        bins.spare_counts[key] = 0;
    int span = span_of(model.layout), spans = block_size / span, own = threadIdx.x / span;
    int count = own < spans ? bins.counts[bins.keys] : 0;
    for (int at = own * gridDim.x + blockIdx.x; at < count; at += spans * gridDim.x) {
        bin_segment segment = bins.segments[at];
        int left = min(bins.counts[segment.key], bins.room) - segment.first;
        const int *rows = bins.rows + int64_t{segment.key} * bins.room + segment.first;
        left = min(left, bin_segment::most);
        if constexpr (Reader::takes_bytes && !Reader::takes_any && !weighted)
            add_bytes(model, Reader{chunk.rows}, segment.key, rows, left, span);
        else
            add_events<Reader, weighted>(
                model, chunk, [&](int) { return segment.key; }, rows, 0, left, span);
    }
}

bool wants_bins() {
    return is_set("KEYMEANS_MOVE_BINS");
}

// Long terms make the most additions, and bytes are the cheapest to read again and add up. Other
// rows are no faster this way.
bool may_have_bins(const km_model *model, const km_rows &rows) {
    bool suits = rows.weights || rows.type == KM_FLOAT64 ||
                 (km_is_whole_byte(rows.type) && !km_is_scaled(&rows));
    return wants_bins() || (suits && !model->ws->limit && model->d >= tuning::bins_least_d &&
                            model->k >= tuning::bins_least_k);
}

} // namespace

// A bin has room for twice the mean size of a cluster, and a row makes two events at most.
move_bins new_move_bins(km_model *model, const km_rows &rows) {
    km_workspace *ws = model->ws;
    int64_t n = model->most_rows, keys = 2 * model->k, room = km_ceil_div(2 * n, model->k);
    bool pays = n * model->d >= tuning::bins_least_values && room >= bin_segment::most;
    if (!may_have_bins(model, rows) || !(pays || wants_bins()) || 2 * n + keys > INT32_MAX)
        return {};
    int *counts = allocate<int>(ws, 2 * (keys + 1));
    km_fill(ws, counts, 0, (keys + 1) * int64_t{sizeof(int)});
    return {allocate<int>(ws, keys * room),
            allocate<bin_segment>(ws, 2 * n / bin_segment::most + keys),
            counts,
            counts + keys + 1,
            int(keys),
            int(room)};
}

km_needs move_bins_needs(const km_model *model, const km_rows &rows) {
    return may_have_bins(model, rows) ? km_needs{48 * model->k, 17} : km_needs{};
}

void empty_move_bins(km_model *model, const km_chunk *chunk, move_bins &bins) {
    int64_t blocks = int64_t{km_cuda_of(model->ws)->multiprocessors} * tuning::settle_blocks;
    with_reader(chunk->rows, [&](auto rows) {
        using Reader = decltype(rows);
        launch(model->ws,
               chunk->rows.weights ? add_segments<Reader, true> : add_segments<Reader, false>,
               {blocks}, *model, *chunk, bins);
    });
    std::swap(bins.counts, bins.spare_counts);
}

} // namespace km
