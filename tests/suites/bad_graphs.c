/* A builder's first error sticks to the module, names its cause, and is reported on first use. */
/* Placements: cpu */
#include "tests/support/support.h"

static dp_module *net;
static dp_value x; /* [rows, 3] */

static void begin(void) {
    net = empty_module(1);
    x = dp_input(net, "features", DP_F32, DP_SHAPE(3));
}

static dp_value parameter(const char *name, dp_shape shape) {
    return dp_parameter(net, name, shape, NULL);
}

/* Makes the mistake in a new module. */
#define ASSERT_MISTAKE(mistake, ...)                                                               \
    do {                                                                                           \
        set_context("%s", #mistake);                                                               \
        begin();                                                                                   \
        (void)(mistake);                                                                           \
        ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__);                                        \
    } while (0)

TEST(bad_names) {
    ASSERT_MISTAKE(dp_input(net, NULL, DP_F32, DP_SHAPE(1)), "dp_input", "name");
    ASSERT_MISTAKE(dp_input(net, "", DP_F32, DP_SHAPE(1)), "name");
    ASSERT_MISTAKE(dp_input(net, "features", DP_F32, DP_SHAPE(1)), "features");
    ASSERT_MISTAKE(dp_linear(net, NULL, x, 2), "dp_linear", "name");
    ASSERT_MISTAKE(dp_linear(net, "twice", dp_linear(net, "twice", x, 3), 3), "twice");
    ASSERT_MISTAKE(dp_find_parameter(net, "absent"), "absent");
    ASSERT_MISTAKE(dp_output(net, NULL, x), "dp_output", "name");
    ASSERT_MISTAKE((dp_output(net, "twice", x), dp_output(net, "twice", x)), "twice");
}

static dp_value images(void) {
    return dp_input(net, "images", DP_F32, DP_SHAPE(4, 5, 6));
}

#define CONV(channels, height, width, ...)                                                         \
    dp_conv2d(net, "conv", images(), channels, height, width, DP_CONV2D_OPTIONS(__VA_ARGS__))

TEST(bad_convolutions) {
    ASSERT_MISTAKE(dp_conv2d(net, NULL, images(), 2, 3, 3, NULL), "dp_conv2d", "name");
    ASSERT_MISTAKE(dp_conv2d(net, "conv", x, 2, 3, 3, NULL), "conv", "[batch, 3]", "height");
    ASSERT_MISTAKE(CONV(0, 3, 3, .groups = 1), "conv", "channels", "0");
    ASSERT_MISTAKE(CONV(INT64_MAX, 3, 3, .groups = 1), "channels");
    ASSERT_MISTAKE(CONV(2, 0, 3, .groups = 1), "height", "0");
    ASSERT_MISTAKE(CONV(2, 3, -1, .groups = 1), "width", "-1");
    ASSERT_MISTAKE(CONV(2, 6, 3, .groups = 1), "height", "spans 6", "only 5");
    ASSERT_MISTAKE(CONV(2, 3, 3, .dilation = {1, 3}), "width", "spans 7", "only 6");
    ASSERT_MISTAKE(CONV(2, 3, 3, .dilation = {INT64_MAX, 1}), "dilation");
    ASSERT_MISTAKE(CONV(2, 3, 3, .stride = {1, -2}), "stride", "-2");
    ASSERT_MISTAKE(CONV(2, 3, 3, .padding = {-1, 0}), "padding", "-1");
    ASSERT_MISTAKE(CONV(2, 3, 3, .padding = {1 << 20, 1 << 20}), "pixels");
    ASSERT_MISTAKE(CONV(3, 3, 3, .groups = 3), "groups", "divide");
    ASSERT_MISTAKE(CONV(3, 3, 3, .groups = 2), "groups", "divide");
    ASSERT_MISTAKE(CONV(2, 3, 3, .groups = -1), "groups", "-1");
}

static dp_value conv_using(dp_shape weight, dp_shape bias) {
    return dp_conv2d_using(net, images(), parameter("w", weight), parameter("b", bias), NULL);
}

TEST(bad_convolution_parameters) {
    ASSERT_MISTAKE(conv_using(DP_SHAPE(2, 4), DP_SHAPE(2)), "weight", "[2, 4]");
    ASSERT_MISTAKE(conv_using(DP_SHAPE(2, 3, 1, 1), DP_SHAPE(2)), "weight", "4 channels");
    ASSERT_MISTAKE(conv_using(DP_SHAPE(2, 4, 1, 1), DP_SHAPE(3)), "bias", "[3]");
}

