/* The derivative of an instruction is more instructions, a task each. Fusion merges them later. */
#include "runtime/plan/passes/derivatives.h"

#include "runtime/plan/views.h"

typedef struct derivation {
    dp_adjoints *adjoints;
    dp_instruction instruction;
    int32_t inputs[DP_MAX_SOURCES];
    int32_t y;
    int32_t dy;
    dp_dtype dtype; /* of the part that is being written */
} derivation;

/* The layout is the output's, as dropout's mask needs. */
static int32_t compute(const derivation *state, dp_instruction instruction, int32_t a, int32_t b) {
    dp_plan *plan = state->adjoints->plan;
    int32_t result = dp_add_part(plan, state->y, state->dtype);
    dp_append(plan, dp_instruction_task(plan, state->adjoints->node, instruction, a, b, result));
    return result;
}

static int32_t times(const derivation *state, int32_t a, int32_t b) {
    return compute(state, (dp_instruction){.opcode = DP_OPCODE_MULTIPLY}, a, b);
}

static int32_t unary(const derivation *state, dp_unary_function function, int32_t x) {
    return compute(state, (dp_instruction){DP_OPCODE_UNARY, .unary = function}, x, 0);
}

static int32_t binary(const derivation *state, dp_binary_function function, int32_t a, int32_t b) {
    return compute(state, (dp_instruction){DP_OPCODE_BINARY, .binary = function}, a, b);
}

static int32_t unary_derivative(const derivation *state) {
    const dp_instruction sigmoid = {DP_OPCODE_ACTIVATE, .function = DP_SIGMOID};
    const dp_instruction add = {.opcode = DP_OPCODE_ADD};
    int32_t x = state->inputs[0];
    int32_t dy = state->dy;
    switch (state->instruction.unary) {
    case DP_UNARY_NEGATE:
        return unary(state, DP_UNARY_NEGATE, dy);
    case DP_UNARY_EXP:
        return times(state, dy, state->y);
    case DP_UNARY_LOG:
        return binary(state, DP_BINARY_DIVIDE, dy, x);
    case DP_UNARY_SQRT:
        return binary(state, DP_BINARY_DIVIDE, dy, compute(state, add, state->y, state->y));
    case DP_UNARY_ABS:
        return times(state, dy, unary(state, DP_UNARY_SIGN, x));
    case DP_UNARY_SOFTPLUS:
        return times(state, dy, compute(state, sigmoid, x, 0));
    case DP_UNARY_HARD_SWISH:
        return times(state, dy, unary(state, DP_UNARY_HARD_SWISH_SLOPE, x));
    case DP_UNARY_SIN:
        return times(state, dy, unary(state, DP_UNARY_COS, x));
    case DP_UNARY_COS:
        return times(state, dy, unary(state, DP_UNARY_NEGATE, unary(state, DP_UNARY_SIN, x)));
    case DP_UNARY_SIGN:
    case DP_UNARY_HARD_SWISH_SLOPE:
        break;
    }
    return 0;
}

static int32_t quotient_derivative(const derivation *state, int32_t input) {
    int32_t by_a = binary(state, DP_BINARY_DIVIDE, state->dy, state->inputs[1]);
    return input == 0 ? by_a : unary(state, DP_UNARY_NEGATE, times(state, by_a, state->y));
}

/* An input that is not named here is one that its operation gives no gradient. */
static int32_t binary_derivative(const derivation *state, int32_t input) {
    int32_t a = state->inputs[0];
    int32_t b = state->inputs[1];
    int32_t own = state->inputs[input];
    int32_t other = state->inputs[1 - input];
    int32_t dy = state->dy;
    switch (state->instruction.binary) {
    case DP_BINARY_SUBTRACT:
        return input == 0 ? dy : unary(state, DP_UNARY_NEGATE, dy);
    case DP_BINARY_DIVIDE:
        return quotient_derivative(state, input);
    case DP_BINARY_POWER:
        return times(
            state, dy,
            binary(state, input == 0 ? DP_BINARY_POWER_SLOPE : DP_BINARY_EXPONENT_SLOPE, a, b));
    case DP_BINARY_MAXIMUM:
        return times(state, dy, binary(state, DP_BINARY_SHARE, own, other));
    case DP_BINARY_MINIMUM:
        return times(state, dy, binary(state, DP_BINARY_SHARE, other, own));
    case DP_BINARY_AT_LEAST:
        return binary(state, DP_BINARY_KEEP_IF, dy, binary(state, DP_BINARY_LESS_EQUAL, b, a));
    case DP_BINARY_AT_MOST:
        return binary(state, DP_BINARY_KEEP_IF, dy, binary(state, DP_BINARY_LESS_EQUAL, a, b));
    case DP_BINARY_LEAKY_RELU:
        return times(state, dy, binary(state, DP_BINARY_LEAKY_SLOPE, a, b));
    case DP_BINARY_KEEP_IF:
    case DP_BINARY_KEEP_UNLESS:
        return binary(state, state->instruction.binary, dy, b);
    case DP_BINARY_LESS:
    case DP_BINARY_LESS_EQUAL:
    case DP_BINARY_EQUAL:
    case DP_BINARY_NOT_EQUAL:
    case DP_BINARY_SHARE:
    case DP_BINARY_LEAKY_SLOPE:
    case DP_BINARY_POWER_SLOPE:
    case DP_BINARY_EXPONENT_SLOPE:
        break;
    }
    return 0;
}

