// Listed rows of device memory, packed and brought to the host.
#include "ops/cuda/launch.cuh"

namespace km {
namespace {

template <class Word>
__global__ void gather_words(km_transfer transfer, const int64_t *rows, int64_t first) {
    int64_t words = transfer.bytes / sizeof(Word), pitch = transfer.from_pitch / sizeof(Word);
    for (int64_t i = thread_number(); i < transfer.rows * words; i += thread_total())
        static_cast<Word *>(transfer.to)[i] = static_cast<const Word *>(
            transfer.from)[(rows ? rows[i / words] : first + i / words) * pitch + i % words];
}

} // namespace
} // namespace km

void km_cuda_gather(km_workspace *ws, const km_transfer *transfer, const int64_t *rows) {
    int64_t room = ws->limit ? KM_MIN(ws->limit / 64, 16 << 20) : 16 << 20;
    int64_t step = KM_MIN(km_ceil_div(room, transfer->bytes + 8), transfer->rows);
    bool in_words = (uintptr_t(transfer->from) | transfer->from_pitch | transfer->bytes) % 4 == 0;
    km_mark mark = km_take_mark(ws);
    km_transfer part = *transfer;
    part.to = km_alloc(ws, step * transfer->bytes);
    auto *listed = rows ? km::allocate<int64_t>(ws, step) : nullptr;
    for (int64_t begin = 0; begin < transfer->rows; begin += step) {
        part.rows = KM_MIN(step, transfer->rows - begin);
        if (rows)
            km_copy(ws, listed, rows + begin, part.rows * 8);
        km::launch(ws, in_words ? km::gather_words<uint32_t> : km::gather_words<uint8_t>,
                   km::striding(ws, km_ceil_div(part.rows * part.bytes, 4)), part, listed, begin);
        km_fetch(ws, static_cast<char *>(transfer->to) + begin * part.bytes, part.to,
                 part.rows * part.bytes);
    }
    km_release(ws, mark);
}

cudaError_t km_cuda_find_code() {
    cudaFuncAttributes unused;
    return cudaFuncGetAttributes(&unused, km::gather_words<uint32_t>);
}
