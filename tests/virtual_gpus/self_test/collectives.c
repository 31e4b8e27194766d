/* Real NCCL among the virtual GPUs, with a thread for each rank. */
#include "tests/virtual_gpus/self_test/kit.h"

#include <nccl.h>
#include <pthread.h>
#include <unistd.h>

enum { RANKS = 3, POLL_MICROSECONDS = 200 };

typedef struct rank {
    int index;
    kit tools;
    ncclComm_t communicator;
    ncclResult_t result;
    ncclResult_t (*task)(struct rank *self);
} rank;

static ncclUniqueId group_id;

static ncclResult_t settle(const rank *self, ncclResult_t result) {
    while (result == ncclInProgress) {
        (void)usleep(POLL_MICROSECONDS);
        if (ncclCommGetAsyncError(self->communicator, &result) != ncclSuccess) {
            return ncclInternalError;
        }
    }
    return result;
}

static ncclResult_t join_group(rank *self) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    const ncclResult_t result =
        ncclCommInitRankConfig(&self->communicator, RANKS, group_id, self->index, &config);
    return settle(self, result == ncclSuccess ? ncclInProgress : result);
}

static ncclResult_t sum_of(const rank *self, float *values, cudaStream_t stream) {
    return ncclAllReduce(values, values, KIT_BYTES / sizeof(float), ncclFloat, ncclSum,
                         self->communicator, stream);
}

static ncclResult_t queue_sum(rank *self) {
    return settle(self, sum_of(self, self->tools.memory, self->tools.stream));
}

static ncclResult_t abandon(rank *self) {
    return ncclCommAbort(self->communicator);
}

static void *run_task(void *argument) {
    rank *self = argument;
    self->result = cudaSetDevice(self->index) == cudaSuccess ? self->task(self) : ncclInternalError;
    return NULL;
}

static void on_every_rank(rank *ranks, ncclResult_t (*task)(rank *self)) {
    pthread_t threads[RANKS];
    for (int i = 0; i < RANKS; i++) {
        ranks[i].task = task;
        SUCCEEDS(pthread_create(&threads[i], NULL, run_task, &ranks[i]));
    }
    for (int i = 0; i < RANKS; i++) {
        SUCCEEDS(pthread_join(threads[i], NULL));
        SUCCEEDS(ranks[i].result);
    }
}

static void check_sums(rank *ranks) {
    on_every_rank(ranks, queue_sum);
    for (int i = 0; i < RANKS; i++) {
        ASSERT(first_of(ranks[i].tools) == 1 + 2 + 4);
        ASSERT_EQUAL(vgpu_find()->usage(i).all_reduces, 1);
        ASSERT_EQUAL(vgpu_find()->usage(i).all_reduce_bytes, KIT_BYTES);
    }
}

static void check_mistakes(const rank *ranks) {
    const kit near = ranks[0].tools;
    const kit far = ranks[1].tools;
    VIOLATES(sum_of(&ranks[0], near.memory, far.stream), "communicator belongs to device 0");
    VIOLATES(sum_of(&ranks[0], far.memory, near.stream), "buffer belongs to device 1");
}

static void check_stall(rank *ranks) {
    (void)vgpu_find()->arm(VGPU_STALL_COLLECTIVE, 1, 1);
    on_every_rank(ranks, queue_sum);
    (void)usleep(100 * POLL_MICROSECONDS);
    for (int i = 0; i < RANKS; i++) {
        ASSERT_EQUAL(cudaStreamQuery(ranks[i].tools.stream), cudaErrorNotReady);
    }
    on_every_rank(ranks, abandon);
    for (int i = 0; i < RANKS; i++) {
        SUCCEEDS(cudaStreamSynchronize(ranks[i].tools.stream));
        ASSERT_EQUAL(vgpu_find()->usage(i).live[VGPU_COMMUNICATOR], 0);
    }
}

/* One test, since a group takes a second or so to start. */
TEST(ranks_sum_refuse_mistakes_and_stall_until_aborted) {
    rank ranks[RANKS];
    for (int i = 0; i < RANKS; i++) {
        ranks[i] = (rank){.index = i, .tools = make_kit(i)};
        set_first(ranks[i].tools, (float)(1 << i));
    }
    SUCCEEDS(ncclGetUniqueId(&group_id));
    on_every_rank(ranks, join_group);
    check_sums(ranks);
    check_mistakes(ranks);
    check_stall(ranks);
    for (int i = 0; i < RANKS; i++) {
        free_kit(ranks[i].tools, i);
    }
}

TEST(a_rank_can_fail_to_start) {
    SUCCEEDS(cudaSetDevice(1));
    (void)vgpu_find()->arm(VGPU_FAIL_NCCL_START, 1, 1);
    ASSERT_EQUAL(join_group(&(rank){.index = 1}), ncclSystemError);
    ASSERT_CONTAINS(ncclGetLastError(NULL), VGPU_NCCL_FAILURE_TEXT);
}
