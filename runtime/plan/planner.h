/* Turning a flow into one device's steps. The planner walks every stage's tasks, so that all
 * devices agree on the collectives, and emits only its own. Running out of memory sticks in
 * `status`. */
#ifndef DP_PLAN_PLANNER_H
#define DP_PLAN_PLANNER_H

#include "runtime/plan/flow.h"

typedef struct dp_planner {
    const dp_plan_request *request;
    dp_plan *plan;
    dp_flow flow;
    dp_pass *pass; /* that steps go to */
    int32_t clock;
    dp_status status;

    /* The finished gradients that wait to be reduced, as a range of the arena in elements. */
    int32_t swept; /* into the module's arena_order */
    int64_t bucket_begin;
    int64_t bucket_end;
} dp_planner;

static inline bool dp_planner_is_idle(const dp_planner *planner) {
    return planner->request->shard.rows == 0;
}

/* Whether this device computes what lies on `stage`. */
static inline bool dp_planner_works_on(const dp_planner *planner, int32_t stage) {
    return stage == planner->request->stage && !dp_planner_is_idle(planner);
}

static inline bool dp_planner_has_peers(const dp_planner *planner) {
    return planner->request->shard.replica_count > 1;
}

/* emit.c */
int32_t dp_add_buffer(dp_planner *planner, dp_space space, size_t offset, size_t bytes);
int32_t dp_add_array(dp_planner *planner, int64_t count, dp_dtype dtype);
void dp_touch(dp_planner *planner, int32_t buffer);
void dp_emit(dp_planner *planner, dp_step step);
void dp_emit_clear(dp_planner *planner, int32_t buffer, int64_t count, dp_dtype dtype);
void dp_emit_move(dp_planner *planner, int32_t from_stage, int32_t from, int32_t to_stage,
                  int32_t to, size_t bytes);
/* Calls `callback`, keeping the op's data alive as far as the flags say that it reads them. */
void dp_emit_call(dp_planner *planner, dp_op *op, dp_op_callback callback, bool backward);
/* If the op asked for an exchange, has it filled and sums it over the replicas. */
void dp_emit_exchange(dp_planner *planner, dp_op *op, bool backward);
dp_port dp_port_of(dp_planner *planner, const dp_flow_tensor *tensor, int32_t buffer,
                   dp_dtype dtype);

/* forward.c: every task but the loss's call, which writes gradients and so belongs to backward. */
dp_status dp_plan_forward(dp_planner *planner);

/* backward.c */
void dp_plan_output_gradients(dp_planner *planner);
void dp_plan_task_backward(dp_planner *planner, const dp_task *task);
void dp_plan_input_gradients(dp_planner *planner);

/* buckets.c */
int32_t dp_parameter_gradient_buffer(dp_planner *planner, int32_t parameter);
/* Gathers the gradients that are finished once every task from `task` on has run backward. */
void dp_sweep_gradients(dp_planner *planner, int32_t task);
void dp_reduce_full_bucket(dp_planner *planner);
/* Reduces what is left, together with the step summary. */
void dp_reduce_last_bucket(dp_planner *planner);

#endif
