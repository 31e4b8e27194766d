#include "tests/faults/support/hazard.h"

#include <stdatomic.h>
#include <unistd.h>

#if DP_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { DISARMED = -1, NAP_MICROSECONDS = 1000, PATIENCE_SECONDS = 20 };

static _Atomic(hazard_effect) trap_effect;
static _Atomic(hazard_place) trap_place;
static atomic_int trap_replica = DISARMED;
static atomic_bool stall_over;
static _Atomic(pid_t) stalled_thread;

void set_hazard(hazard_effect effect, hazard_place place, int replica) {
    trap_effect = effect;
    trap_place = place;
    stall_over = false;
    stalled_thread = 0;
    trap_replica = replica;
}

void end_stall(void) {
    ASSERT(stalled_thread != 0);
    stall_over = true;
    const double deadline = seconds_now() + PATIENCE_SECONDS;
    const char *thread = text("/proc/self/task/%d", (int)stalled_thread);
    while (access(thread, F_OK) == 0) {
        ASSERT(seconds_now() < deadline);
        (void)usleep(NAP_MICROSECONDS);
    }
}

static dp_status pass(hazard_place place, int replica) {
    if (place != trap_place || !atomic_compare_exchange_strong(&trap_replica, &replica, DISARMED)) {
        return DP_OK;
    }
    if (trap_effect == FAILS) {
        return dp_callback_error(HAZARD_TEXT);
    }
    stalled_thread = gettid();
    const double deadline = seconds_now() + PATIENCE_SECONDS;
    while (!stall_over && seconds_now() < deadline) {
        (void)usleep(NAP_MICROSECONDS);
    }
    return DP_OK;
}

dp_status hazardous_function(dp_worker *worker, void *user) {
    (void)user;
    return pass(IN_APPLY, dp_worker_index(worker));
}

/* The copy follows the trap, so a sanitizer sees it if a stalled replica's memory was freed. */
static dp_status pass_and_copy(dp_op *op, hazard_place place, void *to, const void *from) {
    const dp_status status = pass(place, dp_op_device_index(op));
    if (status != DP_OK) {
        return status;
    }
    const size_t bytes = (size_t)dp_op_rows(op) * MLP_HIDDEN * sizeof(float);
#if DP_WITH_CUDA
    if (dp_op_device(op).kind == DP_DEVICE_CUDA) {
        const cudaError_t error =
            cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, dp_op_stream(op));
        return error == cudaSuccess ? DP_OK : dp_callback_error("%s", cudaGetErrorString(error));
    }
#endif
    memcpy(to, from, bytes);
    return DP_OK;
}

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static dp_status prepare(dp_op *op) {
    return pass(IN_PREPARE, dp_op_device_index(op));
}

static dp_status run_forward(dp_op *op) {
    return pass_and_copy(op, IN_FORWARD, dp_op_output(op, 0), dp_op_input(op, 0));
}

static dp_status run_backward(dp_op *op) {
    return pass_and_copy(op, IN_BACKWARD, dp_op_input_gradient(op, 0),
                         dp_op_output_gradient(op, 0));
}

dp_module *hazardous_mlp(void) {
    static const dp_operation hazard = DP_INIT(
        dp_operation, .name = "hazard", .flags = DP_OP_CPU | DP_OP_CUDA, .describe = describe,
        .prepare = prepare, .forward = run_forward, .backward = run_backward);
    dp_module *net = empty_module(1);
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    const dp_value features = dp_tanh(net, dp_linear(net, "fc1", x, MLP_HIDDEN));
    const dp_value passed = dp_use_operation(net, &hazard, &features, 1, NULL);
    dp_output(net, "logits", dp_linear(net, "fc2", passed, MLP_CLASSES));
    ASSERT_OK(dp_module_status(net));
    return net;
}
