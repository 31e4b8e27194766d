/* A small request that finds its GPU idle is launched by its caller, so no thread has to wake. */
#include "tests/serving/support/service.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda_runtime_api.h>
#include <pthread.h>

enum { GPU = 1, ROUNDS = 5 };

static dp_pool *open_on_gpu(dp_module *net) {
    return open_pool_with(net, DP_POOL_OPTIONS(.devices = "cuda:1", .max_batch_rows = 4));
}

/* Whether this thread launched the request, which it does once the worker has gone to sleep. */
static bool launches_itself(dp_pool *pool, float value, const dp_request_options *options) {
    nap_microseconds(2000);
    const int64_t before = vgpu_find()->own_graph_launches();
    ASSERT_ALL(ask(pool, column_of(FLOATS(value)), options).values, value);
    return vgpu_find()->own_graph_launches() > before;
}

static void await_sleep(dp_pool *pool) {
    for (int tries = 0; !launches_itself(pool, 1, NULL); tries++) {
        ASSERT(tries < 500);
    }
}

static void assert_caller_is_as_it_was(void) {
    int device = -1;
    ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
    ASSERT_EQUAL(device, 0);
    release_owned();
    ASSERT(!vgpu_find()->usage(0).has_context);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(a_pool_s_caller_launches_unless_its_deadline_is_near) {
    dp_module *net = bias_model(1);
    dp_pool *pool = open_on_gpu(net);
    await_sleep(pool);
    ASSERT(!launches_itself(pool, 2, DP_REQUEST_OPTIONS(.timeout_us = 900000)));
    await_sleep(pool);
    set_parameter(net, "bias", FLOATS(10));
    for (int i = 0; i < ROUNDS; i++) {
        nap_microseconds(2000);
        ASSERT_ALL(ask(pool, column_of(FLOATS((float)i)), NULL).values, (float)(10 + i));
    }
    assert_caller_is_as_it_was();
}

static const char *const lists[] = {"cuda:1", "cuda:1,cuda:1", "cuda:1,cpu"};

TEST_EACH(a_handle_s_caller_launches_one_row, COUNT_OF(lists)) {
    rig run = start_with(bias_model(1), DP_PARALLEL_OPTIONS(.devices = lists[iteration]));
    use_plain_sgd(&run, 0.5);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_ALL(forward(run, column_of(FLOATS(7))), 7);
    const int64_t before = vgpu_find()->own_graph_launches();
    for (int i = 1; i <= ROUNDS; i++) {
        /* At this rate a step takes the bias all the way to the target. */
        train(run, column_of(FLOATS(0, 0)), column_of(filled(2, (float)i)));
        ASSERT_OK(dp_synchronize(run.parallel));
        ASSERT_ALL(forward(run, column_of(FLOATS(100))), (float)(100 + i));
    }
    ASSERT_EQUAL(vgpu_find()->own_graph_launches() - before, ROUNDS);
    assert_caller_is_as_it_was();
}

typedef struct late_release {
    dp_pool *pool; /* if set, it gets a request meanwhile */
    dp_tensor *row;
    dp_request *request;
    int64_t launches;
} late_release;

/* Once the stream is asked, the caller has left the wait to a worker. */
static void *release_once_a_worker_waits(void *argument) {
    late_release *self = argument;
    EVENTUALLY(vgpu_find()->usage(GPU).graph_launches > self->launches);
    if (self->pool != NULL) {
        (void)dp_pool_submit(self->pool, &self->row, NULL, &self->request);
    }
    const int64_t queries = vgpu_find()->usage(GPU).stream_queries;
    EVENTUALLY(vgpu_find()->usage(GPU).stream_queries > queries);
    vgpu_find()->hold_graphs(GPU, false);
    return NULL;
}

static pthread_t hold_next_graph(late_release *release) {
    pthread_t thread;
    release->launches = vgpu_find()->usage(GPU).graph_launches;
    vgpu_find()->hold_graphs(GPU, true);
    ASSERT_EQUAL(pthread_create(&thread, NULL, release_once_a_worker_waits, release), 0);
    return thread;
}

TEST(a_slow_request_is_left_to_the_pool_s_worker_and_so_are_those_behind_it) {
    late_release release = {.pool = open_on_gpu(bias_model(1)), .row = column_of(FLOATS(4))};
    await_sleep(release.pool);
    const pthread_t thread = hold_next_graph(&release);
    (void)launches_itself(release.pool, 3, NULL);
    ASSERT_EQUAL(pthread_join(thread, NULL), 0);
    ASSERT_ALL(collect(release.request).values, 4);
    await_sleep(release.pool);
    assert_caller_is_as_it_was();
}

static rig start_forwarding(int64_t timeout_ms) {
    const rig run = start_with(bias_model(1),
                               DP_PARALLEL_OPTIONS(.devices = "cuda:1", .timeout_ms = timeout_ms));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_ALL(forward(run, column_of(FLOATS(1))), 1);
    return run;
}

TEST(a_slow_forward_is_left_to_the_handle_s_worker) {
    const rig run = start_forwarding(0);
    late_release release = {0};
    const pthread_t thread = hold_next_graph(&release);
    ASSERT_ALL(forward(run, column_of(FLOATS(2))), 2);
    ASSERT_EQUAL(pthread_join(thread, NULL), 0);
    assert_caller_is_as_it_was();
}

TEST(a_forward_that_never_ends_meets_its_deadline) {
    const rig run = start_forwarding(1000);
    dp_tensor *x = column_of(FLOATS(2));
    dp_tensor *y = column_of(FLOATS(0));
    vgpu_find()->hold_graphs(GPU, true);
    const dp_status status = dp_forward(run.parallel, &x, &y);
    vgpu_find()->hold_graphs(GPU, false);
    ASSERT_FAILS(status, DP_ERROR_TIMEOUT, "cuda:1");
    assert_caller_is_as_it_was();
}

TEST(a_launch_that_fails_on_the_caller_s_thread_ends_the_handle_or_the_worker) {
    const rig run = start_forwarding(0);
    dp_tensor *x = column_of(FLOATS(2));
    dp_tensor *y = column_of(FLOATS(0));
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, GPU, 1);
    ASSERT_FAILS(dp_forward(run.parallel, &x, &y), DP_ERROR_DEVICE, "cuda:1", "launch failure");
    ASSERT_EQUAL(info_of(run).failure, DP_ERROR_DEVICE);

    dp_pool *pool = open_on_gpu(bias_model(1));
    await_sleep(pool);
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, GPU, 1);
    ASSERT_FAILS(dp_pool_forward(pool, &x, NULL, &y, NULL), DP_ERROR_DEVICE, "cuda:1");
    ASSERT_EQUAL(stats_of(pool, 0).failure, DP_ERROR_DEVICE);
    assert_caller_is_as_it_was();
}

