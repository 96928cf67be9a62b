// Adding the rows that changed cluster to the sums, and taking them out of their old ones.
//
// A block lists its rows' arrivals and departures and groups them by cluster. Threads then add up
// each group in registers, so the sums in global memory get one atomic addition a group.
#pragma once

#include "ops/cuda/fused/move_bins.cuh"
#include "ops/cuda/fused/reader.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/sums.cuh"

#include <cub/block/block_scan.cuh>

namespace km {

// An event's key is twice its cluster, plus 1 for a departure.
struct move_events {
    static constexpr int buckets = 2048, most = 2 * tuning::settle_rows;
    using scan = cub::BlockScan<int, block_size>;

    int keys[most];
    uint16_t rows[most]; // from the block's first
    int starts[buckets];
    scan::TempStorage scan_memory;
};

// As bits, those of a thread's rows for which value(row, is one of the block's n) is negative.
// Their loads overlap.
template <class Value>
__device__ unsigned own_rows_where(int n, Value value) {
    constexpr int rows_each = tuning::settle_rows / block_size;
    int values[rows_each];
#pragma unroll
    for (int u = 0; u < rows_each; u++)
        values[u] = value(u * block_size + int(threadIdx.x), u * block_size + int(threadIdx.x) < n);
    unsigned rows = 0;
#pragma unroll
    for (int u = rows_each - 1; u >= 0; u--)
        rows = __funnelshift_l(values[u], rows, 1);
    return rows;
}

template <class Work>
__device__ void each_own_row(unsigned rows, Work work) {
    for (; rows; rows &= rows - 1)
        work((__ffs(rows) - 1) * block_size + int(threadIdx.x));
}

// Sets the labels of `count` rows to `found`, and lists the events by a counting sort on the keys'
// low bits. Returns how many there are.
__device__ inline int list_moves(move_events &events, const int32_t *found, int32_t *labels,
                                 int count, bool fresh) {
    constexpr int buckets = move_events::buckets;
    unsigned moved = own_rows_where(count, [&](int row, bool exists) {
        int to = exists ? found[row] : -1, from = exists && !fresh ? labels[row] : -1;
        return -int{from != to};
    });
    auto each_event = [&](auto take) {
        each_own_row(moved, [&](int row) {
            int from = fresh ? -1 : labels[row], to = found[row];
            take(2 * to, row);
            if (from >= 0)
                take(2 * from + 1, row);
        });
        __syncthreads();
    };

    int(&own)[buckets / block_size] =
        reinterpret_cast<int(*)[buckets / block_size]>(events.starts)[threadIdx.x];
    for (int &start : own)
        start = 0;
    __syncthreads();
    each_event([&](int key, int) { atomicAdd(&events.starts[key % buckets], 1); });
    int total;
    move_events::scan(events.scan_memory).ExclusiveSum(own, own, total);
    __syncthreads();
    each_event([&](int key, int row) {
        int at = atomicAdd(&events.starts[key % buckets], 1);
        events.keys[at] = key;
        events.rows[at] = uint16_t(row);
        if (key % 2 == 0)
            labels[row] = key / 2;
    });
    return total;
}

// Hands the events to the bins, but for those in long runs and those whose bin is full. Returns how
// many are left, which keep their order.
__device__ inline int bin_moves(move_events &events, int count, const move_bins &bins,
                                int first_row) {
    constexpr int run = tuning::bins_long_run;
    int kept = 0;
    for (int at = threadIdx.x; at - int(threadIdx.x) < count; at += block_size) {
        int key = 0, row = 0, first = at / run * run, stays = 0, place, total;
        if (at < count) {
            key = events.keys[at], row = events.rows[at];
            stays = (first + run <= count && events.keys[first] == events.keys[first + run - 1]) ||
                    !bins.take(key, first_row + row);
        }
        move_events::scan(events.scan_memory).ExclusiveSum(stays, place, total);
        __syncthreads();
        if (stays)
            events.keys[kept + place] = key, events.rows[kept + place] = uint16_t(row);
        kept += total;
    }
    __syncthreads();
    return kept;
}

// A thread's sums of `window` digits of `width` columns, over a run of events with one key.
template <int width, int window>
class run_sums {
  public:
    __device__ run_sums(const km_model &model, int first_digit, int first_column, int column_step)
        : model_(model), first_digit_(first_digit), first_column_(first_column),
          column_step_(column_step) {}

    __device__ void turn_to(int key) {
        if (key != key_)
            flush();
        key_ = key;
    }

