/* The unfused route: forward with gathered outputs, and backward from the caller's gradients. */
#include "runtime/base/hash.h"
#include "runtime/parallel/run.h"
#include "runtime/parallel/step_agreement.h"

static dp_status forward(dp_parallel *parallel, dp_tensor *const *inputs, dp_tensor **outputs) {
    dp_module *module = parallel->module;
    dp_agreement_begin(&parallel->agreement,
                       parallel->mode != DP_MODE_EVAL ? DP_CALL_FORWARD : DP_CALL_NONE);
    DP_REQUIRE_POINTER(outputs);
    DP_TRY(dp_call_take_inputs(&parallel->call, inputs));
    DP_TRY(dp_place_batch(parallel));
    const dp_plan_options options = {.purpose = DP_PLAN_FORWARD,
                                     .training = parallel->mode == DP_MODE_TRAIN,
                                     .with_backward = parallel->mode != DP_MODE_EVAL};
    if (options.with_backward) {
        DP_TRY(dp_fit_gradients(&parallel->holdings));
    }
    dp_cached_plan *plan = NULL;
    DP_TRY(dp_cache_find(&parallel->cache, &options, &parallel->call.batch, NULL, NULL, &plan));
    DP_TRY(dp_call_check_indices(&parallel->call, plan));
    for (int32_t i = 0; i < module->output_count; i++) {
        const dp_graph_output *output = &module->outputs[i];
        DP_TRY(dp_call_give(&parallel->call, &outputs[i], &module->values[output->value], "output",
                            output->name));
    }
    DP_TRY(dp_replicate_weights(&parallel->weights));
    const dp_control control = {
        .seed = module->seed, .draw = module->draws, .step = parallel->steps + 1};
    DP_TRY(dp_call_run(parallel, plan, DP_SECTION_MAIN, control));
    module->draws += options.training;
    parallel->steps += options.with_backward;
    parallel->cache.pending =
        (dp_pending_forward){options.with_backward ? plan : NULL, control, module->version};
    return DP_OK;
}

static dp_status check_pending(const dp_parallel *parallel) {
    const dp_module *module = parallel->module;
    if (parallel->cache.pending.plan == NULL) {
        return DP_FAIL(
            DP_ERROR_STATE,
            "there is no forward to follow: each backward needs its own, just before it%s",
            parallel->mode == DP_MODE_EVAL ? ", and not in DP_MODE_EVAL" : "");
    }
    if (parallel->cache.pending.version != module->version ||
        parallel->cache.frozen_version != module->frozen_version) {
        return DP_FAIL(DP_ERROR_STATE, "weights were changed, frozen or thawed since the forward");
    }
    return dp_refuse_while_accumulating(&parallel->gradients);
}

static dp_status take_output_gradients(dp_parallel *parallel, dp_tensor *const *gradients) {
    const dp_module *module = parallel->module;
    dp_call *call = &parallel->call;
    call->batch.rows = parallel->cache.pending.plan->batch.rows;
    call->batch.lengths = parallel->cache.pending.plan->batch.lengths;
    call->rows_role = "the forward's output";
    bool any = false;
    for (int32_t i = 0; i < module->output_count; i++) {
        const dp_graph_output *output = &module->outputs[i];
        const dp_graph_value *value = &module->values[output->value];
        call->rows_name = output->name;
        if (gradients[i] == NULL) {
            dp_call_take_nothing(call);
            continue;
        }
        DP_REQUIRE(value->dtype == DP_F32,
                   "output \"%s\" holds integers, so its gradient must be NULL", output->name);
        DP_TRY(dp_call_take(&parallel->call, gradients[i], value, "the gradient of output",
                            output->name));
        call->fingerprint = DP_HASH_NUMBERS(call->fingerprint, i);
        any = true;
    }
    DP_REQUIRE(any, "every entry of `output_gradients` is NULL");
    return DP_OK;
}

static dp_status give_input_gradients(dp_parallel *parallel, dp_tensor **gradients) {
    const dp_module *module = parallel->module;
    for (int32_t i = 0; i < module->input_count; i++) {
        const dp_graph_input *input = &module->inputs[i];
        DP_TRY(dp_call_give(&parallel->call, input->gradient ? &gradients[i] : NULL,
                            &module->values[input->value], "the gradient of input", input->name));
    }
    return DP_OK;
}

static dp_status backward(dp_parallel *parallel, dp_tensor *const *output_gradients,
                          dp_tensor **input_gradients) {
    const dp_module *module = parallel->module;
    dp_agreement_begin(&parallel->agreement, DP_CALL_BACKWARD);
    DP_REQUIRE_POINTER(output_gradients);
    DP_TRY(check_pending(parallel));
    DP_TRY(take_output_gradients(parallel, output_gradients));
    if (input_gradients != NULL) {
        DP_TRY(give_input_gradients(parallel, input_gradients));
    }
    dp_control control = parallel->cache.pending.control;
    control.starts_gathering = dp_begin_gathering(&parallel->gradients);
    DP_TRY(dp_call_run(parallel, parallel->cache.pending.plan, DP_SECTION_BACKWARD, control));
    for (int32_t i = 0; i < module->output_count; i++) {
        parallel->gradients.marks[module->outputs[i].value] |= output_gradients[i] != NULL;
    }
    dp_mark_reached(module, parallel->gradients.marks, parallel->gradients.reached);
    parallel->gradients.state = DP_GRADIENTS_GATHERED;
    return DP_OK;
}

dp_status dp_forward(dp_parallel *parallel, dp_tensor *const *inputs, dp_tensor **outputs) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    dp_call_begin(&parallel->call);
    dp_status status = dp_call_end(&parallel->call, forward(parallel, inputs, outputs));
    return DP_PUBLIC(dp_parallel_leave(parallel, status));
}

dp_status dp_backward(dp_parallel *parallel, dp_tensor *const *output_gradients,
                      dp_tensor **input_gradients) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    dp_call_begin(&parallel->call);
    dp_status status =
        dp_call_end(&parallel->call, backward(parallel, output_gradients, input_gradients));
    return DP_PUBLIC(dp_parallel_leave(parallel, status));
}

static dp_status set_mode(dp_parallel *parallel, dp_mode mode) {
    DP_REQUIRE((unsigned)mode <= DP_MODE_EVAL_WITH_GRADIENTS, "`mode` is %d, which is no dp_mode",
               (int)mode);
    parallel->mode = mode;
    return DP_OK;
}

dp_status dp_set_mode(dp_parallel *parallel, dp_mode mode) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, set_mode(parallel, mode)));
}
