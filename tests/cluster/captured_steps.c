/* With a GPU for each process, a step that has run once is captured with its collectives. */
#include "tests/cluster/member.h"

#include <dpar/trace.h>

/* With three processes, the first has the same plan for the first two. The last grows the arenas.
 */
static const int64_t splits[][3] = {{4, 4, 4}, {4, 3, 5}, {5, 0, 1}, {90, 70, 80}};

static const struct {
    bool has_batch_norm;
    int32_t bf16_gradients;
    dp_optimizer_options optimizer;
    double tolerance;
} kinds[] = {{true, 0, {.clip_norm = 1}, ROUNDING},
             {true, 1, {0}, 0x1p-7},
             {false, 0, {.sharded = 1}, ROUNDING},
             {false, 0, {.sharded = 1, .bf16_weights = 1}, 0x1p-6},
             {true, 1, {.sharded = 1, .bf16_weights = 1, .clip_norm = 1}, 0x1p-6}};

static dp_module *model(int kind) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_tanh(net, dp_linear(net, "fc1", x, 200));
    if (kinds[kind].has_batch_norm) {
        x = dp_batch_norm(net, "norm", x, DP_BATCH_NORM_OPTIONS(.epsilon = 0.1));
    }
    dp_output(net, "logits", dp_linear(net, "fc2", dp_dropout(net, x, 0.25), MLP_CLASSES));
    return net;
}

static rig equipped(rig run, int kind) {
    dp_optimizer_options options = kinds[kind].optimizer;
    options.size = sizeof options;
    options.kind = DP_OPTIMIZER_SGD;
    options.learning_rate = 0.01;
    options.momentum = 0.9;
    use_optimizer(&run, &options);
    use_trainer(&run, NULL);
    return run;
}

static rig joined_as(int kind) {
    return equipped(
        join(model(kind), (dp_parallel_options){.bucket_bytes = 2048,
                                                .bf16_gradients = kinds[kind].bf16_gradients}),
        kind);
}

/* Returns what the last step used. */
static dp_device_usage train_both(rig run, rig single, int split, int steps) {
    dp_device_usage before = {0};
    for (int step = 0; step < steps; step++) {
        const batch whole = mlp_batch((uint64_t)step, total_of(splits[split]));
        before = step == steps - 1 ? usage_of(run, 0) : before;
        train_on(run, own_batch(whole, splits[split]));
        train_on(single, whole);
    }
    const dp_device_usage after = usage_of(run, 0);
    return (dp_device_usage){.graph_launches = after.graph_launches - before.graph_launches,
                             .gradient_bytes_reduced =
                                 after.gradient_bytes_reduced - before.gradient_bytes_reduced};
}

TEST_EACH(they_follow_one_device_as_the_batches_change, COUNT_OF(kinds)) {
    const rig run = joined_as(iteration);
    const rig single = equipped(start_alone(model(iteration)), iteration);
    const dp_device_usage first = train_both(run, single, 0, 1);
    static const int order[] = {0, 1, 0, 2, 3, 0};
    for (int i = 0; i < COUNT_OF(order); i++) {
        set_context("round %d", i);
        const dp_device_usage used = train_both(run, single, order[i], 3);
        ASSERT_EQUAL(used.gradient_bytes_reduced, first.gradient_bytes_reduced);
        if (on_gpus() && !kinds[iteration].optimizer.bf16_weights) {
            ASSERT(first.graph_launches > 1 && used.graph_launches == 1);
        }
    }
    assert_processes_agree(run);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module),
                 kinds[iteration].tolerance);
}

TEST_IF(none_replays_while_one_process_traces, on_gpus()) {
    const rig run = joined_as(0);
    const rig single = equipped(start_alone(model(0)), 0);
    ASSERT_EQUAL(train_both(run, single, 0, 2).graph_launches, 1);
    ASSERT_OK(own_rank() == 1 ? dp_trace_start(run.parallel, 0) : DP_OK);
    ASSERT(train_both(run, single, 0, 2).graph_launches > 1);
    ASSERT_OK(own_rank() == 1 ? dp_trace_save(run.parallel, temporary_path("trace")) : DP_OK);
    ASSERT_EQUAL(train_both(run, single, 0, 1).graph_launches, 1);
    assert_matches(run, single);
}
