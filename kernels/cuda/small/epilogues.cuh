// What each of the three products does with its sums. An epilogue's `load` reads what `Width`
// neighbouring results need while the operands are still on their way, and `store` finishes them.
#ifndef DP_KERNELS_CUDA_SMALL_EPILOGUES_CUH
#define DP_KERNELS_CUDA_SMALL_EPILOGUES_CUH

#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/small/instructions.cuh"
#include "runtime/backend/kernels/linear.h"

#include <cuda_bf16.h>

namespace dp_small {

template <int Width, typename T>
__device__ __forceinline__ packet<T, Width> load_packet(const T *array, int index, bool wanted) {
    return wanted ? *reinterpret_cast<const packet<T, Width> *>(array + index) : packet<T, Width>{};
}

template <typename T, int Width>
__device__ __forceinline__ void store_packet(T *array, int index,
                                             const packet<float, Width> &from) {
    packet<T, Width> converted;
#pragma unroll
    for (int i = 0; i < Width; i++) {
        converted.at[i] = static_cast<T>(from.at[i]);
    }
    *reinterpret_cast<packet<T, Width> *>(array + index) = converted;
}

// y = x·weightᵀ
template <typename T> struct forward_epilogue {
    using element = T;
    template <int Width> using held = packet<float, Width>;
    static constexpr bool a_in_rows = true;
    static constexpr bool b_in_rows = true;

    T *y;
    const float *bias;
    bool relu;

    explicit forward_epilogue(const dp_linear_args &args)
        : y(static_cast<T *>(args.y)), bias(args.bias), relu(args.activation == DP_RELU) {
    }

    template <int Width>
    __device__ __forceinline__ held<Width> load(int /*index*/, int column) const {
        return load_packet<Width>(bias, column, bias != nullptr);
    }

    template <int Width>
    __device__ __forceinline__ void store(int index, packet<float, Width> sums,
                                          const held<Width> &offsets) const {
#pragma unroll
        for (int i = 0; i < Width; i++) {
            const float value = sums.at[i] + offsets.at[i];
            sums.at[i] = relu && value < 0.0F ? 0.0F : value;
        }
        store_packet(y, index, sums);
    }
};

// dx = dy·weight
template <typename T> struct input_gradient_epilogue {
    using element = T;
    template <int Width> using held = packet<T, Width>;
    static constexpr bool a_in_rows = true;
    static constexpr bool b_in_rows = false;

    T *dx;
    const T *other; // the activation's `at`, or the addend, or NULL
    bool masks;

    explicit input_gradient_epilogue(const dp_linear_args &args)
        : dx(static_cast<T *>(args.dx)),
          other(static_cast<const T *>(args.activation != DP_IDENTITY ? args.activation_at
                                                                      : args.addend)),
          masks(args.activation == DP_RELU) {
    }

    template <int Width>
    __device__ __forceinline__ held<Width> load(int index, int /*column*/) const {
        return load_packet<Width>(other, index, other != nullptr);
    }

    template <int Width>
    __device__ __forceinline__ void store(int index, packet<float, Width> sums,
                                          const held<Width> &others) const {
#pragma unroll
        for (int i = 0; i < Width; i++) {
            const float value = static_cast<float>(others.at[i]);
            const float masked = value <= 0.0F ? 0.0F : sums.at[i];
            sums.at[i] = masks ? masked : sums.at[i] + value;
        }
        store_packet(dx, index, sums);
    }
};

// The same two with any activation. They are kernels of their own because these products run from a
// cold instruction cache, where code that is only jumped over costs time too.
template <typename T> struct activating_epilogue : forward_epilogue<T> {
    T *pre_activation;
    dp_activation function;

    explicit activating_epilogue(const dp_linear_args &args)
        : forward_epilogue<T>(args), pre_activation(static_cast<T *>(args.pre_activation)),
          function(args.activation) {
    }

    template <int Width>
    __device__ __forceinline__ void store(int index, packet<float, Width> sums,
                                          const packet<float, Width> &offsets) const {
#pragma unroll
        for (int i = 0; i < Width; i++) {
            sums.at[i] += offsets.at[i];
        }
        if (pre_activation != nullptr) {
            store_packet(pre_activation, index, sums);
        }
        dp_activate_all<sizeof(T) == 2>(function, sums.at);
        store_packet(this->y, index, sums);
    }
};

template <typename T> struct differentiating_epilogue : input_gradient_epilogue<T> {
    dp_activation function;

    explicit differentiating_epilogue(const dp_linear_args &args)
        : input_gradient_epilogue<T>(args), function(args.activation) {
    }

    template <int Width>
    __device__ __forceinline__ void store(int index, packet<float, Width> sums,
                                          const packet<T, Width> &others) const {
        float at[Width];
#pragma unroll
        for (int i = 0; i < Width; i++) {
            at[i] = static_cast<float>(others.at[i]);
        }
        dp_differentiate_all<sizeof(T) == 2>(function, at, sums.at);
        store_packet(this->dx, index, sums);
    }
};

template <typename Epilogue> constexpr bool takes_any_activation = false;
template <typename T> constexpr bool takes_any_activation<activating_epilogue<T>> = true;
template <typename T> constexpr bool takes_any_activation<differentiating_epilogue<T>> = true;

// Where a parameter's gradient goes: to memory, or straight into its update.
class gradient_sink {
  public:
    template <int Width> struct held {
        packet<float, Width> values;
        packet<float, Width> first;
        packet<float, Width> second;
    };

