// What attention's kernels share. A warpgroup owns a tile of 64 positions of one head, queries or
// keys, and the other side's tiles pass by it. A tile is one box for each 64 of a head's elements.
// The copy engine supplies zeros past the end of a head or of a sequence.
#ifndef DP_KERNELS_CUDA_HOPPER_ATTENTION_TILES_CUH
#define DP_KERNELS_CUDA_HOPPER_ATTENTION_TILES_CUH

#include "kernels/cuda/hopper/product.cuh"
#include "runtime/backend/kernels/attention.h"

#include <type_traits>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define DP_EACH(index, count) _Pragma("unroll") for (int index = 0; (index) < (count); (index)++)
// NOLINTEND(bugprone-macro-parentheses)

namespace dp_hopper::attention {

constexpr int square_sums = 32; // a thread's part of 64 × 64
constexpr int square_steps = box_side / step_depth;
constexpr int warp_rows = 16;
constexpr int group_threads = group_warps * warp_threads;
constexpr float log2_e = 1.44269504F;

// Backward keeps two floats for each query, a tile at a time: first the log-sums in base 2, and
// then the dot products of the outputs with their gradients.
constexpr int statistics_floats = 2 * box_side;
constexpr int statistics_bytes = statistics_floats * sizeof(float);

// Heads whose blocks run together, the longest first. Their operands stay in L2 meanwhile.
constexpr int heads_at_once = 32;

struct job {
    CUtensorMap q;
    CUtensorMap k;
    CUtensorMap v;
    CUtensorMap dout;
    dp_attention_args args;
};

dp_status make_job(const dp_attention_args &args, job *made);

template <typename Count> __host__ __device__ constexpr Count tiles_of(Count positions) {
    return (positions + box_side - 1) / box_side;
}

// The head of a row that a block works on.
struct head_place {
    int row;
    int head;

    DP_INLINE static head_place of_block(int64_t heads) {
        const unsigned index = blockIdx.z * gridDim.x + blockIdx.x;
        const auto count = static_cast<unsigned>(heads);
        return {static_cast<int>(index / count), static_cast<int>(index % count)};
    }

