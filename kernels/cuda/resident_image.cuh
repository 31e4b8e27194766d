// A bf16 image in shared memory, with its channels last and a border of zeros, and the warp-wide
// instructions that multiply parts of it.
#ifndef DP_KERNELS_CUDA_RESIDENT_IMAGE_CUH
#define DP_KERNELS_CUDA_RESIDENT_IMAGE_CUH

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/small/instructions.cuh"

// A place holds one pixel's channels. Places are counted in rows of width + 2.
struct dp_resident_image {
    int height;
    int width;
    int channels; // a multiple of 8

    // Eight spare elements spread eight neighbouring places over all the banks.
    __host__ __device__ int place_bytes() const {
        return 2 * (channels + 8);
    }

    // Sixteen more places of zeros let a product run past the end.
    __host__ __device__ int bytes() const {
        return ((height + 2) * (width + 2) + 16) * place_bytes();
    }

    __host__ __device__ int pixels() const {
        return height * width;
    }

    // The place of the top left corner of a pixel's window.
    __device__ int corner(int pixel) const {
        return pixel + 2 * (pixel / width);
    }

    // How many places a tap lies from that corner.
    __device__ int reach(int tap) const {
        return tap / 3 * (width + 2) + tap % 3;
    }

    __device__ void clear(char *shared) const {
        for (int i = static_cast<int>(threadIdx.x); i < bytes() / 16;
             i += static_cast<int>(blockDim.x)) {
            reinterpret_cast<uint4 *>(shared)[i] = {};
        }
    }

    // From [channels, pixels]. A thread moves eight channels of two pixels, whose count is even.
    __device__ void fill(char *shared, const __nv_bfloat16 *image) const {
        const int pairs = pixels() / 2;
        for (int i = static_cast<int>(threadIdx.x); i < channels / 8 * pairs;
             i += static_cast<int>(blockDim.x)) {
            const int octet = i / pairs;
            const int pair = i - octet * pairs;
            uint32_t words[8];
#pragma unroll
            for (int line = 0; line < 8; line++) {
                words[line] =
                    reinterpret_cast<const uint32_t *>(image)[(8 * octet + line) * pairs + pair];
            }
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const unsigned pick = half == 0 ? 0x5410 : 0x7632;
                const int place = corner(2 * pair + half) + reach(4);
                reinterpret_cast<uint4 *>(shared + place * place_bytes())[octet] = {
                    __byte_perm(words[0], words[1], pick), __byte_perm(words[2], words[3], pick),
                    __byte_perm(words[4], words[5], pick), __byte_perm(words[6], words[7], pick)};
            }
        }
    }
};

// A warp reads 16 places of 16 channels as four 8 × 8 quarters: channels 0 and 8 of the first eight
// places, then of the rest. Each lane names the place and the byte in it that these give.
__device__ __forceinline__ int dp_square_place(int lane) {
    return lane % 8 + lane / 16 * 8;
}

__device__ __forceinline__ int dp_square_byte(int lane) {
    return lane / 8 % 2 * 16;
}

// Lane l gets channels l % 4 * 2 and the next at place l / 4 of each quarter; or the transpose.
template <bool Transposed> __device__ __forceinline__ uint4 dp_load_square(const char *shared) {
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    uint4 words;
#define DP_LOAD_SQUARE(form)                                                                       \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"        \
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)                      \
                 : "r"(address))
    if constexpr (Transposed) {
        DP_LOAD_SQUARE(".trans");
    } else {
        DP_LOAD_SQUARE("");
    }
#undef DP_LOAD_SQUARE
    return words;
}

// A warp's 32 × 32 sums. Lane l holds at[i][j][k] for row 16 i + 8 (k / 2) + l / 4 and column
// 8 j + 2 (l % 4) + k % 2.
struct dp_warp_sums {
    float at[2][4][4];

    // `a` is 32 × 16 as two squares; `b` is 16 × 8, for the columns from 8 j on.
    __device__ __forceinline__ void add(const uint4 (&a)[2], int j, uint32_t low, uint32_t high) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
        for (int i = 0; i < 2; i++) {
            dp_small::multiply_add<__nv_bfloat16>(at[i][j], {a[i].x, a[i].z}, {a[i].y, a[i].w},
                                                  {low, high});
        }
#else
        (void)a, (void)j, (void)low, (void)high;
#endif
    }
};

#endif
