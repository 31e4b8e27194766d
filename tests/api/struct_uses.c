#include "tests/api/struct_uses.h"

#include "tests/serving/support/service.h"

/* OPTIONS(type, fields of a valid sample) { ... } and RESULT(type) { ... } pass `it` to a call. */
#define OPTIONS(type, ...)                                                                         \
    static dp_status pass_##type(void *it);                                                        \
    static void sample_##type(void *options) {                                                     \
        *(type *)options = (type)DP_INIT(type, __VA_ARGS__);                                       \
    }                                                                                              \
    const struct_use use_of_##type = {#type, sizeof(type), pass_##type, sample_##type};            \
    static dp_status pass_##type(void *it)

#define RESULT(type)                                                                               \
    static dp_status pass_##type(void *it);                                                        \
    const struct_use use_of_##type = {#type, sizeof(type), pass_##type, NULL};                     \
    static dp_status pass_##type(void *it)

/* For a builder call, in which `net` is the module and `x` an image. */
#define BUILDER_OPTIONS(type, call, ...)                                                           \
    OPTIONS(type, __VA_ARGS__) {                                                                   \
        dp_module *net = empty_module(1);                                                          \
        const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 4, 4));                          \
        (void)x;                                                                                   \
        (void)(call);                                                                              \
        return dp_module_status(net);                                                              \
    }

