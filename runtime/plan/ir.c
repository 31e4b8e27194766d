#include "runtime/plan/ir.h"

dp_operand *dp_find_operand(const dp_plan *plan, const dp_task *task, dp_role role, int32_t index) {
    for (int32_t i = 0; i < task->operand_count; i++) {
        dp_operand *operand = &dp_operands(plan, task)[i];
        if (operand->role == role && operand->index == index) {
            return operand;
        }
    }
    return NULL;
}

int32_t dp_operand_tensor(const dp_plan *plan, const dp_task *task, dp_role role, int32_t index) {
    const dp_operand *operand = dp_find_operand(plan, task, role, index);
    return operand != NULL ? operand->tensor : 0;
}

void dp_set_layout(dp_ir_tensor *tensor, dp_layout layout) {
    const dp_shape *shape = &tensor->shape;
    bool channels_last = layout == DP_CHANNELS_LAST && shape->rank > 2;
    int64_t stride = channels_last ? shape->dims[1] : 1;
    for (int64_t i = shape->rank - 1; i >= 0; i--) {
        bool is_channels = channels_last && i == 1;
        tensor->strides[i] = is_channels ? 1 : stride;
        stride *= is_channels ? 1 : shape->dims[i];
    }
}

bool dp_laid_out_alike(const dp_ir_tensor *a, const dp_ir_tensor *b) {
    bool alike = dp_shapes_equal(a->shape, b->shape);
    bool have_rows = a->placement == DP_SPLIT_BY_ROWS && b->placement == DP_SPLIT_BY_ROWS;
    for (int64_t i = 0; alike && i < a->shape.rank; i++) {
        alike = (a->shape.dims[i] == 1 && !(have_rows && i == 0)) || a->strides[i] == b->strides[i];
    }
    return alike;
}

bool dp_has_layout(const dp_ir_tensor *tensor, dp_layout layout) {
    dp_ir_tensor model = *tensor;
    dp_set_layout(&model, layout);
    return dp_laid_out_alike(tensor, &model);
}

dp_layout dp_layout_of(const dp_ir_tensor *tensor) {
    return !dp_has_layout(tensor, DP_ROW_MAJOR) && dp_has_layout(tensor, DP_CHANNELS_LAST)
               ? DP_CHANNELS_LAST
               : DP_ROW_MAJOR;
}
