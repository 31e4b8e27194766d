/* What the passes change a plan with. After a failure, which sticks in the plan's status, these
 * functions do nothing and give the tensor none. Adding anything may move the plan's arrays. */
#ifndef DP_PLAN_EDIT_H
#define DP_PLAN_EDIT_H

#include "runtime/base/memory.h"
#include "runtime/plan/ir.h"

/* A row-major tensor in the activations. */
int32_t dp_add_tensor(dp_plan *plan, dp_dtype dtype, dp_shape shape, dp_placement placement,
                      int32_t stage);

/* One with the shape, layout, placement and stage of `like`. */
int32_t dp_add_tensor_like(dp_plan *plan, int32_t like, dp_dtype dtype);

/* Memory that only a task knows the use of; none if `bytes` is 0. */
int32_t dp_add_workspace(dp_plan *plan, size_t bytes);

/* A parameter's slice of an arena, or a new tensor for its gradient in the activations. */
int32_t dp_add_parameter_tensor(dp_plan *plan, int32_t parameter, dp_space space);

/* A tensor that the program uploads once. `values` must last as long as the plan. */
int32_t dp_add_constants(dp_plan *plan, dp_dtype dtype, dp_shape shape, int32_t stage,
                         const void *values);

/* Makes `view` use the memory of `source`. */
void dp_make_view(dp_plan *plan, int32_t view, int32_t source);

/* Does nothing for the tensor none. */
void dp_add_operand(dp_plan *plan, dp_task *task, dp_role role, int32_t index, dp_access access,
                    int32_t tensor);

/* Drops the operands whose tensor has been set to none. */
void dp_compact_operands(dp_plan *plan, dp_task *task);

void dp_append(dp_plan *plan, dp_task task);

/* A task of one instruction, whose sources are `a` and `b` as far as it has any. */
dp_task dp_instruction_task(dp_plan *plan, int32_t node, dp_instruction instruction, int32_t a,
                            int32_t b, int32_t result);

static inline dp_task dp_copy_task(dp_plan *plan, int32_t node, int32_t from, int32_t to) {
    return dp_instruction_task(plan, node, (dp_instruction){.opcode = DP_OPCODE_COPY}, from, 0, to);
}

static inline dp_task dp_clear_task(dp_plan *plan, int32_t node, int32_t tensor) {
    return dp_instruction_task(plan, node, (dp_instruction){.opcode = DP_OPCODE_CONSTANT}, 0, 0,
                               tensor);
}

dp_task dp_reduction_task(dp_plan *plan, int32_t node, dp_reduction function, int32_t terms,
                          int32_t result);

/* How a consumer wants a tensor. */
typedef struct dp_form {
    int32_t stage;
    dp_dtype dtype;
    dp_layout layout;
} dp_form;

dp_form dp_form_of(const dp_ir_tensor *tensor);

/* Has a task read its input in that form, appending the move or the conversion unless an earlier
 * consumer has. A form on another stage must differ in nothing else. */
void dp_convert_input(dp_plan *plan, const dp_task *task, int32_t input, dp_form form);

/* Replaces the list of tasks: `visit` gets each old one, and appends what is to stand for it. */
typedef void (*dp_visitor)(dp_plan *plan, dp_task task, void *context);
dp_status dp_rewrite(dp_plan *plan, dp_visitor visit, void *context);

#endif
