#include "runtime/module/module.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/base/sized.h"

dp_status dp_new_module(const dp_module_options *options, dp_module **module) {
    static _Atomic uint32_t modules_made;
    DP_TRY(DP_CLEAR_RESULT(module));
    dp_module_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    dp_module *made = NULL;
    DP_NEW(made, 1);
    made->references = 1;
    made->serial = ++modules_made;
    made->generation = dp_process_generation();
    made->stage_count = 1;
    made->seed = settings.seed;
    made->version = 1;
    *module = made;
    return DP_OK;
}

dp_status dp_module_create(const dp_module_options *options, dp_module **module) {
    return DP_PUBLIC(dp_new_module(options, module));
}

dp_module *dp_module_retain(dp_module *module) {
    module->references++;
    return module;
}

void dp_module_destroy(dp_module *module) {
    if (module == NULL || --module->references > 0) {
        return;
    }
    for (int32_t i = 0; i < module->node_count; i++) {
        free(module->nodes[i].settings);
    }
    for (int32_t i = 0; i < module->input_count; i++) {
        free(module->inputs[i].name);
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        free(module->outputs[i].name);
    }
    for (int32_t i = 0; i < module->parameter_count; i++) {
        free(module->parameters[i].name);
        free(module->parameters[i].values);
    }
    for (int32_t i = 0; i < module->target_count; i++) {
        free(module->targets[i].name);
    }
    for (int32_t i = 0; i < module->metric_count; i++) {
        free(module->metrics[i].name);
    }
    free(module->values);
    free(module->nodes);
    free(module->inputs);
    free(module->outputs);
    free(module->parameters);
    free(module->name_slots);
    free(module->layouts);
    free(module->arena_order);
    free(module);
}

dp_status dp_module_enter(dp_module *module) {
    DP_REQUIRE_POINTER(module);
    if (dp_runs_callbacks()) {
        return DP_FAIL(DP_ERROR_STATE, "a callback cannot use a module or its handles");
    }
    /* A module with no handles is plain host memory, which a forked child may go on with. */
    if (module->generation != dp_process_generation() && module->handle_count == 0) {
        module->generation = dp_process_generation();
        module->lock = (dp_lock){0};
    }
    DP_TRY(dp_check_generation(module->generation, "the handle"));
    dp_lock_acquire(&module->lock);
    return DP_OK;
}

dp_status dp_module_leave(dp_module *module, dp_status status) {
    for (dp_follower *follower = module->followers; follower != NULL; follower = follower->next) {
        follower->catch_up(follower->owner);
    }
    dp_lock_release(&module->lock);
    return status;
}

dp_status dp_report_builder_error(dp_module *module) {
    dp_status status = dp_error_raise(&module->error);
    if (module->layouts != NULL) {
        module->error.status = DP_OK;
    }
    return status;
}

dp_status dp_module_status(dp_module *module) {
    DP_TRY(DP_PUBLIC(dp_module_enter(module)));
    return dp_module_leave(module, dp_report_builder_error(module));
}

uint64_t dp_module_version(dp_module *module) {
    return module != NULL ? module->version : 0;
}

void dp_mark_reached(const dp_module *module, bool *marks, bool *reached) {
    for (int32_t n = module->node_count - 1; n >= 0; n--) {
        const dp_node *node = &module->nodes[n];
        bool marked = false;
        for (int32_t i = node->first_output; i < node->first_output + node->output_count; i++) {
            marked |= marks[i] && module->values[i].dtype == DP_F32;
        }
        bool passes = dp_node_has_gradient(node);
        for (int32_t i = 0; marked && passes && i < node->input_count; i++) {
            marks[node->inputs[i]] |= !dp_has_bit(node->traits->constant_inputs, i);
        }
    }
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        reached[i] |= marks[parameter->value] && dp_parameter_trains(parameter);
    }
}
