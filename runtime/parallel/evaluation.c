/* The evaluation step, and reading the metrics of either kind of step. */
#include "runtime/module/builder.h"
#include "runtime/parallel/run.h"
#include "runtime/parallel/step_agreement.h"
#include "runtime/parallel/trainer.h"

#include <string.h>

/* As the host last read it. Every replica of the loss's stage has the whole batch's sums. */
static const dp_progress *progress_of(const dp_trainer *trainer) {
    const dp_workers *workers = &trainer->optimizer->parallel->workers;
    return &dp_worker_at(workers, 0, trainer->loss.node.stage)->replica.pinned->progress;
}

static dp_status evaluate(dp_trainer *trainer, dp_tensor *const *inputs,
                          dp_tensor *const *targets) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    const dp_module *module = parallel->module;
    dp_agreement_begin(&parallel->agreement, DP_CALL_EVALUATE);
    DP_TRY(dp_take_step_tensors(trainer, inputs, targets));
    DP_TRY(dp_place_batch(parallel));
    const dp_plan_options options = {.purpose = DP_PLAN_EVALUATE};
    dp_cached_plan *plan = NULL;
    DP_TRY(dp_cache_find(&parallel->cache, &options, &parallel->call.batch, &trainer->loss,
                         trainer->targets, &plan));
    DP_TRY(dp_call_check_indices(&parallel->call, plan));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    const dp_control control = {
        .seed = module->seed, .draw = module->draws, .step = parallel->steps + 1};
    DP_TRY(dp_call_run(parallel, plan, DP_SECTION_MAIN, control));

    /* There is no gate to tell other processes of a fault, so an exchange does. */
    dp_agreement_begin(&parallel->agreement, DP_CALL_EVALUATE);
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_agree_ready(&parallel->agreement, true));
    const dp_metric_sums *sums = progress_of(trainer)->evaluation_sums;
    for (int32_t i = 0; i < plan->programs[0].plan->metric_count; i++) {
        trainer->evaluation[i].terms += sums[i].terms;
        trainer->evaluation[i].weights += sums[i].weights;
    }
    return DP_OK;
}

dp_status dp_evaluate(dp_trainer *trainer, dp_tensor *const *inputs, dp_tensor *const *targets) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    return DP_PUBLIC(
        dp_parallel_leave(trainer->optimizer->parallel, evaluate(trainer, inputs, targets)));
}

static dp_status find_metric(const dp_trainer *trainer, const char *name, int32_t *index) {
    const dp_loss *loss = &trainer->loss;
    DP_REQUIRE_POINTER(name);
    bool is_loss = strcmp(name, "loss") == 0;
    if (loss->is_metric) {
        *index = dp_metric_index(trainer->optimizer->parallel->module, name);
        *index = *index < 0 && is_loss ? loss->metric : *index;
        DP_REQUIRE(*index >= 0, "the module has no metric \"%.200s\"", name);
        return DP_OK;
    }
    DP_REQUIRE(is_loss || (loss->has_accuracy && strcmp(name, "accuracy") == 0),
               "a trainer without the option `metric` measures no \"%.200s\", only \"loss\" and, "
               "with cross-entropy, \"accuracy\"",
               name);
    *index = is_loss ? DP_LOSS_SUMS : DP_ACCURACY_SUMS;
    return DP_OK;
}

static double mean_of(double terms, double weights) {
    return weights != 0 ? terms / weights : 0;
}

static dp_status get_evaluation(const dp_trainer *trainer, const char *name, double *mean) {
    int32_t index = 0;
    DP_REQUIRE_POINTER(mean);
    DP_TRY(find_metric(trainer, name, &index));
    *mean = mean_of(trainer->evaluation[index].terms, trainer->evaluation[index].weights);
    return DP_OK;
}

dp_status dp_get_evaluation(dp_trainer *trainer, const char *name, double *mean) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    return DP_PUBLIC(
        dp_parallel_leave(trainer->optimizer->parallel, get_evaluation(trainer, name, mean)));
}

dp_status dp_reset_evaluation(dp_trainer *trainer) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    memset(trainer->evaluation, 0, sizeof trainer->evaluation);
    return DP_PUBLIC(dp_parallel_leave(trainer->optimizer->parallel, DP_OK));
}

static dp_status get_step_metric(const dp_trainer *trainer, const char *name, double *mean) {
    dp_parallel *parallel = trainer->optimizer->parallel;
    int32_t index = 0;
    DP_REQUIRE_POINTER(mean);
    DP_REQUIRE(trainer->loss.is_metric, "a trainer without the option `metric` measures only its "
                                        "loss in training, which dp_get_metrics gives");
    DP_TRY(find_metric(trainer, name, &index));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    if (!trainer->has_stepped || parallel->gradients.accumulator != trainer) {
        return DP_FAIL(DP_ERROR_STATE, "this trainer has not made the handle's last step");
    }
    const dp_metric_sums sums = progress_of(trainer)->training_sums[index];
    *mean = mean_of(sums.terms, sums.weights);
    return DP_OK;
}

dp_status dp_get_step_metric(dp_trainer *trainer, const char *name, double *mean) {
    DP_TRY(DP_PUBLIC(dp_trainer_enter(trainer)));
    return DP_PUBLIC(
        dp_parallel_leave(trainer->optimizer->parallel, get_step_metric(trainer, name, mean)));
}
