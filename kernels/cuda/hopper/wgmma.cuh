// The warpgroup product: four warps multiply bf16 boxes in shared memory into fp32 registers.
#ifndef DP_KERNELS_CUDA_HOPPER_WGMMA_CUH
#define DP_KERNELS_CUDA_HOPPER_WGMMA_CUH

#include "kernels/cuda/hopper/instructions.cuh"

namespace dp_hopper {

// Operands arrive in boxes of 64×64, whose rows of 128 bytes are swizzled in groups of 8.
constexpr int box_side = 64;
constexpr int box_row_bytes = box_side * 2;
constexpr int box_bytes = box_side * box_row_bytes;
constexpr int step_depth = 16;

// Where the 16-byte piece `piece` of a row lies in its box.
DP_INLINE uint32_t swizzled(int row, int piece) {
    return row * box_row_bytes + (piece ^ (row % 8)) * 16;
}

// Whether the dimension that a product sums over runs along an operand's rows or down its columns.
enum class summed { along_rows, down_columns };

// Describes one step's part of an operand whose boxes lie `BoxStep` bytes apart from `boxes` on.
template <summed Way, int BoxStep = box_bytes>
DP_INLINE uint64_t describe(uint32_t boxes, int step) {
    constexpr uint32_t step_bytes = step_depth * (Way == summed::along_rows ? 2 : box_row_bytes);
    constexpr uint32_t to_next_box = BoxStep / 16;
    constexpr uint64_t to_next_8_rows = 8 * box_row_bytes / 16;
    constexpr uint64_t swizzle_128_bytes = 1;
    const uint32_t start = (boxes & 0x3ffffU) / 16 + step * (step_bytes / 16);
    return (start + (to_next_box << 16)) | to_next_8_rows << 32 | swizzle_128_bytes << 62;
}

#define DP_SUMS_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define DP_SUMS_16(i) DP_SUMS_4(i), DP_SUMS_4((i) + 4), DP_SUMS_4((i) + 8), DP_SUMS_4((i) + 12)
#define DP_SUMS_32(i) DP_SUMS_16(i), DP_SUMS_16((i) + 16)
#define DP_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define DP_FIRST_32                                                                                \
    DP_FIRST_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define DP_FROM_0                                                                                  \
    DP_FIRST_32 ", "                                                                               \
                "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
                "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define DP_FROM_64                                                                                 \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "             \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define DP_FROM_96                                                                                 \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "       \
    "%111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, "         \
    "%125, %126, %127"

// Starts sums = a·b, or sums += a·b, over 64 rows, `Width` columns and one step of depth. Warp w
// holds rows 16w to 16w + 15. A lane's sums[4j] and sums[4j + 1] lie at row lane / 4, from column
// 8j + lane % 4 * 2, and its next two sums 8 rows below.
template <int Width, summed WayA, summed WayB>
DP_INLINE void start_step(float (&sums)[Width / 2], uint64_t a, uint64_t b, int add) {
    constexpr int turn_a = WayA == summed::down_columns ? 1 : 0;
    constexpr int turn_b = WayB == summed::down_columns ? 1 : 0;
    if constexpr (Width == 128) {
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %66, 0;"
                     "  wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16"
                     "  {" DP_FROM_0 "}, %64, %65, p, 1, 1, %67, %68; }"
                     : DP_SUMS_32(0), DP_SUMS_32(32)
                     : "l"(a), "l"(b), "r"(add), "n"(turn_a), "n"(turn_b));
    } else if constexpr (Width == 192) {
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %98, 0;"
                     "  wgmma.mma_async.sync.aligned.m64n192k16.f32.bf16.bf16"
                     "  {" DP_FROM_0 ", " DP_FROM_64 "}, %96, %97, p, 1, 1, %99, %100; }"
                     : DP_SUMS_32(0), DP_SUMS_32(32), DP_SUMS_32(64)
                     : "l"(a), "l"(b), "r"(add), "n"(turn_a), "n"(turn_b));
    } else {
        static_assert(Width == 256);
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %130, 0;"
                     "  wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16"
                     "  {" DP_FROM_0 ", " DP_FROM_64 ", " DP_FROM_96 "},"
                     " %128, %129, p, 1, 1, %131, %132; }"
                     : DP_SUMS_32(0), DP_SUMS_32(32), DP_SUMS_32(64), DP_SUMS_32(96)
                     : "l"(a), "l"(b), "r"(add), "n"(turn_a), "n"(turn_b));
    }
}

