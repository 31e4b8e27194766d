// Attention's backward pass, as a kernel for the queries' gradient and one for the keys' and
// values'. Both compute the weights again. That costs seven products in place of five, but no two
// blocks add to the same result, so runs repeat to the bit.
#include "kernels/cuda/hopper/attention.h"
#include "kernels/cuda/hopper/attention_masks.cuh"

namespace dp_hopper::attention {

template <int Boxes> using query_ring = tile_ring<Boxes, 2, 2, 4>;
template <int Boxes> using key_ring = tile_ring<Boxes, Boxes, 2, 3>;

DP_INLINE float *statistics_of(const dp_attention_args &args, head_place at, int tile) {
    return args.scratch + (at.index(args) * tiles_of(args.queries) + tile) * statistics_floats;
}

// A query past the end gets a log-sum of infinity, and so weights of zero.
template <int Boxes>
DP_INLINE float2 measure_query(const dp_attention_args &args, head_place at, int query) {
    const bool exists = query < args.queries;
    float dot = 0;
    DP_EACH (i, 2 * Boxes) {
        const int column = (4 * i + lane_index() % 4) * 8;
        if (exists && column < args.head_size) {
            const auto piece = [&](void *array) {
                return *reinterpret_cast<const uint4 *>(element_at(args.out, array, at, query) +
                                                        column);
            };
            const uint4 y = piece(args.out.data);
            const uint4 dy = piece(args.out.gradient);
            const uint32_t words[][2] = {{y.x, dy.x}, {y.y, dy.y}, {y.z, dy.z}, {y.w, dy.w}};
            DP_EACH (k, 4) {
                const float2 a = widen_pair(words[k][0]);
                const float2 b = widen_pair(words[k][1]);
                dot = fmaf(a.x, b.x, fmaf(a.y, b.y, dot));
            }
        }
    }
    return {exists ? args.log_sums[at.index(args) * args.queries + query] * log2_e : INFINITY,
            row_sum(dot)};
}

DP_INLINE void save_query(const dp_attention_args &args, head_place at, int query,
                          float2 measured) {
    if (own_column() == 0 && query / box_side < tiles_of(args.queries)) {
        float *saved = statistics_of(args, at, query / box_side) + query % box_side;
        saved[0] = measured.x;
        saved[box_side] = measured.y;
    }
}

// The gradient of a score, but for the scale, from that of its weight after dropout.
template <bool Masked>
DP_INLINE float score_gradient(const dp_attention_args &args, float weight, float dweight,
                               bool kept, float dot) {
    if constexpr (Masked) {
        dweight = kept ? dweight * dropout_scale(args) : 0;
    }
    return weight * (dweight - dot);
}

template <typename Ring, bool Masked>
DP_INLINE void differentiate_queries(const job &work, const Ring &ring, head_place at) {
    const dp_attention_args &args = work.args;
    const key_sweep sweep(args, at, Ring::groups);
    const int group = warp_index() / group_warps;
    const int turns = args.q.gradient != nullptr ? sweep.turns : 0;
    const auto fill = [&](int turn) {
        ring.load(turn, work.k, work.v, keys_of(args, at), turn * box_side);
    };
    ring.start(work.q, work.dout, at, sweep.block_query, turns, fill);
    float2 measured[2];
    DP_EACH (half, 2) {
        measured[half] = measure_query<Ring::boxes>(args, at, sweep.warp_query + own_row(half));
    }
    DP_EACH (half, 2) {
        save_query(args, at, sweep.warp_query + own_row(half), measured[half]);
    }

    weighted_sums<Ring::boxes> dq;
    ring.each_turn(turns, fill, [&](int turn) {
        if (turn >= sweep.group_turns) {
            return;
        }
        sweep.clear_padding(args, ring, turn);
        const corner from = {at, sweep.warp_query, turn * box_side};
        const uint32_t kept = Masked ? kept_bits<false>(args, from) : ~0U;
        float scores[square_sums];
        float dweights[square_sums];
        start_dots<Ring::boxes>(scores, ring.kept(group, 0), ring.passing(turn, 0));
        start_dots<Ring::boxes>(dweights, ring.kept(group, 1), ring.passing(turn, 1));
        await_batches<1>();
        pin(scores);
        sweep.hide_unseen(turn, scores);
        if constexpr (Masked) {
            apply_mask<false>(args, from, scores);
        }
        DP_EACH (i, square_sums) {
            scores[i] = quick_exp2(fmaf(scores[i], args.scale * log2_e, -measured[half_of(i)].x));
        }
        await_batches<0>();
        pin(dweights);
        DP_EACH (i, square_sums) {
            scores[i] = score_gradient<Masked>(args, scores[i], dweights[i], has_bit(kept, i),
                                               measured[half_of(i)].y);
        }
        uint32_t dscores[square_sums / 2];
        round_square(scores, dscores);
        dq.start_adding(dscores, ring.passing(turn, 0));
        await_batches<0>();
        dq.hold();
    });

    if (args.q.gradient != nullptr) {
        dq.scale(args.scale, args.scale);
        sync_threads<group_threads>(1 + group);
        dq.store(ring.kept(group, 0), element_at(args.q, args.q.gradient, at, sweep.warp_query),
                 args.q.position_stride, static_cast<int>(args.queries) - sweep.warp_query,
                 static_cast<int>(args.head_size));
    }
}

// The queries that pass a block of keys: those that may see any, of each head that shares them.
struct query_sweep {
    int count; // of the keys that are not padding
    int block_key;
    int group_key;
    int warp_key;
    int first_tile;
    int tiles; // of a head
    int heads;

