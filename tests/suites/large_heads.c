/* A head with an awkward number of classes is padded, which changes nothing but the plan. */
#include "tests/support/support.h"

enum { CLASSES = 1031, LENGTH = 64, WIDTH = 16, ROWS = 12 };

typedef struct variant {
    bool tied; /* and with no bias */
    bool frozen;
    int32_t accumulate;
    int32_t replicas;
    dp_precision precision;
} variant;

static const variant variants[] = {
    {.tied = true, .replicas = 1},
    {.tied = true, .replicas = 3, .accumulate = 2},
    {.tied = true, .replicas = 1, .precision = DP_PRECISION_BF16},
    {.replicas = 1},
    {.replicas = 2, .accumulate = 2, .precision = DP_PRECISION_BF16},
    {.replicas = 1, .frozen = true},
};

static rig start_variant(variant kind, int no_fusion) {
    dp_module *net = empty_module(1);
    dp_value tokens = dp_input(net, "tokens", DP_I64, DP_SHAPE(LENGTH));
    dp_value x = dp_tanh(net, dp_embedding(net, "table", tokens, CLASSES, WIDTH, NULL));
    dp_output(net, "logits",
              kind.tied
                  ? dp_linear_using(net, x, dp_find_parameter(net, "table.weight"), dp_no_value())
                  : dp_linear(net, "head", x, CLASSES));
    ASSERT_OK(kind.frozen ? dp_set_frozen(net, "head.weight", 1) : DP_OK);
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(kind.replicas),
                                                  .precision = (int32_t)kind.precision,
                                                  .no_fusion = no_fusion));
    use_plain_sgd(&run, 100);
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = kind.accumulate));
    return run;
}

static dp_tensor *tokens_of(floats values) {
    return tensor_on(dp_cpu(), DP_I64, DP_SHAPE(ROWS, LENGTH), values);
}

/* Returns how far the weights moved. */
static floats train_twice(rig run) {
    rng random = {1};
    floats undo = scaled(all_parameters(run.module), -1);
    for (int step = 0; step < 2; step++) {
        floats labels = values_of(random_labels(&random, (int64_t)ROWS * LENGTH, CLASSES));
        floats tokens = values_of(random_labels(&random, labels.count, CLASSES));
        labels.at[0] = CLASSES - 1;
        labels.at[1] = -100;
        train(run, tokens_of(tokens), tokens_of(labels));
    }
    return plus(all_parameters(run.module), undo);
}

static bool is_padded(rig run) {
    return strstr(plan_text_of(run, 0), ",64,1088]") != NULL;
}

TEST_EACH(padding_changes_no_result, COUNT_OF(variants)) {
    const variant kind = variants[iteration];
    double tolerance = kind.precision == DP_PRECISION_BF16 ? BF16_TOLERANCE : ROUNDING;
    rig padded = start_variant(kind, 0);
    rig plain = start_variant(kind, 1);
    ASSERT_CLOSE(train_twice(padded), train_twice(plain), tolerance);
    ASSERT_NEAR(metrics_of(padded).loss, metrics_of(plain).loss, tolerance);
    ASSERT(is_padded(padded) && !is_padded(plain));
    ASSERT_REPLICAS_AGREE(padded);
}

/* Every logit is negative, so a column of padding would win. */
TEST(an_evaluation_is_padded_too) {
    floats biases = filled(CLASSES, -20);
    biases.at[CLASSES - 1] = -10;
    floats labels = values_of(random_labels(&(rng){1}, (int64_t)ROWS * LENGTH, CLASSES - 1));
    for (int64_t i = 0; i < labels.count; i += 4) {
        labels.at[i] = CLASSES - 1;
    }
    double losses[2];
    for (int no_fusion = 0; no_fusion < 2; no_fusion++) {
        rig run = start_variant(variants[3], no_fusion);
        double accuracy = 0;
        set_parameter(run.module, "head.bias", biases);
        ASSERT_OK(dp_evaluate(run.trainer, TENSORS(tokens_of(labels)), TENSORS(tokens_of(labels))));
        ASSERT_OK(dp_get_evaluation(run.trainer, "loss", &losses[no_fusion]));
        ASSERT_OK(dp_get_evaluation(run.trainer, "accuracy", &accuracy));
        ASSERT(accuracy == 0.25 && is_padded(run) == !no_fusion);
    }
    ASSERT_NEAR(losses[0], losses[1], ROUNDING);
}

TEST(the_padding_is_no_class) {
    rig run = start_variant(variants[0], 0);
    floats labels = filled((int64_t)ROWS * LENGTH, 0);
    dp_tensor *tokens = tokens_of(labels);
    labels.at[5] = CLASSES;
    dp_status status =
        dp_train_step(run.trainer, &tokens, TENSORS(moved_to(tokens_of(labels), device_at(0))));
    ASSERT_REFUSED(status != DP_OK ? status : dp_synchronize(run.parallel), "label 1031");
}

TEST_IF(a_step_holds_the_logits_once, on_cpu()) {
    rig run = start_variant(variants[0], 0);
    train_twice(run);
    ASSERT((double)usage_of(run, 0).peak_memory_bytes <
           1.5 * ROWS * LENGTH * CLASSES * sizeof(float));
}
