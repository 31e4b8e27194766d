#include "runtime/backend/kernels/gate.h"

#include "kernels/cuda/reduce.cuh"

namespace {

// The gate is on every step's critical path, so it works as two teams side by side: the first adds
// up the losses and decides, while the second works out each parameter's factors.
constexpr unsigned team_threads = dp_block_threads;

struct loss_sums {
    double loss;
    double weight;
};

// One thread decides, in a long chain of reads and writes, so its state waits in shared memory.
// Each thread carries one word of `progress` and `summary` there and back.
struct gate_state {
    dp_progress progress;
    dp_step_summary summary;
    loss_sums warps[team_threads / dp_warp];
};

constexpr unsigned progress_words = sizeof(dp_progress) / sizeof(uint32_t);
constexpr unsigned carried_words = progress_words + DP_SUMMARY_FLOATS;
static_assert(carried_words <= team_threads &&
              offsetof(gate_state, summary) == sizeof(dp_progress));

__device__ uint32_t *home_of_word(const dp_gate_args &args) {
    return threadIdx.x < progress_words
               ? reinterpret_cast<uint32_t *>(args.progress) + threadIdx.x
               : reinterpret_cast<uint32_t *>(args.summary) + (threadIdx.x - progress_words);
}

__device__ dp_gate_args staged_args(dp_gate_args args, gate_state &state) {
    args.progress = &state.progress;
    args.summary = &state.summary;
    return args;
}

// The barriers are numbered, since the teams reach them from different functions.
__device__ void await_first_team() {
    asm volatile("barrier.sync 1, %0;" ::"n"(team_threads) : "memory");
}

__device__ void await_decision() {
    asm volatile("barrier.sync 2, %0;" ::"n"(2 * team_threads) : "memory");
}

__device__ loss_sums sum_warp_losses(const dp_gate_args &args) {
    loss_sums sums = {};
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < args.loss_count; i += team_threads) {
        const float loss = args.losses[i];
        const float weight = args.loss_weights != nullptr ? args.loss_weights[i] : 1;
        sums.loss += loss;
        sums.weight += weight;
    }
    return {dp_team_sum<dp_warp>(sums.loss), dp_team_sum<dp_warp>(sums.weight)};
}

__device__ void seal_and_decide(const dp_gate_args &args, const gate_state &state, bool halted) {
    if (args.seals) {
        loss_sums sums = {};
        for (const loss_sums &warp : state.warps) {
            sums.loss += warp.loss;
            sums.weight += warp.weight;
        }
        dp_gate_seal(&args, sums.loss, sums.weight, halted);
    }
    if (args.decides) {
        dp_gate_decide(&args, halted);
    }
}

__device__ void run_first_team(const dp_gate_args &args, gate_state &state) {
    const int32_t halt = threadIdx.x == 0 && args.halt != nullptr ? *args.halt : 0;
    const bool carries = threadIdx.x < carried_words;
    auto *staged_words = reinterpret_cast<uint32_t *>(&state);
    const uint32_t word = carries ? *home_of_word(args) : 0;
    const loss_sums sums = args.seals ? sum_warp_losses(args) : loss_sums{};
    if (carries) {
        staged_words[threadIdx.x] = word;
    }
    if (threadIdx.x % dp_warp == 0) {
        state.warps[threadIdx.x / dp_warp] = sums;
    }
    await_first_team();
    if (threadIdx.x == 0) {
        seal_and_decide(staged_args(args, state), state, halt != 0);
    }
    await_decision();
    if (carries && staged_words[threadIdx.x] != word) {
        *home_of_word(args) = staged_words[threadIdx.x];
    }
}

__device__ void run_second_team(const dp_gate_args &args, gate_state &state) {
    const int32_t parameters = args.decides && args.updates ? args.parameter_count : 0;
    const auto first = static_cast<int32_t>(threadIdx.x - team_threads);
    const dp_next_update next =
        first < parameters ? dp_gate_next_update(&args, first) : dp_next_update{};
    await_decision();
    const dp_gate_args staged = staged_args(args, state);
#pragma unroll 1
    for (int32_t i = first; i < parameters; i += team_threads) {
        dp_gate_set_factors(&staged, i, i == first ? next : dp_gate_next_update(&staged, i));
    }
}

__global__ void __launch_bounds__(2 * team_threads)
    gate(const __grid_constant__ dp_gate_args args) {
    __shared__ gate_state state;
    dp_await_inputs();
    if (threadIdx.x < team_threads) {
        run_first_team(args, state);
    } else {
        run_second_team(args, state);
    }
}

__global__ void report_callback_fault(dp_progress *progress) {
    dp_await_inputs();
    dp_report_fault(progress, DP_FAULT_CALLBACK, 0, 0, 0);
}

} // namespace

dp_status dp_cuda_gate(const dp_queue *queue, const dp_gate_args *args) {
    return dp_launch(queue, gate, {dim3(1), dim3(2 * team_threads)}, *args);
}

dp_status dp_cuda_report_callback_fault(const dp_queue *queue, const dp_fault_args *args) {
    return dp_launch(queue, report_callback_fault, {dim3(1), dim3(1)}, args->progress);
}