static dp_status describe_copy(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static dp_status do_nothing(dp_op *op) {
    (void)op;
    return DP_OK;
}

static const dp_operation nothing =
    DP_INIT(dp_operation, .name = "nothing", .describe = describe_copy, .forward = do_nothing);

BUILDER_OPTIONS(dp_input_options, dp_input_with(net, "y", DP_F32, DP_SHAPE(2), it), .gradient = 1)
BUILDER_OPTIONS(dp_parameter_options, dp_parameter(net, "p", DP_SHAPE(2), it), .scale = 1)
BUILDER_OPTIONS(dp_linear_options, dp_linear_with(net, "fc", x, 2, it), .no_bias = 1)
BUILDER_OPTIONS(dp_batch_norm_options, dp_batch_norm(net, "norm", x, it), .momentum = 0.5)

BUILDER_OPTIONS(dp_layer_norm_options, dp_layer_norm(net, "norm", x, it), .dimensions = 2)
BUILDER_OPTIONS(dp_cross_entropy_options, dp_cross_entropy(net, x, x, it), .label_smoothing = 0.1)
BUILDER_OPTIONS(dp_rms_norm_options, dp_rms_norm(net, "norm", x, it), .dimensions = 2)
BUILDER_OPTIONS(dp_attention_options, dp_attention(net, x, x, x, it), .causal = 1)
BUILDER_OPTIONS(dp_rotary_options, dp_rotary(net, x, it), .interleaved = 1)
BUILDER_OPTIONS(dp_recurrent_options, dp_lstm(net, "rnn", dp_select(net, x, 1, 0), 2, it, NULL),
                .layers = 2)
BUILDER_OPTIONS(dp_conv2d_options, dp_conv2d(net, "conv", x, 2, 3, 3, it), .groups = 2)
BUILDER_OPTIONS(dp_conv1d_options,
                dp_conv1d(net, "conv", dp_reshape(net, x, DP_SHAPE(2, 16)), 2, 3, it), .groups = 2)
BUILDER_OPTIONS(dp_conv_transpose2d_options, dp_conv_transpose2d(net, "up", x, 2, 3, 3, it),
                .stride = {2, 2})
BUILDER_OPTIONS(dp_upsample_options, dp_upsample(net, x, it), .output_size = {5, 6})
BUILDER_OPTIONS(dp_pad_options, dp_pad(net, x, (int64_t[]){1, 2}, 2, it), .mode = DP_PAD_REFLECT)
BUILDER_OPTIONS(dp_group_norm_options, dp_group_norm(net, "norm", x, 2, it), .no_affine = 1)
BUILDER_OPTIONS(dp_instance_norm_options, dp_instance_norm(net, "norm", x, it), .affine = 1)
BUILDER_OPTIONS(dp_pool2d_options, dp_max_pool2d(net, x, 2, 2, it), .stride = {1, 1})
BUILDER_OPTIONS(dp_embedding_options,
                dp_embedding(net, "table", dp_input(net, "ids", DP_I64, DP_SHAPE(3)), 5, 2, it),
                .has_padding_index = 1)
BUILDER_OPTIONS(dp_operation_options, dp_use_operation(net, &nothing, &x, 1, it), .name = "other")
BUILDER_OPTIONS(dp_operation, dp_use_operation(net, it, &x, 1, NULL), .name = "nothing",
                .describe = describe_copy, .forward = do_nothing)

OPTIONS(dp_module_options, .seed = 5) {
    dp_module *module = NULL;
    const dp_status status = dp_module_create(it, &module);
    dp_module_destroy(module);
    return status;
}

RESULT(dp_entry_info) {
    return dp_get_parameter_info(mlp(), 0, it);
}

RESULT(dp_system_info) {
    return dp_get_system_info(it);
}

RESULT(dp_device_info) {
    return dp_get_device_info(dp_cpu(), it);
}

/* Training. */

OPTIONS(dp_parallel_options, .devices = "cpu,cpu", .plan_cache = 2) {
    dp_parallel *parallel = NULL;
    const dp_status status = dp_parallel_create(mlp(), it, &parallel);
    dp_parallel_destroy(parallel);
    return status;
}

RESULT(dp_parallel_info) {
    return dp_get_parallel_info(start(mlp(), 1).parallel, it);
}

RESULT(dp_device_usage) {
    return dp_get_device_usage(start(mlp(), 1).parallel, 0, it);
}

OPTIONS(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .momentum = 0.9, .nesterov = 1) {
    dp_optimizer *optimizer = NULL;
    const dp_status status = dp_optimizer_create(start(mlp(), 1).parallel, it, &optimizer);
    dp_optimizer_destroy(optimizer);
    return status;
}

OPTIONS(dp_trainer_options, .accumulate = 2, .output = "logits", .keep_gradients = 1) {
    dp_trainer *trainer = NULL;
    const dp_status status = dp_trainer_create(start_training(mlp(), 1).optimizer, it, &trainer);
    dp_trainer_destroy(trainer);
    return status;
}

RESULT(dp_metrics) {
    return dp_get_metrics(start_training(mlp(), 1).optimizer, it);
}

OPTIONS(dp_trace_options, .spans = 8) {
    return dp_trace_start(start(mlp(), 1).parallel, it);
}

OPTIONS(dp_check_options, .devices = "cpu,cpu", .probes = 2) {
    return dp_check_gradients(mlp(), TENSORS(mlp_batch(1, 2).x), it, NULL);
}

static dp_status gather_alone(void *user, const void *own, void *all, size_t bytes,
                              int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    memcpy(all, own, bytes);
    return DP_OK;
}

OPTIONS(dp_cluster_options, .process_count = 1, .all_gather = gather_alone) {
    dp_cluster *cluster = NULL;
    const dp_status status = dp_cluster_create(it, &cluster);
    dp_cluster_destroy(cluster);
    return status;
}

/* Batches and checkpoints. */

OPTIONS(dp_loader_options, .batch_rows = 2, .part = 1, .part_count = 2) {
    dp_loader *loader = NULL;
    const dp_status status =
        dp_loader_create(start(mlp(), 1).parallel, TENSORS(mlp_batch(1, 4).x), 1, it, &loader);
    dp_loader_destroy(loader);
    return status;
}

static dp_loader *small_loader(void) {
    return loader_for(start(mlp(), 1), TENSORS(mlp_batch(1, 4).x), 1, NULL);
}

RESULT(dp_batch) {
    return dp_loader_next(small_loader(), it);
}

RESULT(dp_loader_info) {
    return dp_get_loader_info(small_loader(), it);
}

static const dp_metadata note = {"key", "value"};

OPTIONS(dp_save_options, .metadata = &note, .metadata_count = 1) {
    return dp_checkpoint_save(mlp(), temporary_path("saved"), it);
}

static dp_checkpoint *saved_mlp(void) {
    ASSERT_OK(dp_checkpoint_save(mlp(), temporary_path("saved"), NULL));
    return open_checkpoint(temporary_path("saved"));
}

OPTIONS(dp_load_options, .allow = DP_LOAD_ALLOW_EXTRA) {
    return dp_checkpoint_load(mlp(), saved_mlp(), it);
}

RESULT(dp_load_report) {
    return dp_checkpoint_load(mlp(), saved_mlp(), DP_LOAD_OPTIONS(.report = it));
}

RESULT(dp_checkpoint_info) {
    return dp_get_checkpoint_info(saved_mlp(), it);
}

/* Serving. */

OPTIONS(dp_pool_options, .devices = "cpu", .max_batch_rows = 2, .timeout_ms = 60000) {
    dp_pool *pool = NULL;
    const dp_status status = dp_pool_create(mlp(), it, &pool);
    dp_pool_destroy(pool);
    return status;
}

static dp_pool *small_pool(void) {
    return open_pool(mlp(), 2);
}

OPTIONS(dp_request_options, .route = DP_ROUTE_NAMED, .device_index = 1, .timeout_us = 60000000) {
    return dp_pool_forward(small_pool(), TENSORS(mlp_batch(1, 1).x), it, NULL, NULL);
}

RESULT(dp_reply) {
    return dp_pool_forward(small_pool(), TENSORS(mlp_batch(1, 1).x), NULL, NULL, it);
}

RESULT(dp_pool_stats) {
    return dp_get_pool_stats(small_pool(), DP_WHOLE_POOL, it);
}

OPTIONS(dp_server_options, .max_clients = 2, .stall_ms = 1000) {
    dp_server *server = NULL;
    const dp_status status = dp_server_create(small_pool(), new_socket_path(), it, &server);
    dp_server_destroy(server);
    return status;
}

static const char *served_path(void) {
    const char *path = new_socket_path();
    open_server(small_pool(), path, NULL);
    return path;
}

OPTIONS(dp_client_options, .timeout_ms = 60000) {
    dp_client *client = NULL;
    const dp_status status = dp_client_create(served_path(), it, &client);
    dp_client_destroy(client);
    return status;
}

RESULT(dp_client_info) {
    return dp_get_client_info(open_client(served_path()), it);
}
