/* The caller's function runs on every listed device's own thread, all at once. */
#include "tests/support/support.h"

#include <pthread.h>

typedef struct visit {
    int calls;
    pthread_t thread;
    dp_device device;
    void *stream;
    const float *weight;
    const float *unknown;
    float weight_value;
} visit;

typedef struct survey {
    pthread_barrier_t all_running;
    visit visits[DP_MAX_DEVICES];
} survey;

static dp_status record_visit(dp_worker *worker, void *user) {
    survey *seen = user;
    pthread_barrier_wait(&seen->all_running);
    visit *own_visit = &seen->visits[dp_worker_index(worker)];
    *own_visit = (visit){.calls = own_visit->calls + 1,
                         .thread = pthread_self(),
                         .device = dp_worker_device(worker),
                         .stream = dp_worker_stream(worker),
                         .weight = dp_worker_parameter(worker, "fc.weight"),
                         .unknown = dp_worker_parameter(worker, "fc.bias")};
    dp_tensor *weight = NULL;
    dp_status status =
        dp_tensor_wrap(own_visit->device, DP_F32, DP_SCALAR, (void *)own_visit->weight, &weight);
    if (status == DP_OK) {
        status = dp_tensor_read(weight, &own_visit->weight_value, sizeof(float));
    }
    dp_tensor_destroy(weight);
    return status;
}

static const visit *visit_all(rig run) {
    survey *seen = allocate(sizeof *seen);
    unsigned count = (unsigned)info_of(run).device_count;
    ASSERT_EQUAL(pthread_barrier_init(&seen->all_running, NULL, count), 0);
    ASSERT_OK(dp_parallel_apply(run.parallel, record_visit, seen));
    pthread_barrier_destroy(&seen->all_running);
    return seen->visits;
}

static dp_status fail_on_one(dp_worker *worker, void *user) {
    int failing = *(const int *)user;
    return dp_worker_index(worker) == failing ? dp_callback_error("no luck on %d", failing) : DP_OK;
}

TEST_REPLICAS(each_device_has_a_lasting_thread_and_current_weights) {
    rig run = start(scalar_model(2), replicas);
    const visit *first = visit_all(run);

    int last = replicas - 1;
    ASSERT_FAILS(dp_parallel_apply(run.parallel, fail_on_one, &last), DP_ERROR_CALLBACK,
                 "dp_parallel_apply", text("no luck on %d", last), text("replica %d", last),
                 label_of(device_at(last)));
    set_parameter(run.module, "fc.weight", FLOATS(3));
    const visit *second = visit_all(run);

    for (int i = 0; i < replicas; i++) {
        set_context("device %d", i);
        ASSERT_EQUAL(first[i].calls, 1);
        ASSERT_DEVICE(first[i].device, device_at(i));
        ASSERT_EQUAL(first[i].stream != NULL, on_gpus());
        ASSERT(first[i].weight_value == 2 && second[i].weight_value == 3);
        ASSERT(first[i].unknown == NULL);
        ASSERT(pthread_equal(first[i].thread, second[i].thread));
        ASSERT(!pthread_equal(first[i].thread, pthread_self()));
        ASSERT(i == 0 || first[i].weight != first[i - 1].weight);
    }
}
