// The instructions that Hopper's filters are made of: bulk copies into shared memory, the barriers
// that count their bytes, and warpgroup products. They need the sm_90a target.
#pragma once

#include <cstdint>

namespace km::hopper {

__device__ inline uint32_t shared_address(const void *pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

__device__ inline uint2 load_shared(uint32_t address) {
    uint2 value;
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                 : "=r"(value.x), "=r"(value.y)
                 : "r"(address)
                 : "memory");
    return value;
}

__device__ inline void load_shared(uint32_t address, float (&values)[4]) {
    asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(values[0]), "=f"(values[1]), "=f"(values[2]), "=f"(values[3])
                 : "r"(address)
                 : "memory");
}

__device__ inline void store_shared(uint32_t address, float4 values) {
    asm volatile("st.shared.v4.f32 [%0], {%1, %2, %3, %4};" ::"r"(address), "f"(values.x),
                 "f"(values.y), "f"(values.z), "f"(values.w)
                 : "memory");
}

// A barrier in shared memory. A phase ends when its arrivals, and the bytes it expects, are in.
class barrier {
  public:
    static constexpr int bytes = 8;

    __device__ explicit barrier(uint32_t address) : address_(address) {}
    __device__ uint32_t address() const { return address_; }

    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;\n"
                     "fence.proxy.async.shared::cta;" ::"r"(address_),
                     "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_) : "memory");
    }

    __device__ void arrive_and_expect(uint32_t bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address_),
                     "r"(bytes)
                     : "memory");
    }

    // Waits for the end of the phase with this parity. At first, parity 1 counts as ended.
    __device__ void wait(uint32_t parity) {
        asm volatile("{\n.reg .pred ended;\n"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
                     "@!ended bra again;\n}" ::"r"(address_),
                     "r"(parity)
                     : "memory");
    }

  private:
    uint32_t address_;
};

__device__ inline void bulk_copy(uint32_t to, const void *from, uint32_t bytes, barrier counted) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(counted.address())
                 : "memory");
}

// A warpgroup gives up registers, or takes what another gave up, to have this many a thread.
template <int count>
__device__ void lower_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
__device__ void raise_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

// Describes rows of 64 bytes under the 64-byte swizzle, in groups of eight that are 512 apart.
class operand {
  public:
    __device__ explicit operand(uint32_t address) : low_(1 << 16 | (address & 0x3ffff) / unit) {}

    __device__ uint64_t described(uint32_t offset_in_units) const {
        return uint64_t{2} << 62 | uint64_t{512 / unit} << 32 | (low_ + offset_in_units);
    }

    static constexpr int unit = 16; // bytes

  private:
    uint32_t low_;
};

// Describes rows of 16 bytes with no swizzle, which stand for both halves of a product's depth.
__device__ inline uint64_t described_chunks(uint32_t address) {
    return uint64_t{8 * 16 / operand::unit} << 32 | (address & 0x3ffff) / operand::unit;
}

using accumulators = float[32][4]; // 64 rows by 256 columns, over a warpgroup
using whole_accumulators = int[32][4];

// Keeps the compiler from moving its own use of the accumulators across this point.
template <int tiles>
__device__ void hold(float (&sums)[tiles][4]) {
#pragma unroll
    for (int i = 0; i < 4 * tiles; i++)
        asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

template <int tiles>
__device__ void hold(int (&sums)[tiles][4]) {
#pragma unroll
    for (int i = 0; i < 4 * tiles; i++)
        asm volatile("" : "+r"(sums[i / 4][i % 4])::"memory");
}

__device__ inline void hold(uint4 &a) {
    asm volatile("" : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w)::"memory");
}

__device__ inline void begin_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int still_running>
__device__ void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(still_running) : "memory");
}

