// The one way in which kernels read the rows of core/rows.h, and the only GPU code that knows how
// they are stored. A reader gives coordinates in the centroids' type T.
#pragma once

#include "ops/cuda/launch.cuh"

#include <cuda_fp16.h>

namespace km {

__device__ inline void prefetch_sector(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

struct row_place {
    int64_t offset; // in elements
    int row;
};

// Column `first + step` of a row. With a constant step, several cells share one address.
struct cell {
    row_place place;
    int first, step = 0;
    bool wanted = true; // else it is read as 0
};

// What a reader has to be ready for. Each choice that it makes at run time costs registers.
enum class reading {
    plain,  // rows of T, as they lie
    halves, // rows of a 16-bit type, as they lie
    bytes,  // rows of an 8-bit type, as they lie
    any     // also picked or scaled ones
};

template <class T, reading kind = reading::any>
struct reader {
    using real = T;
    static constexpr bool takes_any = kind == reading::any, takes_halves = kind == reading::halves;
    static constexpr bool takes_bytes = kind == reading::bytes || (takes_any && sizeof(T) == 4);
    km_rows rows;

    __device__ row_place place(int64_t i) const {
        return {(takes_any ? km_stored_row(&rows, i) : i) * rows.stride, int(i)};
    }

    // out[u] = the coordinate in cell_of(u), with all the loads in flight at once.
    template <int count, class Cells>
    __device__ __forceinline__ void read(T (&out)[count], Cells cell_of) const {
        with_values([&](const auto *values) {
            std::decay_t<decltype(*values)> stored[count] = {};
#pragma unroll
            for (int u = 0; u < count; u++)
                if (cell at = cell_of(u); at.wanted)
                    stored[u] = (values + at.place.offset + at.first)[at.step];
#pragma unroll
            for (int u = 0; u < count; u++)
                out[u] = widened(stored[u]);
        });
        scale(out, cell_of);
    }

    // Every `step`th coordinate of a row from `first`, with zeros past d.
    template <int count>
    __device__ __forceinline__ void read(T (&out)[count], row_place at, int first, int step,
                                         int d) const {
        read(out, [&](int u) { return cell{at, first, u * step, first + u * step < d}; });
    }

    // The same for eight neighbours from a multiple of 8, in wide loads where the row allows them.
    __device__ __forceinline__ void read_eight(T (&out)[8], row_place at, int first, int d) const {
        with_values([&](const auto *values) {
            using S = std::decay_t<decltype(*values)>;
            constexpr int width = KM_MIN(16 / int(sizeof(S)), 8);
            struct alignas(width * sizeof(S)) packet {
                S value[width];
            };
            const S *row = values + at.offset;
            bool aligned = reinterpret_cast<uintptr_t>(row) % sizeof(packet) == 0;
#pragma unroll
            for (int e = 0; e < 8; e += width) {
                if (aligned && first + e + width <= d) {
                    packet loaded = *reinterpret_cast<const packet *>(row + first + e);
#pragma unroll
                    for (int u = 0; u < width; u++)
                        out[e + u] = widened(loaded.value[u]);
                } else {
#pragma unroll
                    for (int u = e; u < e + width; u++)
                        out[u] = first + u < d ? widened(row[first + u]) : 0;
                }
            }
        });
        scale(out, [&](int u) { return cell{at, first, u, first + u < d}; });
    }

    // Starts a row on its way to the L2 cache, by one of several threads that share the work.
    __device__ void prefetch(row_place at, int d, int member = 0, int members = 1) const {
        with_values([&](const auto *values) {
            constexpr int sector = 32 / sizeof *values;
#pragma unroll 1
            for (int j = member * sector; j < d; j += members * sector)
                prefetch_sector(values + at.offset + j);
        });
    }

  private:
    // Calls f with a pointer to elements of the stored size.
    template <class Function>
    __device__ __forceinline__ void with_values(Function f) const {
        if constexpr (takes_any && takes_bytes) {
            if (km_type_bytes(rows.type) == 2)
                return f(static_cast<const uint16_t *>(rows.values));
            if (km_type_bytes(rows.type) == 1)
                return f(static_cast<const uint8_t *>(rows.values));
        }
        using S = std::conditional_t<kind == reading::halves, uint16_t,
                                     std::conditional_t<kind == reading::bytes, uint8_t, T>>;
        f(static_cast<const S *>(rows.values));
    }

    __device__ T widened(T value) const {
        return value;
    }

    __device__ T widened(uint16_t bits) const {
        return rows.type == KM_FLOAT16 ? __half2float(__ushort_as_half(bits))
                                       : __uint_as_float(unsigned{bits} << 16);
    }

    // The low bits of 2^23 count in ones.
    __device__ T widened(uint8_t bits) const {
        unsigned zero = __float_as_uint(0x1p23f) + (rows.type == KM_INT8 ? 128 : 0);
        return __uint_as_float(zero ^ bits) - __uint_as_float(zero);
    }

    // km_scaled, with each of its tests made once.
    template <int count, class Cells>
    __device__ __forceinline__ void scale(T (&values)[count], Cells cell_of) const {
        if (takes_any && rows.center) {
#pragma unroll
            for (int u = 0; u < count; u++)
                if (cell at = cell_of(u); at.wanted)
                    values[u] = T((values[u] - rows.center[at.first + at.step]) /
                                  rows.scale[at.first + at.step]);
        }
        if (takes_any && rows.lengths) {
#pragma unroll
            for (int u = 0; u < count; u++)
                values[u] =
                    over(values[u], rows.lengths[km_stored_row(&rows, cell_of(u).place.row)]);
        }
    }

    // A quotient of 0 would take the division's slow path.
    __device__ static T over(T value, double length) {
        T quotient = T((value == 0 ? 1 : value) / length);
        return value == 0 && length > 0 ? value : quotient;
    }
};

// Of real arrays `stride` apart, such as the centroids. The first one's place is {}.
template <class T>
__device__ reader<T, reading::plain> reader_of(const T *values, int64_t stride = 0) {
    return {km_dense_rows(type_of<T>, values, stride)};
}

// Calls f(reader) with one that takes any such rows.
template <class Function>
auto with_any_reader(const km_rows &rows, Function f) {
    return rows.type == KM_FLOAT64 ? f(reader<double>{rows}) : f(reader<float>{rows});
}

// The same with the leanest one that takes them.
template <class Function>
auto with_reader(const km_rows &rows, Function f) {
    if (rows.picks || km_is_scaled(&rows))
        return with_any_reader(rows, f);
    int64_t bytes = km_type_bytes(rows.type);
    return bytes == 8   ? f(reader<double, reading::plain>{rows})
           : bytes == 4 ? f(reader<float, reading::plain>{rows})
           : bytes == 2 ? f(reader<float, reading::halves>{rows})
                        : f(reader<float, reading::bytes>{rows});
}

} // namespace km
