/* Two or three processes give one device's answer, and are refused together. Each process works out
 * that answer for itself, on the CPU. */
#include "tests/cluster/member.h"

#include <mpi.h>

static const int64_t splits[][3] = {{4, 4, 4}, {5, 1, 3}, {0, 7, 2}, {3, 0, 0}, {1, 1, 0}};

/* BatchNorm and dropout both depend on the whole batch. */
static dp_module *model(uint64_t seed) {
    dp_module *net = empty_module(seed);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    dp_value hidden = dp_tanh(net, dp_linear(net, "fc1", x, MLP_HIDDEN));
    hidden = dp_dropout(
        net, dp_batch_norm(net, "norm", hidden, DP_BATCH_NORM_OPTIONS(.epsilon = 0.1)), 0.25);
    dp_output(net, "logits", dp_linear(net, "fc2", hidden, MLP_CLASSES));
    return net;
}

static void train_both(rig run, rig single) {
    for (int i = 0; i < COUNT_OF(splits); i++) {
        set_context("split %d", i);
        batch whole = mlp_batch((uint64_t)i, total_of(splits[i]));
        train_on(run, own_batch(whole, splits[i]));
        train_on(single, whole);
        ASSERT_NEAR(metrics_of(run).loss, metrics_of(single).loss, ROUNDING);
    }
    ASSERT_OK(dp_trainer_flush(run.trainer));
    ASSERT_OK(dp_trainer_flush(single.trainer));
    assert_matches(run, single);
}

static void backward_on_both(rig run, rig single, const int64_t *rows) {
    rng random = {7};
    dp_tensor *x = mlp_batch(9, total_of(rows)).x;
    dp_tensor *gradient = random_tensor(&random, DP_SHAPE(total_of(rows), MLP_CLASSES));
    dp_tensor *expected = forward_all(single, &x)[0];
    dp_tensor *own = forward_all(run, TENSORS(own_part(x, rows)))[0];
    ASSERT_SHAPE(dp_tensor_shape(own), DP_SHAPE(rows[own_rank()], MLP_CLASSES));
    if (rows[own_rank()] > 0) {
        ASSERT_CLOSE(values_of(own), values_of(own_part(expected, rows)), ROUNDING);
    }
    backward(run, own_part(gradient, rows));
    backward(single, gradient);
    ASSERT_CLOSE(all_gradients(run), all_gradients(single), ROUNDING);
}

static void refuse_together(rig run) {
    const bool last = own_rank() == process_count() - 1;
    batch own = own_batch(mlp_batch(1, total_of(splits[0])), splits[0]);
    dp_tensor *labels = last ? labels_of(FLOATS(0, 1, 99, 2)) : own.labels;
    ASSERT_REFUSED(dp_train_step(run.trainer, &own.x, &labels), "99", last ? "label" : "process");
    ASSERT_REFUSED(dp_train_step(run.trainer, last ? NULL : &own.x, &own.labels), "NULL");
    ASSERT_REFUSED(dp_train_step(run.trainer, TENSORS(rows_of(own.x, 0, 0)),
                                 TENSORS(rows_of(own.labels, 0, 0))),
                   "empty");
    ASSERT_FAILS(last ? dp_trainer_flush(run.trainer)
                      : dp_train_step(run.trainer, &own.x, &own.labels),
                 DP_ERROR_STATE, "dp_trainer_flush", "dp_train_step");
    ASSERT_OK(dp_set_learning_rate(run.optimizer, last ? 0.5 : 0.05));
    ASSERT_REFUSED(dp_train_step(run.trainer, &own.x, &own.labels), "learning rate");
    ASSERT_OK(dp_set_learning_rate(run.optimizer, 0.05));
}

static void reduce_and_broadcast(rig run) {
    int32_t local = info_of(run).device_count;
    int32_t all = local * process_count();
    dp_tensor *tensors[2];
    for (int32_t i = 0; i < local; i++) {
        tensors[i] = tensor_on(usage_of(run, i).device, DP_F32, DP_SHAPE(3),
                               filled(3, (float)(own_rank() * local + i + 1)));
    }
    ASSERT_OK(dp_broadcast(run.parallel, tensors, all - 1));
    ASSERT_ALL(values_of(tensors[0]), (float)all);
    ASSERT_OK(dp_all_reduce(run.parallel, tensors));
    ASSERT_ALL(values_of(tensors[local - 1]), (float)(all * all));
}

/* Each process's pool serves the weights that all have trained, and no other process takes part. */
static void assert_serves(dp_pool *pool, rig run, rig single) {
    dp_tensor *x = mlp_batch(3, 5).x;
    dp_tensor *served = NULL;
    dp_reply reply = DP_SIZED(dp_reply);
    ASSERT_OK(dp_pool_forward(pool, &x, NULL, &served, &reply));
    ASSERT_EQUAL(reply.version, dp_module_version(run.module));
    ASSERT_OK(dp_set_mode(single.parallel, DP_MODE_EVAL));
    ASSERT_CLOSE(values_of(OWN(served)), forward(single, x), ROUNDING);
}

TEST(a_pool_follows_a_module_that_the_processes_train) {
    rig run = join(model(1 + (uint64_t)own_rank()), (dp_parallel_options){0});
    rig single = start_alone(model(1));
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(run.module, DP_POOL_OPTIONS(.devices = devices(1)), &pool));
    OWN(pool);
    assert_serves(pool, run, single);
    equip(&run, 1);
    equip(&single, 1);
    train_both(run, single);
    assert_serves(pool, run, single);
}

