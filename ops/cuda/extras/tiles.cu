// Tiles of rows with one label, by counting. Integer sums need no order, so atomics may choose one.
#include "ops/cuda/extras/grow.cuh"

namespace km {
namespace {

// Few counters are spread over this many words, since atomics in one line take turns.
constexpr int64_t spread_words = 1 << 15;

int spread_for(int64_t labels) {
    return int(KM_MIN(KM_MAX(spread_words / labels, 1), warp_size));
}

// For up to k labels.
int64_t counter_words(int64_t k) {
    return KM_MAX(k, KM_MIN(k * warp_size, spread_words));
}

__global__ void rank_rows(tiling tiles, const int32_t *labels, int n, int spread) {
    int i = int(thread_number()), label = i < n ? labels[i] : -1, start = 0;
    unsigned alike = __match_any_sync(whole_warp, label);
    int before = __popc(alike & ((1U << lane_number()) - 1));
    if (i < n && before == 0)
        start = atomicAdd(&tiles.counts[label * spread], __popc(alike));
    start = __shfl_sync(whole_warp, start, __ffs(int(alike)) - 1);
    if (i < n)
        tiles.ranks[i] = start + before;
}

__global__ void reserve_tiles(tiling tiles, int labels, int spread) {
    if (int label = int(thread_number()); label < labels)
        tiles.first_tiles[label] = atomicAdd(
            tiles.tiles, (tiles.counts[label * spread] + tiles.tile_rows - 1) / tiles.tile_rows);
}

__global__ void place_rows(tiling tiles, const int32_t *labels, int n, int spread) {
    int i = int(thread_number());
    if (i >= n)
        return;
    int label = labels[i], rank = tiles.ranks[i], first = tiles.first_tiles[label];
    tiles.order[int64_t{first} * tiles.tile_rows + rank] = i;
    if (rank % tiles.tile_rows == 0)
        tiles.heads[first + rank / tiles.tile_rows] = {
            label, KM_MIN(tiles.counts[label * spread] - rank, tiles.tile_rows)};
}

} // namespace

tiling *tiling_of(km_model *model) {
    km_workspace *ws = model->ws;
    auto *own = static_cast<tiling *>(model->scratch);
    if (!own && (model->scratch = own = static_cast<tiling *>(km_alloc_host(ws, sizeof *own)))) {
        own->tile_rows = tile_rows_for(ws, km_code_width(model->d));
        int64_t most = own->most_tiles(model->most_rows, model->k);
        own->order = allocate<int32_t>(ws, most * own->tile_rows);
        own->heads = allocate<tile_head>(ws, most);
        own->tiles = allocate<int32_t>(ws, 1 + counter_words(model->k));
        own->counts = own->tiles + 1;
        own->first_tiles = allocate<int32_t>(ws, model->k);
        own->ranks = allocate<int32_t>(ws, model->most_rows);
    }
    return km_ok(ws) ? own : nullptr;
}

km_needs tiling_needs(const km_workspace *ws, int64_t k, int64_t width) {
    int64_t word = sizeof(int32_t), tile = tile_rows_for(ws, width) * word + sizeof(tile_head);
    return {k * (tile + word) + counter_words(k) * word, 2 * word + 1};
}

void make_tiles(km_workspace *ws, tiling &tiles, const km_chunk *chunk, int64_t labels) {
    int n = int(chunk->n), spread = spread_for(labels);
    shape rows = {km_ceil_div(n, block_size)};
    tiles.chunk = chunk;
    km_fill(ws, tiles.tiles, 0, (1 + labels * spread) * int64_t{sizeof(int32_t)});
    launch(ws, rank_rows, rows, tiles, chunk->labels, n, spread);
    launch(ws, reserve_tiles, {km_ceil_div(labels, block_size)}, tiles, int(labels), spread);
    launch(ws, place_rows, rows, tiles, chunk->labels, n, spread);
}

} // namespace km
