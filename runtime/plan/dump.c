#include "runtime/plan/dump.h"

#include "runtime/plan/rules/rules.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct printer {
    const dp_plan *plan;
    FILE *out;
    int32_t *numbers; /* for each base, in the order of their first mention */
    int32_t count;
} printer;

static void print_type(const printer *to, const dp_ir_tensor *tensor) {
    fprintf(to->out, ":%s[", dp_dtype_name(tensor->dtype));
    for (int64_t i = 0; i < tensor->shape.rank; i++) {
        fprintf(to->out, "%s%" PRId64, i > 0 ? "," : "", tensor->shape.dims[i]);
    }
    fprintf(to->out, "]%s", dp_layout_of(tensor) == DP_CHANNELS_LAST ? "/channels-last" : "");
    fputs(dp_has_layout(tensor, dp_layout_of(tensor)) ? "" : "/strided", to->out);
}

static void print_tensor(printer *to, int32_t id, bool with_type) {
    const dp_plan *plan = to->plan;
    const dp_ir_tensor *base = dp_base_of(plan, id);
    int32_t *number = &to->numbers[plan->tensors[id].base];
    if (base->parameter >= 0) {
        bool is_gradient = base->placement == DP_PARTIAL_SUM;
        fprintf(to->out, "%s%s", plan->request.module->parameters[base->parameter].name,
                is_gradient ? ".grad" : "");
        return;
    }
    size_t first = base->offset / sizeof(float);
    if (base->space == DP_SPACE_GRADIENTS && first < (size_t)dp_gradients_end(&plan->request)) {
        fprintf(to->out, "gradients[%zu:%zu]", first, first + (size_t)dp_ir_elements(base));
        return;
    }
    *number = *number != 0 ? *number : ++to->count;
    fprintf(to->out, "t%d", *number);
    if (with_type || plan->tensors[id].base != id) {
        print_type(to, &plan->tensors[id]);
    }
}

static bool is_shown(const dp_operand *operand) {
    return operand->role != DP_ROLE_SCRATCH && operand->role != DP_ROLE_SPARE &&
           operand->role != DP_ROLE_SAVED;
}

/* Returns how many there are. */
static int32_t print_operands(printer *to, const dp_task *task, bool results) {
    int32_t count = 0;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(to->plan, task)[i];
        if (is_shown(operand) && results == ((operand->access & DP_WRITES) != 0)) {
            fputs(count++ > 0 ? ", " : "", to->out);
            print_tensor(to, operand->tensor, operand->access == DP_WRITES);
        }
    }
    return count;
}

static const char *const unary_names[] = {[DP_UNARY_NEGATE] = "negate",
                                          [DP_UNARY_EXP] = "exp",
                                          [DP_UNARY_LOG] = "log",
                                          [DP_UNARY_SQRT] = "sqrt",
                                          [DP_UNARY_ABS] = "abs",
                                          [DP_UNARY_SOFTPLUS] = "softplus",
                                          [DP_UNARY_HARD_SWISH] = "hard_swish",
                                          [DP_UNARY_SIN] = "sin",
                                          [DP_UNARY_COS] = "cos",
                                          [DP_UNARY_SIGN] = "sign",
                                          [DP_UNARY_HARD_SWISH_SLOPE] = "hard_swish'"};

static const char *const binary_names[] = {
    [DP_BINARY_SUBTRACT] = "subtract",  [DP_BINARY_DIVIDE] = "divide",
    [DP_BINARY_POWER] = "power",        [DP_BINARY_MAXIMUM] = "maximum",
    [DP_BINARY_MINIMUM] = "minimum",    [DP_BINARY_AT_LEAST] = "at_least",
    [DP_BINARY_AT_MOST] = "at_most",    [DP_BINARY_LEAKY_RELU] = "leaky_relu",
    [DP_BINARY_LESS] = "less",          [DP_BINARY_LESS_EQUAL] = "less_equal",
    [DP_BINARY_EQUAL] = "equal",        [DP_BINARY_NOT_EQUAL] = "not_equal",
    [DP_BINARY_KEEP_IF] = "keep_if",    [DP_BINARY_KEEP_UNLESS] = "keep_unless",
    [DP_BINARY_SHARE] = "maximum'",     [DP_BINARY_LEAKY_SLOPE] = "leaky_relu'",
    [DP_BINARY_POWER_SLOPE] = "power'", [DP_BINARY_EXPONENT_SLOPE] = "exponent'"};

static const char *const reduction_names[] = {[DP_REDUCE_SUM] = "sum",
                                              [DP_REDUCE_MEAN] = "mean",
                                              [DP_REDUCE_MAX] = "max",
                                              [DP_REDUCE_MIN] = "min"};

