/* Two batches in flight on one GPU. The virtual GPU holds each graph until the test lets it run. */
#include "tests/serving/support/service.h"
#include "tests/virtual_gpus/virtual_gpus.h"

enum { GPU = 1, ROWS = 4 };

typedef struct scene {
    dp_module *net;
    dp_pool *pool;
    int64_t launches_before;
    dp_request *ahead;
    dp_request *behind;
} scene;

static void await_launches(const scene *state, int64_t count) {
    EVENTUALLY(vgpu_find()->usage(GPU).graph_launches >= state->launches_before + count);
}

/* The answer is 11 times `value`, plus the bias. */
static dp_request *submit_rows(const scene *state, int64_t rows, float value) {
    dp_request *request = NULL;
    dp_tensor *x = column_of(filled(rows, value));
    dp_tensor *z = column_of(filled(rows, 10 * value));
    ASSERT_OK(dp_pool_submit(state->pool, TENSORS(x, z), NULL, &request));
    return request;
}

/* Queues two full batches while the worker waits for a lone row, which is left to the test. */
static dp_request *queue_two_batches(scene *state) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_value sum = dp_add(net, x, dp_input(net, "z", DP_F32, DP_SHAPE(1)));
    dp_output(net, "y", dp_add(net, sum, dp_parameter(net, "bias", DP_SHAPE(1), NULL)));
    state->net = net;
    state->pool = open_pool_with(net, DP_POOL_OPTIONS(.devices = "cuda:1", .max_batch_rows = ROWS));
    state->launches_before = vgpu_find()->usage(GPU).graph_launches;
    vgpu_find()->hold_graphs(GPU, true);
    dp_request *lone = submit_rows(state, 1, 1);
    await_launches(state, 1);

    /* Once the worker asks the stream, it has stopped looking for requests to follow the row. */
    const int64_t queries = vgpu_find()->usage(GPU).stream_queries;
    EVENTUALLY(vgpu_find()->usage(GPU).stream_queries > queries);
    state->ahead = submit_rows(state, ROWS, 2);
    state->behind = submit_rows(state, ROWS, 3);
    return lone;
}

static void run_next(dp_request *request, float expected) {
    vgpu_find()->release_graph(GPU);
    ASSERT_ALL(collect(request).values, expected);
}

static void end_scene(void) {
    vgpu_find()->hold_graphs(GPU, false);
    release_owned();
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(a_batch_is_launched_behind_another_and_does_not_hold_it_up) {
    scene state;
    run_next(queue_two_batches(&state), 11);
    await_launches(&state, 3);
    run_next(state.ahead, 22);
    ASSERT_EQUAL(stats_of(state.pool, 0).served, 2);
    run_next(state.behind, 33);
    end_scene();
}

TEST(a_failed_launch_spares_the_batch_ahead) {
    scene state;
    dp_request *lone = queue_two_batches(&state);
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, GPU, 2);
    run_next(lone, 11);
    ASSERT_FAILS(dp_request_wait(state.behind, NULL, NULL), DP_ERROR_DEVICE, "cuda:1");
    run_next(state.ahead, 22);
    ASSERT_EQUAL(stats_of(state.pool, 0).failure, DP_ERROR_DEVICE);
    end_scene();
}

TEST(a_failed_wait_leaves_the_batch_behind_its_own_answer) {
    scene state;
    run_next(queue_two_batches(&state), 11);
    await_launches(&state, 3);
    (void)vgpu_find()->arm(VGPU_FAIL_STREAM_QUERY, GPU, 1);
    ASSERT_FAILS(dp_request_wait(state.ahead, NULL, NULL), DP_ERROR_DEVICE, "cuda:1");
    ASSERT_EQUAL(stats_of(state.pool, 0).failure, DP_ERROR_DEVICE);
    vgpu_find()->release_graph(GPU);
    run_next(state.behind, 33);
    end_scene();
}

TEST(batches_in_flight_keep_their_weights_and_the_next_gets_the_new_ones) {
    scene state;
    run_next(queue_two_batches(&state), 11);
    await_launches(&state, 3);
    set_parameter(state.net, "bias", FLOATS(100));
    dp_request *later = submit_rows(&state, 2, 4);
    run_next(state.ahead, 22);
    run_next(state.behind, 33);
    run_next(later, 144);
    end_scene();
}