TEST(bad_pooling) {
    ASSERT_MISTAKE(dp_max_pool2d(net, x, 2, 2, NULL), "dp_max_pool2d", "[batch, 3]");
    ASSERT_MISTAKE(dp_avg_pool2d(net, images(), 0, 2, NULL), "dp_avg_pool2d", "window", "0");
    ASSERT_MISTAKE(dp_avg_pool2d(net, images(), 2, 7, NULL), "width", "spans 7");
    ASSERT_MISTAKE(dp_max_pool2d(net, images(), 3, 3, DP_POOL2D_OPTIONS(.padding = {0, 2})),
                   "padding", "half");
    ASSERT_MISTAKE(dp_max_pool2d(net, images(), 2, 2, DP_POOL2D_OPTIONS(.exclude_padding = 1)),
                   "exclude_padding");
    ASSERT_MISTAKE(
        dp_max_pool2d(net, dp_input(net, "a", DP_F32, DP_SHAPE(1, 256, 256)), 256, 256, NULL),
        "65536");
    ASSERT_MISTAKE(dp_max_pool2d(net, dp_input(net, "a", DP_I64, DP_SHAPE(1, 2, 2)), 2, 2, NULL),
                   "integer");
}

TEST(bad_shapes) {
    ASSERT_MISTAKE(dp_input(net, "a", DP_F32, DP_SHAPE(2, -4)), "-4");
    ASSERT_MISTAKE(dp_input(net, "a", DP_F32, DP_SHAPE(0)), "0");
    ASSERT_MISTAKE(dp_input(net, "a", DP_F32, DP_SHAPE(1, 1, 1, 1, 1, 1, 1, 1)), "dp_input");
    ASSERT_MISTAKE(dp_input(net, "a", DP_F32, DP_SHAPE(INT64_MAX, 2)), "dp_input");
    ASSERT_MISTAKE(parameter("p", DP_SHAPE(DP_BATCH, 2)), "dp_parameter");
    ASSERT_MISTAKE(dp_linear(net, "fc", x, 0), "fc", "0");
    ASSERT_MISTAKE(dp_linear(net, "fc", x, -1), "fc", "-1");
    ASSERT_MISTAKE(dp_linear(net, "fc", x, INT64_MAX / 2), "fc");
    ASSERT_MISTAKE(dp_linear(net, "fc", dp_input(net, "a", DP_F32, DP_SCALAR), 2), "fc");
    ASSERT_MISTAKE(dp_softmax(net, dp_input(net, "a", DP_F32, DP_SCALAR)), "softmax");
    ASSERT_MISTAKE(dp_output(net, "y", parameter("p", DP_SHAPE(2))), "rows");
}

TEST(shapes_that_do_not_fit_together) {
    ASSERT_MISTAKE(dp_add(net, x, parameter("p", DP_SHAPE(4))), "add", "3]", "[4]");
    ASSERT_MISTAKE(dp_add(net, x, parameter("p", DP_SHAPE(5, 3))), "[5, 3]");
    ASSERT_MISTAKE(dp_add(net, x, dp_input(net, "a", DP_F32, DP_SHAPE(3, 3))), "3, 3]");
    ASSERT_MISTAKE(dp_linear_using(net, x, parameter("w", DP_SHAPE(2, 4)), dp_no_value()),
                   "[2, 4]");
    ASSERT_MISTAKE(dp_linear_using(net, x, x, dp_no_value()), "weight");
    ASSERT_MISTAKE(
        dp_linear_using(net, x, parameter("w", DP_SHAPE(2, 3)), parameter("b", DP_SHAPE(7))),
        "[7]");
}

TEST(bad_types) {
    ASSERT_MISTAKE(dp_input(net, "a", (dp_dtype)77, DP_SHAPE(1)), "77");
    ASSERT_MISTAKE(dp_relu(net, dp_input(net, "a", DP_I64, DP_SHAPE(3))), "relu", "integer");
    ASSERT_MISTAKE(dp_linear(net, "fc", dp_input(net, "a", DP_I64, DP_SHAPE(3)), 2), "integer");
    ASSERT_MISTAKE(dp_add(net, x, dp_input(net, "a", DP_I64, DP_SHAPE(3))), "integer");
    ASSERT_MISTAKE(dp_input_with(net, "a", DP_I32, DP_SHAPE(1), DP_INPUT_OPTIONS(.gradient = 1)),
                   "gradient");
}

