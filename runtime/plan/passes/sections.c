#include "runtime/plan/passes/passes.h"

static dp_status make_ports(const dp_plan *plan, const dp_task *task, int32_t count,
                            dp_port **ports) {
    DP_NEW(*ports, count);
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        const dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
        int64_t elements = dp_ir_elements(tensor);
        bool split = tensor->placement == DP_SPLIT_BY_ROWS;
        (*ports)[operand->index] = (dp_port){operand->tensor, tensor->dtype, elements,
                                             split ? elements / plan->request.shard.rows : 0};
    }
    return DP_OK;
}

static void count_ports(const dp_plan_request *request, dp_section_kind kind, dp_section *section) {
    const dp_module *module = request->module;
    if (request->loss != NULL) {
        section->entry_count = module->input_count + request->loss->loss->target_count;
    } else if (request->options.purpose == DP_PLAN_FORWARD) {
        section->entry_count = kind == DP_SECTION_MAIN ? module->input_count : module->output_count;
        section->exit_count = kind == DP_SECTION_MAIN ? module->output_count : module->input_count;
    }
}

dp_status dp_pass_sections(dp_plan *plan) {
    const dp_task *enter = plan->tasks;
    for (dp_section_kind kind = DP_SECTION_MAIN; enter < plan->tasks + plan->task_count; kind++) {
        const dp_task *exit = enter;
        while (exit->kind != DP_TASK_EXIT) {
            exit++;
        }
        dp_section *section = &plan->sections[kind];
        section->tasks = enter + 1;
        section->task_count = (int32_t)(exit - section->tasks);
        count_ports(&plan->request, kind, section);
        DP_TRY(make_ports(plan, enter, section->entry_count, &section->entries));
        DP_TRY(make_ports(plan, exit, section->exit_count, &section->exits));
        enter = exit + 1;
    }
    return DP_OK;
}