/* A part of the input's gradient, in the output's shape; none if the instruction gives it none. */
static int32_t derivative(const derivation *state, int32_t input) {
    dp_instruction instruction = state->instruction;
    switch (instruction.opcode) {
    case DP_OPCODE_COPY:
    case DP_OPCODE_ADD:
        return state->dy;
    case DP_OPCODE_MULTIPLY:
        return times(state, state->dy, state->inputs[1 - input]);
    case DP_OPCODE_ACTIVATE:
        instruction.opcode = DP_OPCODE_ACTIVATION_GRADIENT;
        return compute(state, instruction,
                       dp_gradient_reads_input(instruction.function) ? state->inputs[0] : state->y,
                       state->dy);
    case DP_OPCODE_DROPOUT:
        return compute(state, instruction, state->dy, 0);
    case DP_OPCODE_UNARY:
        return unary_derivative(state);
    case DP_OPCODE_BINARY:
        return binary_derivative(state, input);
    case DP_OPCODE_CONSTANT:
    case DP_OPCODE_ACTIVATION_GRADIENT: /* only backward has it */
        break;
    }
    return 0;
}

void dp_differentiate_instruction(dp_adjoints *adjoints, const dp_task *task) {
    const dp_plan *plan = adjoints->plan;
    derivation state = {.adjoints = adjoints,
                        .instruction = plan->formulas[task->formula].instructions[0],
                        .y = dp_task_output(plan, task, 0)};
    if (adjoints->of[state.y] == 0) {
        return;
    }
    state.dy = adjoints->of[state.y];
    for (int32_t i = 0; i < DP_MAX_SOURCES; i++) {
        state.inputs[i] = dp_task_input(plan, task, i);
    }
    for (int32_t i = 0; i < DP_MAX_SOURCES; i++) {
        int32_t input = state.inputs[i];
        if (!dp_has_gradient(adjoints, input) || dp_has_bit(task->constant_inputs, i)) {
            continue;
        }
        /* Terms that will be summed stay in fp32. */
        state.dtype = dp_is_broadcast(plan, input, state.y) ? DP_F32 : plan->tensors[input].dtype;
        int32_t part = derivative(&state, i);
        if (part != 0) {
            dp_contribute_broadcast(adjoints, input, part);
        }
    }
}

static int32_t divided(const derivation *state, int32_t dividend, int64_t divisor) {
    dp_plan *plan = state->adjoints->plan;
    const dp_instruction fill = {DP_OPCODE_CONSTANT, .constant = (float)divisor};
    int32_t scalar =
        dp_add_tensor(plan, DP_F32, DP_SCALAR, DP_REPLICATED, plan->tensors[dividend].stage);
    dp_append(plan, dp_instruction_task(plan, state->adjoints->node, fill, 0, 0, scalar));
    return binary(state, DP_BINARY_DIVIDE, dividend, scalar);
}

static int64_t term_count(const dp_ir_tensor *x, const dp_ir_tensor *y) {
    int64_t count = 1;
    for (int64_t i = 0; i < x->shape.rank; i++) {
        count *= y->shape.dims[i] == 1 ? x->shape.dims[i] : 1;
    }
    return count;
}

void dp_differentiate_reduction(dp_adjoints *adjoints, const dp_task *task) {
    dp_plan *plan = adjoints->plan;
    int32_t x = dp_task_input(plan, task, 0);
    int32_t y = dp_task_output(plan, task, 0);
    int32_t dy = adjoints->of[y];
    if (dy == 0) {
        return;
    }
    const derivation like_x = {adjoints, .y = x, .dtype = plan->tensors[x].dtype};
    const derivation like_y = {adjoints, .y = y, .dtype = DP_F32};
    if (task->reduction == DP_REDUCE_MEAN) {
        dy = divided(&like_y, dy, term_count(&plan->tensors[x], &plan->tensors[y]));
    }
    if (dp_reduction_adds(task->reduction)) {
        int32_t part = dp_add_broadcast(plan, dy, x);
        plan->tensors[part].placement = plan->tensors[dy].placement;
        dp_contribute(adjoints, x, part);
        return;
    }
    /* Equal extremes share the gradient. */
    int32_t wins = binary(&like_x, DP_BINARY_EQUAL, x, y);
    int32_t winners = dp_add_row_major_part(plan, y, DP_F32);
    dp_append(plan, dp_reduction_task(plan, adjoints->node, DP_REDUCE_SUM, wins, winners));
    int32_t share = binary(&like_y, DP_BINARY_DIVIDE, dy, winners);
    dp_contribute(adjoints, x, times(&like_x, share, wins));
}