    DP_INLINE query_sweep(const dp_attention_args &args, head_place at, int groups)
        : count(static_cast<int>(dp_attention_key_count(&args, at.row))),
          block_key(static_cast<int>(blockIdx.y) * groups * box_side),
          group_key(block_key + warp_index() / group_warps * box_side),
          warp_key(block_key + warp_index() * warp_rows),
          first_tile(args.causal ? block_key / box_side : 0),
          tiles(block_key < count ? max(tiles_of(static_cast<int>(args.queries)) - first_tile, 0)
                                  : 0),
          heads(static_cast<int>(args.heads) / static_cast<int>(args.key_heads)) {
    }

    DP_INLINE corner corner_of(head_place at, int turn) const {
        const int head = heads > 1 ? turn / tiles : 0;
        return {{at.row, at.head * heads + head},
                (first_tile + turn - head * tiles) * box_side,
                warp_key};
    }

    DP_INLINE void hide_unseen(bool causal, int query, float (&scores)[square_sums]) const {
        if (group_key + box_side > count || (causal && query <= group_key)) {
            int firsts[2];
            DP_EACH (half, 2) {
                const int key = warp_key + own_row(half);
                firsts[half] = key >= count ? box_side : causal ? key - query - own_column() : 0;
            }
            DP_EACH (i, square_sums) {
                scores[i] = offset_of(i) >= firsts[half_of(i)] ? scores[i] : -INFINITY;
            }
        }
    }
};

// Calls `visit` with each of a thread's sums, and what its column has among 64 shared floats.
template <typename Visit> DP_INLINE void with_columns(uint32_t floats, Visit visit) {
    DP_EACH (j, square_sums / 4) {
        const float2 two = load_shared_float2(floats + (8 * j + own_column()) * 4);
        DP_EACH (i, 4) {
            visit(4 * j + i, i % 2 == 0 ? two.x : two.y);
        }
    }
}

// The scores are transposed here, so that they can be the first operand of both products.
template <typename Ring, bool Masked>
DP_INLINE void differentiate_keys(const job &work, const Ring &ring, head_place at) {
    const dp_attention_args &args = work.args;
    const query_sweep sweep(args, at, Ring::groups);
    const int group = warp_index() / group_warps;
    const int turns = sweep.tiles * sweep.heads;
    const auto fill = [&](int turn) {
        const corner from = sweep.corner_of(at, turn);
        ring.load(turn, work.q, work.dout, from.at, from.query,
                  statistics_of(args, from.at, from.query / box_side));
    };
    ring.start(work.k, work.v, at, sweep.block_key, turns, fill);

    weighted_sums<Ring::boxes> dk;
    weighted_sums<Ring::boxes> dv;
    ring.each_turn(turns, fill, [&](int turn) {
        const corner from = sweep.corner_of(at, turn);
        if (sweep.group_key >= sweep.count || (args.causal && from.query < sweep.group_key)) {
            return;
        }
        const uint32_t kept = Masked ? kept_bits<true>(args, from) : ~0U;
        float scores[square_sums];
        float dweights[square_sums];
        start_dots<Ring::boxes>(scores, ring.kept(group, 0), ring.passing(turn, 0));
        start_dots<Ring::boxes>(dweights, ring.kept(group, 1), ring.passing(turn, 1));
        await_batches<1>();
        pin(scores);
        sweep.hide_unseen(args.causal, from.query, scores);
        if constexpr (Masked) {
            apply_mask<true>(args, from, scores);
        }
        with_columns(ring.statistics(turn), [&](int i, float log_sum) {
            scores[i] = quick_exp2(fmaf(scores[i], args.scale * log2_e, -log_sum));
        });
        await_batches<0>();
        pin(dweights);
        with_columns(ring.statistics(turn) + statistics_bytes / 2, [&](int i, float dot) {
            dweights[i] =
                score_gradient<Masked>(args, scores[i], dweights[i], has_bit(kept, i), dot);
            scores[i] = has_bit(kept, i) ? scores[i] : 0;
        });
        uint32_t weights[square_sums / 2];
        uint32_t dscores[square_sums / 2];
        round_square(scores, weights);
        dv.start_adding(weights, ring.passing(turn, 1));
        round_square(dweights, dscores);
        dk.start_adding(dscores, ring.passing(turn, 0));
        await_batches<0>();
        dv.hold();
        dk.hold();
    });

    sync_threads<group_threads>(1 + group);
    const auto store = [&](weighted_sums<Ring::boxes> &sums, float factor, int which,
                           const dp_attention_operand &operand) {
        if (operand.gradient != nullptr) {
            sums.scale(factor, factor);
            sums.store(ring.kept(group, which),
                       element_at(operand, operand.gradient, at, sweep.warp_key),
                       operand.position_stride, static_cast<int>(args.keys) - sweep.warp_key,
                       static_cast<int>(args.head_size));
        }
    };
    dk.clear_from(sweep.count - sweep.warp_key);
    store(dk, args.scale, 0, args.k);
    store(dv, dropout_scale(args), 1, args.v);
}

template <typename Ring, bool Masked>
__global__ void __launch_bounds__(Ring::threads, Masked ? 1 : 2 / Ring::boxes)
    query_gradient_kernel(const __grid_constant__ job work) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const Ring ring;
    const head_place at = head_place::of_block(work.args.heads);
    dp_await_inputs();
    if (at.row < work.args.batch) {
        differentiate_queries<Ring, Masked>(work, ring, at);
    }
#endif
}

