// Which of a warp's 16 × 64 scores the caller's mask hides, and which dropout keeps. A thread gets
// a bit for each of its sums. The warp's rows are queries, or keys where `Turned`.
#ifndef DP_KERNELS_CUDA_HOPPER_ATTENTION_MASKS_CUH
#define DP_KERNELS_CUDA_HOPPER_ATTENTION_MASKS_CUH

#include "kernels/cuda/hopper/attention_tiles.cuh"

namespace dp_hopper::attention {

// The first of the warp's queries and keys.
struct corner {
    head_place at;
    int query;
    int key;
};

DP_INLINE bool has_bit(uint32_t bits, int i) {
    return (bits >> i & 1) != 0;
}

template <bool Turned>
DP_INLINE void apply_mask(const dp_attention_args &args, corner from,
                          float (&scores)[square_sums]) {
    if (args.mask.data == nullptr) {
        return;
    }
    uint32_t seen = 0;
#pragma unroll 4
    for (int i = 0; i < square_sums; i++) {
        const int row = own_row(half_of(i));
        const int column = own_column() + offset_of(i);
        const int query = from.query + (Turned ? column : row);
        const int key = from.key + (Turned ? row : column);
        const bool sees = query < args.queries && key < args.keys &&
                          dp_attention_sees(&args, from.at.row, from.at.head, query, key);
        seen |= sees ? 1U << i : 0;
    }
    DP_EACH (i, square_sums) {
        scores[i] = has_bit(seen, i) ? scores[i] : -INFINITY;
    }
}

// The warp draws each word once. A lane draws for 32 keys of a query or, where `Turned`, for 16
// keys of each of two.
template <bool Turned> DP_INLINE uint32_t draw_bits(const dp_attention_args &args, corner from) {
    const int lane = lane_index();
    uint32_t drawn = 0;
#pragma unroll 2
    for (int i = 0; i < 8; i++) {
        const int query = from.query + (Turned ? 2 * lane + i / 4 : lane / 2);
        const int quad = from.key / 4 + (Turned ? i % 4 : lane % 2 * 8 + i);
        const dp_random_words words =
            dp_attention_dropout_words(&args, from.at.row, from.at.head, query, quad);
        DP_EACH (k, 4) {
            drawn |= dp_uniform(words.word[k]) < args.dropout.probability ? 0 : 1U << (4 * i + k);
        }
    }
    return drawn;
}

template <bool Turned> DP_INLINE uint32_t kept_bits(const dp_attention_args &args, corner from) {
    if (args.dropout.probability == 0) {
        return ~0U;
    }
    const uint32_t drawn = draw_bits<Turned>(args, from);
    uint32_t kept = 0;
    if constexpr (Turned) {
        DP_EACH (j, 8) {
            const uint32_t own = __shfl_sync(~0U, drawn, 4 * j + lane_index() % 4) >> own_row(0);
            DP_EACH (i, 4) {
                kept |= (own >> (i % 2 * 16 + i / 2 * 8) & 1) << (4 * j + i);
            }
        }
    } else {
        DP_EACH (i, 4) {
            const int half = i % 2;
            const int side = i / 2;
            const uint32_t own = __shfl_sync(~0U, drawn, 2 * own_row(half) + side) >> own_column();
            DP_EACH (j, 4) {
                kept |= (own >> 8 * j & 3) << (16 * side + 4 * j + 2 * half);
            }
        }
    }
    return kept;
}

// What a kept weight is multiplied by.
DP_INLINE float dropout_scale(const dp_attention_args &args) {
    return args.dropout.probability > 0 ? args.dropout.scale : 1;
}

// The keys that pass a block of queries, as far as padding and causality let those see.
class key_sweep {
  public:
    DP_INLINE key_sweep(const dp_attention_args &args, head_place at, int groups)
        : causal_(args.causal), queries_(static_cast<int>(args.queries)),
          count_(static_cast<int>(dp_attention_key_count(&args, at.row))),
          block_query(static_cast<int>(gridDim.y - 1 - blockIdx.y) * groups * box_side),
          group_query(block_query + warp_index() / group_warps * box_side),
          warp_query(block_query + warp_index() * warp_rows),
          turns(turns_for(block_query, groups * box_side)),
          group_turns(turns_for(group_query, box_side)) {
    }

    // Padding may hold NaN, which a weight of zero would not hide.
    template <typename Ring>
    DP_INLINE void clear_padding(const dp_attention_args &args, const Ring &ring, int turn) const {
        if ((turn + 1) * box_side > count_ && count_ < args.keys) {
            ring.clear_from(turn, count_ - turn * box_side);
        }
    }

    DP_INLINE void hide_unseen(int turn, float (&scores)[square_sums]) const {
        const int key = turn * box_side;
        if (key + box_side > seen_by(group_query)) {
            const int ends[] = {seen_by(warp_query + own_row(0)) - key - own_column(),
                                seen_by(warp_query + own_row(1)) - key - own_column()};
            DP_EACH (i, square_sums) {
                scores[i] = offset_of(i) < ends[half_of(i)] ? scores[i] : -INFINITY;
            }
        }
    }

  private:
    DP_INLINE int seen_by(int query) const {
        return causal_ ? min(count_, query + 1) : count_;
    }

    DP_INLINE int turns_for(int first, int count) const {
        return first < queries_ ? tiles_of(seen_by(min(first + count, queries_) - 1)) : 0;
    }

    bool causal_;
    int queries_;
    int count_;

  public:
    const int block_query; // the first of each
    const int group_query;
    const int warp_query;
    const int turns;
    const int group_turns;
};

DP_INLINE head_place keys_of(const dp_attention_args &args, head_place at) {
    return {at.row, at.head / (static_cast<int>(args.heads) / static_cast<int>(args.key_heads))};
}

} // namespace dp_hopper::attention

#endif
