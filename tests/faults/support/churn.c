#include "tests/faults/support/churn.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

struct churn {
    pthread_t thread;
    int device;
    atomic_bool stopping;
    atomic_bool failed;
    _Atomic int64_t rounds;
};

static void *allocate_and_free(void *argument) {
    churn *self = argument;
    self->failed = cudaSetDevice(self->device) != cudaSuccess;
    while (!self->stopping && !self->failed) {
        void *memory = NULL;
        self->failed =
            cudaMalloc(&memory, 4 << 20) != cudaSuccess || cudaFree(memory) != cudaSuccess;
        self->rounds++;
        /* The driver's lock is not fair: with no pause, any other thread is all but starved. */
        (void)usleep(200);
    }
    return NULL;
}

static void join(void *argument) {
    churn *self = argument;
    if (!atomic_exchange(&self->stopping, true)) {
        (void)pthread_join(self->thread, NULL);
    }
}

churn *start_churn(dp_device device) {
    churn *self = allocate(sizeof *self);
    self->device = device.index;
    ASSERT_EQUAL(pthread_create(&self->thread, NULL, allocate_and_free, self), 0);
    while (self->rounds == 0 && !self->failed) {
        (void)sched_yield();
    }
    self->rounds = 0;
    return own_with(self, join);
}

int64_t stop_churn(churn *self) {
    join(self);
    return self->failed ? -1 : self->rounds;
}