TEST(bad_settings) {
    ASSERT_MISTAKE(dp_dropout(net, x, 1.5), "1.5");
    ASSERT_MISTAKE(dp_dropout(net, x, -0.25), "-0.25");
    ASSERT_MISTAKE(dp_dropout(net, x, NAN), "probability");
    ASSERT_MISTAKE(dp_parameter(net, "p", DP_SCALAR, DP_PARAMETER_OPTIONS(.initializer = 77)),
                   "77");
    ASSERT_MISTAKE(dp_parameter(net, "p", DP_SCALAR, DP_PARAMETER_OPTIONS(.kind = 77)), "77");
    ASSERT_MISTAKE(dp_parameter(net, "p", DP_SCALAR, DP_PARAMETER_OPTIONS(.scale = NAN)), "scale");
    ASSERT_MISTAKE(dp_set_stage(net, -1), "-1");
}

static dp_value tokens(void) {
    return dp_input(net, "tokens", DP_I64, DP_SHAPE(2));
}

TEST(bad_views_and_joins) {
    ASSERT_MISTAKE(dp_reshape(net, x, DP_SHAPE(2, 2)), "dp_reshape", "[2, 2]", "3 in each row");
    ASSERT_MISTAKE(dp_reshape(net, x, DP_SHAPE(DP_BATCH, 3)), "DP_BATCH");
    ASSERT_MISTAKE(dp_reshape(net, x, DP_SHAPE(3, 1, 1, 1, 1, 1, 1, 1)), "rank 7");
    ASSERT_MISTAKE(dp_multiply(net, x, parameter("p", DP_SHAPE(4))), "multiply", "[4]");
    ASSERT_MISTAKE(dp_concat(net, NULL, 2, 1), "dp_concat", "NULL");
    ASSERT_MISTAKE(dp_concat(net, &x, 0, 1), "1 to 16");
    ASSERT_MISTAKE(dp_concat(net, &x, 1, 0), "batch");
    ASSERT_MISTAKE(dp_concat(net, &x, 1, -3), "no dimension -3");
    ASSERT_MISTAKE(dp_concat(net, (dp_value[]){x, tokens()}, 2, 1), "floating-point");
    ASSERT_MISTAKE(dp_concat(net, (dp_value[]){x, parameter("p", DP_SHAPE(1, 3))}, 2, 1), "[1, 3]");
    ASSERT_MISTAKE(dp_concat(net, (dp_value[]){parameter("p", DP_SHAPE(2, 3)), x}, 2, 0), "[2, 3]");
}

TEST(bad_normalizations) {
    ASSERT_MISTAKE(dp_batch_norm(net, NULL, x, NULL), "dp_batch_norm", "name");
    ASSERT_MISTAKE(dp_batch_norm(net, "bn", tokens(), NULL), "bn", "floating-point");
    ASSERT_MISTAKE(dp_batch_norm(net, "bn", parameter("p", DP_SHAPE(2, 3)), NULL), "channels");
    ASSERT_MISTAKE(dp_batch_norm(net, "bn", x, DP_BATCH_NORM_OPTIONS(.momentum = 2)), "momentum");
    ASSERT_MISTAKE(dp_batch_norm(net, "bn", x, DP_BATCH_NORM_OPTIONS(.epsilon = NAN)), "epsilon");
    ASSERT_MISTAKE(dp_layer_norm(net, "ln", x, DP_LAYER_NORM_OPTIONS(.epsilon = -1)), "epsilon");
    ASSERT_MISTAKE(dp_layer_norm(net, "ln", x, DP_LAYER_NORM_OPTIONS(.dimensions = 2)), "last 2");
}

static dp_value padded(int64_t index, int64_t has_index) {
    return dp_embedding(
        net, "e", tokens(), 5, 2,
        DP_EMBEDDING_OPTIONS(.padding_index = index, .has_padding_index = has_index));
}

