#include "runtime/backend/kernels/gate.h"

#include "kernels/cuda/reduce.cuh"

namespace {

__global__ void gate(const __grid_constant__ dp_gate_args args) {
    dp_await_inputs();
    const bool halted = threadIdx.x == 0 && args.halt != nullptr && *args.halt != 0;
    if (args.seals) {
        double loss = 0;
        double weight = 0;
#pragma unroll 8
        for (int64_t i = threadIdx.x; i < args.loss_count; i += dp_block_threads) {
            loss += args.losses[i];
            weight += args.loss_weights != nullptr ? args.loss_weights[i] : 1;
        }
        loss = dp_team_sum<dp_block_threads>(loss);
        weight = dp_team_sum<dp_block_threads>(weight);
        if (threadIdx.x == 0) {
            dp_gate_seal(&args, loss, weight, halted);
        }
    }
    if (!args.decides) {
        return;
    }
    if (threadIdx.x == 0) {
        dp_gate_decide(&args, halted);
    }
    __syncthreads();
    for (int32_t i = threadIdx.x; args.updates && i < args.parameter_count; i += dp_block_threads) {
        dp_gate_set_factors(&args, i);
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