enum { CALLERS = 4, CALLS = 150 };

typedef struct caller {
    pthread_t thread;
    dp_pool *pool;
    dp_tensor *x;
    dp_tensor *y;
    int index;
    int right;
} caller;

static void *call_now_and_then(void *argument) {
    caller *self = argument;
    for (int i = 0; i < CALLS; i++) {
        const float value = (float)(self->index * CALLS + i);
        *(float *)dp_tensor_data(self->x) = value;
        nap_microseconds(i % 7 * INT64_C(300));
        self->right += dp_pool_forward(self->pool, &self->x, NULL, &self->y, NULL) == DP_OK &&
                       *(const float *)dp_tensor_data(self->y) == value;
    }
    return NULL;
}

TEST(callers_and_the_worker_take_turns_and_each_request_gets_its_own_answer) {
    dp_pool *pool = open_on_gpu(bias_model(1));
    caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){
            .pool = pool, .x = column_of(FLOATS(0)), .y = column_of(FLOATS(0)), .index = i};
        ASSERT_EQUAL(pthread_create(&callers[i].thread, NULL, call_now_and_then, &callers[i]), 0);
    }
    int right = 0;
    for (int i = 0; i < CALLERS; i++) {
        ASSERT_EQUAL(pthread_join(callers[i].thread, NULL), 0);
        right += callers[i].right;
    }
    ASSERT_EQUAL(right, CALLERS * CALLS);
    ASSERT_EQUAL(stats_of(pool, 0).served, CALLERS * CALLS);
    assert_caller_is_as_it_was();
}
