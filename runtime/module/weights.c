/* Reading, setting and freezing parameters by name. */
#include "runtime/module/module.h"
#include "runtime/module/names.h"
#include "runtime/module/stored_order.h"

#include <inttypes.h>
#include <string.h>

static dp_status no_such_parameter(const dp_module *module, const char *name) {
    enum { LISTED = 12 };
    /* A builder error is the likelier cause. */
    if (module->layouts == NULL) {
        DP_TRY(dp_error_raise(&module->error));
    }
    dp_set_message("the module has no parameter \"%.200s\"", name);
    for (int32_t i = 0; i < module->parameter_count && i <= LISTED; i++) {
        dp_set_message("%s%s%s", dp_last_error(), i == 0 ? "; it has " : ", ",
                       i < LISTED ? module->parameters[i].name : "...");
    }
    return DP_ERROR_ARGUMENT;
}

dp_status dp_locate_parameter(const dp_module *module, const char *name, const void *values,
                              int64_t count, int32_t *index) {
    DP_REQUIRE_POINTER(name);
    DP_REQUIRE_POINTER(values);
    *index = dp_parameter_index(module, name);
    if (*index < 0) {
        return no_such_parameter(module, name);
    }
    const dp_graph_parameter *parameter = &module->parameters[*index];
    DP_REQUIRE(count == parameter->count,
               "`count` is %" PRId64 ", but \"%s\" has shape %s, which is %" PRId64 " elements",
               count, name, dp_shape_label(module->values[parameter->value].shape).text,
               parameter->count);
    return DP_OK;
}

dp_status dp_read_pattern(const dp_module *module, const char *text, dp_pattern *pattern) {
    DP_REQUIRE(text != NULL, "`pattern` is NULL");
    *pattern = dp_pattern_for(module, text);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (dp_name_matches(module->parameters[i].name, *pattern)) {
            return DP_OK;
        }
    }
    return text[0] == '\0' ? DP_OK : no_such_parameter(module, text);
}

dp_status dp_module_pull(dp_module *module, bool report) {
    if (module->lost.status != DP_OK) {
        dp_status status = dp_error_raise(&module->lost);
        module->lost.status = DP_OK;
        return dp_within("the newest weights were lost with their handle; older ones remain",
                         status);
    }
    if (module->holder.pull != NULL) {
        DP_TRY(module->holder.pull(module->holder.owner, report));
        module->holder = (dp_weight_holder){0};
    }
    return DP_OK;
}

static dp_status find_current(dp_module *module, const char *name, const void *values,
                              int64_t count, int32_t *index) {
    DP_TRY(dp_locate_parameter(module, name, values, count, index));
    return dp_module_pull(module, true);
}

dp_status dp_get_parameter(dp_module *module, const char *name, float *values, int64_t count) {
    DP_TRY(DP_PUBLIC(dp_module_enter(module)));
    int32_t index = 0;
    dp_status status = find_current(module, name, values, count, &index);
    if (status == DP_OK) {
        dp_copy_from_stored(module, index, module->parameters[index].values, values);
    }
    return DP_PUBLIC(dp_module_leave(module, status));
}

dp_status dp_set_parameter(dp_module *module, const char *name, const float *values,
                           int64_t count) {
    DP_TRY(DP_PUBLIC(dp_module_enter(module)));
    int32_t index = 0;
    dp_status status = find_current(module, name, values, count, &index);
    if (status == DP_OK) {
        dp_copy_to_stored(module, index, values, module->parameters[index].values);
        module->parameters[index].version = ++module->version;
    }
    return DP_PUBLIC(dp_module_leave(module, status));
}

dp_status dp_set_frozen(dp_module *module, const char *pattern, int32_t frozen) {
    DP_TRY(DP_PUBLIC(dp_module_enter(module)));
    dp_pattern selection = {0};
    dp_status status = dp_read_pattern(module, pattern, &selection);
    for (int32_t i = 0; status == DP_OK && i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[i];
        if (dp_name_matches(parameter->name, selection) && parameter->frozen != (frozen != 0)) {
            parameter->frozen = frozen != 0;
            module->frozen_version++;
        }
    }
    return DP_PUBLIC(dp_module_leave(module, status));
}
