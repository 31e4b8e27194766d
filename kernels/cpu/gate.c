#include "runtime/backend/kernels/gate.h"

dp_status dp_cpu_gate(const dp_queue *queue, const dp_gate_args *args) {
    (void)queue;
    bool halted = args->halt != NULL && __atomic_load_n(args->halt, __ATOMIC_SEQ_CST);
    if (args->seals) {
        double loss = 0;
        double weight = 0;
        for (int64_t i = 0; i < args->loss_count; i++) {
            loss += args->losses[i];
            weight += args->loss_weights != NULL ? args->loss_weights[i] : 1;
        }
        dp_gate_seal(args, loss, weight, halted);
    }
    if (args->decides) {
        dp_gate_decide(args, halted);
        for (int32_t i = 0; args->updates && i < args->parameter_count; i++) {
            dp_gate_set_factors(args, i, dp_gate_next_update(args, i));
        }
    }
    return DP_OK;
}

dp_status dp_cpu_report_callback_fault(const dp_queue *queue, const dp_fault_args *args) {
    (void)queue;
    dp_report_fault(args->progress, DP_FAULT_CALLBACK, 0, 0, 0);
    return DP_OK;
}
