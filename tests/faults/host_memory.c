/* The host's heap: each allocation may fail, and a steady step makes none. */
#include "tests/faults/support/heap.h"
#include "tests/faults/support/scarcity.h"

static const allocator heap = {heap_arm, heap_held_bytes, "dp_"};

TEST_EACH(a_call_that_ran_out_of_memory_can_be_retried, by_placement(3, 1, 0)) {
    const int replicas = on_cpu() ? iteration + 1 : 2;
    ASSERT(fail_each_allocation_and_retry(&heap, devices(replicas)) > 20);
}

TEST_EACH(giving_up_after_any_allocation_leaks_nothing, by_placement(3, 0, 0)) {
    ASSERT(fail_each_allocation_and_give_up(&heap, devices(iteration + 1)) > 20);
}

TEST_IF(a_smaller_batch_works_after_memory_ran_out, on_cpu()) {
    halve_the_batch_until_it_fits(heap_limit, 2, "cpu");
}

TEST_IF(a_longer_batch_does_without_spare_room_and_constants_are_held_once, on_cpu()) {
    enum { WIDTH = 16384, PLACE_BYTES = WIDTH * sizeof(float) };
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(dp_variable_length(net, 200), 1));
    x = dp_add(net, x, dp_constant(net, DP_SHAPE(WIDTH), filled(WIDTH, 1).at, WIDTH));
    dp_output(net, "y", dp_reduce_max(net, x, (int32_t[]){1, 2}, 2, DP_DROP_DIMENSIONS));
    const rig run = start(net, 1);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_ALL(forward(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 100, 1))), 1);
    const uint64_t memory = usage_of(run, 0).memory_bytes;
    ASSERT_ALL(forward(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 50, 1))), 1);
    ASSERT_EQUAL(usage_of(run, 0).memory_bytes, memory);
    heap_limit(20 * (int64_t)PLACE_BYTES);
    ASSERT_ALL(forward(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 105, 1))), 1);
    heap_limit(0);
    ASSERT(usage_of(run, 0).memory_bytes > memory);
}

TEST_IF(destroying_a_handle_needs_no_memory, !on_multi_gpu()) {
    rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(2)));
    take_steps(run, 0, 3);
    heap_limit(HEAP_NOTHING);
    stop(&run);
    heap_limit(0);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(3), ROUNDING);
}

static void use_every_kind_of_step(rig run, batch data, dp_tensor **logits) {
    train_on(run, data);
    ASSERT_OK(dp_set_learning_rate(run.optimizer, 0.01));
    ASSERT_OK(dp_forward(run.parallel, &data.x, logits));
    backward(run, *logits);
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    (void)metrics_of(run);
}

TEST(steady_steps_allocate_nothing_and_start_no_thread) {
    enum { SIZES = 3, WARM_ROUNDS = 2, ROUNDS = 5 };
    const rig run = start_training(mlp(), several());
    batch batches[SIZES] = {mlp_batch(1, 1), mlp_batch(2, 40), mlp_batch(3, 7)};
    batches[2].x = moved_to(batches[2].x, device_at(1));
    dp_tensor *logits[SIZES];
    for (int i = 0; i < SIZES; i++) {
        const int64_t rows = dp_tensor_shape(batches[i].x).dims[0];
        logits[i] = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(rows, MLP_CLASSES));
    }
    int64_t requests = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == WARM_ROUNDS) {
            requests = heap_requests();
        }
        for (int i = 0; i < SIZES; i++) {
            use_every_kind_of_step(run, batches[i], &logits[i]);
        }
    }
    ASSERT_EQUAL(heap_requests() - requests, 0);
}

