/* The graph as it will run, for all stages: without nodes that nothing needs, with casts and moves
 * between stages made explicit, with fusions chosen, and knowing where gradients flow. */
#ifndef DP_PLAN_FLOW_H
#define DP_PLAN_FLOW_H

#include "runtime/plan/plan.h"

/* A value in one type on one stage. */
typedef struct dp_flow_tensor {
    const dp_graph_value *value;
    dp_dtype dtype;
    dp_dtype gradient_type;
    int64_t count;
    int32_t stage;
    int32_t parameter; /* or -1 */
    int32_t producer;  /* a task, or -1 */
    int32_t first_consumer;
    int32_t uses;
    bool needs_gradient; /* it depends on something that wants one */
    bool has_gradient;   /* and the loss depends on it */

    /* Set as steps are emitted. */
    int32_t buffer;
    int32_t gradient;
    bool gradient_started;
} dp_flow_tensor;

typedef enum dp_task_kind { DP_TASK_NODE, DP_TASK_CAST, DP_TASK_MOVE } dp_task_kind;

typedef struct dp_task {
    dp_task_kind kind;
    const dp_node *node;
    int32_t node_index;
    int32_t stage; /* of its outputs */
    int32_t input_count;
    int32_t inputs[DP_MAX_OP_INPUTS];
    uint32_t bf16_inputs; /* parameters that are read from their bf16 copy */
    int32_t first_output;
    int32_t output_count;
    bool is_loss;
    bool aliases;         /* its output is its input's buffer, so forward does nothing */
    bool passes_gradient; /* likewise for backward */
    bool relu;
    bool mask_input;
    bool runs_backward;
} dp_task;

typedef struct dp_flow {
    const dp_plan_request *request;
    dp_flow_tensor *tensors;
    int32_t tensor_count;
    dp_task *tasks;
    int32_t task_count;
    int32_t *tensor_of; /* for each value, its first tensor, or -1 */
    int32_t *value_uses;
} dp_flow;

/* On failure the flow must still be released. */
dp_status dp_flow_build(const dp_plan_request *request, dp_flow *flow);
void dp_flow_release(dp_flow *flow);

static inline dp_flow_tensor *dp_task_input(const dp_flow *flow, const dp_task *task,
                                            int32_t index) {
    return &flow->tensors[task->inputs[index]];
}

static inline dp_flow_tensor *dp_task_output(const dp_flow *flow, const dp_task *task,
                                             int32_t index) {
    return &flow->tensors[task->first_output + index];
}

/* A value's first tensor, or NULL if nothing needs it. */
static inline dp_flow_tensor *dp_flow_find(const dp_flow *flow, int32_t value) {
    return flow->tensor_of[value] >= 0 ? &flow->tensors[flow->tensor_of[value]] : NULL;
}

#endif
