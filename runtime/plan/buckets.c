/* Gradients lie in the order that backward finishes them, so a bucket is a range of their arena.
 * The step summary follows the last of them, and travels with the last bucket. */
#include "runtime/backend/kernels/gate.h"
#include "runtime/plan/planner.h"

static int32_t arena_range(dp_planner *planner, int64_t begin, int64_t end) {
    return dp_add_buffer(planner, DP_SPACE_GRADIENTS, (size_t)begin * sizeof(float),
                         (size_t)(end - begin) * sizeof(float));
}

int32_t dp_parameter_gradient_buffer(dp_planner *planner, int32_t parameter) {
    const dp_graph_parameter *entry = &planner->request->module->parameters[parameter];
    if (planner->plan->style == DP_STYLE_EARLY) {
        return dp_add_array(planner, entry->count, DP_F32);
    }
    return arena_range(planner, entry->offset, entry->offset + entry->count);
}

static bool reduces_gradients(const dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    return dp_planner_has_peers(planner) && planner->plan->style == DP_STYLE_WHOLE &&
           (request->options.updates || request->options.purpose == DP_PLAN_FORWARD);
}

static void close_bucket(dp_planner *planner, int64_t summary_floats) {
    int64_t begin = planner->bucket_begin;
    int64_t end = planner->bucket_end;
    planner->bucket_begin = end;
    if (begin == end) {
        return;
    }
    if (dp_planner_is_idle(planner) && !planner->request->options.accumulates) {
        dp_emit_clear(planner, arena_range(planner, begin, end), end - begin, DP_F32);
    }
    if (reduces_gradients(planner)) {
        dp_emit(planner,
                (dp_step){DP_STEP_REDUCE, .to = arena_range(planner, begin, end + summary_floats),
                          .count = end + summary_floats - begin, .overlapped = summary_floats == 0,
                          .sums_gradients = true});
    }
}

/* Where the next slice of the parameter's stage starts. */
static int64_t slice_end(const dp_module *module, int32_t place) {
    int32_t stage = module->parameters[module->arena_order[place]].stage;
    for (place++; place < module->parameter_count; place++) {
        const dp_graph_parameter *next = &module->parameters[module->arena_order[place]];
        if (next->stage == stage) {
            return next->offset;
        }
    }
    return module->layouts[stage].elements;
}

void dp_sweep_gradients(dp_planner *planner, int32_t task) {
    const dp_module *module = planner->request->module;
    for (; planner->swept < module->parameter_count; planner->swept++) {
        const dp_graph_parameter *parameter =
            &module->parameters[module->arena_order[planner->swept]];
        const dp_flow_tensor *tensor = dp_flow_find(&planner->flow, parameter->value);
        if (parameter->stage != planner->request->stage || tensor == NULL ||
            !tensor->has_gradient) {
            continue;
        }
        if (tensor->first_consumer < task) {
            return;
        }
        /* A parameter with no gradient lies between, and a bucket cannot span it. */
        if (parameter->offset != planner->bucket_end) {
            close_bucket(planner, 0);
            planner->bucket_begin = parameter->offset;
        }
        planner->bucket_end = slice_end(module, planner->swept);
    }
}

void dp_reduce_full_bucket(dp_planner *planner) {
    int64_t bytes = (planner->bucket_end - planner->bucket_begin) * (int64_t)sizeof(float);
    if (bytes >= planner->request->bucket_bytes) {
        close_bucket(planner, 0);
    }
}

void dp_reduce_last_bucket(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    bool carries_summary =
        reduces_gradients(planner) && planner->bucket_begin < planner->bucket_end &&
        planner->bucket_end == request->module->layouts[request->stage].weight_elements;
    close_bucket(planner, carries_summary ? DP_SUMMARY_FLOATS : 0);
    if (!carries_summary && dp_planner_has_peers(planner)) {
        dp_emit(planner, (dp_step){DP_STEP_REDUCE, .to = planner->plan->summary,
                                   .count = DP_SUMMARY_FLOATS});
    }
}
