/* Marked blocks give the same bits in less memory, wherever they begin and end. */
/* Placements: cpu gpu */
#include "tests/support/observation.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_images.h"
#include "tests/units/plans.h"

static dp_module *with_random_blocks(dp_module *net, uint64_t seed) {
    rng random = {seed};
    int32_t block = 0;
    for (int32_t i = 0; i < net->node_count; i++) {
        if (i == 0 || random_between(&random, 0, 11) == 0) {
            block = random_between(&random, 0, 4) > 0 ? ++net->recomputed_block_count : 0;
        }
        net->nodes[i].recomputed_block = block;
    }
    return net;
}

/* Forward and backward, and then steps whose updates may be part of backward. */
static floats exercise(dp_module *net, uint64_t seed) {
    rig run = start_with(
        net, DP_PARALLEL_OPTIONS(.devices = devices(1 + (int)(seed % 3 == 0)),
                                 .precision = seed % 2 ? DP_PRECISION_BF16 : DP_PRECISION_FP32));
    stimulus given = random_stimulus(net, seed, 9);
    observation seen = observe(run, given);
    floats all = filled(0, 0);
    for (int32_t i = 0; i < seen.count; i++) {
        all = seen.arrays[i].count > 0 ? joined(all, seen.arrays[i]) : all;
    }
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.output = "logits"));
    ASSERT_OK(dp_zero_gradients(run.parallel));
    rng random = {seed};
    for (int step = 0; step < 2; step++) {
        ASSERT_OK(dp_train_step(run.trainer, given.inputs,
                                TENSORS(random_graph_labels(net, &random, 9))));
    }
    return joined(all, all_parameters(net));
}

TEST_EACH(random_modules_keep_their_bits, by_placement(50, 12, 0)) {
    uint64_t seed = 4000 + (uint64_t)iteration;
    set_context("seed %d", (int)seed);
    dp_module *(*make)(uint64_t) = seed % 5 == 0 && on_cpu() ? random_image_graph : random_graph;
    ASSERT_SAME_BITS(exercise(with_random_blocks(make(seed), seed), seed),
                     exercise(make(seed), seed));
}

static int32_t task_count(dp_module *net, uint64_t seed) {
    rng random = {seed};
    dp_plan *plan = plan_for(random_request(net, &random));
    int32_t count = plan->task_count;
    dp_plan_destroy(plan);
    return count;
}

TEST_IF(most_random_plans_repeat_something_and_all_are_sound, on_cpu()) {
    int repeating = 0;
    for (uint64_t seed = 4000; seed < 4200; seed++) {
        set_context("seed %d", (int)seed);
        repeating += task_count(with_random_blocks(random_graph(seed), seed), seed) >
                     task_count(random_graph(seed), seed);
        release_owned();
    }
    ASSERT(repeating > 100);
}

static dp_module *stack(bool marked) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(32, 16));
    for (int i = 0; i < 12; i++) {
        if (marked) {
            dp_begin_recomputed_block(net);
        }
        dp_value y =
            dp_linear(net, text("up%d", i), dp_layer_norm(net, text("n%d", i), x, NULL), 64);
        y = dp_reshape(net, dp_gelu(net, y), DP_SHAPE(32, 4, 16));
        y = dp_attention(net, y, y, y, DP_ATTENTION_OPTIONS(.dropout = 0.1));
        y = dp_linear(net, text("down%d", i), dp_reshape(net, y, DP_SHAPE(32, 64)), 16);
        x = dp_add(net, x, dp_dropout(net, y, 0.1));
        if (marked) {
            dp_end_recomputed_block(net);
        }
    }
    dp_output(net, "logits", dp_linear(net, "head", x, RANDOM_GRAPH_CLASSES));
    return net;
}

TEST(a_stack_of_blocks_takes_a_third_of_the_memory) {
    ASSERT_SAME_BITS(exercise(stack(true), 1), exercise(stack(false), 1));
    dp_plan *marked = plan_for(training_request(stack(true)));
    dp_plan *plain = plan_for(training_request(stack(false)));
    ASSERT(marked->activation_bytes < plain->activation_bytes / 3);
    dp_plan_destroy(marked);
    dp_plan_destroy(plain);
}

TEST_IF(blocks_begin_and_end_in_turn, on_cpu()) {
    dp_module *net = empty_module(1);
    dp_end_recomputed_block(net);
    ASSERT_REFUSED(dp_module_status(net), "dp_end_recomputed_block", "no block");
    net = empty_module(1);
    dp_begin_recomputed_block(net);
    dp_begin_recomputed_block(net);
    ASSERT_REFUSED(dp_module_status(net), "nested");
}
