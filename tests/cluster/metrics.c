/* Gathered rows and metrics cover every process, and an evaluation fails on all or on none. */
#include "tests/cluster/member.h"

/* Each row picks its own among all, and the labels are scored beside that. */
static dp_module *contrastive_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    dp_value logits = dp_linear(net, "a", x, MLP_CLASSES);
    dp_value all = dp_whole_batch(net, dp_linear(net, "b", x, MLP_CLASSES));
    dp_value pairs = dp_matmul(net, logits, dp_transpose(net, all, 0, 1));
    dp_value labels = dp_target(net, "labels", DP_I64, DP_SCALAR);
    dp_output(net, "logits", logits);
    dp_metric(net, "pairs", dp_cross_entropy(net, pairs, dp_row_numbers(net), NULL), dp_no_value());
    dp_metric(net, "classes", dp_cross_entropy(net, logits, labels, NULL), dp_no_value());
    return net;
}

static floats measured(rig run) {
    double step = 0;
    double evaluation = 0;
    ASSERT_OK(dp_get_step_metric(run.trainer, "classes", &step));
    ASSERT_OK(dp_get_evaluation(run.trainer, "pairs", &evaluation));
    return FLOATS(step, evaluation);
}

TEST(a_contrastive_loss_and_its_evaluation_see_every_process) {
    static const int64_t splits[][3] = {{5, 1, 3}, {0, 7, 2}};
    rig runs[] = {join(contrastive_model(), (dp_parallel_options){0}),
                  start_alone(contrastive_model())};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        use_plain_sgd(&runs[i], 0.1);
        use_trainer(&runs[i], DP_TRAINER_OPTIONS(.metric = "pairs"));
        for (int k = 0; k < COUNT_OF(splits); k++) {
            batch data = mlp_batch((uint64_t)k, total_of(splits[k]));
            data = i == 0 ? own_batch(data, splits[k]) : data;
            train_on(runs[i], data);
            ASSERT_OK(dp_evaluate(runs[i].trainer, &data.x, &data.labels));
        }
    }
    ASSERT_CLOSE(measured(runs[0]), measured(runs[1]), ROUNDING);

    dp_tensor *label = labels_of(FLOATS(own_rank() == 1 ? 99 : 0));
    ASSERT_EQUAL(dp_evaluate(runs[0].trainer, TENSORS(mlp_batch(3, 1).x), &label),
                 DP_ERROR_ARGUMENT);
    ASSERT_CLOSE(measured(runs[0]), measured(runs[1]), ROUNDING);
    assert_matches(runs[0], runs[1]);
}
