/* A head whose rows of logits are not aligned, as with GPT-2's 50,257 tokens, gets products several
 * times slower. So it multiplies by a copy of its weights with rows of zeros added, and the loss
 * passes over the columns that those give. */
#include "runtime/plan/passes/passes.h"

enum { WEIGHT = 1, BIAS = 2 }; /* a linear layer's inputs */

/* With fewer classes or rows, the copies cost about what they save. */
enum { FEWEST_CLASSES = 1024, FEWEST_ROWS = 256, ALIGNED = 8, PADDED = 64 };

typedef struct head {
    int32_t node;
    int32_t logits;
    int32_t gradient; /* none in evaluation */
    int64_t classes;  /* with the padding */
    int32_t weight;   /* the padded copy */
} head;

/* Whether only the loss and one linear layer use the logits and their gradient. */
static bool find_layer(const dp_plan *plan, head *found) {
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (dp_task_is_linear(plan, task) && dp_task_output(plan, task, 0) == found->logits) {
            found->node = task->node;
        }
        bool is_own = dp_task_is_loss(plan, task) ||
                      (task->node == found->node &&
                       (dp_task_is_linear(plan, task) || task->kind == DP_TASK_SUM_ROWS));
        for (int32_t i = 0; !is_own && i < task->operand_count; i++) {
            int32_t base = plan->tensors[dp_operands(plan, task)[i].tensor].base;
            if (base == found->logits || base == found->gradient) {
                return false;
            }
        }
    }
    return found->node >= 0;
}

static bool find_head(const dp_plan *plan, head *found) {
    const dp_task *loss = plan->tasks;
    while (loss < plan->tasks + plan->task_count && !dp_task_is_loss(plan, loss)) {
        loss++;
    }
    if (loss == plan->tasks + plan->task_count ||
        !dp_task_node(plan, loss)->traits->is_class_loss) {
        return false;
    }
    *found = (head){-1, dp_task_input(plan, loss, 0),
                    .gradient = dp_operand_tensor(plan, loss, DP_ROLE_INPUT_GRADIENT, 0)};
    const dp_ir_tensor *logits = &plan->tensors[found->logits];
    int64_t classes = dp_shape_last(logits->shape);
    found->classes = dp_divide_up(classes, PADDED) * PADDED;
    return classes >= FEWEST_CLASSES && classes % ALIGNED != 0 &&
           dp_ir_elements(logits) / classes >= FEWEST_ROWS && find_layer(plan, found);
}

static int32_t add_rows_like(dp_plan *plan, int32_t like, int64_t rows) {
    dp_ir_tensor model = plan->tensors[like];
    model.shape.dims[0] = rows;
    return dp_add_tensor(plan, model.dtype, model.shape, model.placement, model.stage);
}

static int32_t add_view_of_rows(dp_plan *plan, int32_t whole, int64_t first, int64_t rows) {
    int32_t view = add_rows_like(plan, whole, rows);
    if (view != 0) {
        dp_make_view(plan, view, whole);
        plan->tensors[view].first_element = first * plan->tensors[whole].strides[0];
    }
    return view;
}

static int32_t pad_input(dp_plan *plan, const head *at, const dp_task *task, int32_t input) {
    int32_t source = dp_task_input(plan, task, input);
    if (source == 0) {
        return 0;
    }
    int64_t rows = plan->tensors[source].shape.dims[0];
    int32_t padded = add_rows_like(plan, source, at->classes);
    plan->tensors[padded].pieces_of = source;
    dp_append(plan, dp_copy_task(plan, at->node, source, add_view_of_rows(plan, padded, 0, rows)));
    dp_append(plan, dp_clear_task(plan, at->node,
                                  add_view_of_rows(plan, padded, rows, at->classes - rows)));
    plan->instances[at->node].inputs[input] = padded;
    dp_find_operand(plan, task, DP_ROLE_INPUT, input)->tensor = padded;
    return padded;
}

/* Appends a task that writes a padded gradient, and one that takes it to where it was going. */
static void append_trimmed(dp_plan *plan, const head *at, dp_task task, dp_role role,
                           int32_t index) {
    const dp_operand place = *dp_find_operand(plan, &task, role, index);
    int32_t padded = add_rows_like(plan, place.tensor, at->classes);
    int32_t part = add_view_of_rows(plan, padded, 0, plan->tensors[place.tensor].shape.dims[0]);
    *dp_find_operand(plan, &task, role, index) = (dp_operand){role, index, DP_WRITES, padded};
    dp_append(plan, task);
    const dp_instruction add = {.opcode = DP_OPCODE_ADD};
    dp_append(plan, place.access == DP_MODIFIES
                        ? dp_instruction_task(plan, at->node, add, place.tensor, part, place.tensor)
                        : dp_copy_task(plan, at->node, part, place.tensor));
}

static void pad_task(dp_plan *plan, dp_task task, void *context) {
    head *at = context;
    bool is_call = task.node == at->node && task.kind == DP_TASK_CALL;
    if (task.kind == DP_TASK_SUM_ROWS && dp_task_input(plan, &task, 0) == at->gradient) {
        append_trimmed(plan, at, task, DP_ROLE_OUTPUT, 0);
        return;
    }
    if (is_call && dp_find_operand(plan, &task, DP_ROLE_INPUT_GRADIENT, WEIGHT) != NULL) {
        append_trimmed(plan, at, task, DP_ROLE_INPUT_GRADIENT, WEIGHT);
        return;
    }
    if (is_call && task.phase == DP_PHASE_FORWARD) {
        at->weight = pad_input(plan, at, &task, WEIGHT);
        pad_input(plan, at, &task, BIAS);
    } else if (is_call) {
        dp_find_operand(plan, &task, DP_ROLE_INPUT, WEIGHT)->tensor = at->weight;
    }
    dp_append(plan, task);
}

static void widen(dp_ir_tensor *tensor, int64_t classes) {
    tensor->shape.dims[tensor->shape.rank - 1] = classes;
    dp_set_layout(tensor, DP_ROW_MAJOR);
}

dp_status dp_pass_pad(dp_plan *plan) {
    head found;
    if (plan->request.skipped_rules == UINT32_MAX || !find_head(plan, &found)) {
        return DP_OK;
    }
    widen(&plan->tensors[found.logits], found.classes);
    if (found.gradient != 0) {
        widen(&plan->tensors[found.gradient], found.classes);
    }
    return dp_rewrite(plan, pad_task, &found);
}
