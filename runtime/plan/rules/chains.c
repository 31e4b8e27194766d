/* An element-wise task takes in the element-wise tasks that make its inputs, forward and backward
 * alike. Values that nothing else reads then never reach memory. */
#include "runtime/plan/rules/replacements.h"

/* A formula and its tensors. */
typedef struct chain {
    dp_formula formula;
    int32_t inputs[DP_FORMULA_INPUTS];
    int32_t outputs[DP_FORMULA_OUTPUTS];
} chain;

static chain chain_of(const dp_plan *plan, const dp_task *task) {
    chain whole = {.formula = plan->formulas[task->formula]};
    for (int32_t i = 0; i < whole.formula.input_count; i++) {
        whole.inputs[i] = dp_task_input(plan, task, i);
    }
    for (int32_t i = 0; i < whole.formula.output_count; i++) {
        whole.outputs[i] = dp_task_output(plan, task, i);
    }
    return whole;
}

static int32_t index_among(const int32_t *tensors, int32_t count, int32_t tensor) {
    for (int32_t i = 0; i < count; i++) {
        if (tensors[i] == tensor) {
            return i;
        }
    }
    return -1;
}

/* Gives the value that stands for the tensor; false if there is no room for another input. */
static bool take_input(chain *merged, int32_t tensor, uint8_t *value) {
    int32_t index = index_among(merged->inputs, merged->formula.input_count, tensor);
    if (index < 0 && merged->formula.input_count == DP_FORMULA_INPUTS) {
        return false;
    }
    index = index >= 0 ? index : merged->formula.input_count++;
    merged->inputs[index] = tensor;
    *value = (uint8_t)index;
    return true;
}

static bool take_output(chain *merged, int32_t tensor, uint8_t value) {
    if (merged->formula.output_count == DP_FORMULA_OUTPUTS) {
        return false;
    }
    merged->outputs[merged->formula.output_count] = tensor;
    merged->formula.outputs[merged->formula.output_count++] = value;
    return true;
}

/* `values` says what each of the formula's values is in the merged one, and has its inputs'. */
static void take_instructions(chain *merged, const dp_formula *formula, uint8_t *values) {
    for (int32_t k = 0; k < formula->instruction_count; k++) {
        dp_instruction instruction = formula->instructions[k];
        for (int32_t i = 0; i < dp_source_count(instruction.opcode); i++) {
            instruction.sources[i] = values[instruction.sources[i]];
        }
        values[DP_FORMULA_INPUTS + k] =
            (uint8_t)(DP_FORMULA_INPUTS + merged->formula.instruction_count);
        merged->formula.instructions[merged->formula.instruction_count++] = instruction;
    }
}

/* Joins the two, with the producer's outputs in `kept`. False if a formula cannot hold them. */
static bool join(const chain *producer, const chain *consumer, uint32_t kept, chain *merged) {
    const dp_formula *first = &producer->formula;
    const dp_formula *second = &consumer->formula;
    uint8_t early[DP_FORMULA_VALUES] = {0};
    uint8_t late[DP_FORMULA_VALUES] = {0};
    bool fits = first->instruction_count + second->instruction_count <= DP_FORMULA_INSTRUCTIONS;
    for (int32_t i = 0; fits && i < first->input_count; i++) {
        fits = take_input(merged, producer->inputs[i], &early[i]);
    }
    if (!fits) {
        return false;
    }
    take_instructions(merged, first, early);
    for (int32_t i = 0; fits && i < second->input_count; i++) {
        int32_t made = index_among(producer->outputs, first->output_count, consumer->inputs[i]);
        late[i] = made >= 0 ? early[first->outputs[made]] : 0;
        fits = made >= 0 || take_input(merged, consumer->inputs[i], &late[i]);
    }
    take_instructions(merged, second, late);
    for (int32_t i = 0; fits && i < second->output_count; i++) {
        fits = take_output(merged, consumer->outputs[i], late[second->outputs[i]]);
    }
    for (int32_t i = 0; fits && i < first->output_count; i++) {
        fits = !dp_has_bit(kept, i) ||
               take_output(merged, producer->outputs[i], early[first->outputs[i]]);
    }
    return fits;
}

static bool has_dropout(const dp_formula *formula) {
    bool found = false;
    for (int32_t k = 0; k < formula->instruction_count; k++) {
        found |= formula->instructions[k].opcode == DP_OPCODE_DROPOUT;
    }
    return found;
}

/* Whether the producer's results can wait for the consumer, which reads them only as they are. */
static bool can_wait(const dp_fuser *fuser, const chain *producer, const chain *consumer,
                     int32_t position) {
    const dp_ir_tensor *tensors = fuser->plan->tensors;
    bool possible = true;
    for (int32_t i = 0; possible && i < producer->formula.output_count; i++) {
        int32_t output = producer->outputs[i];
        possible = dp_is_intermediate(fuser, output) && !dp_is_read_before(fuser, output, position);
        for (int32_t k = 0; possible && k < consumer->formula.input_count; k++) {
            possible = consumer->inputs[k] == output ||
                       tensors[consumer->inputs[k]].base != tensors[output].base;
        }
    }
    return possible;
}

static bool take_producer(dp_fuser *fuser, int32_t source, int32_t position) {
    dp_plan *plan = fuser->plan;
    dp_task *task = dp_task_at(fuser, position);
    const chain producer = chain_of(plan, dp_task_at(fuser, source));
    const chain consumer = chain_of(plan, task);
    const dp_ir_tensor *first = &plan->tensors[producer.outputs[0]];
    const dp_ir_tensor *second = &plan->tensors[consumer.outputs[0]];
    if (!dp_shapes_equal(first->shape, second->shape) || dp_task_copies_integers(plan, task) ||
        dp_task_copies_integers(plan, dp_task_at(fuser, source)) ||
        !can_wait(fuser, &producer, &consumer, position)) {
        return false;
    }
    uint32_t kept = 0;
    for (int32_t i = 0; i < producer.formula.output_count; i++) {
        kept |= (uint32_t)dp_is_read_outside(fuser, producer.outputs[i], position) << i;
    }
    /* The loop follows the first output's order. Stores in another would be slow, and a dropout's
     * mask would change. */
    chain merged = {0};
    if (((kept != 0 || has_dropout(&producer.formula)) && !dp_laid_out_alike(first, second)) ||
        !join(&producer, &consumer, kept, &merged)) {
        return false;
    }
    plan->formulas[task->formula] = merged.formula;
    task->operand_count = 0;
    for (int32_t i = 0; i < merged.formula.input_count; i++) {
        dp_add_operand(plan, task, DP_ROLE_INPUT, i, DP_READS, merged.inputs[i]);
    }
    for (int32_t i = 0; i < merged.formula.output_count; i++) {
        dp_add_operand(plan, task, DP_ROLE_OUTPUT, i, DP_WRITES, merged.outputs[i]);
    }
    dp_merge(fuser, source, position);
    return true;
}

void dp_fuse_chain(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *task = dp_task_at(fuser, position);
    for (int32_t i = 0; plan->status == DP_OK && i < plan->formulas[task->formula].input_count;) {
        int32_t source = dp_writer_of(fuser, dp_task_input(plan, task, i));
        bool merged = source >= 0 && source < position &&
                      dp_task_at(fuser, source)->kind == DP_TASK_ELEMENTWISE &&
                      take_producer(fuser, source, position);
        i = merged ? 0 : i + 1;
    }
}
