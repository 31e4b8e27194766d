/* Tables and declarations that are refused, and operations that pass no gradient. */
#include "tests/operations/samples.h"

/* The outputs that `describe` is to declare. */
typedef struct declaration {
    int count;
    dp_dtype dtype;
    dp_shape shape;
} declaration;

static dp_status declare(dp_op *op) {
    const declaration *wanted = dp_op_user(op);
    dp_status status = DP_OK;
    for (int i = 0; i < wanted->count && status == DP_OK; i++) {
        status = dp_op_add_output(op, wanted->dtype, wanted->shape);
    }
    return status;
}

static dp_status copy(dp_op *op) {
    memcpy(dp_op_output(op, 0), dp_op_input(op, 0), (size_t)dp_op_rows(op) * sizeof(float));
    return DP_OK;
}

static const dp_operation copier =
    DP_INIT(dp_operation, .name = "copier", .describe = declare, .forward = copy);

/* y = fc(x) + operation(fc(x)) */
static dp_module *model_with(dp_operation operation, declaration outputs) {
    declaration *user = allocate(sizeof *user);
    *user = outputs;
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_value h = dp_linear_with(net, "fc", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1));
    dp_output(net, "y",
              dp_add(net, h,
                     dp_use_operation(net, &operation, &h, 1, DP_OPERATION_OPTIONS(.user = user))));
    return net;
}

static declaration one_column(void) {
    return (declaration){1, DP_F32, DP_SHAPE(DP_BATCH, 1)};
}

static dp_status status_of_declaring(int count, dp_dtype dtype, dp_shape shape) {
    return dp_module_status(model_with(copier, (declaration){count, dtype, shape}));
}

TEST_IF(bad_outputs_are_refused, on_cpu()) {
    dp_shape column = one_column().shape;
    ASSERT_REFUSED(status_of_declaring(0, DP_F32, column), "copier", "no output");
    ASSERT_REFUSED(status_of_declaring(1, DP_F32, DP_SHAPE(1)), "copier", "DP_BATCH");
    ASSERT_FAILS(status_of_declaring(5, DP_F32, column), DP_ERROR_CALLBACK, "at most 4");
    ASSERT_FAILS(status_of_declaring(1, DP_BF16, column), DP_ERROR_CALLBACK, "not bf16");
    ASSERT_FAILS(status_of_declaring(1, DP_F32, DP_SHAPE(DP_BATCH, 0)), DP_ERROR_CALLBACK,
                 "copier");
}

static dp_module *module_in_reach;

static dp_status describe_with_the_module(dp_op *op) {
    dp_status status = dp_module_status(module_in_reach);
    return status == DP_OK ? declare(op) : status;
}

TEST_IF(describe_cannot_use_the_module, on_cpu()) {
    dp_operation nosy = copier;
    nosy.describe = describe_with_the_module;
    module_in_reach = empty_module(1);
    dp_value x = dp_input(module_in_reach, "x", DP_F32, DP_SHAPE(1));
    ASSERT_EQUAL(dp_use_operation(module_in_reach, &nosy, &x, 1, NULL).id, 0);
    ASSERT_FAILS(dp_module_status(module_in_reach), DP_ERROR_CALLBACK, "cannot use a module");
}

TEST_IF(a_callback_that_succeeds_leaves_the_last_message, on_cpu()) {
    ASSERT_REFUSED(dp_synchronize(NULL), "dp_synchronize");
    ASSERT_OK(dp_module_status(model_with(copier, one_column())));
    ASSERT_CONTAINS(dp_last_error(), "dp_synchronize");
}

TEST_IF(bad_tables_are_refused, on_cpu()) {
    dp_operation tables[] = {copier, copier, copier, copier};
    const char *causes[] = {"`name` is NULL", "`describe`", "`forward`", "unknown flags"};
    tables[0].name = NULL;
    tables[1].describe = NULL;
    tables[2].forward = NULL;
    tables[3].flags = 1U << 20;
    for (int i = 0; i < COUNT_OF(tables); i++) {
        ASSERT_REFUSED(dp_module_status(model_with(tables[i], one_column())), "dp_use_operation",
                       causes[i]);
    }
}

TEST_IF(a_device_that_it_has_no_code_for_is_refused_at_set_up, !on_multi_gpu()) {
    dp_operation elsewhere = copier;
    elsewhere.flags = on_cpu() ? DP_OP_CUDA : DP_OP_CPU;
    dp_parallel *parallel = NULL;
    ASSERT_FAILS(dp_parallel_create(model_with(elsewhere, one_column()),
                                    DP_PARALLEL_OPTIONS(.devices = devices(1)), &parallel),
                 DP_ERROR_UNSUPPORTED, "copier", on_cpu() ? "DP_OP_CPU" : "DP_OP_CUDA");
}

TEST_IF(no_gradient_flows_through_an_operation_with_no_backward, on_cpu()) {
    rig run = start(model_with(copier, one_column()), 2);
    set_parameter(run.module, "fc.weight", FLOATS(1));
    ASSERT_SAME_BITS(forward(run, column_of(FLOATS(1, 2, 4))), FLOATS(2, 4, 8));
    backward(run, column_of(filled(3, 1)));
    ASSERT_ALL(all_gradients(run), 7);
}

TEST_IF(a_loss_with_a_backward_is_refused, on_cpu()) {
    dp_operation loss = copier;
    loss.backward = copy;
    rig run = start(scalar_model(1), 1);
    use_plain_sgd(&run, 1);
    dp_trainer *trainer = NULL;
    ASSERT_REFUSED(
        dp_trainer_create(run.optimizer, DP_TRAINER_OPTIONS(.custom_loss = &loss), &trainer),
        "copier", "`backward`");
}
