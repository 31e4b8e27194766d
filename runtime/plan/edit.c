#include "runtime/plan/edit.h"

/* Whether array[count] has been made room for. */
#define HAS_ROOM(plan, array, count)                                                               \
    ((array) = make_room((plan), (array), (count), sizeof *(array)), (plan)->status == DP_OK)

static void *make_room(dp_plan *plan, void *items, int32_t count, size_t size) {
    if (plan->status != DP_OK) {
        return items;
    }
    void *grown = dp_grow(items, count, size);
    plan->status = grown != NULL ? DP_OK : DP_ERROR_OUT_OF_MEMORY;
    return grown != NULL ? grown : items;
}

int32_t dp_add_tensor(dp_plan *plan, dp_dtype dtype, dp_shape shape, dp_placement placement,
                      int32_t stage) {
    if (plan->status == DP_OK) {
        plan->status = dp_check_shape(shape, 0);
    }
    if (!HAS_ROOM(plan, plan->tensors, plan->tensor_count)) {
        return 0;
    }
    dp_ir_tensor *tensor = &plan->tensors[plan->tensor_count];
    *tensor = (dp_ir_tensor){.dtype = dtype,
                             .shape = shape,
                             .base = plan->tensor_count,
                             .placement = placement,
                             .stage = stage,
                             .parameter = -1,
                             .space = DP_SPACE_ACTIVATIONS};
    dp_set_layout(tensor, DP_ROW_MAJOR);
    return plan->tensor_count++;
}

int32_t dp_add_tensor_like(dp_plan *plan, int32_t like, dp_dtype dtype) {
    const dp_ir_tensor model = plan->tensors[like];
    int32_t made = dp_add_tensor(plan, dtype, model.shape, model.placement, model.stage);
    dp_set_layout(&plan->tensors[made], dp_layout_of(&model));
    return made;
}

int32_t dp_add_workspace(dp_plan *plan, size_t bytes) {
    if (bytes > (size_t)DP_MAX_ELEMENTS * sizeof(int64_t) && plan->status == DP_OK) {
        plan->status = DP_FAIL(DP_ERROR_ARGUMENT, "a buffer of %zu bytes is too large", bytes);
    }
    if (bytes == 0 || plan->status != DP_OK) {
        return 0;
    }
    int64_t words = dp_divide_up((int64_t)bytes, sizeof(int64_t));
    return dp_add_tensor(plan, DP_I64, DP_SHAPE(words), DP_REPLICATED, plan->request.stage);
}

int32_t dp_add_parameter_tensor(dp_plan *plan, int32_t parameter, dp_space space) {
    const dp_module *module = plan->request.module;
    const dp_graph_parameter *entry = &module->parameters[parameter];
    bool is_gradient = space == DP_SPACE_GRADIENTS || space == DP_SPACE_ACTIVATIONS;
    dp_dtype dtype = space == DP_SPACE_BF16_WEIGHTS ? DP_BF16 : DP_F32;
    dp_shape shape = module->values[entry->value].shape;
    shape = entry->order == DP_STORED_TRANSPOSED ? DP_SHAPE(shape.dims[1], shape.dims[0]) : shape;
    int32_t made = dp_add_tensor(plan, dtype, shape, is_gradient ? DP_PARTIAL_SUM : DP_REPLICATED,
                                 entry->stage);
    dp_ir_tensor *tensor = &plan->tensors[made];
    dp_set_layout(tensor,
                  entry->order == DP_STORED_CHANNELS_LAST ? DP_CHANNELS_LAST : DP_ROW_MAJOR);
    tensor->parameter = parameter;
    tensor->space = space;
    int64_t first =
        space == DP_SPACE_GRADIENTS ? dp_gradient_offset(&plan->request, parameter) : entry->offset;
    tensor->offset = space != DP_SPACE_ACTIVATIONS ? (size_t)first * dp_dtype_size(dtype) : 0;
    return made;
}

int32_t dp_add_constants(dp_plan *plan, dp_dtype dtype, dp_shape shape, int32_t stage,
                         const void *values) {
    int32_t made = dp_add_tensor(plan, dtype, shape, DP_REPLICATED, stage);
    if (made == 0) {
        return 0;
    }
    dp_ir_tensor *tensor = &plan->tensors[made];
    tensor->space = DP_SPACE_CONSTANTS;
    if (stage == plan->request.stage) {
        tensor->constants = values;
        tensor->offset = plan->constant_bytes;
        plan->constant_bytes += dp_align(dp_ir_bytes(tensor));
    }
    return made;
}

void dp_make_view(dp_plan *plan, int32_t view, int32_t source) {
    plan->tensors[view].base = plan->tensors[source].base;
    plan->tensors[view].first_element = plan->tensors[source].first_element;
    plan->tensors[view].space = DP_SPACE_NONE;
}

static void push_operand(dp_plan *plan, dp_operand operand) {
    if (HAS_ROOM(plan, plan->operands, plan->operand_count)) {
        plan->operands[plan->operand_count++] = operand;
    }
}