    gradient_sink(const dp_update_target *update, float *gradient, bool accumulate)
        : target(update != nullptr ? *update : dp_update_target{}),
          reads_values(update != nullptr || accumulate) {
        if (update == nullptr) {
            target.weights = gradient;
        }
    }

    __device__ __forceinline__ bool wanted() const {
        return target.weights != nullptr;
    }

    template <int Width>
    __device__ __forceinline__ held<Width> load(int index, int /*column*/) const {
        return {load_packet<Width>(target.weights, index, reads_values),
                load_packet<Width>(target.first, index, target.first != nullptr),
                load_packet<Width>(target.second, index, target.second != nullptr)};
    }

    __device__ __forceinline__ dp_update_factors load_factors() const {
        return target.factors != nullptr ? *target.factors : dp_update_factors{};
    }

    template <int Width>
    __device__ __forceinline__ void store(int index, const packet<float, Width> &sums,
                                          held<Width> state,
                                          const dp_update_factors &factors) const {
        if (target.factors == nullptr) {
#pragma unroll
            for (int i = 0; i < Width; i++) {
                state.values.at[i] += sums.at[i];
            }
        } else if (factors.apply == 0) {
            return;
        } else if (target.rule.kind == DP_UPDATE_ADAMW) {
            apply_adamw(sums, state, factors);
            store_packet(target.second, index, state.second);
        } else {
            apply_sgd(sums, state, factors);
        }
        store_packet(target.weights, index, state.values);
        if (target.first != nullptr) {
            store_packet(target.first, index, state.first);
        }
        if (target.bf16_weights != nullptr) {
            store_packet(reinterpret_cast<__nv_bfloat16 *>(target.bf16_weights), index,
                         state.values);
        }
    }

  private:
    // dp_update_element's rule with the hardware's approximate root and quotient, which take a
    // fraction of the instructions.
    template <int Width>
    __device__ __forceinline__ void apply_adamw(const packet<float, Width> &sums,
                                                held<Width> &state,
                                                const dp_update_factors &factors) const {
        const dp_update_rule &rule = target.rule;
#pragma unroll
        for (int i = 0; i < Width; i++) {
            const float gradient = sums.at[i] * factors.gradient_scale;
            float &first = state.first.at[i];
            float &second = state.second.at[i];
            first = fmaf(first, rule.beta1, gradient * rule.one_minus_beta1);
            second = fmaf(second, rule.beta2, gradient * gradient * rule.one_minus_beta2);
            float root;
            asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(second));
            const float step = __fdividef(first, fmaf(root, factors.correction, rule.epsilon));
            state.values.at[i] = fmaf(-factors.step_size, step, state.values.at[i] * factors.decay);
        }
    }

    template <int Width>
    __device__ __forceinline__ void apply_sgd(const packet<float, Width> &sums, held<Width> &state,
                                              const dp_update_factors &factors) const {
        const dp_update_kind kind = target.first != nullptr ? DP_UPDATE_MOMENTUM : DP_UPDATE_PLAIN;
#pragma unroll
        for (int i = 0; i < Width; i++) {
            state.values.at[i] =
                dp_update_element(kind, &target.rule, &factors, state.values.at[i], sums.at[i],
                                  &state.first.at[i], &state.second.at[i]);
        }
    }

    dp_update_target target; // without factors, `weights` is the stored gradient
    bool reads_values;
};

// dweight = dyᵀ·x
template <typename T> struct weight_gradient_epilogue : gradient_sink {
    using element = T;
    static constexpr bool a_in_rows = false;
    static constexpr bool b_in_rows = false;

    gradient_sink bias; // takes the sum of each line of dy

    explicit weight_gradient_epilogue(const dp_linear_args &args)
        : gradient_sink(args.weight_update, args.dweight, args.accumulate_dweight),
          bias(args.bias_update, args.dbias, args.accumulate_dbias) {
    }
};

} // namespace dp_small

#endif
