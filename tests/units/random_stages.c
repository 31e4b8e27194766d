/* Random modules, dealt out to stages at random and cut into micro-batches, train as on one CPU. */
#include "runtime/parallel/handle.h"
#include "tests/support/observation.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

/* The stage changes now and then, in any direction; a buffer keeps its users together. */
static int32_t deal_out(dp_module *net, rng *random) {
    int32_t stage = 0;
    for (int32_t n = 0; n < net->node_count; n++) {
        dp_node *node = &net->nodes[n];
        if (n > 0 && random_between(random, 0, 5) == 0) {
            stage = random_between(random, 0, (int)dp_min(net->stage_count, 2));
        }
        node->stage = stage;
        for (int pass = 0; pass < 2; pass++) {
            for (int32_t i = 0; i < node->input_count; i++) {
                const dp_graph_value *value = &net->values[node->inputs[i]];
                dp_graph_parameter *parameter =
                    value->source == DP_SOURCE_PARAMETER ? &net->parameters[value->index] : NULL;
                if (parameter != NULL && parameter->first_node == n) {
                    parameter->stage = node->stage;
                } else if (parameter != NULL && parameter->kind != DP_PARAMETER_WEIGHT) {
                    node->stage = parameter->stage;
                }
            }
        }
        net->stage_count = (int32_t)dp_max(net->stage_count, node->stage + 1);
        stage = (int32_t)dp_min(stage, net->stage_count - 1);
    }
    return net->stage_count;
}

/* Only NCCL needs warm-ups, but their order must hold up no stage of any module. */
static void demand_warm_ups(dp_parallel *parallel) {
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        dp_worker *worker = &parallel->workers.at[i];
        worker->replica.warm_up = dp_warm_up_of(&parallel->groups, worker);
    }
}

static rig trained(dp_module *net, int count, uint64_t seed, int64_t micro_batches) {
    for (int32_t i = 0; i < net->parameter_count; i++) {
        if (net->parameters[i].kind != DP_PARAMETER_WEIGHT) {
            ASSERT_OK(dp_set_frozen(net, net->parameters[i].name, 1));
        }
    }
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(count), .bucket_bytes = 1));
    demand_warm_ups(run.parallel);
    use_plain_sgd(&run, 0.02);
    use_trainer(&run, DP_TRAINER_OPTIONS(.output = "logits", .micro_batches = micro_batches));
    rng random = {seed};
    for (uint64_t step = 0; step < 2; step++) {
        dp_tensor *labels = random_graph_labels(net, &random, 13);
        ASSERT_OK(dp_train_step(run.trainer, random_stimulus(net, step, 13).inputs, &labels));
    }
    return run;
}

TEST_EACH(any_stages_and_micro_batches, 40) {
    const random_recipe recipe = {(uint64_t)iteration, .has_everything = iteration < 2};
    rng random = {recipe.seed};
    dp_module *net = random_graph_of(recipe);
    int count = deal_out(net, &random) * (1 + iteration % 2);
    rig cut = trained(net, count, recipe.seed, random_between(&random, 1, 6));
    rig plain = trained(random_graph_of(recipe), 1, recipe.seed, 0);
    ASSERT_NEAR(metrics_of(cut).mean_loss, metrics_of(plain).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(cut.module), all_parameters(plain.module), ROUNDING);
}