// The same for 64 columns, with both operands summed along their rows. The first step of a product
// does not read the sums, so they take no registers before it.
template <bool Add> DP_INLINE void start_square_step(float (&sums)[32], uint64_t a, uint64_t b) {
#define DP_NEW_4(i) "=f"(sums[i]), "=f"(sums[(i) + 1]), "=f"(sums[(i) + 2]), "=f"(sums[(i) + 3])
#define DP_NEW_16(i) DP_NEW_4(i), DP_NEW_4((i) + 4), DP_NEW_4((i) + 8), DP_NEW_4((i) + 12)
    if constexpr (Add) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                     " {" DP_FIRST_32 "}, %32, %33, 1, 1, 1, 0, 0;"
                     : DP_SUMS_32(0)
                     : "l"(a), "l"(b));
    } else {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                     " {" DP_FIRST_32 "}, %32, %33, 0, 1, 1, 0, 0;"
                     : DP_NEW_16(0), DP_NEW_16(16)
                     : "l"(a), "l"(b));
    }
#undef DP_NEW_4
#undef DP_NEW_16
}

// Starts sums += a·b for 64 columns, where b is summed down its columns. `a` is 16 columns of an
// earlier product, rounded in pairs.
DP_INLINE void start_step_from_registers(float (&sums)[32], uint4 a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                 " {" DP_FIRST_32 "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : DP_SUMS_32(0)
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

// Starts sums += a·b for any multiple of 16 columns, in parts of 64, 32 and 16 from `First` on. b
// is summed along its rows, and these lie one after another.
template <summed WayA, int First = 0, int Count>
DP_INLINE void start_narrow_step(float (&sums)[Count], uint64_t a, uint64_t b) {
    constexpr int turn_a = WayA == summed::down_columns ? 1 : 0;
    constexpr int left = 2 * Count - First;
    constexpr int width = left >= 64 ? 64 : (left >= 32 ? 32 : 16);
    const uint64_t part = b + First * box_row_bytes / 16;
    if constexpr (width == 64) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                     " {" DP_FIRST_32 "}, %32, %33, 1, 1, 1, %34, 0;"
                     : DP_SUMS_32(First / 2)
                     : "l"(a), "l"(part), "n"(turn_a));
    } else if constexpr (width == 32) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16"
                     " {" DP_FIRST_16 "}, %16, %17, 1, 1, 1, %18, 0;"
                     : DP_SUMS_16(First / 2)
                     : "l"(a), "l"(part), "n"(turn_a));
    } else {
        asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16"
                     " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, %10, 0;"
                     : DP_SUMS_4(First / 2), DP_SUMS_4(First / 2 + 4)
                     : "l"(a), "l"(part), "n"(turn_a));
    }
    if constexpr (left > width) {
        start_narrow_step<WayA, First + width>(sums, a, b);
    }
}

#undef DP_FIRST_16
#undef DP_FIRST_32
#undef DP_SUMS_4
#undef DP_SUMS_16
#undef DP_SUMS_32
#undef DP_FROM_0
#undef DP_FROM_64
#undef DP_FROM_96

DP_INLINE void open_batch() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DP_INLINE void close_batch() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most `Pending` batches of steps still run.
template <int Pending> DP_INLINE void await_batches() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from reading the sums before the wait above this call.
template <int Count> DP_INLINE void pin(float (&sums)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++) {
        asm volatile("" : "+f"(sums[i])::"memory");
    }
}

template <int Count> DP_INLINE void pin(uint32_t (&words)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++) {
        asm volatile("" : "+r"(words[i])::"memory");
    }
}

} // namespace dp_hopper

#endif
