/* The fused training step. */
#include "runtime/parallel/trainer.h"

#include "runtime/base/sized.h"
#include "runtime/parallel/run.h"
#include "runtime/parallel/step_agreement.h"

#include <string.h>

static dp_status define(dp_trainer *trainer, const dp_parallel *parallel,
                        const dp_trainer_options *options) {
    dp_trainer_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_REQUIRE(settings.accumulate >= 0, "`accumulate` is %d, but must not be negative",
               settings.accumulate);
    trainer->accumulate = (int32_t)dp_max(settings.accumulate, 1);
    DP_TRY(DP_CHECK_RANGE(&settings, micro_batches, DP_MAX_MICRO_BATCHES));
    trainer->micro_batches = (int32_t)settings.micro_batches;
    trainer->keeps_gradients = settings.keep_gradients != 0;
    DP_TRY(dp_loss_define(parallel->module, &settings, &trainer->loss));
    for (int32_t i = 0; i < parallel->config.replica_count; i++) {
        const dp_worker *worker = dp_worker_at(&parallel->workers, i, trainer->loss.node.stage);
        DP_TRY(dp_node_check_device(&trainer->loss.node, dp_replica_device(&worker->replica)));
    }
    return DP_OK;
}

static void free_trainer(void *object) {
    dp_trainer *trainer = object;
    dp_loss_release(&trainer->loss);
    free(trainer);
}

static dp_status create(dp_optimizer *optimizer, const dp_trainer_options *options,
                        dp_trainer **trainer) {
    dp_trainer *made = NULL;
    DP_NEW(made, 1);
    dp_status status = define(made, optimizer->parallel, options);
    if (status != DP_OK) {
        free_trainer(made);
        return status;
    }
    made->optimizer = optimizer;
    optimizer->references++;
    *trainer = made;
    return DP_OK;
}

dp_status dp_trainer_create(dp_optimizer *optimizer, const dp_trainer_options *options,
                            dp_trainer **trainer) {
    DP_TRY(DP_PUBLIC(DP_CLEAR_RESULT(trainer)));
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    return DP_PUBLIC(dp_parallel_leave(optimizer->parallel, create(optimizer, options, trainer)));
}

static bool is_accumulating(const dp_trainer *trainer) {
    const dp_parallel *parallel = trainer->optimizer->parallel;
    return parallel->gradients.state == DP_GRADIENTS_ACCUMULATING &&
           parallel->gradients.accumulator == trainer;
}

void dp_trainer_destroy(dp_trainer *trainer) {
    if (trainer == NULL) {
        return;
    }
    dp_optimizer *optimizer = trainer->optimizer;
    dp_parallel *parallel = optimizer->parallel;
    if (dp_module_enter(parallel->module) != DP_OK) {
        return;
    }
    parallel->gradients.state =
        is_accumulating(trainer) ? DP_GRADIENTS_NONE : parallel->gradients.state;
    /* A worker that is stuck in a step may still read the loss. */
    if (dp_await_stragglers(&parallel->workers)) {
        dp_cache_forget_training(&parallel->cache, &trainer->loss);
        free_trainer(trainer);
    } else {
        trainer->deferred = (dp_deferred){free_trainer, trainer, NULL};
        dp_workers_defer(&parallel->workers, &trainer->deferred);
    }
    dp_parallel_leave(parallel, DP_OK);
    dp_optimizer_destroy(optimizer);
}

static dp_status take_declared_targets(dp_trainer *trainer, dp_tensor *const *targets) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    const dp_module *module = parallel->module;
    for (int32_t i = 0; i < module->target_count; i++) {
        trainer->targets[i] = module->values[module->targets[i].value];
        DP_TRY(dp_call_take(&parallel->call, targets[i], &trainer->targets[i], "target",
                            module->targets[i].name));
    }
    return DP_OK;
}

static dp_status take_targets(dp_trainer *trainer, dp_tensor *const *targets) {
    static const char *const numbers[DP_MAX_OP_INPUTS] = {
        "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"};
    DP_REQUIRE(targets != NULL || trainer->loss.target_count == 0, "`targets` is NULL");
    if (trainer->loss.is_metric) {
        return targets != NULL ? take_declared_targets(trainer, targets) : DP_OK;
    }
    for (int32_t i = 0; i < trainer->loss.target_count; i++) {
        const dp_tensor *tensor = targets[i];
        DP_REQUIRE(tensor != NULL, "target %d is NULL", i);
        DP_REQUIRE(tensor->shape.rank > 0, "target %d is a scalar, but must have rows", i);
        DP_TRY(dp_check_shape(dp_make_shape(tensor->shape.rank - 1, tensor->shape.dims + 1), 1));
        dp_graph_value *value = &trainer->targets[i];
        value->dtype = dp_dtype_is_float(tensor->dtype) ? DP_F32 : DP_I64;
        value->shape = tensor->shape;
        value->shape.dims[0] = DP_BATCH;
        DP_TRY(
            dp_call_take(&trainer->optimizer->parallel->call, tensor, value, "target", numbers[i]));
    }
    return DP_OK;
}

dp_status dp_take_step_tensors(dp_trainer *trainer, dp_tensor *const *inputs,
                               dp_tensor *const *targets) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    DP_TRY(dp_call_take_inputs(&parallel->call, inputs));
    return take_targets(trainer, targets);
}

