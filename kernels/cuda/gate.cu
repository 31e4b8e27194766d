#include "runtime/backend/kernels/gate.h"

#include "kernels/cuda/reduce.cuh"

namespace {

// One thread decides, in a long chain of reads and writes, so its state waits in shared memory.
// Each thread carries one word of it there and back.
struct gate_state {
    dp_progress progress;
    dp_tail tail;
};

constexpr unsigned progress_words = sizeof(dp_progress) / sizeof(uint32_t);
constexpr unsigned state_words = progress_words + DP_TAIL_FLOATS;
static_assert(state_words <= dp_block_threads && offsetof(gate_state, tail) == sizeof(dp_progress));

// NULL for a thread that carries nothing.
__device__ uint32_t *home_of_word(const dp_gate_args &args) {
    if (threadIdx.x < progress_words) {
        return reinterpret_cast<uint32_t *>(args.progress) + threadIdx.x;
    }
    return threadIdx.x < state_words
               ? reinterpret_cast<uint32_t *>(args.tail) + (threadIdx.x - progress_words)
               : nullptr;
}

struct loss_sums {
    double loss;
    double weight;
};

__device__ loss_sums sum_losses(const dp_gate_args &args) {
    loss_sums sums = {};
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < args.loss_count; i += dp_block_threads) {
        sums.loss += args.losses[i];
        sums.weight += args.loss_weights != nullptr ? args.loss_weights[i] : 1;
    }
    return {dp_team_sum<dp_block_threads>(sums.loss), dp_team_sum<dp_block_threads>(sums.weight)};
}

__global__ void gate(const __grid_constant__ dp_gate_args args) {
    __shared__ gate_state state;
    const auto thread = static_cast<int32_t>(threadIdx.x);
    const int32_t parameters = args.decides && args.updates ? args.parameter_count : 0;
    // The settings and the counts of steps are settled: earlier runs wrote them.
    dp_next_update next = {};
    if (thread < parameters) {
        next = dp_gate_next_update(&args, thread);
    }
    dp_await_inputs();
    const bool halted = thread == 0 && args.halt != nullptr && *args.halt != 0;
    uint32_t *home = home_of_word(args);
    uint32_t *staged_word = reinterpret_cast<uint32_t *>(&state) + threadIdx.x;
    const uint32_t word = home != nullptr ? *home : 0;
    const loss_sums sums = args.seals ? sum_losses(args) : loss_sums{};
    if (home != nullptr) {
        *staged_word = word;
    }
    __syncthreads();

    dp_gate_args staged = args;
    staged.progress = &state.progress;
    staged.tail = &state.tail;
    if (thread == 0 && args.seals) {
        dp_gate_seal(&staged, sums.loss, sums.weight, halted);
    }
    if (thread == 0 && args.decides) {
        dp_gate_decide(&staged, halted);
    }
    __syncthreads();
    if (home != nullptr && *staged_word != word) {
        *home = *staged_word;
    }
    for (int32_t i = thread; i < parameters; i += dp_block_threads) {
        dp_gate_set_factors(&staged, i, i == thread ? next : dp_gate_next_update(&args, i));
    }
}

__global__ void report_callback_fault(dp_progress *progress) {
    dp_await_inputs();
    dp_report_fault(progress, DP_FAULT_CALLBACK, 0, 0, 0);
}

} // namespace

dp_status dp_cuda_gate(const dp_queue *queue, const dp_gate_args *args) {
    return dp_launch(queue, gate, {dim3(1), dim3(dp_block_threads)}, *args);
}

dp_status dp_cuda_report_callback_fault(const dp_queue *queue, const dp_fault_args *args) {
    return dp_launch(queue, report_callback_fault, {dim3(1), dim3(1)}, args->progress);
}
