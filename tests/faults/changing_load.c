/* Batches that change size, and handles that share devices. */
#include "tests/faults/support/course.h"

#include <pthread.h>
#include <stdio.h>

TEST(one_row_runs_on_the_first_listed_device_alone) {
    const int replicas = several();
    /* On distinct GPUs this is [2, 0, 1], or the like. */
    const char *list = label_of(device_at(0));
    for (int i = replicas - 1; i > 0; i--) {
        list = text("%s,%s", list, label_of(device_at(i)));
    }
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = list));
    const rig reference = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    int64_t shards[DP_MAX_DEVICES];
    ASSERT_OK(dp_get_split(run.parallel, 8, shards));
    for (int64_t rows = 8; rows > 0; rows -= 7) {
        ASSERT_OK(try_batch(run, mlp_batch(1, rows)));
        ASSERT_OK(try_batch(reference, mlp_batch(1, rows)));
    }
    ASSERT_DEVICE(usage_of(run, 0).device, device_at(0));
    for (int i = 0; i < replicas; i++) {
        ASSERT_EQUAL(usage_of(run, i).rows, shards[i] + (i == 0));
    }
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

TEST(the_fused_step_loads_the_devices_evenly) {
    enum { ROWS = 256, CLASSES = 10000 };
    const int replicas = by_placement(4, 4, gpu_count());
    const rig run = start_training(mlp_with(MLP_INPUTS, MLP_HIDDEN, CLASSES), replicas);
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(ROWS, MLP_INPUTS));
    ASSERT_OK(try_batch(run, (batch){x, random_labels(&random, ROWS, CLASSES)}));
    const uint64_t first = usage_of(run, 0).peak_memory_bytes;
    ASSERT(first >= (uint64_t)(ROWS / replicas) * CLASSES * sizeof(float));
    for (int i = 1; i < replicas; i++) {
        ASSERT_NEAR((double)usage_of(run, i).peak_memory_bytes, (double)first, 0.05);
    }
}

TEST(more_batch_sizes_than_plans_keep_memory_bounded) {
    enum { PLANS = 3, LARGEST = 600 };
    const int steps = by_placement(200, 30, 12);
    const rig run = start_course(
        mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several()), .plan_cache = PLANS));
    const rig reference = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rng random = {5};
    uint64_t bound = 0;
    for (int step = 0; step < steps; step++) {
        /* The largest come first, so the cache is then as big as it ever needs to be. */
        const int limit = step % 2 == 0 ? LARGEST - PLANS : 4;
        const int rows = step < PLANS ? LARGEST - step : random_between(&random, 1, limit);
        const batch data = mlp_batch((uint64_t)step, rows);
        train_on(run, data);
        train_on(reference, data);
        bound = step < PLANS ? usage_of(run, 0).peak_memory_bytes : bound;
        ASSERT(usage_of(run, 0).memory_bytes <= bound);
    }
    ASSERT(info_of(run).plans_built > (uint64_t)steps / 2);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), 5 * ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

enum { TRAINERS = 2, SIZES = 4, STEPS = 16 };

typedef struct training {
    rig run;
    const char *device_list;
    batch batches[SIZES];
    char failure[512];
} training;

static dp_status set_up_and_train(training *job) {
    rig *run = &job->run;
    dp_status status =
        dp_parallel_create(run->module,
                           DP_PARALLEL_OPTIONS(.devices = job->device_list, .plan_cache = SIZES - 1,
                                               .timeout_ms = 20000, .setup_timeout_ms = 60000),
                           &run->parallel);
    if (status == DP_OK) {
        status = dp_optimizer_create(run->parallel, COURSE_OPTIMIZER, &run->optimizer);
    }
    if (status == DP_OK) {
        status = dp_trainer_create(run->optimizer, NULL, &run->trainer);
    }
    /* Each size twice, so that one thread plans while the other's collectives are running. */
    for (int step = 0; step < STEPS && status == DP_OK; step++) {
        const batch *data = &job->batches[step / 2 % SIZES];
        status = dp_train_step(run->trainer, &data->x, &data->labels);
    }
    return status != DP_OK ? status : dp_synchronize(run->parallel);
}

static void *run_training(void *argument) {
    training *job = argument;
    if (set_up_and_train(job) != DP_OK) {
        (void)snprintf(job->failure, sizeof job->failure, "%s", dp_last_error());
    }
    dp_trainer_destroy(job->run.trainer);
    dp_optimizer_destroy(job->run.optimizer);
    dp_parallel_destroy(job->run.parallel);
    return NULL;
}

static training new_training(int index, const char *device_list) {
    training job = {.run = {.module = mlp()}, .device_list = device_list};
    for (int i = 0; i < SIZES; i++) {
        job.batches[i] = mlp_batch((uint64_t)index * SIZES + (uint64_t)i, 1 + 9 * i + index);
    }
    return job;
}

TEST(two_threads_train_on_the_same_devices_in_opposite_orders) {
    training jobs[TRAINERS];
    pthread_t threads[TRAINERS];
    for (int i = 0; i < TRAINERS; i++) {
        jobs[i] =
            new_training(i, text("%s,%s", label_of(device_at(i)), label_of(device_at(1 - i))));
    }
    for (int i = 0; i < TRAINERS; i++) {
        ASSERT_EQUAL(pthread_create(&threads[i], NULL, run_training, &jobs[i]), 0);
    }
    for (int i = 0; i < TRAINERS; i++) {
        ASSERT_EQUAL(pthread_join(threads[i], NULL), 0);
    }
    for (int i = 0; i < TRAINERS; i++) {
        training alone = new_training(i, on_multi_gpu() ? devices(1) : jobs[i].device_list);
        (void)run_training(&alone);
        if (jobs[i].failure[0] != '\0' || alone.failure[0] != '\0') {
            FAIL("together: \"%s\"; alone: \"%s\"", jobs[i].failure, alone.failure);
        }
        ASSERT_CLOSE(all_parameters(jobs[i].run.module), all_parameters(alone.run.module),
                     on_multi_gpu() ? ROUNDING : 0);
    }
}