static dp_status find_plan(const dp_trainer *trainer, const dp_graph_value *targets, bool updates,
                           dp_cached_plan **plan) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    const dp_plan_options options = {
        .purpose = DP_PLAN_TRAIN,
        .training = true,
        .with_backward = true,
        .accumulates = trainer->accumulate > 1 || trainer->micro_batches > 1,
        .updates = updates,
        .needs_norm = dp_policy_needs_norm(&trainer->optimizer->policy),
        .keeps_gradients = trainer->keeps_gradients,
        .micro_batches = trainer->micro_batches};
    DP_TRY(dp_prepare_update(trainer->optimizer));
    return dp_cache_find(&parallel->cache, &options, &parallel->call.batch, &trainer->loss, targets,
                         plan);
}

static dp_status queue(dp_trainer *trainer, dp_cached_plan *plan, int64_t step) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    const dp_module *module = parallel->module;
    DP_TRY(dp_replicate_weights(&parallel->weights));
    const dp_control control = {module->seed, module->draws, step,
                                trainer->optimizer->learning_rate,
                                dp_begin_gathering(&parallel->gradients)};
    for (int32_t i = 0; i < trainer->loss.prediction_count; i++) {
        parallel->gradients.marks[trainer->loss.node.inputs[i]] = true;
    }
    dp_mark_reached(module, parallel->gradients.marks, parallel->gradients.reached);
    if (plan->options.updates) {
        DP_TRY(dp_send_settings(parallel));
    }
    DP_TRY(dp_call_run(parallel, plan, DP_SECTION_MAIN, control));
    parallel->gradients.accumulator = trainer;
    dp_gradient_state used = trainer->keeps_gradients ? DP_GRADIENTS_USED : DP_GRADIENTS_CONSUMED;
    parallel->gradients.state = plan->options.updates ? used : DP_GRADIENTS_ACCUMULATING;
    return DP_OK;
}

static dp_status step_placed_batch(dp_trainer *trainer) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    if (parallel->gradients.state == DP_GRADIENTS_GATHERED) {
        return DP_FAIL(DP_ERROR_STATE,
                       "gradients from dp_backward or dp_set_gradient are waiting; call "
                       "dp_optimizer_step or dp_zero_gradients first");
    }
    if (!is_accumulating(trainer)) {
        DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    }
    dp_cached_plan *plan = NULL;
    DP_TRY(find_plan(trainer, trainer->targets,
                     dp_gathered_count(&parallel->gradients) + 1 == trainer->accumulate, &plan));
    DP_TRY(dp_call_check_indices(&parallel->call, plan));
    DP_TRY(queue(trainer, plan, parallel->steps + 1));
    memcpy(trainer->accepted_targets, trainer->targets,
           (size_t)trainer->loss.target_count * sizeof(dp_graph_value));
    trainer->accepted_lengths = parallel->call.batch.lengths;
    trainer->has_stepped = true;
    parallel->steps++;
    parallel->module->draws++;
    return DP_OK;
}

static dp_status train_step(dp_trainer *trainer, dp_tensor *const *inputs,
                            dp_tensor *const *targets) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    dp_agreement_begin(&parallel->agreement, DP_CALL_TRAIN_STEP);
    DP_TRY(dp_take_step_tensors(trainer, inputs, targets));
    if (dp_guess_batch(parallel)) {
        dp_status status = step_placed_batch(trainer);
        if (!dp_agreement_is_owed(&parallel->agreement) || dp_status_is_fatal(status)) {
            return status;
        }
    }
    DP_TRY(dp_place_batch(parallel));
    return step_placed_batch(trainer);
}

/* A step with no rows on any replica. */
static dp_status flush(dp_trainer *trainer) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    dp_agreement_begin(&parallel->agreement, DP_CALL_FLUSH);
    DP_TRY(dp_agree_on_batch(parallel));
    if (!is_accumulating(trainer)) {
        return dp_agree_on(&parallel->agreement, 0, "whether they have accumulated gradients",
                           true);
    }
    for (int32_t i = 0; i < parallel->module->input_count + trainer->loss.target_count; i++) {
        dp_call_take_nothing(&parallel->call);
    }
    parallel->call.batch.lengths = trainer->accepted_lengths;
    dp_cached_plan *plan = NULL;
    DP_TRY(find_plan(trainer, trainer->accepted_targets, true, &plan));
    return queue(trainer, plan, parallel->steps);
}

dp_status dp_trainer_enter(dp_trainer *trainer) {
    DP_REQUIRE_POINTER(trainer);
    DP_TRY(dp_optimizer_enter(trainer->optimizer));
    dp_call_begin(&trainer->optimizer->parallel->call);
    return DP_OK;
}

dp_status dp_train_step(dp_trainer *trainer, dp_tensor *const *inputs, dp_tensor *const *targets) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    return DP_PUBLIC(
        dp_parallel_leave(trainer->optimizer->parallel, train_step(trainer, inputs, targets)));
}

dp_status dp_trainer_flush(dp_trainer *trainer) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    return DP_PUBLIC(dp_parallel_leave(trainer->optimizer->parallel, flush(trainer)));
}