    DP_INLINE int64_t index(const dp_attention_args &args) const {
        return row * args.heads + head;
    }
};

// Where sum i of a thread lies in its warp's 16 × 64: which of the thread's two rows, and how far
// from its first column.
__host__ __device__ constexpr int half_of(int i) {
    return i / 2 % 2;
}

__host__ __device__ constexpr int offset_of(int i) {
    return i / 4 * 8 + i % 2;
}

DP_INLINE int own_row(int half) {
    return lane_index() / 4 + 8 * half;
}

DP_INLINE int own_column() {
    return lane_index() % 4 * 2;
}

// Over the four lanes that share a row.
DP_INLINE float row_sum(float part) {
    part += __shfl_xor_sync(~0U, part, 1);
    return part + __shfl_xor_sync(~0U, part, 2);
}

// A block's shared memory. Each of its `Groups` warpgroups has `Kept` tiles of its own, and all see
// pairs of tiles pass through a ring. The last warp to finish with a stage refills it, so none
// waits for another.
template <int Boxes, int Groups, int Kept, int Stages> class tile_ring {
  public:
    static constexpr int boxes = Boxes;
    static constexpr int groups = Groups;
    static constexpr int threads = Groups * group_threads;
    static constexpr int tile_bytes = Boxes * box_bytes;

    static dp_grid grid(const dp_attention_args &args, int64_t heads, int64_t positions) {
        const int64_t all = args.batch * heads;
        const int64_t across = all < heads_at_once ? all : heads_at_once;
        return {dim3(static_cast<unsigned>(across),
                     static_cast<unsigned>(dp_blocks_for(positions, Groups * box_side)),
                     static_cast<unsigned>(dp_blocks_for(all, across))),
                dim3(threads), counters_at + Stages * sizeof(float2)};
    }

    DP_INLINE tile_ring() : base_(shared_base()) {
        if (threadIdx.x == 0) {
            DP_EACH (stage, Stages) {
                barrier_create(barrier(stage), 1);
                store_shared_float2(counter(stage), 0, 0);
            }
            barrier_create(kept_barrier(), 1);
        }
        publish_to_copies();
        __syncthreads();
    }

    DP_INLINE uint32_t kept(int group, int which) const {
        return base_ + (group * Kept + which) * tile_bytes;
    }

    DP_INLINE uint32_t passing(int turn, int which) const {
        return base_ + stages_at + (stage_of(turn) * 2 + which) * tile_bytes;
    }

    DP_INLINE uint32_t statistics(int turn) const {
        return base_ + statistics_at + stage_of(turn) * statistics_bytes;
    }

    // One thread starts the copies of the kept tiles, and `fill` for the first turns.
    template <typename Fill>
    DP_INLINE void start(const CUtensorMap &first, const CUtensorMap &second, head_place at,
                         int position, int turns, Fill fill) const {
        if (threadIdx.x == 0) {
            barrier_expect(kept_barrier(), stages_at);
            DP_EACH (i, Groups * Kept) {
                load_tile(kept(i / Kept, i % Kept), i % Kept == 0 ? first : second, at,
                          position + i / Kept * box_side, kept_barrier());
            }
            for (int turn = 0; turn < Stages && turn < turns; turn++) {
                fill(turn);
            }
        }
        __syncwarp();
    }

    DP_INLINE void load(int turn, const CUtensorMap &first, const CUtensorMap &second,
                        head_place at, int position, const float *floats = nullptr) const {
        const uint32_t full = barrier(stage_of(turn));
        barrier_expect(full, 2 * tile_bytes + (floats != nullptr ? statistics_bytes : 0));
        load_tile(passing(turn, 0), first, at, position, full);
        load_tile(passing(turn, 1), second, at, position, full);
        if (floats != nullptr) {
            load_bytes(statistics(turn), floats, statistics_bytes, full);
        }
    }

    // A warpgroup zeroes the last turn's tiles from `position` on. Another may be doing the same.
    DP_INLINE void clear_from(int turn, int position) const {
        constexpr int bytes = sizeof(float2);
        const int first =
            position * box_row_bytes + static_cast<int>(threadIdx.x) % group_threads * bytes;
        for (int i = first; i < box_bytes; i += group_threads * bytes) {
            DP_EACH (box, 2 * Boxes) {
                store_shared_float2(passing(turn, 0) + box * box_bytes + i, 0, 0);
            }
        }
        publish_to_copies();
        sync_threads<group_threads>(1 + warp_index() / group_warps);
    }

    // Every warp waits for every turn, even one that its `work` passes over, or it would lose
    // count of a barrier's phases.
    template <typename Fill, typename Work>
    DP_INLINE void each_turn(int turns, Fill fill, Work work) const {
        barrier_wait(kept_barrier(), 0);
        for (int turn = 0; turn < turns; turn++) {
            barrier_wait(barrier(stage_of(turn)), static_cast<unsigned>(turn) / Stages % 2);
            __syncwarp();
            work(turn);
            __syncwarp();
            if (turn + Stages < turns && lane_index() == 0 &&
                arrives_last(counter(stage_of(turn)), Groups * group_warps)) {
                fill(turn + Stages);
            }
        }
        __syncwarp();
    }

  private:
    static constexpr int stages_at = Groups * Kept * tile_bytes;
    static constexpr int statistics_at = stages_at + Stages * 2 * tile_bytes;
    static constexpr int barriers_at = statistics_at + Stages * statistics_bytes;
    static constexpr int counters_at = barriers_at + (Stages + 1) * barrier_bytes;

    DP_INLINE static unsigned stage_of(int turn) {
        return static_cast<unsigned>(turn) % Stages;
    }

    DP_INLINE static void load_tile(uint32_t to, const CUtensorMap &map, head_place at,
                                    int position, uint32_t full) {
        DP_EACH (box, Boxes) {
            load_array_box(to + box * box_bytes, map, {box * box_side, at.head, position, at.row},
                           full);
        }
    }

    DP_INLINE uint32_t barrier(unsigned stage) const {
        return base_ + barriers_at + stage * barrier_bytes;
    }

    DP_INLINE uint32_t kept_barrier() const {
        return barrier(Stages);
    }

    DP_INLINE uint32_t counter(unsigned stage) const {
        return base_ + counters_at + stage * static_cast<unsigned>(sizeof(float2));
    }

    uint32_t base_;
};

// Starts the dot products of each position of one tile with each of another, as a batch.
template <int Boxes> DP_INLINE void start_dots(float (&sums)[square_sums], uint32_t a, uint32_t b) {
    const auto part = [](uint32_t tile, int step) {
        return describe<summed::along_rows>(tile + step / square_steps * box_bytes,
                                            step % square_steps);
    };
    open_batch();
    start_square_step<false>(sums, part(a, 0), part(b, 0));
    DP_EACH (step, Boxes * square_steps - 1) {
        start_square_step<true>(sums, part(a, step + 1), part(b, step + 1));
    }
    close_batch();
}

// A warpgroup's sums of other tiles' positions, each times a weight.
template <int Boxes> class weighted_sums {
  public:
    // Starts to add a tile, as a batch. `pairs` are the weights, in the order of a square's sums.
    DP_INLINE void start_adding(uint32_t (&pairs)[square_sums / 2], uint32_t tile) {
        pin(pairs);
        hold();
        open_batch();
        DP_EACH (box, Boxes) {
            DP_EACH (step, square_steps) {
                const uint4 a = {pairs[4 * step], pairs[4 * step + 1], pairs[4 * step + 2],
                                 pairs[4 * step + 3]};
                start_step_from_registers(
                    sums_[box], a, describe<summed::down_columns>(tile + box * box_bytes, step));
            }
        }
        close_batch();
    }

    // Keeps the compiler from moving work on the sums across the call.
    DP_INLINE void hold() {
        DP_EACH (box, Boxes) {
            pin(sums_[box]);
        }
    }

    DP_INLINE void scale(float upper, float lower) {
        DP_EACH (box, Boxes) {
            DP_EACH (i, square_sums) {
                sums_[box][i] *= half_of(i) == 0 ? upper : lower;
            }
        }
    }

    DP_INLINE void clear_from(int row) {
        DP_EACH (box, Boxes) {
            DP_EACH (i, square_sums) {
                sums_[box][i] = own_row(half_of(i)) < row ? sums_[box][i] : 0;
            }
        }
    }

    // Writes the warp's rows, of which `rows` exist, from `to` on. They go through its part of
    // `tile`, which the whole warpgroup must have finished with, so that the stores are whole
    // lines.
    DP_INLINE void store(uint32_t tile, uint16_t *to, int64_t stride, int rows, int columns) const {
        const int lane = lane_index();
        const uint32_t own = tile + warp_index() % group_warps * warp_rows * box_row_bytes;
        DP_EACH (box, Boxes) {
            DP_EACH (step, square_steps) {
                uint32_t pairs[4];
                DP_EACH (i, 4) {
                    pairs[i] =
                        round_pair(sums_[box][8 * step + 2 * i], sums_[box][8 * step + 2 * i + 1]);
                }
                store_square(own + box * box_bytes + swizzled(lane % 16, 2 * step + lane / 16),
                             pairs);
            }
            __syncwarp();
            DP_EACH (i, warp_rows / 4) {
                const int row = 4 * i + lane / 8;
                const int column = box * box_side + lane % 8 * 8;
                uint32_t words[4];
                load_shared_words(own + box * box_bytes + swizzled(row, lane % 8), words);
                if (row < rows && column < columns) {
                    *reinterpret_cast<uint4 *>(to + row * stride + column) = {words[0], words[1],
                                                                              words[2], words[3]};
                }
            }
        }
    }

  private:
    float sums_[Boxes][square_sums] = {};
};

DP_INLINE void round_square(const float (&sums)[square_sums], uint32_t (&pairs)[square_sums / 2]) {
    DP_EACH (i, square_sums / 2) {
        pairs[i] = round_pair(sums[2 * i], sums[2 * i + 1]);
    }
}

DP_INLINE uint16_t *element_at(const dp_attention_operand &operand, void *array, head_place at,
                               int position) {
    return static_cast<uint16_t *>(array) +
           dp_attention_offset(&operand, at.row, position, at.head);
}

// Calls `use` with the number of boxes in a tile, and with whether there is a mask or dropout.
template <typename Use> dp_status with_form(const dp_attention_args &args, Use use) {
    const auto with_boxes = [&](auto masked) {
        return args.head_size <= box_side ? use(std::integral_constant<int, 1>(), masked)
                                          : use(std::integral_constant<int, 2>(), masked);
    };
    return args.mask.data != nullptr || args.dropout.probability > 0
               ? with_boxes(std::true_type())
               : with_boxes(std::false_type());
}

} // namespace dp_hopper::attention

#endif