TEST(a_loaders_batches_allocate_nothing_and_start_no_thread) {
    const rig run = start_training(mlp(), several());
    const batch data = mlp_batch(1, 20);
    for (int residence = DP_RESIDENCE_HOST; residence <= DP_RESIDENCE_DEVICE; residence++) {
        dp_loader *loader = loader_for(run, TENSORS(data.x, data.labels), 2,
                                       DP_LOADER_OPTIONS(.batch_rows = 8, .residence = residence));
        train_from(run, loader, 6);
        const int64_t requests = heap_requests();
        train_from(run, loader, 30);
        ASSERT_EQUAL(heap_requests() - requests, 0);
    }
}

static dp_status save_and_resume(rig run, batch data, const char *path) {
    dp_loader *loader = NULL;
    dp_status status = dp_loader_create(run.parallel, &data.x, 1, NULL, &loader);
    if (status == DP_OK) {
        status = dp_checkpoint_save(run.module, path,
                                    DP_SAVE_OPTIONS(.optimizer = run.optimizer, .loader = loader));
    }
    if (status == DP_OK) {
        status = load_from(path, run.module,
                           DP_LOAD_OPTIONS(.optimizer = run.optimizer, .loader = loader));
    }
    dp_loader_destroy(loader);
    return status;
}

TEST_IF(loaders_and_checkpoints_survive_each_failed_allocation, on_cpu()) {
    const rig run = start_training(mlp(), 2);
    const batch data = mlp_batch(1, 20);
    const char *path = temporary_path("model");
    train_on(run, data);
    const floats weights = all_parameters(run.module);
    int64_t nth = 0;
    for (bool spared = false; !spared;) {
        const int64_t held = heap_held_bytes();
        heap_arm(++nth);
        const dp_status status = save_and_resume(run, data, path);
        spared = heap_arm(0);
        ASSERT_EQUAL(heap_held_bytes(), held);
        ASSERT_EQUAL(status, spared ? DP_OK : DP_ERROR_OUT_OF_MEMORY);
        ASSERT_SAME_BITS(all_parameters(run.module), weights);
    }
    ASSERT(nth > 50);
}

static dp_status load_and_read(const char *index, dp_module *net) {
    const dp_rename rename = {"fc*", "layer*"};
    const char *const patterns[] = {"fc1", "*2.bias"};
    dp_checkpoint *file = NULL;
    dp_tensor *tensor = NULL;
    dp_status status = dp_checkpoint_open(index, &file);
    status = status != DP_OK ? status : dp_checkpoint_read(file, "layer1.bias", &tensor);
    if (status == DP_OK) {
        status = dp_checkpoint_load(net, file,
                                    DP_LOAD_OPTIONS(.renames = &rename, .rename_count = 1,
                                                    .transposes = patterns, .transpose_count = 1,
                                                    .skips = patterns + 1, .skip_count = 1));
    }
    dp_tensor_destroy(tensor);
    dp_checkpoint_destroy(file);
    return status;
}

TEST_IF(a_sharded_and_renamed_load_survives_each_failed_allocation, on_cpu()) {
    const dp_rename rename = {"fc*", "layer*"};
    const char *transposed = "fc1";
    ASSERT_OK(dp_checkpoint_save(mlp(), temporary_path("1"),
                                 DP_SAVE_OPTIONS(.renames = &rename, .rename_count = 1,
                                                 .transposes = &transposed, .transpose_count = 1)));
    char json[] = "{\"weight_map\":{\"layer1.bias\":\"1\"}}";
    const char *index = write_temporary("index", (byte_string){strlen(json), json});
    dp_module *net = mlp();
    const uint64_t version = dp_module_version(net);
    int64_t nth = 0;
    for (bool spared = false; !spared;) {
        const int64_t held = heap_held_bytes();
        heap_arm(++nth);
        const dp_status status = load_and_read(index, net);
        spared = heap_arm(0);
        ASSERT_EQUAL(heap_held_bytes(), held);
        ASSERT_EQUAL(status, spared ? DP_OK : DP_ERROR_OUT_OF_MEMORY);
        ASSERT_EQUAL(dp_module_version(net) != version, spared);
    }
    ASSERT(nth > 20);
}
