#include "runtime/plan/pack.h"
#include "runtime/plan/passes/passes.h"

/* `index_of` gives each base's place in `buffers`, counted from 1. */
static int32_t find_lifetimes(const dp_plan *plan, int32_t *index_of, dp_buffer *buffers) {
    int32_t count = 0;
    for (int32_t time = 0; time < plan->task_count; time++) {
        const dp_task *task = &plan->tasks[time];
        for (int32_t i = 0; i < task->operand_count; i++) {
            int32_t base = plan->tensors[dp_operands(plan, task)[i].tensor].base;
            if (plan->tensors[base].space != DP_SPACE_ACTIVATIONS) {
                continue;
            }
            if (index_of[base] == 0) {
                buffers[count] =
                    (dp_buffer){.bytes = dp_ir_bytes(&plan->tensors[base]), .begin = time};
                index_of[base] = ++count;
            }
            buffers[index_of[base] - 1].end = time + 1;
        }
    }
    return count;
}

static dp_status place_tensors(dp_plan *plan, int32_t *index_of, dp_buffer *buffers) {
    int32_t count = find_lifetimes(plan, index_of, buffers);
    DP_TRY(dp_pack_buffers(buffers, count, &plan->activation_bytes));
    for (int32_t i = 0; i < plan->tensor_count; i++) {
        if (index_of[i] != 0) {
            plan->tensors[i].offset = buffers[index_of[i] - 1].offset;
        }
    }
    return DP_OK;
}

dp_status dp_pass_memory(dp_plan *plan) {
    int32_t *index_of = dp_allocate((size_t)plan->tensor_count, sizeof *index_of);
    dp_buffer *buffers = dp_allocate((size_t)plan->tensor_count, sizeof *buffers);
    dp_status status = index_of != NULL && buffers != NULL ? place_tensors(plan, index_of, buffers)
                                                           : DP_ERROR_OUT_OF_MEMORY;
    free(index_of);
    free(buffers);
    return status;
}
