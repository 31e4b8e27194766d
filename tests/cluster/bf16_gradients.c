/* Gradients that travel between processes in bf16. */
#include "tests/cluster/member.h"

/* The larger model's bucket takes several trips through the cluster's staging. */
TEST_EACH(rounded_gradients_follow_one_device, 2) {
    const int64_t rows[] = {iteration == 0 ? 1001 : 3, 0, 1};
    const int64_t hidden = iteration == 0 ? MLP_HIDDEN : 110000;
    const dp_parallel_options options = {.bf16_gradients = 1,
                                         .collective = iteration == 0 ? DP_COLLECTIVE_AUTO
                                                                      : DP_COLLECTIVE_COPIES};
    rig runs[] = {join(mlp_with(MLP_INPUTS, hidden, MLP_CLASSES), options),
                  start_alone(mlp_with(MLP_INPUTS, hidden, MLP_CLASSES))};
    const batch whole = mlp_batch(1, total_of(rows));
    for (int i = 0; i < 2; i++) {
        use_plain_sgd(&runs[i], 0.1);
        use_trainer(&runs[i], DP_TRAINER_OPTIONS(.keep_gradients = 1));
        train_on(runs[i], i == 0 ? own_batch(whole, rows) : whole);
    }
    ASSERT_NEAR(metrics_of(runs[0]).loss, metrics_of(runs[1]).loss, ROUNDING);
    for (int32_t i = 0; i < dp_parameter_count(runs[0].module); i++) {
        const char *name = parameter_info(runs[0].module, i).name;
        ASSERT_CLOSE(gradient_of(runs[0], name), gradient_of(runs[1], name), BF16_TOLERANCE);
    }
    ASSERT(!same_bits(all_gradients(runs[0]), all_gradients(runs[1])));
    assert_processes_agree(runs[0]);
}

TEST(all_processes_round_or_none) {
    dp_parallel *parallel = NULL;
    ASSERT_REFUSED(
        try_joining(mlp(), (dp_parallel_options){.bf16_gradients = own_rank() == 1}, &parallel),
        "bf16_gradients");
}