    __device__ void add(double (&terms)[width], int members) {
        length_++;
        members_ += members;
        for (int t = model_.layout.digits - 1; t >= first_digit_ + window; t--)
            for (double &term : terms)
                take_digit(term, digit_extractor(model_.layout, t));
#pragma unroll
        for (int v = 0; v < width; v++)
#pragma unroll
            for (int t = window - 1; t >= 0; t--)
                if (first_digit_ + t < model_.layout.digits)
                    bits_[v][t] +=
                        take_digit(terms[v], digit_extractor(model_.layout, first_digit_ + t));
    }

    __device__ void flush() {
        if (!length_)
            return;
        const km_layout &layout = model_.layout;
        int64_t *sums = model_.sums + int64_t{key_ / 2} * layout.entries;
        bool leaves = key_ % 2;
#pragma unroll
        for (int t = 0; t < window; t++) {
            uint64_t extractors = length_ * km_bits_of(digit_extractor(layout, first_digit_ + t));
#pragma unroll
            for (int v = 0; v < width; v++) {
                int column = first_column_ + v * column_step_;
                auto digit = int64_t(bits_[v][t] - extractors);
                if (column < layout.columns && first_digit_ + t < layout.digits)
                    global_add(&sums[(first_digit_ + t) * layout.columns + column],
                               leaves ? -digit : digit);
                bits_[v][t] = 0;
            }
        }
        if (first_column_ == 0 && first_digit_ + window >= layout.digits)
            global_add(&sums[layout.entries - 1], int64_t{leaves ? -members_ : members_});
        length_ = members_ = 0;
    }

  private:
    const km_model &model_;
    int first_digit_, first_column_, column_step_;
    int key_ = -1, length_ = 0, members_ = 0;
    uint64_t bits_[width][window] = {};
};

// Adds every `step`th column of `count` rows, from `column`, with all the loads in flight at once.
template <class Reader, bool weighted, int count, int width, int window, class Row>
__device__ void add_rows(run_sums<width, window> &run, const km_chunk &chunk, const Row *rows,
                         int column, int step, int d) {
    Reader points = {chunk.rows};
    typename Reader::real values[count][width];
    double weights[count];
#pragma unroll
    for (int u = 0; u < count; u++)
        weights[u] = weighted ? chunk.rows.weights[rows[u]] : 1;
#pragma unroll
    for (int u = 0; u < count; u++)
        points.read(values[u], points.place(rows[u]), column, step, d);
#pragma unroll
    for (int u = 0; u < count; u++) {
        double terms[width];
#pragma unroll
        for (int v = 0; v < width; v++) {
            terms[v] = values[u][v];
            if (weighted) // column d sums the weights themselves
                terms[v] = column + v * step < d ? km_product(weights[u], terms[v]) : weights[u];
        }
        run.add(terms, weights[u] > 0);
    }
}

constexpr int thread_columns = 4;

// How many threads lie across a row.
__device__ inline int span_of(const km_layout &layout) {
    int columns = layout.columns;
    return max(min(columns, 8), min((columns + thread_columns - 1) / thread_columns, block_size));
}

// By a span of threads.
template <class Reader, bool weighted, class Keys, class Row>
__device__ void add_events(const km_model &model, const km_chunk &chunk, Keys key_at,
                           const Row *rows, int begin, int end, int span) {
    constexpr int window = sizeof(typename Reader::real) == 4 && !weighted ? 2 : 3;
    constexpr int batch = window == 2 ? 4 : 2; // rows in flight, where they have one key
    int columns = model.layout.columns, d = model.layout.d;
    for (int digit = 0; digit < model.layout.digits; digit += window) {
        for (int column = threadIdx.x % span; column < columns; column += thread_columns * span) {
            run_sums<thread_columns, window> run(model, digit, column, span);
            for (int at = begin; at < end;) {
                run.turn_to(key_at(at));
                bool together = at + batch <= end;
                for (int u = 1; u < batch; u++)
                    together = together && key_at(at + u) == key_at(at);
                if (together)
                    add_rows<Reader, weighted, batch>(run, chunk, rows + at, column, span, d);
                else
                    add_rows<Reader, weighted, 1>(run, chunk, rows + at, column, span, d);
                at += together ? batch : 1;
            }
            run.flush();
        }
    }
}

// `chunk` starts at the block's first row. Each span takes its own stretch of the events.
template <class Reader, bool weighted>
__device__ void apply_moves(const km_model &model, const km_chunk &chunk, const move_events &events,
                            int count) {
    int span = span_of(model.layout), spans = block_size / span, own = threadIdx.x / span;
    add_events<Reader, weighted>(
        model, chunk, [&](int at) { return events.keys[at]; }, events.rows, count * own / spans,
        own < spans ? count * (own + 1) / spans : 0, span);
}

} // namespace km