template <typename Ring, bool Masked>
__global__ void __launch_bounds__(Ring::threads, Ring::groups > 1 ? 1
                                                 : Masked         ? 2
                                                                  : 3)
    key_gradient_kernel(const __grid_constant__ job work) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const Ring ring;
    const head_place at = head_place::of_block(work.args.key_heads);
    dp_await_inputs();
    if (at.row < work.args.batch) {
        differentiate_keys<Ring, Masked>(work, ring, at);
    }
#endif
}

} // namespace dp_hopper::attention

using namespace dp_hopper::attention;

size_t dp_hopper_attention_scratch(const dp_attention_args *args) {
    return static_cast<size_t>(args->batch * args->heads * tiles_of(args->queries)) *
           statistics_bytes;
}

dp_status dp_hopper_attention_backward(const dp_queue *queue, const dp_attention_args *args) {
    job work;
    DP_TRY(make_job(*args, &work));
    return with_form(*args, [&](auto boxes, auto masked) {
        using Queries = query_ring<boxes.value>;
        using Keys = key_ring<boxes.value>;
        DP_TRY(dp_launch(queue, query_gradient_kernel<Queries, masked.value>,
                         Queries::grid(*args, args->heads, args->queries), work));
        if (args->k.gradient == nullptr && args->v.gradient == nullptr) {
            return DP_OK;
        }
        return dp_launch(queue, key_gradient_kernel<Keys, masked.value>,
                         Keys::grid(*args, args->key_heads, args->keys), work);
    });
}
