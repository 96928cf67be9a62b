#include "ops/cuda/fused/repeats.cuh"

#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/reader.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/mailbox.cuh"

#include <cuda/atomic>

namespace km {
namespace {

constexpr int D = tuning::spatial_most_d, most_probes = 64;
constexpr int most_entries = 48;  // so that the sums fit in the room of the packed rows
constexpr int block_cells = 4096; // of the sums, up to which a block adds up its changes

struct slot {
    int row; // the first to come, or -1
    int number;
};

struct hash_table {
    slot *slots;
    int bits, room; // for distinct rows, past which it gives up
};

using shared_count = cuda::atomic_ref<unsigned long long, cuda::thread_scope_device>;

// Leaves each row's slot in `original`, and the distinct rows in `values`.
template <class Reader, class T>
__global__ void enter_rows(Reader rows, int n, int d, hash_table table, T *values,
                           int32_t *original, mailbox<unsigned long long> count) {
    shared_count entered(*count.get());
    for (int64_t i = thread_number(); i < n; i += thread_total()) {
        T own[D], other[D];
        rows.read(own, rows.place(i), 0, 1, d);
        if (entered.load(cuda::memory_order_relaxed) > table.room)
            break;
        uint64_t hash = 0;
        for (T value : own)
            hash = (hash ^ hash >> 29 ^ km_bits_of(value) ^ km_bits_of(value) >> 32) *
                   0x9e3779b97f4a7c15;
        int at = int(hash >> (64 - table.bits)), probes = 0, first = 0;
        for (; probes < most_probes; probes++, at = (at + 1) & ((1 << table.bits) - 1)) {
            first = __ldcg(&table.slots[at].row);
            if (first < 0 && (first = atomicCAS(&table.slots[at].row, -1, int(i))) < 0)
                break;
            rows.read(other, rows.place(first), 0, 1, d);
            bool same = true;
            for (int j = 0; j < D; j++)
                same &= own[j] == other[j];
            if (same)
                break;
        }
        original[i] = at;
        if (probes == most_probes)
            atomicAdd(count.get(), table.room + 1ull);
        if (first >= 0)
            continue;
        auto number = atomicAdd(count.get(), 1);
        table.slots[at].number = int(number);
#pragma unroll
        for (int j = 0; j < D; j++)
            if (j < d && number < table.room)
                values[number * d + j] = own[j];
    }
    count.send();
}

__global__ void number_rows(int n, const slot *slots, int32_t *original) {
    for (int64_t i = thread_number(); i < n; i += thread_total())
        original[i] = slots[original[i]].number;
}

__global__ void move_sums(km_model model, repeats all, const int32_t *found, const int *stopped) {
    __shared__ int64_t changes[block_cells];
    if (*stopped)
        return;
    int entries = model.layout.entries;
    int cells = model.k * entries <= block_cells ? int(model.k) * entries : 0;
    for (int cell = threadIdx.x; cell < cells; cell += blockDim.x)
        changes[cell] = 0;
    __syncthreads();
    auto add = [&](int64_t cell, int64_t value) {
        cells ? shared_add(&changes[cell], value) : global_add(&model.sums[cell], value);
    };
    for (int64_t i = thread_number(); i < all.distinct.n; i += thread_total()) {
        int64_t from = model.fresh ? -1 : all.distinct.labels[i], to = found[i];
        if (from == to)
            continue;
        all.distinct.labels[i] = int32_t(to);
#pragma unroll 4
        for (int e = 0; e < entries; e++) {
            int64_t value = __ldg(&all.sums[i * entries + e]);
            add(to * entries + e, value);
            if (from >= 0)
                add(from * entries + e, -value);
        }
    }
    __syncthreads();
    for (int cell = threadIdx.x; cell < cells; cell += blockDim.x)
        global_add(&model.sums[cell], changes[cell]);
}

__global__ void spread_labels(repeats all, km_chunk chunk) {
#pragma unroll 4
    for (int64_t i = thread_number(); i < chunk.n; i += thread_total())
        chunk.labels[i] = __ldg(&all.distinct.labels[__ldg(&all.original[i])]);
}

} // namespace

repeats find_repeats(km_model *model, const km_chunk *chunk, const int *stopped) {
    km_workspace *ws = model->ws;
    if (!model->sums || !model->fresh || !chunk->keeps_cache || model->d > D ||
        chunk->n < tuning::repeats_least_n || model->layout.entries > most_entries)
        return {};
    km_mark mark = km_take_mark(ws);
    int n = int(chunk->n), room = n / tuning::repeats_least_copies;
    void *values = km_alloc(ws, room * model->d * km_type_bytes(model->type));
    repeats all = {{}, allocate<int32_t>(ws, n), nullptr};
    km_mark before_table = km_take_mark(ws);
    int bits = km_bit_length(uint64_t(room)) + 1;
    hash_table table = {allocate<slot>(ws, int64_t{1} << bits), bits, room};
    km_fill(ws, table.slots, 0xff, int64_t{sizeof(slot)} << bits);
    with_reader(chunk->rows, [&](auto rows) {
        using T = typename decltype(rows)::real;
        launch(ws, enter_rows<decltype(rows), T>, striding(ws, n / 16), rows, n, int(model->d),
               table, static_cast<T *>(values), all.original, mailbox<unsigned long long>(ws));
    });
    auto count = int64_t(receive<unsigned long long>(ws));
    if (!count || count > room) {
        km_release(ws, mark);
        return {};
    }
    launch(ws, number_rows, striding(ws, n), n, table.slots, all.original);
    km_release(ws, before_table);

    // To `settle`, the copies of a row are a cluster.
    km_model copies = *model;
    copies.k = count;
    all.sums = copies.sums = static_cast<int64_t *>(km_alloc(ws, km_sum_bytes(&copies)));
    km_fill(ws, all.sums, 0, km_sum_bytes(&copies));
    settle(&copies, chunk, {all.original, nullptr, 0}, stopped);
    all.distinct.rows = km_dense_rows(model->type, values, model->d);
    all.distinct.labels = allocate<int32_t>(ws, count);
    all.distinct.n = count;
    return all;
}

void move_repeats(km_model *model, const repeats &all, const int32_t *found, const int *stopped) {
    launch(model->ws, move_sums, striding(model->ws, all.distinct.n, 2), *model, all, found,
           stopped);
}

void copy_labels(km_workspace *ws, const repeats &all, const km_chunk *chunk) {
    launch(ws, spread_labels, striding(ws, chunk->n), all, *chunk);
}

} // namespace km