/* A task's operands are a run of one array, so a run that is not the last moves to the end. */
void dp_add_operand(dp_plan *plan, dp_task *task, dp_role role, int32_t index, dp_access access,
                    int32_t tensor) {
    if (tensor == 0) {
        return;
    }
    int32_t first = task->first_operand;
    if (first + task->operand_count != plan->operand_count) {
        first = plan->operand_count;
        for (int32_t i = 0; i < task->operand_count; i++) {
            push_operand(plan, dp_operands(plan, task)[i]);
        }
    }
    push_operand(plan, (dp_operand){role, index, access, tensor});
    if (plan->status == DP_OK) {
        task->first_operand = first;
        task->operand_count++;
    }
}

void dp_compact_operands(dp_plan *plan, dp_task *task) {
    int32_t kept = 0;
    for (int32_t i = 0; i < task->operand_count; i++) {
        dp_operand *operands = dp_operands(plan, task);
        if (operands[i].tensor != 0) {
            operands[kept++] = operands[i];
        }
    }
    task->operand_count = kept;
}

void dp_append(dp_plan *plan, dp_task task) {
    if (HAS_ROOM(plan, plan->tasks, plan->task_count)) {
        plan->tasks[plan->task_count++] = task;
    }
}

dp_task dp_instruction_task(dp_plan *plan, int32_t node, dp_instruction instruction, int32_t a,
                            int32_t b, int32_t result) {
    dp_task task = {.kind = DP_TASK_ELEMENTWISE,
                    .node = node,
                    .stage = plan->tensors[result].stage,
                    .formula = plan->formula_count};
    if (!HAS_ROOM(plan, plan->formulas, plan->formula_count)) {
        return task;
    }
    dp_formula *formula = &plan->formulas[plan->formula_count++];
    *formula = (dp_formula){.input_count = dp_source_count(instruction.opcode),
                            .instruction_count = 1,
                            .output_count = 1,
                            .outputs = {DP_FORMULA_INPUTS},
                            .instructions = {instruction}};
    for (int32_t i = 0; i < formula->input_count; i++) {
        formula->instructions[0].sources[i] = (uint8_t)i;
        dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_READS, i == 0 ? a : b);
    }
    dp_add_operand(plan, &task, DP_ROLE_OUTPUT, 0, DP_WRITES, result);
    return task;
}

dp_task dp_reduction_task(dp_plan *plan, int32_t node, dp_reduction function, int32_t terms,
                          int32_t result) {
    dp_task task = {.kind = DP_TASK_REDUCE,
                    .node = node,
                    .stage = plan->tensors[result].stage,
                    .reduction = function};
    dp_add_operand(plan, &task, DP_ROLE_INPUT, 0, DP_READS, terms);
    dp_add_operand(plan, &task, DP_ROLE_OUTPUT, 0, DP_WRITES, result);
    return task;
}

dp_form dp_form_of(const dp_ir_tensor *tensor) {
    return (dp_form){tensor->stage, tensor->dtype, dp_layout_of(tensor)};
}

static bool has_form(const dp_ir_tensor *tensor, dp_form form) {
    return tensor->stage == form.stage && tensor->dtype == form.dtype &&
           dp_is_dense(tensor, form.layout);
}

static int32_t add_copy(dp_plan *plan, int32_t node, int32_t source, dp_form form) {
    int32_t copy = dp_add_tensor_like(plan, source, form.dtype);
    if (copy == 0) {
        return 0;
    }
    plan->tensors[copy].stage = form.stage;
    dp_set_layout(&plan->tensors[copy], form.layout);
    plan->tensors[copy].next_copy = plan->tensors[source].first_copy;
    plan->tensors[source].first_copy = copy;
    if (plan->tensors[source].stage == form.stage) {
        dp_append(plan, dp_copy_task(plan, node, source, copy));
        return copy;
    }
    dp_task move = {.kind = DP_TASK_MOVE, .node = node, .stage = form.stage};
    dp_add_operand(plan, &move, DP_ROLE_INPUT, 0, DP_READS, source);
    dp_add_operand(plan, &move, DP_ROLE_OUTPUT, 0, DP_WRITES, copy);
    dp_append(plan, move);
    return copy;
}

void dp_convert_input(dp_plan *plan, const dp_task *task, int32_t input, dp_form form) {
    int32_t source = dp_task_input(plan, task, input);
    if (plan->status != DP_OK || has_form(&plan->tensors[source], form)) {
        return;
    }
    int32_t copy = plan->tensors[source].first_copy;
    while (copy != 0 && !has_form(&plan->tensors[copy], form)) {
        copy = plan->tensors[copy].next_copy;
    }
    copy = copy != 0 ? copy : add_copy(plan, task->node, source, form);
    dp_find_operand(plan, task, DP_ROLE_INPUT, input)->tensor = copy;
}

dp_status dp_rewrite(dp_plan *plan, dp_visitor visit, void *context) {
    dp_task *tasks = plan->tasks;
    int32_t count = plan->task_count;
    plan->tasks = NULL;
    plan->task_count = 0;
    for (int32_t i = 0; i < count && plan->status == DP_OK; i++) {
        visit(plan, tasks[i], context);
    }
    free(tasks);
    return plan->status;
}
