// A warp's way through one operand of a product, from global memory straight into the registers
// that the tensor cores read.
//
// A line is the operand's share of one row or column of the result, and a term is a position along
// the sum. A chunk is 64 bytes of terms of each line. The tensor cores want lane l to hold a
// quarter of the terms, chosen by l % 4, of every eighth line, chosen by l / 4; its lines are its
// slots. Which terms and lines those are is free, so each layout picks the ones that wide loads
// bring.
#ifndef DP_KERNELS_CUDA_SMALL_OPERAND_CUH
#define DP_KERNELS_CUDA_SMALL_OPERAND_CUH

#include "kernels/cuda/small/instructions.cuh"

namespace dp_small {

template <typename T> constexpr int chunk_terms = 64 / sizeof(T);

struct matrix {
    const void *data;
    int lines;
    int terms;
};

// Rows are aligned to 16 bytes if `Wide`, and otherwise to 4. Says where a lane's word lies among
// the 16 of a line's chunk, which both operands must agree on.
template <bool Wide> __device__ __forceinline__ int word_position(int quarter, int word) {
    return Wide ? quarter * 4 + word : word * 4 + quarter;
}

// An operand stored as [lines, terms]. Each fetch moves on by `Stride` terms.
template <typename T, int Lines, int Stride, bool Wide> class row_operand {
  public:
    static constexpr int slots = Lines / 8;
    static constexpr int run = 1; // slots that hold neighbouring lines

    struct chunk {
        uint32_t words[slots][4];
    };

    __device__ __forceinline__ row_operand(const matrix &from, int first_line, int first_term) {
        const int lane = thread_index() % 32;
        const int line = first_line + lane / 4;
        const int term = first_term + word_position<Wide>(lane % 4, 0) * per_word;
        source = static_cast<const T *>(from.data) + (line * from.terms + term);
        pitch = from.terms;
        lines_left = from.lines - line;
        terms_left = from.terms - term;
    }

    __device__ __forceinline__ void fetch(chunk &into) {
        constexpr int width = Wide ? 4 : 1;
#pragma unroll
        for (int slot = 0; slot < slots; slot++) {
#pragma unroll
            for (int word = 0; word < 4; word += width) {
                const int term = word_position<Wide>(0, word) * per_word;
                load_or_zero<width>(&into.words[slot][word], source + slot * 8 * pitch + term,
                                    slot * 8 < lines_left && term < terms_left);
            }
        }
        source += Stride;
        terms_left -= Stride;
    }

    static __device__ __forceinline__ uint32_t word_of(const chunk &from, int slot, int word) {
        return from.words[slot][word];
    }

  private:
    static constexpr int per_word = 4 / sizeof(T);

    const T *source;
    int pitch;
    int lines_left;
    int terms_left;
};

// An operand stored as [terms, lines].
template <typename T, int Lines, int Stride, bool Wide> class column_operand {
    static constexpr int per_word = 4 / sizeof(T);
    static constexpr int row_words = Lines / 8 / per_word;
    static constexpr int width = Wide ? (row_words < 4 ? row_words : 4) : 1;

  public:
    static constexpr int slots = Lines / 8;
    static constexpr int run = width * per_word;

    struct chunk {
        uint32_t words[4][per_word][row_words];
    };

    __device__ __forceinline__ column_operand(const matrix &from, int first_line, int first_term) {
        const int lane = thread_index() % 32;
        const int line = first_line + lane / 4 * run;
        const int term = first_term + word_position<Wide>(lane % 4, 0) * per_word;
        source = static_cast<const T *>(from.data) + (term * from.lines + line);
        pitch = from.lines;
        lines_left = from.lines - line;
        terms_left = from.terms - term;
    }

    __device__ __forceinline__ void fetch(chunk &into) {
#pragma unroll
        for (int row = 0; row < 4 * per_word; row++) {
            const int term = word_position<Wide>(0, row / per_word) * per_word + row % per_word;
#pragma unroll
            for (int word = 0; word < row_words; word += width) {
                const int line = word * per_word * 8;
                load_or_zero<width>(&into.words[row / per_word][row % per_word][word],
                                    source + term * pitch + line,
                                    line < lines_left && term < terms_left);
            }
        }
        source += Stride * pitch;
        terms_left -= Stride;
    }

    static __device__ __forceinline__ uint32_t word_of(const chunk &from, int slot, int word) {
        uint32_t value = from.words[word][0][slot / per_word];
        if constexpr (per_word == 2) {
            value = __byte_perm(value, from.words[word][1][slot / 2], slot % 2 ? 0x7632 : 0x5410);
        }
        return value;
    }

  private:
    const T *source;
    int pitch;
    int lines_left;
    int terms_left;
};

// The line in a slot of the lanes 4 * group to 4 * group + 3.
template <typename Operand> __device__ __forceinline__ int line_of(int slot, int group) {
    return (slot / Operand::run * 8 + group) * Operand::run + slot % Operand::run;
}

// Its inverse, as 8 * slot + group.
template <typename Operand> __device__ __forceinline__ unsigned place_of(unsigned line) {
    constexpr unsigned run = Operand::run;
    return (line / (8 * run) * run + line % run) * 8 + line / run % 8;
}

} // namespace dp_small

#endif
