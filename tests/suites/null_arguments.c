/* NULL, wherever it is not allowed, is an error that names the call. */
/* Placements: cpu */
#include "tests/support/support.h"

#define ASSERT_REJECTS(function, ...) ASSERT_REFUSED(function(__VA_ARGS__), #function, "NULL")

TEST(devices_and_tensors) {
    dp_tensor *tensor = column_of(FLOATS(1));
    dp_tensor *made = NULL;
    float value = 0;
    ASSERT_REJECTS(dp_get_system_info, NULL);
    ASSERT_REJECTS(dp_get_device_info, dp_cpu(), NULL);
    ASSERT_REJECTS(dp_tensor_create_pinned, dp_cpu(), DP_F32, DP_SCALAR, NULL);
    ASSERT_REJECTS(dp_tensor_wrap, dp_cpu(), DP_F32, DP_SCALAR, &value, NULL);
    ASSERT_REJECTS(dp_tensor_slice, NULL, 0, 1, &made);
    ASSERT_REJECTS(dp_tensor_slice, tensor, 0, 1, NULL);
    ASSERT_REJECTS(dp_tensor_adopt, dp_cpu(), DP_F32, DP_SCALAR, &value, NULL, NULL, NULL);
    ASSERT_REJECTS(dp_tensor_adopt_managed, DP_F32, DP_SCALAR, NULL, NULL, NULL, &made);
    ASSERT_REJECTS(dp_tensor_adopt_managed, DP_F32, DP_SCALAR, &value, NULL, NULL, NULL);
    ASSERT_REJECTS(dp_tensor_reshape, NULL, DP_SCALAR, &made);
    ASSERT_REJECTS(dp_tensor_reshape, tensor, DP_SCALAR, NULL);
    ASSERT_REJECTS(dp_tensor_copy, NULL, tensor);
    ASSERT_REJECTS(dp_tensor_copy, tensor, NULL);
    ASSERT_REJECTS(dp_tensor_write, NULL, &value, sizeof value);
    ASSERT_REJECTS(dp_tensor_write, tensor, NULL, sizeof value);
    ASSERT_REJECTS(dp_tensor_read, NULL, &value, sizeof value);
    ASSERT_REJECTS(dp_tensor_read, tensor, NULL, sizeof value);
    ASSERT(dp_tensor_data(NULL) == NULL && dp_tensor_bytes(NULL) == 0);
    ASSERT(dp_tensor_dtype(NULL) == 0 && dp_tensor_shape(NULL).rank == -1);
    ASSERT_DEVICE(dp_tensor_device(NULL), dp_cpu());
}

TEST(modules) {
    dp_module *net = scalar_model(1);
    dp_entry_info info = DP_SIZED(dp_entry_info);
    float value = 0;
    ASSERT_REJECTS(dp_module_create, NULL, NULL);
    ASSERT_REJECTS(dp_module_status, NULL);
    ASSERT_REJECTS(dp_get_input_info, NULL, 0, &info);
    ASSERT_REJECTS(dp_get_output_info, net, 0, NULL);
    ASSERT_REJECTS(dp_get_parameter_info, NULL, 0, &info);
    ASSERT_REJECTS(dp_get_parameter, NULL, "fc.weight", &value, 1);
    ASSERT_REJECTS(dp_get_parameter, net, NULL, &value, 1);
    ASSERT_REJECTS(dp_get_parameter, net, "fc.weight", NULL, 1);
    ASSERT_REJECTS(dp_set_parameter, NULL, "fc.weight", &value, 1);
    ASSERT_REJECTS(dp_set_parameter, net, NULL, &value, 1);
    ASSERT_REJECTS(dp_set_parameter, net, "fc.weight", NULL, 1);
    ASSERT_REJECTS(dp_set_frozen, NULL, "", 1);
    ASSERT_REJECTS(dp_set_frozen, net, NULL, 1);
    ASSERT_ALL(all_parameters(net), 1);
}

TEST(builders_do_nothing_with_no_module) {
    dp_value x = dp_input(NULL, "x", DP_F32, DP_SHAPE(1));
    const dp_value values[] = {x,
                               dp_parameter(NULL, "p", DP_SCALAR, NULL),
                               dp_find_parameter(NULL, "p"),
                               dp_linear(NULL, "fc", x, 1),
                               dp_linear_using(NULL, x, x, x),
                               dp_gelu(NULL, x),
                               dp_softmax(NULL, x),
                               dp_dropout(NULL, x, 0.5),
                               dp_add(NULL, x, x)};
    for (int i = 0; i < COUNT_OF(values); i++) {
        ASSERT(values[i].module == 0 && values[i].id == 0);
    }
    dp_output(NULL, "y", x);
    dp_set_stage(NULL, 1);
    ASSERT_EQUAL(dp_value_shape(NULL, x).rank, -1);
    ASSERT(dp_input_count(NULL) == 0 && dp_output_count(NULL) == 0);
    ASSERT(dp_parameter_count(NULL) == 0 && dp_module_version(NULL) == 0);
}