#define KM_TILE(as, t) as(sums[t][0]), as(sums[t][1]), as(sums[t][2]), as(sums[t][3])
#define KM_TILES(as, t) KM_TILE(as, t), KM_TILE(as, t + 1), KM_TILE(as, t + 2), KM_TILE(as, t + 3)
#define KM_FIRST_64                                                                                \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "        \
    "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "        \
    "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "        \
    "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KM_HALF_PRODUCT(types) "wgmma.mma_async.sync.aligned.m64n128" types " {" KM_FIRST_64
#define KM_PRODUCT(types)                                                                          \
    "wgmma.mma_async.sync.aligned.m64n256" types " {" KM_FIRST_64 ", %64, %65, %66, %67, %68, "    \
    "%69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "   \
    "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, "          \
    "%103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "         \
    "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
#define KM_HALF_SUMS(as) KM_TILES(as, 0), KM_TILES(as, 4), KM_TILES(as, 8), KM_TILES(as, 12)
#define KM_SUMS(as)                                                                                \
    KM_HALF_SUMS(as), KM_TILES(as, 16), KM_TILES(as, 20), KM_TILES(as, 24), KM_TILES(as, 28)

// Starts sums += a.b over 16 coordinates, or sums = a.b unless it `adds`.
__device__ inline void add_product(accumulators &sums, uint64_t a, uint64_t b, bool adds) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %130, 0;\n" KM_PRODUCT(
                     "k16.f32.f16.f16") "}, %128, %129, adds, 1, 1, 0, 0;\n}"
                 : KM_SUMS("+f")
                 : "l"(a), "l"(b), "r"(int{adds}));
}

// The same over 32 codes of 8 bits.
__device__ inline void add_product(whole_accumulators &sums, uint64_t a, uint64_t b, bool adds) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %130, 0;\n" KM_PRODUCT(
                     "k32.s32.s8.s8") "}, %128, %129, adds;\n}"
                 : KM_SUMS("+r")
                 : "l"(a), "l"(b), "r"(int{adds}));
}

// The same with a in registers, as mma takes it. They must stay as they are until the product ends.
__device__ inline void add_product(accumulators &sums, uint4 a, uint64_t b, bool adds) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %133, 0;\n" KM_PRODUCT(
                     "k16.f32.f16.f16") "}, {%128, %129, %130, %131}, %132, adds, 1, 1, 0;\n}"
                 : KM_SUMS("+f")
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b), "r"(int{adds}));
}

// The same for 128 columns, in float16 and in codes.
__device__ inline void add_product(float (&sums)[16][4], uint4 a, uint64_t b, bool adds) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %69, 0;\n" KM_HALF_PRODUCT(
                     "k16.f32.f16.f16") "}, {%64, %65, %66, %67}, %68, adds, 1, 1, 0;\n}"
                 : KM_HALF_SUMS("+f")
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b), "r"(int{adds}));
}

__device__ inline void add_product(int (&sums)[16][4], uint4 a, uint64_t b, bool adds) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %69, 0;\n" KM_HALF_PRODUCT(
                     "k32.s32.s8.s8") "}, {%64, %65, %66, %67}, %68, adds;\n}"
                 : KM_HALF_SUMS("+r")
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b), "r"(int{adds}));
}

// Starts sums = a.b for 128 columns: in float16, and in unsigned bytes.
__device__ inline void start_product(float (&sums)[16][4], uint4 a, uint64_t b) {
    add_product(sums, a, b, false);
}

__device__ inline void start_product(int (&sums)[16][4], uint4 a, uint64_t b) {
    asm volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, 0, 0;\n" KM_HALF_PRODUCT(
                     "k32.s32.u8.u8") "}, {%64, %65, %66, %67}, %68, adds;\n}"
                 : KM_HALF_SUMS("+r")
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

#undef KM_SUMS
#undef KM_HALF_SUMS
#undef KM_PRODUCT
#undef KM_HALF_PRODUCT
#undef KM_FIRST_64
#undef KM_TILES
#undef KM_TILE

} // namespace km::hopper
