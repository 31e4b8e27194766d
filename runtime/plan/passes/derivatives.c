/* The derivative of an instruction is more instructions, a task each. Fusion merges them later. */
#include "runtime/plan/passes/derivatives.h"

typedef struct derivation {
    dp_adjoints *adjoints;
    dp_instruction instruction;
    int32_t inputs[DP_MAX_SOURCES];
    int32_t y;
    int32_t dy;
} derivation;

static bool is_repeated(const derivation *state, int32_t input) {
    const dp_ir_tensor *tensors = state->adjoints->plan->tensors;
    return tensors[state->inputs[input]].shape.rank < tensors[state->y].shape.rank;
}

/* Terms that will be summed stay in fp32. The layout is the output's, as dropout's mask needs. */
static int32_t compute(const derivation *state, int32_t input, dp_instruction instruction,
                       int32_t a, int32_t b) {
    dp_plan *plan = state->adjoints->plan;
    dp_dtype dtype = is_repeated(state, input) ? DP_F32 : plan->tensors[state->inputs[input]].dtype;
    int32_t result = dp_add_part(plan, state->y, dtype);
    dp_append(plan, dp_instruction_task(plan, state->adjoints->node, instruction, a, b, result));
    return result;
}

/* A part of the input's gradient, in the output's shape; none if the instruction gives it none. */
static int32_t derivative(const derivation *state, int32_t input) {
    dp_instruction instruction = state->instruction;
    switch (instruction.opcode) {
    case DP_OPCODE_COPY:
    case DP_OPCODE_ADD:
        return state->dy;
    case DP_OPCODE_MULTIPLY:
        return compute(state, input, instruction, state->dy, state->inputs[1 - input]);
    case DP_OPCODE_ACTIVATE:
        instruction.opcode = DP_OPCODE_ACTIVATION_GRADIENT;
        return compute(state, input, instruction,
                       dp_gradient_reads_input(instruction.function) ? state->inputs[0] : state->y,
                       state->dy);
    case DP_OPCODE_DROPOUT:
        return compute(state, input, instruction, state->dy, 0);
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
        int32_t part = dp_has_gradient(adjoints, state.inputs[i]) ? derivative(&state, i) : 0;
        if (part != 0) {
            (is_repeated(&state, i) ? dp_contribute_repeats : dp_contribute)(adjoints,
                                                                             state.inputs[i], part);
        }
    }
}
