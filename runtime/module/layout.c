/* Sealing a module: checking the finished graph and giving each parameter its place. */
#include "runtime/base/memory.h"
#include "runtime/module/module.h"
#include "runtime/module/stored_order.h"

/* Backward finishes a gradient at the parameter's first use, so later nodes come first. */
static int compare_places(const void *first, const void *second, void *context) {
    const dp_graph_parameter *parameters = context;
    int32_t a = *(const int32_t *)first;
    int32_t b = *(const int32_t *)second;
    bool a_is_weight = parameters[a].kind == DP_PARAMETER_WEIGHT;
    bool b_is_weight = parameters[b].kind == DP_PARAMETER_WEIGHT;
    if (a_is_weight != b_is_weight) {
        return a_is_weight ? -1 : 1;
    }
    int32_t later = parameters[b].first_node - parameters[a].first_node;
    return later != 0 ? later : a - b;
}

dp_status dp_check_graph(dp_module *module) {
    DP_TRY(dp_report_builder_error(module));
    for (int32_t stage = 0; stage < module->stage_count && module->stage_count > 1; stage++) {
        bool used = false;
        for (int32_t i = 0; i < module->node_count; i++) {
            used |= module->nodes[i].stage == stage;
        }
        DP_REQUIRE(used, "the module has %d stages, but stage %d has no layers",
                   module->stage_count, stage);
    }
    return DP_OK;
}

dp_status dp_module_seal(dp_module *module) {
    if (module->layouts != NULL) {
        return DP_OK;
    }
    DP_TRY(dp_choose_stored_orders(module));
    free(module->arena_order);
    DP_NEW(module->arena_order, module->parameter_count);
    DP_NEW(module->layouts, module->stage_count);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        module->arena_order[i] = i;
    }
    qsort_r(module->arena_order, (size_t)module->parameter_count, sizeof(int32_t), compare_places,
            module->parameters);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[module->arena_order[i]];
        dp_stage_layout *layout = &module->layouts[parameter->stage];
        parameter->offset = layout->elements;
        layout->elements += dp_slice_elements(parameter);
        if (parameter->kind == DP_PARAMETER_WEIGHT) {
            layout->weight_elements = layout->elements;
        }
    }
    return DP_OK;
}
