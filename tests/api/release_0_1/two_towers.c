/* Two towers learn whether a user likes an item, with a custom loss over both of their outputs. */
#include <dpar/dpar.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { USERS = 16, TRAITS = 4, WIDTH = 8, ROWS = 1024, EPOCHS = 30 };

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

/* The inputs are the two outputs, then the target: 1 for a like, and otherwise -1. */
static dp_status describe_match(dp_op *op) {
    if (dp_op_input_count(op) != 3 || dp_op_input_dtype(op, 2) != DP_F32) {
        return dp_callback_error("expected two towers and a floating-point target");
    }
    for (int32_t i = 0; i < 3; i++) {
        dp_shape shape = dp_op_input_shape(op, i);
        if (shape.rank != 2 || shape.dims[1] != (i < 2 ? WIDTH : 1)) {
            return dp_callback_error("input %d has the wrong shape", i);
        }
    }
    return dp_op_add_output(op, DP_F32, DP_SHAPE(DP_BATCH));
}

/* The logistic loss of the towers' dot product, and its gradients. */
static dp_status forward_match(dp_op *op) {
    const float *user = dp_op_input(op, 0);
    const float *item = dp_op_input(op, 1);
    const float *sign = dp_op_input(op, 2);
    float *user_gradient = dp_op_input_gradient(op, 0);
    float *item_gradient = dp_op_input_gradient(op, 1);
    float *losses = dp_op_output(op, 0);
    for (int64_t row = 0; row < dp_op_rows(op); row++) {
        float margin = 0;
        for (int64_t i = row * WIDTH; i < (row + 1) * WIDTH; i++) {
            margin += sign[row] * user[i] * item[i];
        }
        losses[row] = fmaxf(-margin, 0) + log1pf(expf(-fabsf(margin)));
        float slope = -sign[row] / (1 + expf(margin));
        for (int64_t i = row * WIDTH; i < (row + 1) * WIDTH; i++) {
            if (user_gradient != NULL) {
                user_gradient[i] = slope * item[i];
            }
            if (item_gradient != NULL) {
                item_gradient[i] = slope * user[i];
            }
        }
    }
    return DP_OK;
}

static const dp_operation match =
    DP_INIT(dp_operation, .name = "match", .describe = describe_match, .forward = forward_match);

static dp_module *build_towers(void) {
    dp_module *net;
    check(dp_module_create(DP_MODULE_OPTIONS(.seed = 1), &net));
    dp_value user = dp_input(net, "user", DP_I32, DP_SCALAR);
    dp_value item = dp_input(net, "item", DP_F32, DP_SHAPE(TRAITS));
    dp_value hidden = dp_gelu(net, dp_linear(net, "item.fc1", item, 32));
    dp_output(net, "user_vector", dp_embedding(net, "user.table", user, USERS, WIDTH, NULL));
    dp_output(net, "item_vector", dp_linear(net, "item.fc2", hidden, WIDTH));
    check(dp_module_status(net));
    return net;
}

/* Each user likes the items in which one trait is positive. */
static void make_data(dp_tensor *data[3]) {
    check(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(ROWS), &data[0]));
    check(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(ROWS, TRAITS), &data[1]));
    check(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(ROWS, 1), &data[2]));
    int32_t *users = dp_tensor_data(data[0]);
    float *traits = dp_tensor_data(data[1]);
    float *signs = dp_tensor_data(data[2]);
    uint32_t random = 1;
    for (int i = 0; i < ROWS * TRAITS; i++) {
        random = random * 1664525 + 1013904223;
        traits[i] = (float)(random >> 16U) / 32768 - 1;
    }
    for (int row = 0; row < ROWS; row++) {
        users[row] = row % USERS;
        signs[row] = traits[row * TRAITS + users[row] % TRAITS] > 0 ? 1 : -1;
    }
}

int main(void) {
    dp_tensor *data[3];
    make_data(data);
    dp_module *net = build_towers();
    const dp_trainer_options loss =
        DP_INIT(dp_trainer_options, .custom_loss = &match, .custom_loss_target_count = 1);
    const dp_check_options probe = DP_INIT(dp_check_options, .loss = &loss, .targets = &data[2]);
    check(dp_check_gradients(net, data, &probe, NULL));

    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    dp_loader *loader;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu,cpu"), &parallel));
    check(dp_optimizer_create(parallel, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.01), &adamw));
    check(dp_trainer_create(adamw, &loss, &trainer));
    check(dp_loader_create(parallel, data, 3, DP_LOADER_OPTIONS(.batch_rows = 100), &loader));

    dp_metrics metrics = DP_SIZED(dp_metrics);
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        check(dp_reset_mean_loss(adamw));
        dp_batch batch = DP_SIZED(dp_batch);
        while (!batch.ends_epoch) {
            check(dp_loader_next(loader, &batch));
            check(dp_train_step(trainer, batch.tensors, batch.tensors + 2));
        }
        check(dp_get_metrics(adamw, &metrics));
        if (epoch == 1 || epoch % 10 == 0) {
            printf("epoch %d: loss %.4f\n", epoch, metrics.mean_loss);
        }
    }

    dp_loader_destroy(loader);
    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    for (int i = 0; i < 3; i++) {
        dp_tensor_destroy(data[i]);
    }
    return metrics.mean_loss < 0.1 ? 0 : 1;
}
