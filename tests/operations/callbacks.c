/* What a caller's operation sees, and that it trains as built-in layers do. */
#include "tests/operations/samples.h"

static dp_tensor *rows_of_input(int64_t rows) {
    rng random = {(uint64_t)rows};
    return random_tensor(&random, DP_SHAPE(rows, WIDTH));
}

static void compare_gradients(rig run, rig reference, int64_t rows, double tolerance) {
    stimulus given = random_stimulus(reference.module, 1, rows);
    dp_tensor **gradients = given.output_gradients;
    observation seen =
        observe(run, (stimulus){given.inputs, TENSORS(gradients[0], gradients[1], NULL)});
    observation expected = observe(reference, given);
    ASSERT_CLOSE(seen.outputs[0], expected.outputs[0], tolerance);
    ASSERT_CLOSE(seen.outputs[1], expected.outputs[1], tolerance);
    ASSERT_CLOSE(seen.input_gradients[0], expected.input_gradients[0], tolerance);
    ASSERT_CLOSE(all_gradients(run), all_gradients(reference), tolerance);
}

/* The loss reads one output, so the others' gradients must arrive as zeros. */
static void train_a_little(rig *run) {
    ASSERT_OK(dp_zero_gradients(run->parallel));
    use_plain_sgd(run, 0.3);
    use_trainer(run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .output = "y"));
    train(*run, rows_of_input(7), rows_of_input(7));
    use_trainer(run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .output = "squares",
                                        .accumulate = 2));
    for (int step = 0; step < 4; step++) {
        train(*run, rows_of_input(7), rows_of_input(7));
    }
}

TEST_EACH(it_gives_the_results_of_built_in_layers, by_placement(4, 4, 2)) {
    uint64_t flags = iteration % 2 == 0 ? DP_OP_CAPTURABLE : 0;
    rig run = start(squash_model(new_witness(NO_FLAW), flags), iteration < 2 ? several() : 1);
    rig reference = start(built_in_model(), 1);
    compare_gradients(run, reference, 7, ROUNDING);
    compare_gradients(run, reference, 1, ROUNDING);
    train_a_little(&run);
    train_a_little(&reference);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);

    set_context("with its parameter frozen");
    ASSERT_OK(dp_set_frozen(run.module, "w", 1));
    ASSERT_OK(dp_set_frozen(reference.module, "w", 1));
    compare_gradients(run, reference, 7, ROUNDING);
}

TEST_IF(it_stays_in_fp32_between_bf16_layers, !on_multi_gpu()) {
    rig run =
        start_with(squash_model(new_witness(NO_FLAW), 0),
                   DP_PARALLEL_OPTIONS(.devices = devices(2), .precision = DP_PRECISION_BF16));
    compare_gradients(run, start(built_in_model(), 1), 7, 8 * 0x1p-8);
}

TEST_IF(an_output_may_hold_integers, !on_multi_gpu()) {
    rig run = start(squash_model(new_witness(NO_FLAW), 0), 2);
    set_parameter(run.module, "fc1.weight", filled(WIDTH * WIDTH, 0));
    set_parameter(run.module, "fc1.bias", filled(WIDTH, 1));
    set_parameter(run.module, "w", FLOATS(1, -1, -1, 1, 1, -1));
    dp_tensor *signs = forward_all(run, TENSORS(rows_of_input(2)))[2];
    ASSERT_EQUAL(dp_tensor_dtype(signs), DP_I64);
    ASSERT_SAME_BITS(values_of(signs), FLOATS(1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 0));
}

static void assert_saw(const witness *user, int replica, int64_t first_row, int64_t rows) {
    const sighting *seen = &user->replicas[replica];
    ASSERT_EQUAL(seen->first_row, first_row);
    ASSERT_EQUAL(seen->rows, rows);
    ASSERT_DEVICE(seen->device, device_at(replica));
    ASSERT_EQUAL(seen->stream != NULL, on_gpus());
    ASSERT(seen->aligned);
}

static void check_failure(rig run, witness *user) {
    dp_tensor *x = rows_of_input(5);
    dp_tensor *outputs[3] = {NULL};
    floats expected = forward(run, x);
    user->flaw = FAILS_ON_REPLICA_1;
    ASSERT_FAILS(dp_forward(run.parallel, &x, outputs), DP_ERROR_CALLBACK, "dp_forward", "squash",
                 "no luck with 2 rows", "replica 1", label_of(device_at(1)));
    ASSERT(outputs[0] == NULL);
    user->flaw = FAILS_WITH_NO_MESSAGE;
    ASSERT_FAILS(dp_forward(run.parallel, &x, outputs), DP_ERROR_CALLBACK, "squash",
                 "DP_ERROR_DEVICE");
    user->flaw = NO_FLAW;
    ASSERT_SAME_BITS(forward(run, x), expected);
}

