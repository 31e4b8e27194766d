/* An imported model is as fast as one built by hand, because it has the same tasks.
 * tests/fixtures/onnx_plan_cases.py makes the files. */
/* Placements: cpu gpu */
#include "examples/common/transformer.h"
#include "tests/onnx/support/imports.h"

#include <ctype.h>

enum { ROWS = 4, LENGTH = 72, SIDE = 16, CLASSES = 5 };

/* A plan's text without what may differ: the names of layers, tensors and parameters, the shapes in
 * which operands are viewed, and a result's first dimension if that is 1. */
static const char *tasks_in(const char *plan) {
    char *tasks = allocate(strlen(plan) + 1);
    char *end = tasks;
    bool in_operands = false;
    for (const char *at = plan; *at != '\0';) {
        size_t word = strcspn(at, " :,()[\n");
        bool is_tensor = (at[0] == 't' && isdigit((unsigned char)at[1])) ||
                         (isalnum((unsigned char)at[0]) && memchr(at, '.', word) != NULL);
        in_operands = *at == '(' || (in_operands && *at != '\n');
        if (*at == '"') {
            *end++ = 'f';
            at = strchr(at + 1, '"') + 1;
        } else if (is_tensor) {
            *end++ = 't';
            at += word;
        } else if (in_operands && *at == ':') {
            at = strchr(at, ']') + 1;
        } else {
            word += word == 0;
            end = (char *)memcpy(end, at, word) + word;
            at += strncmp(at, "[1,", 3) == 0 ? 3 : word;
        }
    }
    return tasks;
}

static const char *step_of(dp_module *module, dp_tensor *features, dp_shape labels) {
    rig run = start_with(
        module, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16));
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 1e-4, .clip_norm = 1));
    use_trainer(&run, NULL);
    train(run, features, zeros_on(dp_cpu(), DP_I64, labels));
    return tasks_in(latest_plan(run));
}

static void assert_same_tasks(const char *ours, const char *by_hand) {
    size_t same = 0;
    for (size_t i = 0; ours[i] != '\0' && ours[i] == by_hand[i]; i++) {
        same = ours[i] == '\n' ? i + 1 : same;
    }
    set_context("imported:\n%.600s\nby hand:\n%.600s", ours + same, by_hand + same);
    ASSERT(strcmp(ours, by_hand) == 0);
}

TEST_EACH(gpt2_has_the_tasks_of_the_one_built_by_hand, 3) {
    static const struct {
        const char *file;
        int64_t vocabulary;
        double dropout;
        bool length_varies;
    } exports[] = {{"gpt2", 1025, 0.1, false},
                   {"gpt2-default", 1025, 0, false},
                   {"gpt2-lengths", 20, 0.1, true}};
    transformer model = usual_transformer(TRANSFORMER_GPT2, exports[iteration].vocabulary, 1, 8, 2);
    model.embedding_dropout = model.attention_dropout = model.residual_dropout =
        exports[iteration].dropout;
    dp_module *by_hand = empty_module(1);
    int64_t length =
        exports[iteration].length_varies ? dp_variable_length(by_hand, LENGTH) : LENGTH;
    dp_output(
        by_hand, "y",
        add_language_model(by_hand, &model, dp_input(by_hand, "x", DP_I64, DP_SHAPE(length))));

    const dp_shape shape = DP_SHAPE(ROWS, LENGTH);
    dp_tensor *tokens = zeros_on(dp_cpu(), DP_I64, shape);
    const char *path = text(ONNX_FIXTURES "/plans/%s.onnx", exports[iteration].file);
    const char *tasks = step_of(imported(path), tokens, shape);
    assert_same_tasks(tasks, step_of(by_hand, tokens, shape));
    if (model.vocabulary == 1025) {
        ASSERT_CONTAINS(tasks, "bf16[4,72,1088]"); /* the padded vocabulary */
    }
}

static dp_value add_conv_norm(dp_module *net, dp_value x, int64_t channels, int64_t kernel,
                              int64_t stride) {
    int32_t number = dp_parameter_count(net);
    x = dp_conv2d(net, text("conv%d", number), x, channels, kernel, kernel,
                  DP_CONV2D_OPTIONS(.stride = {stride, stride}, .padding = {kernel / 2, kernel / 2},
                                    .no_bias = 1));
    return dp_batch_norm(net, text("norm%d", number), x, NULL);
}

static dp_value add_bottleneck(dp_module *net, dp_value x, int64_t stride) {
    dp_value y = dp_relu(net, add_conv_norm(net, x, 4, 1, 1));
    y = add_conv_norm(net, dp_relu(net, add_conv_norm(net, y, 4, 3, stride)), 16, 1, 1);
    return dp_relu(net, dp_add(net, y, stride > 1 ? add_conv_norm(net, x, 16, 1, stride) : x));
}

TEST_IF(a_resnet_has_the_tasks_of_the_one_built_by_hand, can_convolve()) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, SIDE, SIDE));
    x = add_conv_norm(net, x, 8, 7, 2);
    x = dp_max_pool2d(net, dp_relu(net, x), 3, 3,
                      DP_POOL2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}));
    x = dp_avg_pool2d(net, add_bottleneck(net, add_bottleneck(net, x, 2), 1), 2, 2, NULL);
    dp_output(net, "y", dp_linear(net, "fc", dp_flatten(net, x), CLASSES));

    dp_tensor *images = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(ROWS, 3, SIDE, SIDE));
    assert_same_tasks(step_of(imported(ONNX_FIXTURES "/plans/resnet.onnx"), images, DP_SHAPE(ROWS)),
                      step_of(net, images, DP_SHAPE(ROWS)));
}

/* The one built by hand has packed projections and no mask, so its plan is another. */
TEST_EACH(bert_goes_from_its_inputs_straight_to_attention, 2) {
    const rig run = start_evaluating(
        imported(iteration ? ONNX_FIXTURES "/bert.default.onnx" : ONNX_FIXTURES "/bert.train.onnx"),
        1);
    dp_tensor *zeros = zeros_on(dp_cpu(), DP_I64, DP_SHAPE(ROWS, 7));
    forward_all(run, TENSORS(zeros, zeros));
    const char *tasks = tasks_in(latest_plan(run));
    set_context("%.1500s", tasks);
    ASSERT_CONTAINS(tasks, "t:i64[4,7], t:i64[4,7] = enter()\n"
                           "t:f32[4,7,16] = f(t, t)\n"
                           "t:f32[16] = f(t, t)\n"
                           "t:f32[7,16] = f(t, t)\n"
                           "t:f32[4,7,16] = add+add(t, t/strided, t)  # with chain\n"
                           "t:f32[4,7,16] = f(t, t, t)\n"
                           "t:f32[4,7] = convert(t)\n"
                           "t:f32[4,7] = fill+not_equal(t)  # with scalar\n");
    ASSERT_CONTAINS(tasks, "t:f32[4,7,2,8] = f(t, t, t, t)\n");
}
