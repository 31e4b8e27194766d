#include "runtime/plan/rules/fuser.h"

#include "runtime/plan/operation.h"

/* Counts each base's readers into the entry after its own or, given their starts, lists them. */
static void visit_uses(dp_fuser *fuser, bool lists) {
    const dp_plan *plan = fuser->plan;
    for (int32_t position = 0; position < plan->task_count; position++) {
        const dp_task *task = &plan->tasks[position];
        for (int32_t i = 0; i < task->operand_count; i++) {
            const dp_operand *operand = &dp_operands(plan, task)[i];
            int32_t base = plan->tensors[operand->tensor].base;
            if ((operand->access & DP_READS) != 0 && lists) {
                fuser->readers[fuser->first_reader[base + 1]++] = position;
            } else if ((operand->access & DP_READS) != 0) {
                fuser->first_reader[base + 1]++;
            }
            if ((operand->access & DP_WRITES) != 0 && lists) {
                fuser->writers[base] =
                    fuser->writers[base] == DP_NO_WRITER ? position : DP_SEVERAL_WRITERS;
            }
        }
    }
}

dp_status dp_fuser_open(dp_fuser *fuser, dp_plan *plan, int32_t rule) {
    *fuser = (dp_fuser){.plan = plan, .rule = rule};
    DP_NEW(fuser->writers, plan->tensor_count);
    DP_NEW(fuser->first_reader, plan->tensor_count + 1);
    visit_uses(fuser, false);
    int32_t reads = 0;
    for (int32_t base = 0; base < plan->tensor_count; base++) {
        int32_t count = fuser->first_reader[base + 1];
        fuser->first_reader[base + 1] = reads;
        fuser->writers[base] = DP_NO_WRITER;
        reads += count;
    }
    DP_NEW(fuser->readers, reads);
    visit_uses(fuser, true);
    DP_NEW(fuser->merged_into, plan->task_count);
    for (int32_t position = 0; position < plan->task_count; position++) {
        fuser->merged_into[position] = position;
    }
    return DP_OK;
}

void dp_fuser_close(dp_fuser *fuser) {
    dp_plan *plan = fuser->plan;
    if (fuser->merged_into != NULL) {
        int32_t kept = 0;
        for (int32_t position = 0; position < plan->task_count; position++) {
            if (dp_task_stands(fuser, position)) {
                plan->tasks[kept++] = plan->tasks[position];
            }
        }
        plan->task_count = kept;
    }
    free(fuser->writers);
    free(fuser->first_reader);
    free(fuser->readers);
    free(fuser->merged_into);
}

static int32_t resolve(const dp_fuser *fuser, int32_t position) {
    while (position >= 0 && !dp_task_stands(fuser, position)) {
        position = fuser->merged_into[position];
    }
    return position;
}

int32_t dp_writer_of(const dp_fuser *fuser, int32_t tensor) {
    return resolve(fuser, fuser->writers[fuser->plan->tensors[tensor].base]);
}

int32_t dp_reader_count(const dp_fuser *fuser, int32_t tensor) {
    const int32_t *start = &fuser->first_reader[fuser->plan->tensors[tensor].base];
    return start[1] - start[0];
}

int32_t dp_nth_reader(const dp_fuser *fuser, int32_t tensor, int32_t index) {
    int32_t start = fuser->first_reader[fuser->plan->tensors[tensor].base];
    return resolve(fuser, fuser->readers[start + index]);
}

bool dp_is_read_outside(const dp_fuser *fuser, int32_t tensor, int32_t position) {
    for (int32_t i = 0; i < dp_reader_count(fuser, tensor); i++) {
        if (dp_nth_reader(fuser, tensor, i) != position) {
            return true;
        }
    }
    return false;
}

bool dp_is_read_before(const dp_fuser *fuser, int32_t tensor, int32_t position) {
    for (int32_t i = 0; i < dp_reader_count(fuser, tensor); i++) {
        int32_t reader = dp_nth_reader(fuser, tensor, i);
        if (reader < position && reader != dp_writer_of(fuser, tensor)) {
            return true;
        }
    }
    return false;
}

bool dp_is_intermediate(const dp_fuser *fuser, int32_t tensor) {
    const dp_ir_tensor *base = dp_base_of(fuser->plan, tensor);
    return base->space == DP_SPACE_ACTIVATIONS && base->parameter < 0 &&
           dp_writer_of(fuser, tensor) >= 0;
}

bool dp_are_alike(const dp_fuser *fuser, int32_t a, int32_t b) {
    const dp_ir_tensor *tensors = fuser->plan->tensors;
    return tensors[a].dtype == tensors[b].dtype && dp_laid_out_alike(&tensors[a], &tensors[b]) &&
           dp_is_aligned(&tensors[a]) && dp_is_aligned(&tensors[b]);
}

const dp_instruction *dp_lone_instruction(const dp_fuser *fuser, int32_t position,
                                          dp_opcode opcode) {
    if (position < 0 || dp_task_at(fuser, position)->kind != DP_TASK_ELEMENTWISE ||
        dp_task_copies_integers(fuser->plan, dp_task_at(fuser, position))) {
        return NULL;
    }
    const dp_formula *formula = &fuser->plan->formulas[dp_task_at(fuser, position)->formula];
    return formula->instruction_count == 1 && formula->instructions[0].opcode == opcode
               ? &formula->instructions[0]
               : NULL;
}

int32_t dp_producing_call(const dp_fuser *fuser, int32_t tensor, dp_role role) {
    int32_t position = dp_writer_of(fuser, tensor);
    if (!dp_is_intermediate(fuser, tensor) || dp_task_at(fuser, position)->kind != DP_TASK_CALL) {
        return -1;
    }
    return dp_operand_tensor(fuser->plan, dp_task_at(fuser, position), role, 0) == tensor ? position
                                                                                          : -1;
}

dp_task dp_draft(dp_fuser *fuser, int32_t position) {
    const dp_task *call = dp_task_at(fuser, position);
    dp_task draft = *call;
    draft.operand_count = 0;
    for (int32_t i = 0; i < call->operand_count; i++) {
        const dp_operand operand = dp_operands(fuser->plan, call)[i];
        dp_add_operand(fuser->plan, &draft, operand.role, operand.index, operand.access,
                       operand.tensor);
    }
    return draft;
}

void dp_add_feature(dp_fuser *fuser, dp_task *draft, dp_feature feature, dp_access access,
                    int32_t tensor) {
    draft->fused.features |= 1U << feature;
    dp_add_operand(fuser->plan, draft, DP_ROLE_EXTRA, (int32_t)feature, access, tensor);
}

void dp_replace_operand(dp_fuser *fuser, dp_task *draft, dp_role role, int32_t tensor) {
    if (fuser->plan->status == DP_OK) {
        dp_find_operand(fuser->plan, draft, role, 0)->tensor = tensor;
    }
}

bool dp_offer(dp_fuser *fuser, int32_t position, const dp_task *draft) {
    const dp_traits *traits = dp_task_node(fuser->plan, draft)->traits;
    if (fuser->plan->status != DP_OK || traits->takes == NULL) {
        return false;
    }
    dp_op op;
    dp_task_op(fuser->plan, draft, &op);
    if (!traits->takes(&op)) {
        return false;
    }
    *dp_task_at(fuser, position) = *draft;
    dp_task_at(fuser, position)->rules |= 1U << fuser->rule;
    return true;
}

void dp_merge(dp_fuser *fuser, int32_t from, int32_t into) {
    fuser->merged_into[from] = into;
    dp_task_at(fuser, into)->rules |= dp_task_at(fuser, from)->rules | 1U << fuser->rule;
}