TEST(parallel_handles) {
    rig run = start(scalar_model(1), 1);
    dp_tensor *x = column_of(FLOATS(1));
    float value = 0;
    ASSERT_REJECTS(dp_parallel_create, run.module, NULL, NULL);
    ASSERT_REJECTS(dp_set_mode, NULL, DP_MODE_EVAL);
    ASSERT_REJECTS(dp_forward, NULL, &x, &x);
    ASSERT_REJECTS(dp_forward, run.parallel, NULL, &x);
    ASSERT_REJECTS(dp_forward, run.parallel, &x, NULL);
    forward(run, x);
    ASSERT_REJECTS(dp_backward, NULL, &x, NULL);
    ASSERT_REJECTS(dp_backward, run.parallel, NULL, NULL);
    ASSERT_REJECTS(dp_synchronize, NULL);
    ASSERT_REJECTS(dp_zero_gradients, NULL);
    ASSERT_REJECTS(dp_get_gradient, NULL, "fc.weight", &value, 1);
    ASSERT_REJECTS(dp_get_gradient, run.parallel, NULL, &value, 1);
    ASSERT_REJECTS(dp_set_gradient, NULL, "fc.weight", &value, 1);
    ASSERT_REJECTS(dp_set_gradient, run.parallel, "fc.weight", NULL, 1);
    ASSERT_REJECTS(dp_get_replica_parameter, NULL, 0, "fc.weight", &value, 1);
    ASSERT_REJECTS(dp_get_replica_gradient, run.parallel, 0, "fc.weight", NULL, 1);
    ASSERT_REJECTS(dp_get_split, NULL, 1, &(int64_t){0});
    ASSERT_REJECTS(dp_get_split, run.parallel, 1, NULL);
    ASSERT_REJECTS(dp_get_parallel_info, NULL,
                   &(dp_parallel_info){.size = sizeof(dp_parallel_info)});
    ASSERT_REJECTS(dp_get_parallel_info, run.parallel, NULL);
    ASSERT_REJECTS(dp_get_device_usage, run.parallel, 0, NULL);
    backward(run, x);
    ASSERT_ALL(all_gradients(run), 1);
}

TEST(primitives) {
    dp_parallel *parallel = start(NULL, 1).parallel;
    dp_tensor *x = column_of(FLOATS(1));
    dp_tensor *made = NULL;
    ASSERT_REJECTS(dp_replicate, NULL);
    ASSERT_REJECTS(dp_scatter, NULL, x, &made);
    ASSERT_REJECTS(dp_scatter, parallel, NULL, &made);
    ASSERT_REJECTS(dp_scatter, parallel, x, NULL);
    ASSERT_REJECTS(dp_gather, NULL, &x, &made);
    ASSERT_REJECTS(dp_gather, parallel, NULL, &made);
    ASSERT_REJECTS(dp_gather, parallel, &x, NULL);
    ASSERT_REJECTS(dp_broadcast, NULL, &x, 0);
    ASSERT_REJECTS(dp_broadcast, parallel, NULL, 0);
    ASSERT_REJECTS(dp_all_reduce, NULL, &x);
    ASSERT_REJECTS(dp_all_reduce, parallel, NULL);
    ASSERT_REJECTS(dp_parallel_apply, NULL, NULL, NULL);
    ASSERT_REJECTS(dp_parallel_apply, parallel, NULL, NULL);
}

TEST(optimizers_and_trainers) {
    rig run = start_training(mlp(), 1);
    batch data = mlp_batch(1, 2);
    ASSERT_REJECTS(dp_optimizer_create, NULL, NULL, &(dp_optimizer *){NULL});
    ASSERT_REJECTS(dp_optimizer_create, run.parallel, NULL, NULL);
    ASSERT_REJECTS(dp_optimizer_step, NULL);
    ASSERT_REJECTS(dp_set_learning_rate, NULL, 1);
    ASSERT_REJECTS(dp_set_learning_rate_scale, NULL, "", 1);
    ASSERT_REJECTS(dp_set_learning_rate_scale, run.optimizer, NULL, 1);
    ASSERT_REJECTS(dp_set_weight_decay, NULL, "", 1);
    ASSERT_REJECTS(dp_get_metrics, NULL, &(dp_metrics){.size = sizeof(dp_metrics)});
    ASSERT_REJECTS(dp_get_metrics, run.optimizer, NULL);
    ASSERT_REJECTS(dp_reset_mean_loss, NULL);
    ASSERT_REJECTS(dp_use_average, NULL, 1);
    ASSERT_REJECTS(dp_trainer_create, NULL, NULL, &(dp_trainer *){NULL});
    ASSERT_REJECTS(dp_trainer_create, run.optimizer, NULL, NULL);
    ASSERT_REJECTS(dp_train_step, NULL, &data.x, &data.labels);
    ASSERT_REJECTS(dp_train_step, run.trainer, NULL, &data.labels);
    ASSERT_REJECTS(dp_train_step, run.trainer, &data.x, NULL);
    ASSERT_REJECTS(dp_trainer_flush, NULL);
    ASSERT_EQUAL(metrics_of(run).updates, 0);
}
