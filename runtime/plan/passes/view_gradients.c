#include "runtime/plan/passes/view_gradients.h"

#include "runtime/plan/views.h"

static void permute_back(dp_adjoints *adjoints, int32_t x, int32_t dy, const dp_view_map *map) {
    dp_plan *plan = adjoints->plan;
    dp_view_map inverse = {0};
    for (int64_t i = 0; i < plan->tensors[x].shape.rank; i++) {
        inverse.sources[map->sources[i]] = i;
        inverse.steps[i] = 1;
    }
    int32_t part = dp_add_part(plan, x, plan->tensors[dy].dtype);
    dp_map_view(plan, part, dy, &inverse);
    dp_contribute(adjoints, x, part);
}

/* The slices of one tensor all add to one gradient, in place, so each costs only its own size. */
static void add_to_slice(dp_adjoints *adjoints, int32_t x, int32_t dy, const dp_view_map *map) {
    dp_plan *plan = adjoints->plan;
    int32_t earlier = adjoints->of[x];
    int32_t whole = earlier;
    if (plan->tensors[earlier].pieces_of != x) {
        whole = dp_add_part(plan, x, plan->tensors[x].dtype);
        plan->tensors[whole].pieces_of = x;
        dp_append(plan, earlier != 0 ? dp_copy_task(plan, adjoints->node, earlier, whole)
                                     : dp_clear_task(plan, adjoints->node, whole));
    }
    int32_t piece = dp_add_tensor_like(plan, dy, plan->tensors[whole].dtype);
    dp_map_view(plan, piece, whole, map);
    const dp_instruction add = {.opcode = DP_OPCODE_ADD};
    dp_append(plan, earlier != 0 ? dp_instruction_task(plan, adjoints->node, add, piece, dy, piece)
                                 : dp_copy_task(plan, adjoints->node, dy, piece));
    if (plan->tensors[x].parameter >= 0) {
        dp_contribute(adjoints, x, whole);
    } else {
        adjoints->of[x] = whole;
    }
}

void dp_differentiate_view(dp_adjoints *adjoints, const dp_task *task) {
    const dp_plan *plan = adjoints->plan;
    const dp_view_map *map = dp_task_node(plan, task)->settings;
    int32_t x = dp_task_input(plan, task, 0);
    int32_t dy = adjoints->of[dp_task_output(plan, task, 0)];
    if (dy == 0) {
        return;
    }
    switch ((dp_view_kind)map->kind) {
    case DP_VIEW_PERMUTE:
        permute_back(adjoints, x, dy, map);
        break;
    case DP_VIEW_SLICE:
        add_to_slice(adjoints, x, dy, map);
        break;
    case DP_VIEW_EXPAND:
        dp_contribute_broadcast(adjoints, x, dy);
        break;
    }
}
