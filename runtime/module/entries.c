/* Describing a module's inputs, outputs and parameters to the caller. */
#include "runtime/base/sized.h"
#include "runtime/module/module.h"

typedef enum entry_kind { INPUT, OUTPUT, PARAMETER } entry_kind;

static int32_t count_of(const dp_module *module, entry_kind kind) {
    const int32_t counts[] = {module->input_count, module->output_count, module->parameter_count};
    return counts[kind];
}

static int32_t count_entries(dp_module *module, entry_kind kind) {
    if (dp_module_enter(module) != DP_OK) {
        return 0;
    }
    int32_t count = count_of(module, kind);
    dp_module_leave(module, DP_OK);
    return count;
}

static dp_status describe(const dp_module *module, entry_kind kind, int32_t index,
                          dp_entry_info *info) {
    DP_REQUIRE(index >= 0 && index < count_of(module, kind),
               "index %d is out of range: the module has %d", index, count_of(module, kind));
    dp_entry_info ours = {0};
    int32_t value = 0;
    if (kind == INPUT) {
        ours.name = module->inputs[index].name;
        value = module->inputs[index].value;
    } else if (kind == OUTPUT) {
        ours.name = module->outputs[index].name;
        value = module->outputs[index].value;
    } else {
        const dp_graph_parameter *parameter = &module->parameters[index];
        ours.name = parameter->name;
        ours.kind = (int32_t)parameter->kind;
        ours.frozen = parameter->frozen;
        ours.stage = parameter->stage;
        value = parameter->value;
    }
    ours.shape = module->values[value].shape;
    ours.dtype =
        (int32_t)(kind == INPUT ? module->inputs[index].dtype : module->values[value].dtype);
    return DP_WRITE_INFO(info, ours);
}

static dp_status get_entry(dp_module *module, entry_kind kind, int32_t index, dp_entry_info *info) {
    DP_TRY(dp_module_enter(module));
    return dp_module_leave(module, describe(module, kind, index, info));
}

int32_t dp_input_count(dp_module *module) {
    return count_entries(module, INPUT);
}

int32_t dp_output_count(dp_module *module) {
    return count_entries(module, OUTPUT);
}

int32_t dp_parameter_count(dp_module *module) {
    return count_entries(module, PARAMETER);
}

dp_status dp_get_input_info(dp_module *module, int32_t index, dp_entry_info *info) {
    return DP_PUBLIC(get_entry(module, INPUT, index, info));
}

dp_status dp_get_output_info(dp_module *module, int32_t index, dp_entry_info *info) {
    return DP_PUBLIC(get_entry(module, OUTPUT, index, info));
}

dp_status dp_get_parameter_info(dp_module *module, int32_t index, dp_entry_info *info) {
    return DP_PUBLIC(get_entry(module, PARAMETER, index, info));
}