static const char *opcode_name(const dp_instruction *instruction) {
    switch (instruction->opcode) {
    case DP_OPCODE_CONSTANT:
        return "fill";
    case DP_OPCODE_COPY:
        return "convert";
    case DP_OPCODE_ADD:
        return "add";
    case DP_OPCODE_MULTIPLY:
        return "multiply";
    case DP_OPCODE_DROPOUT:
        return "dropout";
    case DP_OPCODE_UNARY:
        return unary_names[instruction->unary];
    case DP_OPCODE_BINARY:
        return binary_names[instruction->binary];
    case DP_OPCODE_ACTIVATE:
    case DP_OPCODE_ACTIVATION_GRADIENT:
        break;
    }
    return dp_activation_name(instruction->function);
}

static void print_formula(const printer *to, const dp_formula *formula) {
    for (int32_t k = 0; k < formula->instruction_count; k++) {
        const dp_instruction *instruction = &formula->instructions[k];
        fprintf(to->out, "%s%s%s", k > 0 ? "+" : "", opcode_name(instruction),
                instruction->opcode == DP_OPCODE_ACTIVATION_GRADIENT ? "'" : "");
    }
}

static void print_call(const printer *to, const dp_task *task) {
    static const char *const phases[] = {[DP_PHASE_FORWARD] = "",
                                         [DP_PHASE_BACKWARD] = " backward",
                                         [DP_PHASE_SUMMARIZE_FORWARD] = " statistics",
                                         [DP_PHASE_REFINE_FORWARD] = " centred statistics",
                                         [DP_PHASE_SUMMARIZE_BACKWARD] = " backward statistics",
                                         [DP_PHASE_COMMIT] = " commit"};
    fprintf(to->out, "\"%s\"%s", dp_task_node(to->plan, task)->name, phases[task->phase]);
}

static void print_communication(const printer *to, const dp_communication *communication) {
    static const char *const kinds[] = {
        [DP_ALL_REDUCE] = "all-reduce", [DP_BROADCAST] = "broadcast",
        [DP_BARRIER] = "barrier",       [DP_REDUCE_SCATTER] = "reduce-scatter",
        [DP_ALL_GATHER] = "all-gather", [DP_SEND] = "send"};
    fprintf(to->out, "%s%s of %zu bytes%s over %s", communication->overlapped ? "overlapped " : "",
            kinds[communication->kind], communication->bytes,
            communication->in_bf16 ? " in bf16" : "",
            communication->channel == DP_CHANNEL_PEERS ? "replicas" : "stages");
    fputs(communication->batched ? ", with the next" : "", to->out);
}

static void print_action(const printer *to, const dp_task *task) {
    const char *word = NULL;
    switch (task->kind) {
    case DP_TASK_CALL:
        print_call(to, task);
        return;
    case DP_TASK_ELEMENTWISE:
        print_formula(to, &to->plan->formulas[task->formula]);
        return;
    case DP_TASK_COLLECTIVE:
        print_communication(to, &task->communication);
        return;
    case DP_TASK_ENTER:
        word = "enter";
        break;
    case DP_TASK_EXIT:
        word = "exit";
        break;
    case DP_TASK_VIEW:
        word = "view";
        break;
    case DP_TASK_SUM_ROWS:
        word = "sum rows";
        break;
    case DP_TASK_REDUCE:
        word = reduction_names[task->reduction];
        break;
    case DP_TASK_GATE:
        word = task->gate.decides ? "gate" : "seal";
        break;
    case DP_TASK_ADOPT:
        word = "adopt";
        break;
    case DP_TASK_AWAIT:
        word = task->gather_part == DP_ADOPTED ? "await all weights" : "await weights";
        break;
    case DP_TASK_AVERAGE:
        word = "average";
        break;
    case DP_TASK_NORM:
        word = "norm";
        break;
    case DP_TASK_UPDATE:
        word = "update";
        break;
    case DP_TASK_MOVE:
        word = "move";
        break;
    }
    fputs(word, to->out);
}

static void print_task(printer *to, const dp_task *task) {
    fputs(print_operands(to, task, true) > 0 ? " = " : "", to->out);
    print_action(to, task);
    if (task->kind != DP_TASK_COLLECTIVE) {
        fputs("(", to->out);
        print_operands(to, task, false);
        fputs(")", to->out);
    }
    const char *separator = "  # with ";
    for (int32_t rule = 0; rule < dp_rule_count; rule++) {
        if (dp_has_bit(task->rules, rule)) {
            fprintf(to->out, "%s%s", separator, dp_rules[rule].name);
            separator = ", ";
        }
    }
    fputs("\n", to->out);
}

dp_status dp_dump_plan(const dp_plan *plan, char **text) {
    printer to = {.plan = plan};
    size_t length = 0;
    DP_NEW(to.numbers, plan->tensor_count);
    *text = NULL;
    to.out = open_memstream(text, &length);
    for (int32_t i = 0; to.out != NULL && i < plan->task_count; i++) {
        print_task(&to, &plan->tasks[i]);
    }
    free(to.numbers);
    bool whole = to.out != NULL && !ferror(to.out);
    if (to.out == NULL || fclose(to.out) != 0 || !whole || *text == NULL) {
        free(*text);
        *text = NULL;
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "the host has no memory for the plan's text");
    }
    return DP_OK;
}
