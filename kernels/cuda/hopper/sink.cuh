// Where a finished gradient goes, four elements at a time: to memory, or into its parameter.
#ifndef DP_KERNELS_CUDA_HOPPER_SINK_CUH
#define DP_KERNELS_CUDA_HOPPER_SINK_CUH

#include "kernels/cuda/hopper/instructions.cuh"
#include "runtime/backend/kernels/update.h"

namespace dp_hopper {

enum class use { store, add, adamw, momentum, plain_descent };

// When the gradient is stored or added, `target.weights` is its array and the rest is empty.
struct sink {
    use how;
    dp_update_target target;
};

inline sink sink_for(const dp_update_target *update, float *gradient, bool accumulate) {
    if (update == nullptr) {
        sink result = {accumulate ? use::add : use::store, {}};
        result.target.weights = gradient;
        return result;
    }
    const dp_update_kind kind = update->rule.kind;
    const use descent = kind == DP_UPDATE_MOMENTUM ? use::momentum : use::plain_descent;
    return {kind == DP_UPDATE_ADAMW ? use::adamw : descent, *update};
}

// What memory held for four elements: their values, then their first and second moments.
constexpr int most_arrays = 3;
struct quad {
    float4 of[most_arrays];
};

// Shared memory for one quad for each lane of a warp.
constexpr int landing_bytes = warp_threads * sizeof(quad);

template <use How> class open_sink {
    static constexpr bool updates = How != use::store && How != use::add;
    static constexpr int written = How == use::adamw ? 3 : How == use::momentum ? 2 : 1;
    static constexpr int read = How == use::store ? 0 : written;

  public:
    DP_INLINE explicit open_sink(const sink &to) : target_(to.target) {
        if constexpr (updates) {
            factors_ = *target_.factors;
        }
    }

    DP_INLINE void load(int64_t index, quad &held) const {
        each_of<read>([&](int array) { held.of[array] = load_streaming(address(array, index)); });
    }

    // `load` in two halves, which holds no registers in between.
    DP_INLINE void order(int64_t index, uint32_t landing) const {
        each_of<read>(
            [&](int array) { copy_16_bytes(spot(landing, array), address(array, index)); });
    }

    DP_INLINE void collect(uint32_t landing, quad &held) const {
        await_small_copies();
        each_of<read>(
            [&](int array) { held.of[array] = load_shared_float4(spot(landing, array)); });
    }

    DP_INLINE void absorb(int64_t index, quad &held, float4 sums) const {
        if (updates && factors_.apply == 0) {
            return;
        }
        auto &[values, first, second] = held.of;
        values.x = combine(values.x, sums.x, &first.x, &second.x);
        values.y = combine(values.y, sums.y, &first.y, &second.y);
        values.z = combine(values.z, sums.z, &first.z, &second.z);
        values.w = combine(values.w, sums.w, &first.w, &second.w);
        each_of<written>(
            [&](int array) { store_streaming(address(array, index), held.of[array]); });
        if (updates && target_.bf16_weights != nullptr) {
            *reinterpret_cast<uint2 *>(target_.bf16_weights + index) = {
                round_pair(values.x, values.y), round_pair(values.z, values.w)};
        }
    }

  private:
    template <int Count, typename Work> static DP_INLINE void each_of(Work work) {
        if constexpr (Count > 0) {
            each_of<Count - 1>(work);
            work(Count - 1);
        }
    }

    DP_INLINE float *address(int array, int64_t index) const {
        float *const arrays[] = {target_.weights, target_.first, target_.second};
        return arrays[array] + index;
    }

    static DP_INLINE uint32_t spot(uint32_t landing, int array) {
        return landing + (array * warp_threads + lane_index()) * 16;
    }

    DP_INLINE float combine(float value, float gradient, float *first, float *second) const {
        if constexpr (How == use::store) {
            return gradient;
        } else if constexpr (How == use::add) {
            return value + gradient;
        } else if constexpr (How == use::adamw) {
            return quick_adamw(value, gradient * factors_.gradient_scale, first, second);
        } else {
            return dp_update_element(How == use::momentum ? DP_UPDATE_MOMENTUM : DP_UPDATE_PLAIN,
                                     &target_.rule, &factors_, value, gradient, first, second);
        }
    }

    // dp_update_element with an approximate root and quotient, a few units in the step's last
    // place apart. Only a lone replica fuses its update, so no other must reach the same bits.
    DP_INLINE float quick_adamw(float weight, float gradient, float *first, float *second) const {
        const dp_update_rule &rule = target_.rule;
        *first = fmaf(*first, rule.beta1, gradient * rule.one_minus_beta1);
        *second = fmaf(*second, rule.beta2, gradient * gradient * rule.one_minus_beta2);
        float root;
        asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(*second));
        const float step = __fdividef(*first, fmaf(root, factors_.correction, rule.epsilon));
        return fmaf(-factors_.step_size, step, weight * factors_.decay);
    }

    const dp_update_target &target_;
    dp_update_factors factors_ = {};
};

// Calls `work` with the open_sink that is compiled for this sink's use.
template <typename Work> DP_INLINE void with_open_sink(const sink &to, Work work) {
    switch (to.how) {
    case use::store:
        return work(open_sink<use::store>(to));
    case use::add:
        return work(open_sink<use::add>(to));
    case use::adamw:
        return work(open_sink<use::adamw>(to));
    case use::momentum:
        return work(open_sink<use::momentum>(to));
    case use::plain_descent:
        return work(open_sink<use::plain_descent>(to));
    }
}

} // namespace dp_hopper

#endif