TEST(bad_embeddings) {
    ASSERT_MISTAKE(dp_embedding(net, NULL, tokens(), 5, 2, NULL), "dp_embedding", "name");
    ASSERT_MISTAKE(dp_embedding(net, "e", x, 5, 2, NULL), "integer");
    ASSERT_MISTAKE(dp_embedding(net, "e", tokens(), 0, 2, NULL), "e.weight", "0");
    ASSERT_MISTAKE(dp_embedding_using(net, tokens(), x, NULL), "[entries, features]");
    ASSERT_MISTAKE(padded(5, 1), "`padding_index` is 5");
    ASSERT_MISTAKE(padded(-6, 1), "`padding_index` is -6");
    ASSERT_MISTAKE(padded(1, 0), "has_padding_index");
}

TEST(values_from_elsewhere) {
    dp_value foreign = dp_input(empty_module(1), "features", DP_F32, DP_SHAPE(3));
    ASSERT_MISTAKE(dp_relu(net, foreign), "module");
    ASSERT_MISTAKE(dp_relu(net, dp_no_value()), "value");
    ASSERT_MISTAKE(dp_output(net, "y", (dp_value){x.module, 1000}), "value");
}

TEST(the_first_error_is_the_one_reported) {
    ASSERT_MISTAKE(dp_linear(net, "culprit", x, 0), "culprit");
    ASSERT_EQUAL(dp_linear(net, "later", x, 2).id, 0);
    dp_output(net, "y", dp_dropout(net, x, 7));
    ASSERT_EQUAL(dp_parameter_count(net), 0);
    dp_parallel *parallel = NULL;
    ASSERT_REFUSED(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu"), &parallel),
                   "dp_parallel_create", "culprit");
    ASSERT(parallel == NULL);
}

TEST(forward_needs_an_output) {
    begin();
    dp_tensor *features = tensor_of(DP_SHAPE(1, 3), filled(3, 2));
    ASSERT_REFUSED(dp_forward(start(net, 1).parallel, &features, &features), "no output");
}

TEST(a_graph_in_use_is_fixed_and_its_handle_goes_on) {
    rig run = start(scalar_model(2), 2);
    ASSERT_EQUAL(dp_parameter(run.module, "late", DP_SHAPE(4), NULL).id, 0);
    ASSERT_FAILS(dp_module_status(run.module), DP_ERROR_STATE, "dp_parameter", "graph",
                 "parallel handle");
    ASSERT_OK(dp_module_status(run.module));
    ASSERT_EQUAL(dp_parameter_count(run.module), 1);
    ASSERT_ALL(forward(run, column_of(FLOATS(3))), 6);
    ASSERT_ALL(all_parameters(run.module), 2);
}

TEST(a_late_builder_call_fails_only_the_next_handle) {
    rig run = start(scalar_model(2), 1);
    dp_pool *pool = NULL;
    dp_set_stage(run.module, 1);
    ASSERT_FAILS(dp_pool_create(run.module, DP_POOL_OPTIONS(.devices = "cpu"), &pool),
                 DP_ERROR_STATE, "dp_set_stage", "graph");
    ASSERT_ALL(forward(start(run.module, 2), column_of(FLOATS(3))), 6);
}

TEST(a_fixed_graph_can_still_be_looked_at) {
    rig run = start(mlp(), 1);
    ASSERT_SHAPE(dp_value_shape(run.module, dp_find_parameter(run.module, "fc1.weight")),
                 DP_SHAPE(MLP_HIDDEN, MLP_INPUTS));
    ASSERT_OK(dp_module_status(run.module));
    ASSERT_EQUAL(dp_find_parameter(run.module, "misspelt").id, 0);
    ASSERT(dp_find_parameter(run.module, "fc1.weight").id != 0);
    ASSERT_REFUSED(dp_module_status(run.module), "misspelt");
}

TEST(a_handle_that_is_refused_leaves_the_graph_open) {
    begin();
    dp_parallel *parallel = NULL;
    dp_pool *pool = NULL;
    ASSERT_REFUSED(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,,"), &parallel),
                   "cpu,,");
    ASSERT_REFUSED(dp_pool_create(net, DP_POOL_OPTIONS(.devices = "cpu"), &pool), "no output");
    dp_output(net, "y", dp_add(net, x, x));
    ASSERT_OK(dp_module_status(net));
    ASSERT_EQUAL(dp_output_count(start(net, 1).module), 1);
}
