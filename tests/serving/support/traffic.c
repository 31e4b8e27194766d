#include "tests/serving/support/traffic.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { TRAINING_ROWS = 8, LARGEST_WINDOW = 64, STEPS_BETWEEN_WAITS = 5, PAUSES = 10 };

/* Far below zero the loss's slope is exactly -1, and the rate undoes its mean. */
counter start_counting(const char *device_list) {
    const dp_shape row = DP_SHAPE(COUNTING_WIDTH);
    dp_module *net = empty_module(1);
    dp_value y = dp_add(net, dp_input(net, "x", DP_F32, row), dp_parameter(net, "a", row, NULL));
    dp_output(net, "y", dp_add(net, y, dp_parameter(net, "b", row, NULL)));
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = device_list, .cpu_threads = 1));
    use_plain_sgd(&run, COUNTING_WIDTH);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_BINARY_CROSS_ENTROPY));
    const dp_shape shape = DP_SHAPE(TRAINING_ROWS, COUNTING_WIDTH);
    return (counter){run, tensor_of(shape, filled(dp_shape_elements(shape), -1e9F)),
                     tensor_of(shape, filled(dp_shape_elements(shape), 1)), dp_module_version(net)};
}

void count_steps(const counter *model, int steps) {
    for (int i = 0; i < steps; i++) {
        train(model->run, model->x, model->targets);
    }
}

static float expected(const counter *model, int input, uint64_t version) {
    return (float)input + 2 * (float)(version - model->first_version);
}

uint64_t version_served(const counter *model, dp_pool *pool, const dp_request_options *options) {
    const answer got = ask(pool, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, COUNTING_WIDTH)), options);
    ASSERT_ALL(got.values, expected(model, 0, got.reply.version));
    return got.reply.version;
}

typedef struct scene {
    const counter *model;
    dp_pool *pool;
    traffic load;
    _Atomic uint64_t finished_version;
    atomic_int callers_left;
} scene;

typedef struct caller {
    scene *shared;
    pthread_t thread;
    int first_input;
    dp_tensor *x;
    dp_tensor *y;
    char problem[256];
} caller;

static int input_of(const caller *self, int request) {
    return self->first_input + request % 4096;
}

static void note_failure(caller *self, dp_status status) {
    if (status != DP_OK) {
        (void)snprintf(self->problem, sizeof self->problem, "%s", dp_last_error());
    }
}

static void check_reply(caller *self, int request, uint64_t oldest, uint64_t version) {
    const counter *model = self->shared->model;
    const float *y = dp_tensor_data(self->y);
    const float right = expected(model, input_of(self, request), version);
    bool sound = version >= oldest && version <= dp_module_version(model->run.module);
    for (int i = 0; i < COUNTING_WIDTH; i++) {
        sound &= y[i] == right;
    }
    if (!sound) {
        (void)snprintf(self->problem, sizeof self->problem,
                       "request %d, sent after version %" PRIu64 ", names version %" PRIu64
                       " and should be all %.0f, but runs from %.1f to %.1f",
                       request, oldest, version, right, y[0], y[COUNTING_WIDTH - 1]);
    }
}

static void send_window(caller *self, int first) {
    const traffic *load = &self->shared->load;
    const uint64_t oldest = self->shared->finished_version;
    dp_request *requests[LARGEST_WINDOW] = {0};
    float *x = dp_tensor_data(self->x);
    for (int i = 0; i < load->window; i++) {
        for (int column = 0; column < COUNTING_WIDTH; column++) {
            x[column] = (float)input_of(self, first + i);
        }
        note_failure(self, dp_pool_submit(self->shared->pool, &self->x,
                                          DP_REQUEST_OPTIONS(.route = (int32_t)load->route),
                                          &requests[i]));
    }
    for (int i = 0; i < load->window; i++) {
        dp_reply reply = DP_SIZED(dp_reply);
        note_failure(self, requests[i] ? dp_request_wait(requests[i], &self->y, &reply) : DP_OK);
        if (self->problem[0] == '\0') {
            check_reply(self, first + i, oldest, reply.version);
        }
    }
}

/* The pauses make sure that updates fall among the requests, however threads are scheduled. */
static void *call(void *argument) {
    caller *self = argument;
    scene *shared = self->shared;
    uint64_t version_at_pause = 0;
    for (int sent = 0, pauses = 0; sent < shared->load.requests && self->problem[0] == '\0';
         sent += shared->load.window) {
        if (sent >= pauses * (shared->load.requests / PAUSES)) {
            EVENTUALLY(shared->finished_version > version_at_pause);
            version_at_pause = shared->finished_version;
            pauses++;
        }
        send_window(self, sent);
    }
    shared->callers_left--;
    return NULL;
}

void send_traffic(const counter *model, dp_pool *pool, traffic load) {
    scene shared = {model, pool, load, model->first_version, load.threads};
    caller *callers = allocate((size_t)load.threads * sizeof *callers);
    const dp_shape row = DP_SHAPE(1, COUNTING_WIDTH);
    for (int i = 0; i < load.threads; i++) {
        callers[i] = (caller){.shared = &shared,
                              .first_input = 4096 * i,
                              .x = zeros_on(dp_cpu(), DP_F32, row),
                              .y = zeros_on(dp_cpu(), DP_F32, row)};
        ASSERT_EQUAL(pthread_create(&callers[i].thread, NULL, call, &callers[i]), 0);
    }
    dp_status status = DP_OK;
    while (shared.callers_left > 0 && status == DP_OK) {
        for (int i = 0; i < STEPS_BETWEEN_WAITS && status == DP_OK; i++) {
            status = dp_train_step(model->run.trainer, &model->x, &model->targets);
        }
        status = status == DP_OK ? dp_synchronize(model->run.parallel) : status;
        shared.finished_version =
            status == DP_OK ? dp_module_version(model->run.module) : UINT64_MAX;
    }
    for (int i = 0; i < load.threads; i++) {
        ASSERT_EQUAL(pthread_join(callers[i].thread, NULL), 0);
    }
    ASSERT_OK(status);
    for (int i = 0; i < load.threads; i++) {
        ck_assert_str_eq(callers[i].problem, "");
    }
    ASSERT_EQUAL(stats_of(pool, DP_WHOLE_POOL).served, (int64_t)load.threads * load.requests);
}
