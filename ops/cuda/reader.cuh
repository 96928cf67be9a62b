// The one way in which kernels read the rows of core/rows.h, and the only GPU code that knows how
// they are stored. A reader gives coordinates in the centroids' type T.
#pragma once

#include "ops/cuda/launch.cuh"

#include <cuda_fp16.h>

namespace km {

struct bfloat16 {
    uint16_t bits;
    __device__ explicit operator float() const { return __uint_as_float(unsigned{bits} << 16); }
};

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

template <class T>
__device__ __noinline__ T scale_value(T value, int j, const double *center, const double *scale,
                                      const double *length) {
    return T(km_scaled({nullptr, type_of<T>, nullptr, center, scale, length}, j, value));
}

// What a reader has to be ready for. Each step costs a kernel registers.
enum class reading {
    plain,  // rows of T, as they lie
    narrow, // rows of a narrower type, as they lie
    any     // also picked or scaled ones
};

template <class T, reading kind = reading::any>
struct reader {
    using real = T;
    static constexpr bool is_plain = kind == reading::plain, takes_any = kind == reading::any;
    static constexpr bool takes_narrow = !is_plain && sizeof(T) == 4;
    km_rows rows;

    __device__ row_place place(int64_t i) const {
        return {(takes_any ? km_stored_row(&rows, i) : i) * rows.stride, int(i)};
    }

    // Calls f with a pointer of the stored type.
    template <class Function>
    __device__ __forceinline__ void with_values(Function f) const {
        if constexpr (takes_narrow) {
            if (rows.type == KM_FLOAT16)
                return f(static_cast<const __half *>(rows.values));
            if (rows.type == KM_BFLOAT16)
                return f(static_cast<const bfloat16 *>(rows.values));
            if (rows.type == KM_INT8)
                return f(static_cast<const int8_t *>(rows.values));
            if (rows.type == KM_UINT8 || !takes_any)
                return f(static_cast<const uint8_t *>(rows.values));
        }
        if constexpr (kind != reading::narrow)
            f(static_cast<const T *>(rows.values));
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
                out[u] = T(stored[u]);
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
                        out[e + u] = T(loaded.value[u]);
                } else {
#pragma unroll
                    for (int u = e; u < e + width; u++)
                        out[u] = first + u < d ? T(row[first + u]) : 0;
                }
            }
        });
        scale(out, [&](int u) { return cell{at, first, u, first + u < d}; });
    }

    // Starts a row on its way to the L2 cache.
    __device__ void prefetch(row_place at, int d) const {
        int bytes = takes_narrow ? int(km_type_bytes(rows.type)) : sizeof(T);
        const char *row = static_cast<const char *>(rows.values) + at.offset * bytes;
#pragma unroll 1
        for (int sector = 0; sector < d * bytes; sector += 32)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(row + sector));
    }

  private:
    template <int count, class Cells>
    __device__ __forceinline__ void scale(T (&values)[count], Cells cell_of) const {
#pragma unroll
        for (int u = 0; u < count; u++)
            if (cell at = cell_of(u); takes_any && km_is_scaled(&rows) && at.wanted)
                values[u] = scale_value(
                    values[u], at.first + at.step, rows.center, rows.scale,
                    rows.lengths ? rows.lengths + km_stored_row(&rows, at.place.row) : nullptr);
    }
};

// Of one array, such as a centroid, whose place is {}.
template <class T>
__device__ reader<T, reading::plain> reader_of(const T *values) {
    return {km_dense_rows(type_of<T>, values, 0)};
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
    return rows.type == KM_FLOAT64   ? f(reader<double, reading::plain>{rows})
           : rows.type == KM_FLOAT32 ? f(reader<float, reading::plain>{rows})
                                     : f(reader<float, reading::narrow>{rows});
}

} // namespace km