/* One handle for all of it, since NCCL is slow to start. */
TEST(processes_give_the_answer_of_one_device) {
    rig run = join(model(1 + (uint64_t)own_rank()), (dp_parallel_options){.bucket_bytes = 1});
    rig single = start_alone(model(1));
    assert_matches(run, single);
    for (int32_t accumulate = 2; accumulate >= 1; accumulate--) {
        equip(&run, accumulate);
        equip(&single, accumulate);
        train_both(run, single);
    }
    ASSERT(usage_of(run, 0).gradient_bytes_reduced > 0);

    refuse_together(run);
    if (own_rank() == 1) {
        set_parameter(run.module, "fc2.bias", FLOATS(1, 2, 3, 4));
    }
    set_parameter(single.module, "fc2.bias", FLOATS(1, 2, 3, 4));
    train_both(run, single);

    backward_on_both(run, single, splits[1]);
    backward_on_both(run, single, splits[2]);
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_OK(dp_optimizer_step(single.optimizer));
    assert_matches(run, single);
    reduce_and_broadcast(run);

    if (own_rank() == 0) {
        ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
        ASSERT_OK(dp_set_mode(single.parallel, DP_MODE_EVAL));
        ASSERT_CLOSE(forward(run, mlp_batch(3, 5).x), forward(single, mlp_batch(3, 5).x), ROUNDING);
    }
}

TEST(a_handle_that_one_process_cannot_make_is_made_by_none) {
    dp_parallel *parallel = NULL;
    dp_module *module = own_rank() == 1 ? mlp_with(MLP_INPUTS, MLP_HIDDEN + 1, MLP_CLASSES) : mlp();
    ASSERT_REFUSED(try_joining(module, (dp_parallel_options){0}, &parallel), "0 and 1", "modules");
    ASSERT_FAILS(try_joining(mlp(),
                             (dp_parallel_options){.devices = own_rank() == 1 ? "cuda:63" : "cpu"},
                             &parallel),
                 DP_ERROR_NO_DEVICE, "cuda:63");
    const dp_parallel_options rounded = {.precision = own_rank() == 1 ? DP_PRECISION_BF16 : 0};
    ASSERT_REFUSED(try_joining(mlp(), rounded, &parallel), "precision");
    const dp_parallel_options local = {.local_batch_norm = own_rank() == 1};
    ASSERT_REFUSED(try_joining(mlp(), local, &parallel), "local_batch_norm");
}

/* The same rows in one process, on as many replicas, are split alike. */
TEST(local_statistics_are_averaged_over_the_processes) {
    static const int64_t rows[] = {6, 6, 6};
    rig run = join(model(1), (dp_parallel_options){.local_batch_norm = 1});
    const char *list = "cpu";
    for (int i = 1; i < process_count() * info_of(run).replica_count; i++) {
        list = text("%s,cpu", list);
    }
    rig single = start_with(model(1), DP_PARALLEL_OPTIONS(.devices = list, .local_batch_norm = 1));
    equip(&run, 1);
    equip(&single, 1);
    for (uint64_t step = 0; step < 2; step++) {
        batch whole = mlp_batch(step, total_of(rows));
        train_on(run, own_batch(whole, rows));
        train_on(single, whole);
    }
    assert_matches(run, single);
}

static dp_status gather_by_hand(void *calls, const void *own, void *all, size_t bytes,
                                int64_t timeout_ms) {
    (void)timeout_ms;
    ++*(int *)calls;
    int result =
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    return result == MPI_SUCCESS ? DP_OK : dp_callback_error("MPI_Allgather failed");
}

TEST(a_program_may_pass_the_bytes_itself_and_lists_may_differ) {
    static int calls;
    dp_cluster *cluster = NULL;
    ASSERT_OK(
        dp_cluster_create(DP_CLUSTER_OPTIONS(.rank = own_rank(), .process_count = process_count(),
                                             .user = &calls, .all_gather = gather_by_hand),
                          &cluster));
    const dp_parallel_options options = {.devices =
                                             own_rank() == 0 ? "cpu" : devices(1 + own_rank()),
                                         .collective = DP_COLLECTIVE_COPIES,
                                         .cluster = cluster};
    rig run = join(model(1), options);
    dp_cluster_destroy(cluster);
    rig single = start_alone(model(1));
    equip(&run, 1);
    equip(&single, 1);
    train_both(run, single);
    ASSERT(calls > 0);
}

TEST_IF(a_fault_on_one_gpu_holds_back_every_process, on_gpus()) {
    rig run = join(mlp(), (dp_parallel_options){0});
    rig single = start_alone(mlp());
    equip(&run, 1);
    equip(&single, 1);
    batch own = own_batch(mlp_batch(1, total_of(splits[0])), splits[0]);
    dp_tensor *labels =
        moved_to(own_rank() == 1 ? labels_of(FLOATS(0, 1, 99, 2)) : own.labels, device_at(0));
    ASSERT_OK(dp_train_step(run.trainer, &own.x, &labels));
    ASSERT_FAILS(dp_synchronize(run.parallel), own_rank() == 1 ? DP_ERROR_ARGUMENT : DP_ERROR_STATE,
                 "step 1", own_rank() == 1 ? "99" : "another process");
    train_both(run, single);
}
