// Attention's forward pass. The softmax is online: a query's sums so far are rescaled whenever its
// largest score grows. While one warpgroup takes exponentials, others use the tensor cores.
#include "kernels/cuda/hopper/attention.h"

#include "kernels/cuda/hopper/attention_masks.cuh"

namespace dp_hopper::attention {

template <int Boxes> using forward_ring = tile_ring<Boxes, 2, 1, 4>;

// Of a thread's two queries.
struct online_softmax {
    float largest[2] = {-INFINITY, -INFINITY};
    float sums[2] = {}; // of the thread's own columns

    // Turns scores into weights, and gives the factors for what has been summed before.
    DP_INLINE float2 take(float (&scores)[square_sums], float rate) {
        float tops[2] = {largest[0], largest[1]};
        DP_EACH (i, square_sums) {
            tops[half_of(i)] = fmaxf(tops[half_of(i)], scores[i]);
        }
        float shifts[2];
        float factors[2];
        DP_EACH (half, 2) {
            float top = fmaxf(tops[half], __shfl_xor_sync(~0U, tops[half], 1));
            top = fmaxf(top, __shfl_xor_sync(~0U, top, 2));
            const float finite = top == -INFINITY ? 0 : top;
            shifts[half] = -finite * rate;
            factors[half] = quick_exp2((largest[half] - finite) * rate);
            largest[half] = top;
            sums[half] *= factors[half];
        }
        DP_EACH (i, square_sums) {
            scores[i] = quick_exp2(fmaf(scores[i], rate, shifts[half_of(i)]));
            sums[half_of(i)] += scores[i];
        }
        return {factors[0], factors[1]};
    }
};

template <typename Ring, bool Masked>
DP_INLINE void attend(const job &work, const Ring &ring, head_place at) {
    const dp_attention_args &args = work.args;
    const key_sweep sweep(args, at, Ring::groups);
    const int group = warp_index() / group_warps;
    const auto fill = [&](int turn) {
        ring.load(turn, work.k, work.v, keys_of(args, at), turn * box_side);
    };
    ring.start(work.q, work.q, at, sweep.block_query, sweep.turns, fill);

    online_softmax softmax;
    weighted_sums<Ring::boxes> out;
    ring.each_turn(sweep.turns, fill, [&](int turn) {
        if (turn >= sweep.group_turns) {
            return;
        }
        sweep.clear_padding(args, ring, turn);
        const corner from = {at, sweep.warp_query, turn * box_side};
        const uint32_t kept = Masked ? kept_bits<false>(args, from) : ~0U;
        float scores[square_sums];
        start_dots<Ring::boxes>(scores, ring.kept(group, 0), ring.passing(turn, 0));
        await_batches<0>();
        pin(scores);
        sweep.hide_unseen(turn, scores);
        if constexpr (Masked) {
            apply_mask<false>(args, from, scores);
        }
        const float2 factors = softmax.take(scores, args.scale * log2_e);
        out.scale(factors.x, factors.y);
        DP_EACH (i, square_sums) {
            scores[i] = has_bit(kept, i) ? scores[i] : 0;
        }
        uint32_t weights[square_sums / 2];
        round_square(scores, weights);
        out.start_adding(weights, ring.passing(turn, 1));
        await_batches<0>();
        out.hold();
    });

    float factors[2];
    DP_EACH (half, 2) {
        const float sum = row_sum(softmax.sums[half]);
        const int query = sweep.warp_query + own_row(half);
        factors[half] = sum == 0 ? 0 : dropout_scale(args) / sum;
        if (query < args.queries && own_column() == 0 && args.log_sums != nullptr) {
            args.log_sums[at.index(args) * args.queries + query] =
                sum == 0 ? INFINITY : fmaf(softmax.largest[half], args.scale, logf(sum));
        }
    }
    out.scale(factors[0], factors[1]);
    sync_threads<group_threads>(1 + group);
    out.store(ring.kept(group, 0), element_at(args.out, args.out.data, at, sweep.warp_query),
              args.out.position_stride, static_cast<int>(args.queries) - sweep.warp_query,
              static_cast<int>(args.head_size));
}

template <typename Ring, bool Masked>
__global__ void __launch_bounds__(Ring::threads, 2 / Ring::boxes)
    attention_kernel(const __grid_constant__ job work) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const Ring ring;
    const head_place at = head_place::of_block(work.args.heads);
    dp_await_inputs();
    if (at.row < work.args.batch) {
        attend<Ring, Masked>(work, ring, at);
    }
#endif
}

namespace {

dp_status map_operand(const dp_attention_args &args, const dp_attention_operand &operand,
                      const void *array, bool of_keys, CUtensorMap *map) {
    return map_array(array,
                     {args.head_size, of_keys ? args.key_heads : args.heads,
                      of_keys ? args.keys : args.queries, args.batch},
                     {box_side, 1, box_side, 1}, map,
                     {operand.head_stride, operand.position_stride, operand.batch_stride});
}

// The copy engine, and the stores, move 16 bytes at a time.
bool is_aligned(const dp_attention_operand &operand) {
    const auto addresses =
        reinterpret_cast<uintptr_t>(operand.data) | reinterpret_cast<uintptr_t>(operand.gradient);
    return addresses % 16 == 0 && operand.head_stride > 0 &&
           (operand.batch_stride | operand.position_stride | operand.head_stride) % 8 == 0;
}

} // namespace

dp_status make_job(const dp_attention_args &args, job *made) {
    *made = {{}, {}, {}, {}, args};
    DP_TRY(map_operand(args, args.q, args.q.data, false, &made->q));
    DP_TRY(map_operand(args, args.k, args.k.data, true, &made->k));
    DP_TRY(map_operand(args, args.v, args.v.data, true, &made->v));
    return args.backward ? map_operand(args, args.out, args.out.gradient, false, &made->dout)
                         : DP_OK;
}

} // namespace dp_hopper::attention

using namespace dp_hopper::attention;

bool dp_hopper_attention_accepts(const dp_queue *queue, const dp_attention_args *args) {
    constexpr int64_t longest = 1 << 20; // which keeps the grid within its limits
    return queue->hopper_code && args->type == DP_BF16 && args->scale > 0 &&
           args->head_size % 8 == 0 && args->head_size <= 2 * dp_hopper::box_side &&
           args->batch * args->heads <= longest && args->queries <= longest &&
           args->keys <= longest && args->heads / args->key_heads * args->queries <= INT32_MAX &&
           is_aligned(args->q) && is_aligned(args->k) && is_aligned(args->v) &&
           is_aligned(args->out);
}

dp_status dp_hopper_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    job work;
    DP_TRY(make_job(*args, &work));
    return with_form(*args, [&](auto boxes, auto masked) {
        using Ring = forward_ring<boxes.value>;
        return dp_launch(queue, attention_kernel<Ring, masked.value>,
                         Ring::grid(*args, args->heads, args->queries), work);
    });
}