TEST(it_sees_its_shard_and_its_failure_reaches_the_caller) {
    witness *user = new_witness(NO_FLAW);
    rig run = start(squash_model(user, 0), 2);
    forward(run, rows_of_input(5));
    assert_saw(user, 0, 0, 3);
    assert_saw(user, 1, 3, 2);
    ASSERT_EQUAL(user->replicas[1].total_rows, 5);
    ASSERT(user->replicas[1].training);

    set_context("one row, in eval mode");
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    forward(run, rows_of_input(1));
    assert_saw(user, 0, 0, 1);
    ASSERT(!user->replicas[0].training);
    ASSERT_EQUAL(user->replicas[0].calls, 2);
    ASSERT_EQUAL(user->replicas[1].calls, 1);

    set_context("failures");
    check_failure(run, user);
}

TEST(it_sees_which_of_a_pools_devices_it_is_on) {
    witness *user = new_witness(NO_FLAW);
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(squash_model(user, 0), DP_POOL_OPTIONS(.devices = devices(2)), &pool));
    const int before[] = {user->replicas[0].calls, user->replicas[1].calls};
    dp_status status =
        dp_pool_forward(pool, TENSORS(rows_of_input(1)),
                        DP_REQUEST_OPTIONS(.route = DP_ROUTE_NAMED, .device_index = 1), NULL, NULL);
    dp_pool_destroy(pool);
    ASSERT_OK(status);
    ASSERT_EQUAL(user->replicas[0].calls, before[0]);
    ASSERT_EQUAL(user->replicas[1].calls, before[1] + 1);
    ASSERT_DEVICE(user->replicas[1].device, device_at(1));
}

static int calls_in_three_steps(uint64_t flags, int32_t eager) {
    witness *user = new_witness(NO_FLAW);
    rig run = start_with(squash_model(user, flags),
                         DP_PARALLEL_OPTIONS(.devices = devices(1), .eager = eager));
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .output = "y"));
    for (int step = 0; step < 3; step++) {
        train(run, rows_of_input(4), rows_of_input(4));
    }
    ASSERT_EQUAL(metrics_of(run).updates, 3);
    return user->replicas[0].calls;
}

TEST_IF(only_a_capturable_operation_is_replayed, !on_multi_gpu()) {
    ASSERT_EQUAL(calls_in_three_steps(0, 0), 3);
    ASSERT_EQUAL(calls_in_three_steps(DP_OP_CAPTURABLE, 1), 3);
    ASSERT_EQUAL(calls_in_three_steps(DP_OP_CAPTURABLE, 0), on_gpus() ? 1 : 3);
}

TEST_IF(a_capture_that_it_spoils_can_be_tried_again, on_gpus() && !on_multi_gpu()) {
    witness *user = new_witness(WAITS_FOR_ITS_STREAM);
    rig run = start(squash_model(user, DP_OP_CAPTURABLE), 1);
    dp_tensor *outputs[3] = {NULL};
    ASSERT_FAILS(dp_forward(run.parallel, TENSORS(rows_of_input(7)), outputs), DP_ERROR_CALLBACK,
                 "squash", "capture");
    user->flaw = NO_FLAW;
    compare_gradients(run, start(built_in_model(), 1), 7, ROUNDING);
}

static dp_status describe_like_input(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static size_t input_bytes(const dp_op *op) {
    return (size_t)dp_shape_elements(dp_op_input_shape(op, 0)) * sizeof(float);
}

static dp_status copy_and_clear_gradient(dp_op *op) {
    memcpy(dp_op_output(op, 0), dp_op_input(op, 0), input_bytes(op));
    memset(dp_op_input_gradient(op, 0), 0, input_bytes(op));
    return DP_OK;
}

static dp_status copy_gradient(dp_op *op) {
    memcpy(dp_op_input_gradient(op, 0), dp_op_output_gradient(op, 0), input_bytes(op));
    return DP_OK;
}

TEST_IF(a_wanted_gradient_has_memory_in_forward_too, on_cpu()) {
    const dp_operation copy =
        DP_INIT(dp_operation, .name = "copy", .describe = describe_like_input,
                .forward = copy_and_clear_gradient, .backward = copy_gradient);
    dp_module *net = empty_module(1);
    dp_value input =
        dp_input_with(net, "x", DP_F32, DP_SHAPE(5000), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_use_operation(net, &copy, &input, 1, NULL));
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(64, 5000));
    ASSERT_SAME_BITS(forward(start(net, 1), x), values_of(x));
}
